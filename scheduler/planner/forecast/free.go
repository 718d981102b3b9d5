package forecast

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// mostAvoided is how many of a schedule's occurrences are kept clear of. The time after them counts as taken.
const mostAvoided = 2000

// Free is the time within a range at which all of a window's work would be permitted, and would meet none of the
// fleet's windows and occurrences. Obstacles are what takes time out of the range's first stretch of the given length.
// A spec that takes all nodes meets all work in its clusters, and another only the work that shares a node.
func Free(
	fleet *maintenance.Fleet, spec maintenance.WindowSpec, within recurrence.Interval, length time.Duration,
) (free recurrence.Set, obstacles []maintenance.Blocker) {
	r := newRun(fleet, within.Start)
	asked := &window{Booked: r.trial(spec)}
	first := recurrence.Interval{Start: within.Start, End: within.Start.Add(length)}
	note := func(why cause, closed recurrence.Set) {
		if len(closed.Clip(first)) > 0 {
			obstacles = append(obstacles, why.blocker(asked, ""))
		}
	}
	table, rules := maintenance.NewTimetable(within), r.restrictions(asked.Booked)
	for _, exclusion := range rules.Exclusions {
		if period, found := exclusion.PeriodIn(first); found {
			note(cause{maintenance.Excluded, freeze{exclusion, period}}, recurrence.NewSet(period))
		}
	}
	for _, policy := range rules.Policies {
		note(cause{maintenance.OutsideHours, policy}, recurrence.NewSet(within).Subtract(table.Open(policy)))
	}
	var taken []recurrence.Interval
	avoid := func(other *window) {
		span, reason := recurrence.Interval{Start: other.Spec.StartTime, End: other.Spec.EndTime}, maintenance.NodeBusy
		taken = append(taken, span)
		note(cause{reason, other}, recurrence.NewSet(span))
	}
	meets := meeting(asked.Booked)
	for _, booked := range fleet.Open {
		if !booked.State.Final() && meets(booked) {
			avoid(&window{Booked: booked})
		}
	}
	for _, schedule := range fleet.Schedules {
		model := r.trial(schedule.Window)
		if !meets(model) {
			continue
		}
		times := r.occurrences(schedule, recurrence.NewSet(within), mostAvoided)
		for _, at := range times {
			avoid(&window{Booked: occurrence(schedule, at, model), occurrence: true})
		}
		if len(times) >= mostAvoided {
			taken = append(taken, recurrence.Interval{Start: times[len(times)-1], End: within.End})
		}
	}
	return table.Permitted(rules).Subtract(recurrence.NewSet(taken...)), maintenance.Distinct(obstacles, maxCauses)
}

// restrictions are those that bind any of the work. Where the nodes are not known, all rules for some nodes may.
func (r *run) restrictions(booked *maintenance.Booked) (all maintenance.Restrictions) {
	change := booked.Spec.ChangeType
	for _, share := range booked.Shares {
		all.Add(r.fleet.Rules.Restrictions(r.fleet.Rules.Clusters[share.Cluster], change, func(string) bool {
			return change.WorksOnNodes() && len(r.fleet.Nodes[share.Cluster]) == 0
		}))
	}
	for _, t := range booked.Tasks {
		c := r.cluster(t.Cluster)
		all.Add(c.calendar(c.poolOf(c.node(t.Node)), change).rules)
	}
	return all
}

// meeting returns the test for whether other work is in a window's way.
func meeting(asked *maintenance.Booked) func(*maintenance.Booked) bool {
	nodes := map[[2]string]bool{}
	for _, t := range asked.Tasks {
		nodes[[2]string{t.Cluster, t.Node}] = true
	}
	return func(other *maintenance.Booked) bool {
		if asked.Spec.AllNodes || !asked.Spec.ChangeType.WorksOnNodes() || !other.Spec.ChangeType.WorksOnNodes() {
			return slices.ContainsFunc(other.Shares, func(theirs *maintenance.Share) bool {
				return theirs.Open() && slices.ContainsFunc(asked.Shares, func(ours *maintenance.Share) bool {
					return ours.Cluster == theirs.Cluster
				})
			})
		}
		return slices.ContainsFunc(other.Tasks, func(t *maintenance.Task) bool {
			return t.Stage != maintenance.Done && nodes[[2]string{t.Cluster, t.Node}]
		})
	}
}
