package rollout

import (
	"slices"
	"sync"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// together takes all of a window's nodes as one group. Its action may cut the power of them all, so it never runs for
// only some.
type together struct {
	inPlace
	// broken is worked out once, since each waiting task asks.
	broken func() *pass.Ending
}

func newTogether(base inPlace, w *pass.Window) together {
	return together{base, sync.OnceValue(func() *pass.Ending { return broken(w) })}
}

func (together) shape(s *Shape, _ *maintenance.WindowSpec, size int) { s.Width = max(size, 1) }

// member reports whether the task is of the group that is at work now, which in a rollback is another.
func member(t *pass.Task) bool { return t.OnNode() && t.Undoes() == t.Window.Undoing }

// start needs every node that has not been skipped.
func (s together) start(q *queue) turn {
	if q.Block(s.bystander(q.Window)) {
		return finished
	}
	var absent []string
	for _, t := range q.Tasks {
		if member(t) && t.Standing() != maintenance.TaskSkipped &&
			(!slices.Contains(q.ready, t) || t.Block(s.judge.NodeBlockers(t)...) || s.judge.Promised(t)) {
			absent = append(absent, t.Node)
		}
	}
	if len(absent) > 0 {
		q.Blockf(maintenance.WaitingForGroup, "The nodes go together, and these cannot start: %s. "+
			"Clear their blockers, or :retry or :skip their tasks.", maintenance.Some(absent))
		return finished
	}
	return s.startAll(q)
}

// bystander finds a node of the group that is registered although no person skipped its task, as one that was reimaged
// after booking is. It is likely in the same rack, with pods on it.
func (s together) bystander(w *pass.Window) *maintenance.Blocker {
	for _, t := range w.Tasks {
		if member(t) && t.Outcome == maintenance.TaskSkipped && t.SkippedBy == "" && s.Inventory.Nodes[t.Node] != nil {
			return s.Blocker(maintenance.WaitingForGroup, t.Name(), "Node %s is registered, and would not be drained "+
				"with its group. %s Book the group again, or use :skip on its task to go on without it.", t.Node,
				t.Message)
		}
	}
	return nil
}

// Ending gives back a group that has a bystander, and fails what is left of one that can never be whole again.
func (s together) Ending(t *pass.Task) *pass.Ending {
	switch {
	case !t.OnNode():
		return nil
	case t.Waiting():
		return s.broken()
	default:
		return pass.Postponed(s.bystander(t.Window))
	}
}

func broken(w *pass.Window) *pass.Ending {
	for _, other := range w.Tasks {
		state := other.State()
		if member(other) && (state == maintenance.TaskSucceeded || state == maintenance.TaskCancelled) {
			return pass.Failure("Node %s of the group is back at work, so the action cannot run again. "+
				"Use :release on a node that is still held, or book a REPAIR window for it.", other.Node)
		}
	}
	return nil
}
