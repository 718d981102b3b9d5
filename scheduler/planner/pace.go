package planner

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/order"
)

// maxStartUp bounds the start-up that is believed of a workload.
const maxStartUp = 10 * time.Minute

// evictionTimes returns when our recent evictions spent each budget, latest first. Unlike the times
// in the cluster, they are exact.
func (p *pass) evictionTimes() map[string][]time.Time {
	times := map[string][]time.Time{}
	for _, removals := range p.removals() {
		for _, removed := range removals {
			name := removed.pod.Workload
			if len(removed.pod.Budgets) > 0 {
				name = removed.pod.Budgets[0]
			}
			key := removed.pod.Namespace + "/" + name
			times[key] = append(times[key], removed.end)
		}
	}
	for _, list := range times {
		slices.SortFunc(list, func(a, b time.Time) int { return b.Compare(a) })
	}
	return times
}

// pace reads from a budget's own pods how soon, and how often, it will allow an eviction.
func (m *modeller) pace(budget *inventory.Budget) order.Budget {
	pods := m.Inventory.PodsUnder(budget)
	startUp := m.startUp(pods)
	pace := order.Budget{Recovery: startUp, Width: max(budget.Expected-budget.Desired, 1)}
	if slices.ContainsFunc(pods, func(pod *inventory.Pod) bool { return pod.Owner.Kind == "StatefulSet" }) {
		// Its replacement is created only once the old pod has gone.
		pace.Recovery += m.stop
	}
	var youngest time.Time
	for _, pod := range pods {
		if !pod.Ready && pod.Live() {
			youngest = recurrence.Later(youngest, pod.CreateTime)
		}
	}
	age, ours := m.now.Sub(youngest), m.evicted[budget.Key()]
	for place := range pace.Width - budget.Allowed {
		wait := startUp
		switch {
		case budget.Unsatisfiable():
			wait = maintenance.DefaultDrainTimeout
		case !youngest.IsZero() && age > 2*startUp+timeGrain:
			// It is overdue, and may well take as long again.
			wait = min(age, maintenance.DefaultDrainTimeout)
		case place < len(ours) && m.now.Sub(ours[place]) < 2*pace.Recovery:
			wait = pace.Recovery - m.now.Sub(ours[place])
		case !youngest.IsZero():
			wait = startUp + timeGrain/2 - age
		}
		pace.Waits = append(pace.Waits, max(wait, 0))
	}
	return pace
}

// startUp estimates how long a replacement takes to be ready. Those made during the window say most.
func (m *modeller) startUp(pods []*inventory.Pod) time.Duration {
	var all, recent []time.Duration
	for _, pod := range pods {
		if !pod.Ready {
			continue
		}
		if all = append(all, pod.StartUp); !m.since.IsZero() && !pod.CreateTime.Before(m.since.Truncate(timeGrain)) {
			recent = append(recent, pod.StartUp)
		}
	}
	if len(recent) > 0 {
		all = recent
	}
	// A pod that was ready once and then again shows a start-up of days, which the median passes over.
	// The mean of those near it sees through the rounding to seconds.
	middle := median(all)
	var sum time.Duration
	near := slices.DeleteFunc(all, func(d time.Duration) bool { return (d - middle).Abs() > timeGrain })
	for _, d := range near {
		sum += d
	}
	return min(max(sum/time.Duration(max(len(near), 1)), timeGrain), maxStartUp)
}
