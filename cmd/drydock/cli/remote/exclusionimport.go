package remote

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/holidays"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/render"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/textfile"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// importFields are those of an exclusion that a calendar does not give.
var importFields = []string{"clusters", "cluster-selector", "node-selector", "scope", "time-zone"}

func exclusionCommands(kind *resource.Kind) []*cobra.Command {
	set := setFlags{only: importedID}
	cmd := &cobra.Command{
		Use: "import FILE", Short: "Make an exclusion of each event in an .ics file", Args: cobra.ExactArgs(1),
		Long: `Make an exclusion of each event in an .ics file, or in standard input for -.

Events that are over are left out. Importing again for the same clusters and nodes updates the exclusions,
and deletes those of cancelled events. To delete those of events that have left the file too, use --set
and --prune.`,
		Example: "  drydock exclusion import holidays.ics --cluster east --time-zone Europe/Berlin",
	}
	set.addTo(cmd)
	addYesFlag(cmd)
	addDryRunFlag(cmd)
	addOutputFlag(cmd)
	flags := addFieldFlags(cmd, kind.Message, func(name string) string {
		if slices.Contains(importFields, name) {
			return name
		}
		return ""
	})
	cmd.Flags().Lookup("time-zone").Usage = "The IANA zone of whole days, and of times that have none."
	cmd.RunE = connected(func(ctx context.Context, c *call, args []string) error {
		i := &importer{call: c, kind: kind, model: &v1.Exclusion{}}
		if _, err := flags.fill(i.model); err != nil {
			return err
		}
		all, err := i.read(args[0])
		if err != nil {
			return client.Invalid(err)
		}
		if err := i.plan(ctx, all); err != nil {
			return err
		}
		var names []string
		for _, e := range i.wanted {
			names = append(names, e.GetName())
		}
		return set.run(ctx, c, names, func() ([]proto.Message, error) { return i.send(ctx) })
	})
	return []*cobra.Command{cmd}
}

// importer is one import. An exclusion's ID is its title, a hash of the event and the scope, and for a part of an
// event a hash of that. The hashes are how a later import finds it.
type importer struct {
	*call
	kind  *resource.Kind
	model *v1.Exclusion

	wanted []*v1.Exclusion
	// outdated are of events in the file that no longer call for them.
	outdated []string
}

