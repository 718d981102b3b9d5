package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/order"
)

const (
	// horizon is how many waiting nodes are weighed against each other when a slot is free.
	horizon = 64
	// searchEffort is how many other orders are tried then.
	searchEffort = 4000
	// searchPods is how many guarded pods that effort allows for. With more, fewer orders are tried.
	searchPods = 250

	// Pod conditions are dated to the second, so no start-up is taken to be shorter than timeGrain.
	timeGrain = time.Second
	// assumedStop stands in for the time that pods take to stop, until the window has seen some do it.
	assumedStop = 2 * time.Second
)

// arrange orders waiting tasks, and estimates how long the ones that it weighed would take. Tasks that
// hold their node go first, then those that the window names as first; the rest go so that their pods
// wait as little as possible for their budgets.
func (p *pass) arrange(q *queue, items []*item, effort int) ([]*item, time.Duration) {
	first := make(map[string]bool, len(q.window.Control.First))
	for _, id := range q.window.Control.First {
		first[id] = true
	}
	class := func(it *item) int {
		switch {
		case it.Holds():
			return 0
		case first[it.ID]:
			return 1
		default:
			return 2
		}
	}
	slices.SortStableFunc(items, func(a, b *item) int { return cmp.Compare(class(a), class(b)) })
	n := 0
	for n < min(len(items), horizon) && class(items[n]) == class(items[0]) {
		n++
	}
	if n == 0 {
		return items, 0
	}
	problem := p.model(q, items[:n])
	guarded := 0
	for i := range problem.Nodes {
		guarded += len(problem.Nodes[i].Budgets)
	}
	sequence, length := order.Solve(problem, effort*searchPods/max(guarded, searchPods))
	weighed := slices.Clone(items[:n])
	for i, at := range sequence {
		items[i] = weighed[at]
	}
	return items, length
}

// modeller turns the cluster into an order.Problem.
type modeller struct {
	*pass
	problem order.Problem
	index   map[*inventory.Budget]int
	stop    time.Duration
	// since is when the window began, and evicted has the times of our recent evictions under each budget's key.
	since   time.Time
	evicted map[string][]time.Time
}

func (p *pass) model(q *queue, items []*item) *order.Problem {
	m := &modeller{pass: p, index: map[*inventory.Budget]int{}, since: q.share.BeginTime, evicted: p.evictionTimes()}
	var work time.Duration
	m.stop, work = q.history()
	m.problem.Service = m.stop + work
	for _, it := range items {
		m.problem.Nodes = append(m.problem.Nodes, m.node(it))
	}
	var started []*item
	for _, it := range p.holders {
		if it.inFlight() && it.node != nil {
			started = append(started, it)
		}
	}
	slices.SortFunc(started, func(a, b *item) int { return cmp.Or(a.Times.Start.Compare(b.Times.Start), cmp.Compare(a.Node, b.Node)) })
	for _, it := range started {
		busy := order.Busy{Node: m.node(it), Ours: it.lane == q.lane}
		if busy.Pods == 0 {
			last := it.Times.Start
			for _, moved := range it.Drain.Moved {
				last = recurrence.Later(last, moved.Time)
			}
			busy.Left = max(m.problem.Service-p.now.Sub(last), 0)
		}
		m.problem.Busy = append(m.problem.Busy, busy)
	}
	m.problem.Free = max(min(p.openSlots(q, items[0]), len(items)), 1)
	m.problem.Refilling = !q.has(func(it *item) bool { return it.State() == maintenance.TaskSucceeded })
	return &m.problem
}

// openSlots is how many nodes like this one could start now. A policy may allow fewer than the window.
func (p *pass) openSlots(q *queue, it *item) int {
	open := q.slots
	if used := p.clusterUsage(); p.unbounded(it) {
		open = min(open, max(used.limit, q.mostAtOnce())+q.spec.ExtraSlots-len(used.held))
	}
	for _, rule := range p.policies {
		if rule.MaxUnavailable != "" && rule.binds(it) {
			used := p.usageOf(rule)
			open = min(open, used.limit+q.spec.ExtraSlots-len(used.out))
		}
	}
	return open
}

// history is how long the lane's pods have taken to stop, and its nodes from Drained to their end.
func (l *lane) history() (stop, work time.Duration) {
	var stops, works []time.Duration
	for _, it := range l.items {
		if it.State() != maintenance.TaskSucceeded || it.Kind != maintenance.NodeTask {
			continue
		}
		drained := recurrence.Later(it.Times.Start, it.Times.Drained)
		works = append(works, it.Times.End.Sub(drained))
		if moved := it.Drain.Moved; len(moved) > 0 {
			stops = append(stops, max(drained.Sub(moved[len(moved)-1].Time), 0))
		}
	}
	if len(stops) == 0 && l.spec.Drains() {
		return assumedStop, median(works)
	}
	return median(stops), median(works)
}

func (m *modeller) node(it *item) order.Node {
	spec := m.drainSpec(it)
	pods := m.movers(it, &spec)
	node := order.Node{Pods: len(pods)}
	for _, pod := range pods {
		if budget := m.budgetOf(pod, &spec); budget != nil {
			node.Budgets = append(node.Budgets, m.budget(budget))
		}
	}
	return node
}

func (m *modeller) budget(budget *inventory.Budget) int {
	if at, known := m.index[budget]; known {
		return at
	}
	m.index[budget] = len(m.problem.Budgets)
	m.problem.Budgets = append(m.problem.Budgets, m.pace(budget))
	return m.index[budget]
}
