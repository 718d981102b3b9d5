package rollout

import (
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/drain"
	"github.com/drydock-k8s/drydock/scheduler/planner/order"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// AssumedStop stands in for the time that pods take to stop, until the window has seen some do it.
const AssumedStop = 2 * time.Second

// modeller turns the cluster into an order.Problem.
type modeller struct {
	*drain.Pods
	problem order.Problem
	index   map[*inventory.Budget]int
	// budgets are the problem's, as a preflight keeps them.
	budgets []maintenance.PreflightBudget
	stop    time.Duration
	// since is when the window began, and evicted has the times of our recent evictions under each budget's key.
	since   time.Time
	evicted map[string][]time.Time
}

// model describes the choice among a window's tasks, of which free can start now.
func model(pods *drain.Pods, w *pass.Window, tasks pass.Unit, free int) *modeller {
	m := &modeller{
		Pods: pods, index: map[*inventory.Budget]int{}, since: w.Share.BeginTime, evicted: pods.EvictionTimes(),
	}
	var work time.Duration
	m.stop, work = history(w)
	m.problem.Service, m.problem.Free = m.stop+work, free
	m.problem.Refilling = !w.Has(func(t *pass.Task) bool { return t.State() == maintenance.TaskSucceeded })
	for _, t := range tasks {
		m.problem.Nodes = append(m.problem.Nodes, m.node(t))
	}
	for _, t := range slices.SortedFunc(maps.Values(m.Holders), pass.CompareStarts) {
		if !t.InFlight() || t.Sight != pass.Seen {
			continue
		}
		busy := order.Busy{Node: m.node(t), Ours: t.Window == w}
		if busy.Pods == 0 {
			busy.Left = max(m.problem.Service-m.Now.Sub(drain.LastMove(t, t.Times.Start)), 0)
		}
		m.problem.Busy = append(m.problem.Busy, busy)
	}
	return m
}

// history is how long the window's pods have taken to stop, and its nodes from Drained to their end.
func history(w *pass.Window) (stop, work time.Duration) {
	var stops, works []time.Duration
	for _, t := range w.Tasks {
		if t.State() != maintenance.TaskSucceeded || !t.OnNode() {
			continue
		}
		drained := recurrence.Later(t.Times.Start, t.Times.Drained)
		works = append(works, t.Times.End.Sub(drained))
		if moved := t.Drain.Moved; len(moved) > 0 {
			stops = append(stops, max(drained.Sub(moved[len(moved)-1].Time), 0))
		}
	}
	if len(stops) == 0 && w.Spec.Drains() {
		return AssumedStop, median(works)
	}
	return median(stops), median(works)
}

func (m *modeller) node(t *pass.Task) order.Node {
	spec, pods := t.Criteria(), m.Movers(t)
	node := order.Node{Pods: len(pods)}
	for _, pod := range pods {
		budget := m.Budget(pod, &spec)
		if budget == nil {
			continue
		}
		if _, known := m.index[budget]; !known {
			m.index[budget], m.problem.Budgets = len(m.problem.Budgets), append(m.problem.Budgets, m.budget(budget))
		}
		node.Budgets = append(node.Budgets, m.index[budget])
	}
	return node
}

// budget reads from a budget's own pods how soon, and how often, it will allow an eviction.
func (m *modeller) budget(budget *inventory.Budget) order.Budget {
	pods := m.Inventory.PodsUnder(budget)
	startUp := m.startUp(pods)
	modelled := order.Budget{Recovery: startUp, Width: max(budget.Expected-budget.Desired, 1)}
	if slices.ContainsFunc(pods, func(pod *inventory.Pod) bool { return pod.Owner.Kind == "StatefulSet" }) {
		// Its replacement is created only once the old pod has gone.
		modelled.Recovery += m.stop
	}
	m.budgets = append(m.budgets,
		maintenance.PreflightBudget{Width: modelled.Width, StartUp: startUp, Serial: modelled.Recovery > startUp})
	var youngest time.Time
	for _, pod := range pods {
		if !pod.Ready && pod.Live() {
			youngest = recurrence.Later(youngest, pod.CreateTime)
		}
	}
	age, ours := m.Now.Sub(youngest), m.evicted[budget.Key()]
	for place := range modelled.Width - budget.Allowed {
		wait := startUp
		switch {
		case budget.Unsatisfiable():
			wait = maintenance.DefaultDrainTimeout
		case !youngest.IsZero() && age > 2*startUp+pass.Grain:
			// It is overdue, and may well take as long again.
			wait = min(age, maintenance.DefaultDrainTimeout)
		case place < len(ours) && m.Now.Sub(ours[place]) < 2*modelled.Recovery:
			wait = modelled.Recovery - m.Now.Sub(ours[place])
		case !youngest.IsZero():
			wait = startUp + pass.Grain/2 - age
		}
		modelled.Waits = append(modelled.Waits, max(wait, 0))
	}
	return modelled
}

// startUp estimates how long a replacement takes to be ready. Those made during the window say most.
func (m *modeller) startUp(pods []*inventory.Pod) time.Duration {
	var all, recent []time.Duration
	for _, pod := range pods {
		if !pod.Ready {
			continue
		}
		if all = append(all, pod.StartUp); !m.since.IsZero() && !pod.CreateTime.Before(m.since.Truncate(pass.Grain)) {
			recent = append(recent, pod.StartUp)
		}
	}
	if len(recent) > 0 {
		all = recent
	}
	// A pod that was ready once and then again shows a start-up of days, which the median passes over. The mean of
	// those near it sees through the rounding to seconds.
	middle := median(all)
	var sum time.Duration
	near := slices.DeleteFunc(all, func(d time.Duration) bool { return (d - middle).Abs() > pass.Grain })
	for _, d := range near {
		sum += d
	}
	return min(max(sum/time.Duration(max(len(near), 1)), pass.Grain), drain.MaxStartUp)
}