// read checks every event, so that nothing is sent from a file with a mistake.
func (i *importer) read(path string) ([]*holidays.Holiday, error) {
	scope := maintenance.Scope{
		Clusters: i.model.GetClusters(), ClusterSelector: i.model.GetClusterSelector(),
		NodeSelector: i.model.GetNodeSelector(),
	}
	name, text, err := textfile.Open(path, i.cmd.InOrStdin())
	if err = cmp.Or(scope.Check(), err); err != nil {
		return nil, err
	}
	var zone *time.Location
	if i.model.GetTimeZone() != "" {
		zone, _ = timetext.LoadZone(i.model.GetTimeZone()) // The flags have checked it.
	}
	all, err := holidays.Read(text, zone)
	for _, h := range all {
		h.Scope = scope
		if h.Normalize(time.Now()); h.Void == "" && h.Check() != nil {
			err = errors.Join(err, fmt.Errorf("event %q: %w", h.Title, h.Check()))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return all, nil
}

var importedID = regexp.MustCompile(`-ics([0-9a-f]{12})(-[0-9a-f]{8})?$`)

func (i *importer) plan(ctx context.Context, all []*holidays.Holiday) error {
	existing, err := i.imported(ctx)
	if err != nil {
		return err
	}
	events, over := map[string]bool{}, 0
	for _, h := range all {
		events[i.eventHash(h)] = true
	}
	for _, h := range all {
		if h.Void != "" {
			fmt.Fprintf(i.err, "%q %s, and freezes nothing\n", render.Line(h.Title), h.Void)
			continue
		}
		e := i.exclusionOf(h)
		at := slices.IndexFunc(existing, func(old *v1.Exclusion) bool { return suffixOf(old) == suffixOf(e) })
		if at < 0 {
			// Some sites make up new UIDs for each download. One with other times may be another calendar's.
			at = slices.IndexFunc(existing, func(old *v1.Exclusion) bool {
				return !events[eventOf(old)] && old.GetTitle() == e.GetTitle() && old.GetRrule() == e.GetRrule() &&
					proto.Equal(old.GetStartTime(), e.GetStartTime()) && proto.Equal(old.GetEndTime(), e.GetEndTime())
			})
		}
		if at >= 0 {
			e.Name, existing = existing[at].GetName(), slices.Delete(existing, at, at+1)
		} else if _, lasts := h.PeriodAfter(time.Now()); !lasts {
			over++
			continue
		}
		i.wanted = append(i.wanted, e)
	}
	for _, old := range existing {
		if events[eventOf(old)] {
			i.outdated = append(i.outdated, old.GetName())
		}
	}
	if over > 0 {
		fmt.Fprintf(i.err, "Left out as past: %s\n", render.Count(over, "event"))
	}
	return nil
}

// imported returns the exclusions of earlier imports for the same clusters and nodes. It has the service spell the
// clusters first, so that another name for one makes no difference.
func (i *importer) imported(ctx context.Context) (found []*v1.Exclusion, err error) {
	trial, sample := i.API, proto.CloneOf(i.model)
	trial.DryRun = true
	// A moment long past, which harms no window.
	sample.Name, sample.StartTime, sample.EndTime = "exclusions/"+uuid.NewString(),
		timestamppb.New(time.Unix(1, 0)), timestamppb.New(time.Unix(2, 0))
	reply, err := trial.Create(ctx, i.kind, sample)
	if err != nil {
		return nil, err
	}
	spelled, _ := reply.(*v1.Exclusion)
	i.model.Clusters = spelled.GetClusters()
	items, err := i.List(ctx, i.kind, resource.Query{})
	for _, item := range items {
		if e, _ := item.(*v1.Exclusion); importedID.MatchString(e.GetName()) && scopeOf(e) == scopeOf(i.model) {
			found = append(found, e)
		}
	}
	return found, err
}

func scopeOf(e *v1.Exclusion) string {
	clusters := slices.Sorted(slices.Values(e.GetClusters()))
	return fmt.Sprintf("%q %q %q", clusters, e.GetClusterSelector(), e.GetNodeSelector())
}

func suffixOf(e *v1.Exclusion) string { return importedID.FindString(e.GetName()) }

func eventOf(e *v1.Exclusion) string { return importedID.FindStringSubmatch(e.GetName())[1] }

func (i *importer) eventHash(h *holidays.Holiday) string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(scopeOf(i.model)+h.UID)))
}

var (
	accents = regexp.MustCompile(`\pM`)
	notInID = regexp.MustCompile(`[^a-z0-9]+`)
)

func (i *importer) exclusionOf(h *holidays.Holiday) *v1.Exclusion {
	stem := notInID.ReplaceAllString(accents.ReplaceAllString(norm.NFD.String(strings.ToLower(h.Title)), ""), "-")
	e := proto.CloneOf(i.model)
	e.Name = "exclusions/" + cmp.Or(strings.Trim(stem[:min(len(stem), 32)], "-"), "holiday") + "-ics" + i.eventHash(h)
	if h.Part != "" {
		e.Name += fmt.Sprintf("-%.4x", sha256.Sum256([]byte(h.Part)))
	}
	e.Title, e.TimeZone, e.Rrule, e.ExceptDates = h.Title, h.TimeZone, h.RRule, h.ExceptDates
	e.StartTime, e.EndTime = timestamppb.New(h.StartTime), timestamppb.New(h.EndTime)
	return e
}

// send deletes last, so that no time is left unfrozen in between.
func (i *importer) send(ctx context.Context) (replies []proto.Message, err error) {
	defer func() { err = errors.Join(err, i.reportMany(replies)) }()
	for _, e := range i.wanted {
		reply, outcome, err := i.Apply(ctx, i.kind, e, func(string) bool { return true })
		if err != nil {
			return replies, fmt.Errorf("event %q: %w", e.GetTitle(), err)
		}
		replies = append(replies, reply)
		if err := i.reportOneOfMany(reply, string(outcome)); err != nil {
			return replies, err
		}
	}
	for _, name := range i.outdated {
		if _, err := i.Delete(ctx, i.kind, name); err != nil {
			return replies, err
		}
		i.sayAside(name, "deleted")
	}
	return replies, nil
}
