package web

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/web/timeline"
)

// manyLanes is where lanes become tight, and the browser is told to draw only those in sight.
const manyLanes = 12

// lane is one cluster's line.
type lane struct {
	id      string
	cluster *v1.Cluster
	// hours is an SVG path of the time that all its policies permit, and someHours of the part in
	// which a policy for only some of its nodes does not.
	hours, someHours string
	freezes          []timeline.Extent
	rows             [][]timeline.Bar[*laneEntry]
}

// laneEntry is worked out once for an entry, which may be in hundreds of lanes.
type laneEntry struct {
	*v1.CalendarEntry
	look              look
	link, description string
}

type laneBars = []timeline.Bar[*laneEntry]

func (c *calendar) lanes(v *visit) (lanes []lane) {
	type place struct {
		cluster string
		kind    v1.CalendarEntry_Kind
	}
	bars, spans := map[place]laneBars{}, map[string][]recurrence.Interval{}
	for _, e := range c.entries {
		start, end := timeOf(e.GetStartTime()), v.endOf(e)
		if e.GetKind() == v1.CalendarEntry_HOURS {
			spans[e.GetName()] = append(spans[e.GetName()], recurrence.Interval{Start: start, End: end})
			continue
		}
		bar := timeline.Bar[*laneEntry]{
			Item: &laneEntry{e, entryLook(e), v.linkToEntry(e), v.describe(e)}, Label: captionOf(e),
			Mark: c.Of(start, end),
		}
		for _, id := range e.GetClusters() {
			bars[place{id, e.GetKind()}] = append(bars[place{id, e.GetKind()}], bar)
		}
	}
	rules := hourRules(c.policies, spans)
	labelledRows := 4
	if len(c.clusters) > manyLanes {
		labelledRows = 2
	}
	for _, cluster := range c.clusters {
		l := lane{id: idOf(cluster.GetName()), cluster: cluster}
		windows := bars[place{l.id, v1.CalendarEntry_WINDOW}]
		occurrences := bars[place{l.id, v1.CalendarEntry_OCCURRENCE}]
		freezes := bars[place{l.id, v1.CalendarEntry_EXCLUSION}]
		found := len(windows)+len(occurrences) > 0
		for _, freeze := range freezes {
			if found = found || c.finds(freeze.Item.CalendarEntry); fullFreeze(freeze.Item.CalendarEntry) {
				l.freezes = append(l.freezes, freeze.Mark)
			}
		}
		if !c.admits(cluster) || c.searches() && !found {
			continue
		}
		l.rows = slices.Concat(timeline.Pack(freezes, 1), timeline.Pack(windows, labelledRows),
			timeline.Pack(occurrences, labelledRows/2))
		if c.shows("hours") {
			all, some := permitted(rules, cluster, c.Interval)
			l.hours, l.someHours = c.Path(all), c.Path(some)
		}
		lanes = append(lanes, l)
	}
	return lanes
}

type hourRule struct {
	*v1.Policy
	selector labels.Selector
	open     recurrence.Set
}

// hourRules starts from the policies, since one that permits nothing in the period has no entry.
func hourRules(policies []*v1.Policy, spans map[string][]recurrence.Interval) (rules []hourRule) {
	for _, p := range policies {
		if len(p.GetHours()) > 0 {
			rules = append(rules, hourRule{
				p, maintenance.Selector(p.GetClusterSelector()), recurrence.NewSet(spans[p.GetName()]...),
			})
		}
	}
	return rules
}

// permitted returns when all nodes of a cluster may be worked on, and when only some may.
func permitted(rules []hourRule, cluster *v1.Cluster, within recurrence.Interval) (all, some recurrence.Set) {
	all, some = recurrence.NewSet(within), recurrence.NewSet(within)
	for _, rule := range rules {
		if slices.Contains(rule.GetClusters(), idOf(cluster.GetName())) ||
			rule.GetClusterSelector() != "" && rule.selector.Matches(labels.Set(cluster.GetLabels())) {
			if all = all.Intersect(rule.open); rule.GetNodeSelector() == "" {
				some = some.Intersect(rule.open)
			}
		}
	}
	return all, some.Subtract(all)
}

func (c *calendar) columns() []timeline.Column {
	if c.view.name == "day" {
		return c.Hours()
	}
	return c.Days()
}
