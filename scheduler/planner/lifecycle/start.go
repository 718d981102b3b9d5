package lifecycle

import (
	"cmp"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/marks"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// Start makes the start that has been permitted. It reports false if the window's own steps have to come first,
// or its group's other clusters.
func (d *Driver) Start(permit *rules.Permit) bool {
	request := permit.Request()
	u := request.Unit
	if request.Start == rules.Take {
		if !d.abreast(u, maintenance.PartWilling) || u[0].OnNode() && !d.setUp(u[0].Window) {
			return false
		}
		// No node is touched before it says that work is planned. Its place in the budgets is kept meanwhile.
		announced := !u.Any(func(t *pass.Task) bool { return !marks.Announced(t) })
		for _, t := range u {
			d.judge.Budgets.Take(t, request.Slots)
			if t.Next = !announced; announced {
				d.take(t)
			}
		}
		return true
	}
	for _, t := range u {
		switch request.Start {
		case rules.Check, rules.Recheck:
			d.judge.Calendar.NoteOverride(t)
			d.move(maintenance.Examining, t)
			t.Window.Begin()
		case rules.Order:
			d.begin(t, maintenance.Provisioning)
		default:
			d.begin(t, maintenance.Claiming)
		}
	}
	return true
}

func (d *Driver) take(t *pass.Task) {
	if failed := d.Holders[t.Node]; failed != nil && failed != t {
		d.takeOver(t, failed)
	}
	if w := t.Window; w.Spec.ChangeType == maintenance.Rotation {
		w.Share.Credential = cmp.Or(w.Share.Credential, d.Credential())
	}
	if t.Parks() {
		d.begin(t, maintenance.Parked)
	} else {
		d.begin(t, maintenance.Claiming)
	}
}

func (d *Driver) begin(t *pass.Task, stage maintenance.Stage) {
	d.judge.Calendar.NoteOverride(t)
	if t.Waiting() {
		d.verifier.Baseline(t)
	}
	d.move(stage, t)
	t.Window.Begin()
}

// takeOver passes a failed task's node, claim and all, to urgent work or to the task's rollback.
func (d *Driver) takeOver(t, failed *pass.Task) {
	t.Edit().Hold = failed.Hold
	t.Hold.ReleasedBy = ""
	if t.Drains() && (t.Observed.Claim == nil || !t.Observed.Claim.Cordons) {
		t.Hold.Claimed = false
	}
	news := "Window " + t.Window.ID + " has taken the node over."
	failed.Edit().Message = cmp.Or(failed.Message, "The task failed.") + " " + news
	d.move(maintenance.Done, failed)
	failed.Report(maintenance.TaskTakenOver, "NodeTakenOver", news)
}
