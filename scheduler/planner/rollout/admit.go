package rollout

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// turn is what came of a queue's turn.
type turn int

const (
	// finished has nothing more to start in this pass.
	finished turn = iota
	// again has started a node, and may start another.
	again
	// reserves needs several things to be free at once, which it would never see if others kept taking them.
	reserves
)

// Admit starts as many waiting tasks as the rules allow, serving the windows in turn.
func (r *Rollout) Admit() {
	var queues, all []*queue
	for _, w := range r.Windows {
		if q := r.enqueue(w); q != nil {
			if all = append(all, q); len(q.ready) > 0 {
				queues = append(queues, q)
			}
		}
	}
	slices.SortFunc(queues, compareQueues)
	var reserving *queue
	for len(queues) > 0 {
		q := queues[0]
		if queues = queues[1:]; reserving != nil && !q.owesNodes() {
			q.Block(r.Blocker(maintenance.WaitingForTurn, reserving.Name(),
				"Window %s is ahead in the queue, and needs the nodes that are out to come back first.", reserving.ID))
			continue
		}
		start := strategyOf(q.Window).start
		if !q.ready[0].OnNode() {
			start = r.startAll
		}
		switch result := start(q); {
		case result == again && len(q.ready) > 0:
			at, _ := slices.BinarySearchFunc(queues, q, compareQueues)
			queues = slices.Insert(queues, at, q)
		case result == reserves && r.AnyInFlight():
			reserving = q
		}
	}
	for _, q := range all {
		r.examine(q)
	}
	for _, w := range r.Windows {
		r.Steer(w)
	}
}

// startAll starts all that the queue has as one unit.
func (r *Rollout) startAll(q *queue) turn {
	if blocker := r.judge.Budgets.Exceeded(q.ready, &q.slots); q.Block(blocker) {
		if blocker.Reason == maintenance.MinIntervalPending || blocker.Reason == maintenance.FleetBudgetFull {
			return finished
		}
		return reserves
	}
	r.take(q, q.ready)
	return finished
}

func (r *Rollout) take(q *queue, u pass.Unit) (started, othersMay bool) {
	started, othersMay = r.request(rules.Request{
		Start: rules.Take, Unit: u, Slots: &q.slots, Queue: q.ready, Since: q.ended,
	})
	if started {
		q.busy, q.served = q.busy+len(u), r.Now
	}
	return started, othersMay
}
