package remote

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/drydock-k8s/drydock/cmd/drydock/cli/client"
	"github.com/drydock-k8s/drydock/cmd/drydock/cli/resource"
	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/timetext"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

const pastTime = "a `time`, a date, or a duration such as 90d for that long ago"

// searchFlags stand for the filters that people most often want, each on one kind.
var searchFlags = []struct{ name, plural, help string }{
	{"kernel", "nodes", "only nodes with this kernel `version`, or such as '<6.12.9'"},
	{"kubelet", "nodes", "only nodes with this kubelet `version`, or such as '<1.34'"},
	{"os-image", "nodes", "only nodes whose OS image has this `text`"},
	{"not-maintained-since", "nodes", "only nodes on which no task has succeeded since " + pastTime},
	{"since", "events", "only events from " + pastTime},
	{"until", "events", "only events before " + pastTime + "; a date is included"},
	{"time-zone", "events", "the `zone` of --since and --until (default: the local one)"},
}

// addSearchFlags adds those of a kind, or all for nil.
func addSearchFlags(cmd *cobra.Command, kind *resource.Kind) {
	for _, f := range searchFlags {
		if kind == nil || kind.Plural == f.plural {
			cmd.Flags().String(f.name, "", f.help)
		}
	}
}

// search is the search flags that were given, by name.
type search map[string]string

// narrow adds the search flags to a list's filter.
func (c *call) narrow(ctx context.Context, t target, query *listing) error {
	s := search{}
	for _, f := range searchFlags {
		if flag := c.cmd.Flags().Lookup(f.name); flag != nil && flag.Changed {
			switch s[f.name] = strings.TrimSpace(flag.Value.String()); {
			case t.kind.Plural != f.plural || len(t.names) > 0:
				return client.Exit(client.ExitInvalid, "--%s is for a list of %s", f.name, f.plural)
			case s[f.name] == "":
				return client.Exit(client.ExitInvalid, "--%s is empty; give it a value, or leave it out", f.name)
			}
		}
	}
	if len(s) == 0 {
		return nil
	}
	idle, idleErr := s.time("not-maintained-since", timetext.ParseDayStart)
	since, sinceErr := s.time("since", timetext.ParseDayStart)
	until, untilErr := s.time("until", timetext.ParseDayEnd)
	if err := cmp.Or(idleErr, sinceErr, untilErr); err != nil {
		return err
	}
	if !until.IsZero() && !since.Before(until) {
		return client.Exit(client.ExitInvalid, "--until must be after --since")
	}
	nodes := filter.NodeSearch{
		Kernel: s["kernel"], Kubelet: s["kubelet"], OSImage: s["os-image"], NotMaintainedSince: idle,
	}
	query.Filter = filter.All(query.Filter, nodes.Filter(), timeTerm(">=", since), timeTerm("<", until))
	if since.IsZero() {
		return nil
	}
	return c.warnOfShortLog(ctx, since)
}

func (s search) time(name string, day func(string, *time.Location) (time.Time, error)) (t time.Time, err error) {
	zone := time.Local
	if s["time-zone"] != "" {
		if zone, err = timetext.LoadZone(s["time-zone"]); err != nil {
			return t, client.Exit(client.ExitInvalid, "--time-zone: %w", err)
		}
	}
	if timetext.IsDate(s[name]) {
		t, err = day(s[name], zone)
	} else if s[name] != "" {
		t, err = timetext.ParsePast(s[name], time.Now(), zone)
	}
	if err != nil {
		return t, client.Exit(client.ExitInvalid, "--%s: %w", name, err)
	}
	return t, nil
}

func timeTerm(operator string, t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return "time " + operator + " " + strconv.Quote(t.Format(time.RFC3339Nano))
}

// warnOfShortLog keeps what retention has left of a period from passing for all of it.
func (c *call) warnOfShortLog(ctx context.Context, since time.Time) error {
	page, err := v1.NewEventServiceClient(c.Conn).ListEvents(ctx, &v1.ListEventsRequest{PageSize: 1})
	if events := page.GetEvents(); len(events) > 0 && events[0].GetCursor() != "1" &&
		events[0].GetTime().AsTime().After(since) {
		fmt.Fprintf(c.err, "Warning: the earliest event that is kept for you is from %s, which is after --since\n",
			events[0].GetTime().AsTime().Format(time.RFC3339))
	}
	return err
}
