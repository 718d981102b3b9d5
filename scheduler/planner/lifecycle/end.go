package lifecycle

import (
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/marks"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// end sends started tasks to clean up.
func (d *Driver) end(e *pass.Ending, tasks ...*pass.Task) {
	for _, t := range tasks {
		t.SetOutcome(e)
		t.Hold.SetKeepCordoned(t.Hold.Claimed && t.Drains() && d.keepsCordon(t, e))
		d.move(maintenance.CleaningUp, t)
	}
}

// keepsCordon reports whether a task that ends short of its action leaves its node cordoned.
func (d *Driver) keepsCordon(t *pass.Task, e *pass.Ending) bool {
	calledOff := e.Outcome == maintenance.TaskSkipped || e.Outcome == maintenance.TaskCancelled && !e.Expired ||
		t.Window.Spec.StartTime.After(d.Now)
	return e.Keep || e.OutOfTime && t.Criteria().KeepCordoned ||
		t.FacesDeadline() && !calledOff && e.Outcome != maintenance.TaskSucceeded
}

// cleanUp undoes replacements and runs the clean-up steps. Then each node is given back, or kept.
func (d *Driver) cleanUp(u pass.Unit) {
	if !u.All(d.drainer.UndoReplacements) || !u.All(d.marks.Witness) {
		return
	}
	// One failed clean-up step does not keep the others from running.
	done, failed := d.steps.Run(u, maintenance.PhaseCleanup)
	for ; failed != nil; done, failed = d.steps.Run(u, maintenance.PhaseCleanup) {
		for _, t := range u {
			if t.Outcome == maintenance.TaskFailed {
				t.SetOutcome(pass.Strike("%s %s", t.Message, failed.Message))
			} else {
				t.SetOutcome(failed)
			}
		}
	}
	// A failure is reported only once the node's conditions say so too.
	if !done || !u.All(func(t *pass.Task) bool { return !t.KeepsNode() || !d.marks.Writable(t) || d.marks.Shows(t) }) {
		return
	}
	for _, t := range u {
		switch {
		case !t.KeepsNode():
			d.move(maintenance.Releasing, t)
		case t.Outcome == maintenance.TaskPlanned:
			d.move(maintenance.Waiting, t)
		default:
			d.strand(t)
		}
	}
}

// strand fails a task and leaves it holding its node.
func (d *Driver) strand(t *pass.Task) {
	if t.Outcome != maintenance.TaskFailed {
		t.Edit().Message += " The node was not given back."
	}
	d.move(maintenance.Stuck, t)
}

// release frees the budget last: only once the node shows no trace of the task.
func (d *Driver) release(t *pass.Task) {
	// A task that never had the node need not outwait a failing write: the sweep finishes it.
	marked := d.marks.Writable(t) && !d.marks.Shows(t) && (t.Holds() || d.marks.WriteFailure(t.Observed) == nil)
	switch {
	case marked || t.Sight == pass.Unseen && t.Holds():
	case t.Outcome == maintenance.TaskPlanned:
		d.move(maintenance.Waiting, t)
	default:
		if d.move(maintenance.Done, t); t.Hold.ReleasedBy != "" {
			t.NoteOnNode(marks.ReasonReleased, t.Hold.ReleasedBy+" released the node.", false)
		}
	}
}
