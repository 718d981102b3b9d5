// Package calendar gathers windows, future occurrences, permitted hours and exclusions into one list
// in time order, and writes that as iCalendar.
package calendar

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/store"
)

// CheckRange refuses a range that is empty or longer than two years.
func CheckRange(within recurrence.Interval) error {
	end, example := maintenance.Stamp(within.End), maintenance.Stamp(within.Start.AddDate(0, 1, 0))
	switch {
	case within.Empty():
		return maintenance.InvalidField("endTime", end,
			"is not after startTime, "+maintenance.Stamp(within.Start), example)
	case within.End.After(within.Start.AddDate(2, 0, 0)):
		return maintenance.InvalidField("endTime", end, "is more than 2 years after startTime", example)
	}
	return nil
}

// Calendar is the entries of a view, in time order.
type Calendar struct {
	Entries   []maintenance.Entry
	Omissions []Omission
}

// reading is one call of Read.
type reading struct {
	Calendar
	limit     Limit
	within    recurrence.Interval
	forecasts forecaster.Forecasts
	// visible are the view's clusters, by ID. narrowed means that the view asks for only some.
	visible  []*maintenance.Cluster
	narrowed bool
}

// Read returns the entries of a view that touch a range.
func Read(
	ctx context.Context, s *store.Store, f *forecaster.Forecaster,
	view *maintenance.View, within recurrence.Interval, limit Limit,
) (*Calendar, error) {
	rules, err := s.Rules(ctx)
	if err != nil {
		return nil, err
	}
	r := &reading{
		limit: limit, within: within,
		narrowed: len(view.Clusters) > 0 || view.ClusterSelector != "" || view.Within != "",
	}
	asked, allowed := maintenance.Selector(view.ClusterSelector), maintenance.Selector(view.Within)
	for _, id := range slices.Sorted(maps.Keys(rules.Clusters)) {
		set := labels.Set(rules.Clusters[id].Labels)
		if (len(view.Clusters) == 0 || slices.Contains(view.Clusters, id)) && asked.Matches(set) &&
			allowed.Matches(set) {
			r.visible = append(r.visible, rules.Clusters[id])
		}
	}
	type source struct {
		kind maintenance.EntryKind
		read func() error
	}
	sources := []source{
		// Occurrences come after windows, so that one which is booked in between is not shown twice.
		{maintenance.WindowEntry, func() error { return r.windows(ctx, s, f) }},
		{maintenance.OccurrenceEntry, func() error { return r.occurrences(ctx, s) }},
		{maintenance.HoursEntry, func() error { r.hours(rules.Policies); return nil }},
		{maintenance.ExclusionEntry, func() error { r.exclusions(rules.Exclusions); return nil }},
	}
	if len(view.Namespaces) > 0 {
		sources = []source{{maintenance.WindowEntry, func() error { return r.moves(ctx, s, f, view.Namespaces) }}}
	}
	for _, source := range sources {
		if len(view.Kinds) == 0 || slices.Contains(view.Kinds, source.kind) {
			if err := source.read(); err != nil {
				return nil, err
			}
		}
	}
	slices.SortFunc(r.Entries, func(a, b maintenance.Entry) int {
		return cmp.Or(a.StartTime.Compare(b.StartTime), strings.Compare(a.Name, b.Name))
	})
	return &r.Calendar, nil
}

// entryOf starts the entries of a definition, and reports whether the view shows them.
func (r *reading) entryOf(
	kind maintenance.EntryKind, d maintenance.Definition, title string, scope *maintenance.Scope,
) (maintenance.Entry, bool) {
	meta := d.Metadata()
	entry := maintenance.Entry{
		Kind: kind, Name: maintenance.NameOf(d), Title: cmp.Or(title, meta.ID), NodeSelector: scope.NodeSelector,
		Version: meta.Version, UpdateTime: meta.UpdateTime,
	}
	selector := maintenance.Selector(scope.ClusterSelector)
	for _, cluster := range r.visible {
		if slices.Contains(scope.Clusters, cluster.ID) ||
			scope.ClusterSelector != "" && selector.Matches(labels.Set(cluster.Labels)) {
			entry.Clusters = append(entry.Clusters, cluster.ID)
		}
	}
	return entry, !r.narrowed || len(entry.Clusters) > 0
}

