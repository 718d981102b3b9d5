package rollout

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// inPlace maintains nodes where they are, a few at a time.
type inPlace struct {
	*Rollout
}

func (inPlace) offer(q *queue, room rules.Slots) {
	if room.Free < q.slots.Free {
		q.slots = room
	}
}

// start takes the best node that the rules permit.
func (s inPlace) start(q *queue) turn {
	if !q.ordered {
		// Budgets only fill up during a pass, so a task that does not fit now is out for the rest of it.
		q.ready = slices.DeleteFunc(q.ready, func(t *pass.Task) bool {
			return q.Block(s.judge.Budgets.Exceeded(pass.Unit{t}, &q.slots))
		})
		s.arrange(q, q.ready, searchEffort)
		q.ordered = true
	}
	for len(q.ready) > 0 {
		started, othersMay := s.take(q, q.ready[:1])
		if q.ready = q.ready[1:]; started {
			return again
		} else if !othersMay {
			break
		}
	}
	return finished
}

func (inPlace) tend(*pass.Window) {}

func (inPlace) shape(*Shape, *maintenance.WindowSpec, int) {}

// MayAct implements pass.Strategy.
func (inPlace) MayAct(*pass.Task) bool { return true }

// Ending implements pass.Strategy.
func (inPlace) Ending(*pass.Task) *pass.Ending { return nil }
