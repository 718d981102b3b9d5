package lifecycle

import (
	"cmp"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/steps"
)

// examine runs the task's checks. It ends the task if its node is current, and otherwise queues it again.
func (d *Driver) examine(t *pass.Task) {
	u := pass.Unit{t}
	if e := d.callOff(t); e != nil && !steps.Busy(u) {
		steps.Abandon(t)
		d.giveUp(e, t)
		return
	}
	done, failed := d.steps.Run(u, maintenance.PhaseCheck)
	if !done && failed == nil && t.Run.Open() {
		return
	}
	if failed != nil {
		failed.Message += " It was a check, so the node has not been cordoned."
	}
	switch e, said := d.callOff(t), t.Outputs[maintenance.CurrentOutput]; {
	case e != nil:
		d.giveUp(e, t)
	case !done && failed == nil, d.takenByAnother(t):
		t.Edit().CheckTime = time.Time{}
		d.move(maintenance.Waiting, t)
	case failed != nil:
		d.giveUp(failed, t)
	case said == "true":
		d.giveUp(pass.Current("The check found the node current, so it was not drained."), t)
	case cmp.Or(said, "false") != "false":
		d.giveUp(pass.Strike("The check reported current=%q, which is neither true nor false. "+
			"The node has not been cordoned.", maintenance.Shorten(said, 80)), t)
	default:
		t.Edit().CheckTime, t.Given = d.Now, t.Outputs
		d.move(maintenance.Waiting, t)
		t.Report(maintenance.TaskChecked, "Checked",
			"The check did not find the node current, so it is to be maintained.")
	}
}

// mayExamine is asked before each check starts. A task that may not goes back to the queue, which says why.
func (d *Driver) mayExamine(t *pass.Task) bool {
	return !d.Blind && d.callOff(t) == nil && d.judge.Stopped(t) == nil && !d.takenByAnother(t) &&
		!t.Window.Spec.StartTime.After(d.Now)
}

// takenByAnother reports whether other work is changing the task's node, which makes void what a check has found.
func (d *Driver) takenByAnother(t *pass.Task) bool {
	other := d.Holders[t.Node]
	return other != nil && other != t && other.InFlight()
}
