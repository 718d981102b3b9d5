package rollout

import (
	"slices"

	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// takeUnreplaced takes out of the queue the tasks that have neither their node nor a verified successor.
func (q *queue) takeUnreplaced() (unreplaced pass.Unit) {
	q.ready = slices.DeleteFunc(q.ready, func(t *pass.Task) bool {
		if t.Successor.Verified() || t.Holds() {
			return false
		}
		unreplaced = append(unreplaced, t)
		return true
	})
	return unreplaced
}

// withinRoom keeps as many tasks as there is room for. One that has its successor on order is counted already.
func withinRoom(tasks pass.Unit, room rules.Slots) pass.Unit {
	return slices.DeleteFunc(tasks, func(t *pass.Task) bool {
		if t.Successor.Ordered() {
			return false
		}
		room.Free--
		return room.Free < 0
	})
}

// order starts provisioning for a task that has not taken its node.
func (r *Rollout) order(q *queue, t *pass.Task) {
	r.request(rules.Request{Start: rules.Order, Unit: pass.Unit{t}, Since: q.ended})
}
