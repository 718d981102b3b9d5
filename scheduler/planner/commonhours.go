package planner

import (
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/drain"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// commonHourSearch takes in every day of a month.
const commonHourSearch = 35 * 24 * time.Hour

// avoidance is the time that one workload rules out.
type avoidance struct {
	workload string
	times    recurrence.Set
}

// checkCommonHours finds the nodes, or the group, whose workloads between them avoid all the window's permitted time.
func (f *preflight) checkCommonHours(tasks pass.Unit) {
	spec, size := f.window.Spec, 1
	within := recurrence.Interval{Start: recurrence.Later(f.Now, spec.StartTime), End: spec.EndTime}
	if limit := within.Start.Add(commonHourSearch); within.End.IsZero() || within.End.After(limit) {
		within.End = limit
	}
	if f.window.Override(within.Start) != "" {
		return
	}
	if f.window.Course.Grouped || f.window.Course.Parks {
		size = len(tasks)
	}
	timetable, avoided := maintenance.NewTimetable(within), map[string]recurrence.Set{}
	for u := range slices.Chunk(tasks, size) {
		var all []avoidance
		for _, t := range u {
			for _, pod := range f.drainer.Leavers(t) {
				if w := pod.Wishes; w != nil && len(w.Avoid) > 0 {
					text := w.Written[maintenance.AvoidHours]
					if _, known := avoided[text]; !known {
						avoided[text] = w.Avoided(within)
					}
					all = append(all, avoidance{drain.WorkloadOf(t.Task, pod), avoided[text]})
				}
			}
		}
		if len(all) == 0 || len(f.report.Findings) == maxFindings {
			continue
		}
		permitted := timetable.Permitted(f.Rules.Restrictions(f.Cluster, spec.ChangeType, func(selector string) bool {
			return u.Any(func(t *pass.Task) bool { return f.Selector(selector).Matches(labels.Set(t.Labels())) })
		}))
		if names := ruleOut(permitted, all); len(names) > 0 {
			f.add(false, u[0].Node, f.Blocker(maintenance.NoCommonHour, u[0].Subject(),
				"The hours avoided by %s leave no permitted time in which to drain node %s. It waits until "+
					"maxOwnerDelay overrides them. Ask for other hours, or book another time.",
				strings.Join(names, " and "), u[0].Node))
		}
	}
}

// ruleOut names workloads that leave none of the time, and none that it does not take for that.
func ruleOut(permitted recurrence.Set, all []avoidance) (names []string) {
	covers := func(some []avoidance) bool {
		left := permitted
		for _, a := range some {
			left = left.Subtract(a.times)
		}
		return len(left) == 0
	}
	// Only those that take something away count, which leaves few to try without.
	left := permitted
	all = slices.DeleteFunc(all, func(a avoidance) bool {
		before := left.Total()
		left = left.Subtract(a.times)
		return left.Total() == before
	})
	for i := 0; len(left) == 0 && i < len(all); {
		if others := slices.Delete(slices.Clone(all), i, i+1); covers(others) {
			all = others
		} else {
			names, i = append(names, maintenance.DescribeWorkload(all[i].workload)), i+1
		}
	}
	return slices.Compact(names)
}
