package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// queue is a lane that may start something in this pass.
type queue struct {
	*lane
	// ready are the waiting tasks that nothing of their own holds back, best first once ordered.
	ready   []*item
	ordered bool
	// urgency and place, which is the lane's among all, are for ordering the queues.
	urgency, place int
	// slots is how many more nodes the window may hold, and busy how many it has at work.
	slots, busy int
	// served is when the lane last started a node, and ended when one last ended.
	served, ended time.Time
	// typical is how long the lane's nodes have taken so far, or zero.
	typical     time.Duration
	fullBlocker *maintenance.Blocker
}

// owesNodes reports whether nodes that the queue has come back only if it may go on: all that it could
// start is held already, or some nodes rest until the others have been taken. A window that reserves
// its turn waits for those nodes, so it must not hold such a queue back.
func (q *queue) owesNodes() bool {
	return !slices.ContainsFunc(q.ready, func(it *item) bool { return !it.Holds() }) || q.has((*item).resting)
}

// compareQueues puts emergencies first, then the window with the fewest nodes at work, then the one
// that has waited longest.
func compareQueues(a, b *queue) int {
	return cmp.Or(cmp.Compare(b.urgency, a.urgency), cmp.Compare(a.busy, b.busy), a.served.Compare(b.served), cmp.Compare(a.place, b.place))
}

func (p *pass) urgency(w *maintenance.Window) int {
	switch lift := w.Spec.OverrideTime(); {
	case w.Spec.ChangeType == maintenance.Emergency:
		return 3
	case w.Spec.ChangeType == maintenance.Repair:
		return 2
	case !lift.IsZero() && !p.now.Before(lift):
		return 1
	default:
		return 0
	}
}

// enqueue finds the lane's tasks that could start, and says what holds back the others.
func (p *pass) enqueue(l *lane) *queue {
	waiting := func(it *item) bool { return it.Stage == maintenance.Waiting }
	if l.share.Finished || l.turning() || l.resolved && !l.has(waiting) && !l.share.BeginTime.IsZero() {
		return nil
	}
	if l.block(p.standstill(l)...); len(l.blockers) > 0 || !p.reached(l.spec.StartTime) || !l.resolved || p.Inventory == nil {
		return nil
	}
	if blocker := l.awaitsWave(); blocker != nil {
		l.block(*blocker)
		return nil
	}
	q := p.measure(l)
	halted := l.halted()
	if halted && l.has(func(it *item) bool { return waiting(it) && !it.Strike }) {
		l.block(p.blocker(maintenance.WindowIsHalted, l.window.Name(),
			"More tasks have failed than maxFailures (%d) tolerates. Use :retry on them, or :resume the window to go on regardless.", l.spec.MaxFailures))
	}
	for _, it := range l.items {
		// A task that failed and is tried again may go ahead in a halted window: its success ends the halt.
		if waiting(it) && (!halted || it.Strike) && p.inTurn(it) && p.unhindered(q, it) {
			q.ready = append(q.ready, it)
		}
	}
	if l.unsettled {
		return nil
	}
	limit, blocker := p.canaryRoom(l)
	if limit == 0 && len(q.ready) > 0 {
		l.block(*blocker)
	}
	switch {
	case l.undoing:
		p.newestFirst(q.ready)
		q.ordered = true
	case l.spec.Strategy.Replaces():
		p.surge(q, limit)
	case limit >= 0 && limit < q.slots:
		q.slots, q.fullBlocker = limit, blocker
	}
	return q
}

func (p *pass) measure(l *lane) *queue {
	q := &queue{lane: l, served: l.spec.StartTime}
	nodes, held := 0, 0
	var took []time.Duration
	for _, it := range l.items {
		if it.Kind != maintenance.NodeTask {
			continue
		}
		if !it.Undoes() {
			nodes++
		}
		if it.Holds() {
			held++
		}
		if it.inFlight() {
			q.busy++
		}
		if it.State() == maintenance.TaskSucceeded {
			took = append(took, it.Times.End.Sub(it.Times.Start))
		}
		q.served, q.ended = recurrence.Later(q.served, it.Times.Start), recurrence.Later(q.ended, it.Times.End)
	}
	q.slots, q.typical = l.spec.MaxUnavailable.Of(nodes)-held, median(took)
	if l.spec.Together || l.spec.Strategy.Replaces() {
		q.slots = nodes - held
	}
	return q
}

func median(durations []time.Duration) time.Duration {
	if len(durations) == 0 {
		return 0
	}
	slices.Sort(durations)
	return durations[(len(durations)-1)/2]
}
