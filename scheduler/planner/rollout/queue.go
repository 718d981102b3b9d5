package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// lookAhead is how many nodes that could start are found before the others are left until their turn. Examining them
// all would read every pod of the cluster whenever a slot is free.
const lookAhead = 4 * horizon

// queue is a window that may start something in this pass.
type queue struct {
	*pass.Window
	// ready are the waiting tasks that have no blocker of their own, best first once ordered.
	ready   pass.Unit
	ordered bool
	// unchecked are the waiting tasks whose checks have to run first.
	unchecked pass.Unit
	slots     rules.Slots
	urgency   int
	// busy is how many nodes the window has at work.
	busy int
	// served is when the window last started a node, and ended when one last ended.
	served, ended time.Time
	// typical is how long the window's nodes have taken so far, or zero.
	typical time.Duration
}

// owesNodes reports whether nodes that the queue has come back only if it may go on: all that it could start is held
// already, or some nodes rest until the others have been taken. A window that reserves its turn waits for those nodes,
// so it must not block such a queue.
func (q *queue) owesNodes() bool {
	return !q.ready.Any(func(t *pass.Task) bool { return !t.Holds() }) || q.Has((*pass.Task).Resting)
}

// compareQueues puts emergencies first, then the window with the fewest nodes at work, then the one that has waited
// longest.
func compareQueues(a, b *queue) int {
	return cmp.Or(cmp.Compare(b.urgency, a.urgency), cmp.Compare(a.busy, b.busy), a.served.Compare(b.served),
		cmp.Compare(a.Index, b.Index))
}

// Urgency ranks a window for its turn. Higher goes first.
func Urgency(spec *maintenance.WindowSpec, now time.Time) int {
	switch lift := spec.OverrideTime(); {
	case spec.ChangeType == maintenance.Emergency:
		return 3
	case spec.ChangeType == maintenance.Repair:
		return 2
	case !lift.IsZero() && !now.Before(lift):
		return 1
	default:
		return 0
	}
}

// enqueue finds the window's tasks that could start, and gives the others their blockers.
func (r *Rollout) enqueue(w *pass.Window) *queue {
	if w.Share.Finished || w.Turning() || w.Resolved && w.BegunHere() && !w.Has((*pass.Task).Waiting) {
		return nil
	}
	due, blockers := r.judge.WindowDue(w)
	if w.Block(blockers...); w.Block(r.yielding(w)) || !due {
		return nil
	}
	if w.Halted() && w.Has(func(t *pass.Task) bool { return t.Waiting() && !t.Strike }) {
		w.Block(r.judge.Halted(w))
	}
	q := r.measure(w)
	for _, t := range w.Tasks {
		switch {
		case !t.Waiting() || !r.mayQueue(q, t):
		case r.needsCheck(t):
			q.unchecked = append(q.unchecked, t)
		default:
			q.ready = append(q.ready, t)
		}
	}
	if w.Unstored {
		return nil
	}
	room := r.canaryRoom(w)
	if room.Free == 0 && len(q.ready)+len(q.unchecked) > 0 {
		w.Block(room.Full)
	}
	if strategyOf(w).offer(q, room); w.Undoing {
		newestFirst(q.ready)
		q.ordered = true
	}
	return q
}

// yielding says which node the window has made way for, while that node is still out. Starting another would take the
// room away again.
func (r *Rollout) yielding(w *pass.Window) *maintenance.Blocker {
	for _, t := range w.Tasks {
		if t.YieldedTo == "" || t.Stage.Settled() || w.Control.Cancelled || w.Spec.Ended(r.Now) {
			continue
		}
		if other := r.Holders[t.YieldedTo]; other != nil && other.InFlight() {
			return r.Blocker(maintenance.NoRoom, other.Subject(),
				"The cluster has no room to drain another node until %s is back. Add capacity to go faster.",
				other.Node)
		}
	}
	return nil
}

// mayQueue reports whether a waiting task could start if the budgets had room. Its node's own blockers are looked for
// only when it has a chance, or has had some.
func (r *Rollout) mayQueue(q *queue, t *pass.Task) bool {
	if due, blocker := r.judge.TaskDue(t); q.Block(blocker) || !due {
		return false
	}
	q.Contends = true
	if end := q.Spec.EndTime; t.OnNode() && q.typical > 0 && !end.IsZero() && r.Reached(end.Add(-q.typical)) {
		q.Blockf(maintenance.NotEnoughTime,
			"A node has been taking %s, which no longer fits before the end at %s. Extend endTime to go on.",
			timetext.FormatDuration(q.typical.Round(pass.Grain)), maintenance.Stamp(end))
		return false
	}
	if !r.providerAllows(t) {
		return false
	}
	farOff := q.slots.Free <= 0 && t.NeedsSlot() || q.Course.Rolling && len(q.ready) >= lookAhead
	return t.Unchecked() || farOff && len(t.Blockers) == 0 || !t.Block(r.judge.NodeBlockers(t)...)
}

func (r *Rollout) measure(w *pass.Window) *queue {
	q := &queue{Window: w, served: w.Spec.StartTime, urgency: Urgency(w.Spec, r.Now)}
	if q.slots.Free = w.Size(); w.Course.Rolling {
		q.slots.Free = w.Spec.MaxUnavailable.Of(q.slots.Free)
	}
	var took []time.Duration
	for _, t := range w.Tasks {
		if !t.OnNode() {
			continue
		}
		if t.Holds() {
			q.slots.Free--
		}
		if t.InFlight() {
			q.busy++
		}
		if t.State() == maintenance.TaskSucceeded {
			took = append(took, t.Times.End.Sub(t.Times.Start))
		}
		q.served, q.ended = recurrence.Later(q.served, t.Times.Start), recurrence.Later(q.ended, t.Times.End)
	}
	q.typical = median(took)
	return q
}

func median(durations []time.Duration) time.Duration {
	if len(durations) == 0 {
		return 0
	}
	slices.Sort(durations)
	return durations[(len(durations)-1)/2]
}
