package rules

import (
	"cmp"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// MaxChecks is how many nodes of one cluster a window checks at once.
const MaxChecks = 10

// AwaitsChecks is the blocker of the nodes that are behind those being checked.
func (j *Judge) AwaitsChecks(w *pass.Window) *maintenance.Blocker {
	return j.Blocker(maintenance.WaitingForCheck, w.Name(), "Other nodes of the window are being checked, up to %d "+
		"at once. The next check starts when one of those has ended; their tasks say what they wait for.", MaxChecks)
}

func checksHaveRoom(j *Judge, r *Request) *Refusal {
	w, running := r.Unit[0].Window, 0
	for _, t := range w.Tasks {
		if t.Examining() {
			running++
		}
	}
	if running < MaxChecks {
		return nil
	}
	return refuse(false, j.AwaitsChecks(w))
}

// nodeIsIdle leaves out what would only block a drain, since a node that is current needs none.
func nodeIsIdle(j *Judge, r *Request) *Refusal {
	t := r.Unit[0]
	if t.Sight != pass.Seen || j.Promised(t) {
		return &Refusal{Local: true}
	}
	blocker := cmp.Or(j.busy(t), j.marks.Contested(t.Observed))
	if blocker != nil {
		blocker.Node = t.Node
	}
	return refuse(true, blocker)
}