func (r *reading) windows(ctx context.Context, s *store.Store, f *forecaster.Forecaster) error {
	r.forecasts = f.Latest(ctx)
	var clusters []string
	if r.narrowed {
		clusters = make([]string, len(r.visible))
		for i, cluster := range r.visible {
			clusters[i] = cluster.ID
		}
	}
	found, err := s.Windows.Entries(ctx, r.within, clusters, r.reaching(), int(r.limit), r.limit.perRule())
	if err != nil {
		return err
	}
	for i := range found.Entries {
		r.addForecast(&found.Entries[i])
	}
	r.Entries = append(r.Entries, found.Entries...)
	from := recurrence.Later(r.within.Start, store.Now())
	if found.Cut {
		r.omit(from, "There are more than %d windows. Those nearest to now are shown.", r.limit)
	}
	for _, id := range slices.Sorted(maps.Keys(found.Crowded)) {
		r.omit(from, "schedules/%s has %d windows. The %d nearest to now are shown.", id, found.Crowded[id],
			r.limit.perRule())
	}
	return nil
}

// repetition is a rule that gives an entry for each of its starts after a time.
type repetition struct {
	entry  maintenance.Entry
	rule   recurrence.Rule
	length time.Duration
	after  time.Time
	// uid is empty for a start that is not shown.
	uid func(time.Time) string
}

// repeat shares the limit out among the rules, so that a dense one costs the others nothing.
func (r *reading) repeat(rules []repetition) {
	before := len(r.Entries)
	for i, rule := range rules {
		starts, err := recurrence.Parse(rule.rule)
		if err != nil {
			continue
		}
		entry, share := rule.entry, r.limit.share(len(r.Entries)-before, len(rules)-i)
		after := recurrence.Later(rule.after, r.within.Start.Add(-rule.length))
		times, _ := starts.Between(recurrence.Interval{Start: after.Add(time.Nanosecond), End: r.within.End}, share+1)
		if len(times) > share {
			r.omit(times[share], "%s repeats more often than can be shown, and is left out from %s on.", entry.Name,
				maintenance.Stamp(times[share]))
			times = times[:share]
		}
		for _, at := range times {
			if entry.UID, entry.StartTime, entry.EndTime = rule.uid(at), at, at.Add(rule.length); entry.UID != "" {
				r.Entries = append(r.Entries, entry)
			}
		}
	}
}

func (r *reading) occurrences(ctx context.Context, s *store.Store) error {
	schedules, err := s.Schedules.All(ctx)
	if err != nil || len(schedules) == 0 {
		return err
	}
	ids := make([]string, len(schedules))
	for i, schedule := range schedules {
		ids[i] = schedule.ID
	}
	series, err := s.Schedules.Series(ctx, ids...)
	if err != nil {
		return err
	}
	var rules []repetition
	for _, schedule := range schedules {
		spec, progress := &schedule.Window, series[schedule.ID]
		entry, shown := r.entryOf(maintenance.OccurrenceEntry, schedule, cmp.Or(spec.Title, schedule.Title),
			&spec.Scope)
		if !shown || schedule.Paused {
			continue
		}
		// Version 0 lets the window, which takes over the UID, count as a later revision.
		entry.Version, entry.ChangeType, entry.Ticket, entry.TicketURL = 0, spec.ChangeType, spec.Ticket, spec.TicketURL
		uid := func(at time.Time) string {
			if schedule.Skips(at) || progress.Has(at) {
				return ""
			}
			return schedule.WindowID(at)
		}
		rules = append(rules, repetition{
			entry: entry, rule: schedule.Rule, length: schedule.Duration, after: progress.Cursor, uid: uid,
		})
	}
	r.repeat(rules)
	return nil
}

// hours lists each span as its rule gives it. Merging or clipping them would make a span's start, and
// so its UID, depend on the range.
func (r *reading) hours(policies []*maintenance.Policy) {
	var rules []repetition
	for _, policy := range policies {
		entry, shown := r.entryOf(maintenance.HoursEntry, policy, policy.Title, &policy.Scope)
		if !shown {
			continue
		}
		for i, hours := range policy.Hours {
			prefix := "hours." + policy.ID + "." + strconv.Itoa(i) + "."
			uid := func(at time.Time) string { return prefix + strconv.FormatInt(at.Unix(), 10) }
			rules = append(rules, repetition{entry: entry, rule: hours.Rule, length: hours.Duration, uid: uid})
		}
	}
	r.repeat(rules)
}
