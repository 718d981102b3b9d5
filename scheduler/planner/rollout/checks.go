package rollout

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// checkLife is how long after its check a node may be taken without another.
const checkLife = 30 * time.Minute

// needsCheck reports whether the task's checks have to run before its node is taken.
func (r *Rollout) needsCheck(t *pass.Task) bool {
	return t.Unchecked() || t.Checks() && !r.Now.Before(t.CheckTime.Add(checkLife))
}

// examine starts checks once the window has run out of checked nodes, so that each comes shortly before its node's
// turn. Nodes whose checks have grown old go first, and only as many as could be taken, since most still need the work.
func (r *Rollout) examine(q *queue) {
	if len(q.ready) > 0 || len(q.unchecked) == 0 {
		return
	}
	renewing := 0
	for _, t := range q.Tasks {
		if t.Examining() && !t.Unchecked() {
			renewing++
		}
	}
	rank := func(t *pass.Task) int {
		switch {
		case !t.Unchecked():
			return 0
		case slices.Contains(q.Control.First, t.ID):
			return 1
		default:
			return 2
		}
	}
	slices.SortStableFunc(q.unchecked, func(a, b *pass.Task) int { return rank(a) - rank(b) })
	for i, t := range q.unchecked {
		if renewing > 0 && renewing >= q.slots.Free {
			q.Block(r.judge.AwaitsChecks(q.Window))
			return
		}
		request := rules.Request{
			Start: rules.Recheck, Unit: pass.Unit{t}, Slots: &q.slots, Queue: q.unchecked[i:], Since: q.ended,
		}
		if t.Unchecked() {
			request.Start = rules.Check
		}
		started, othersMay := r.request(request)
		if !started && !othersMay {
			return
		}
		if started && request.Start == rules.Recheck {
			renewing++
		}
	}
}
