package lifecycle

import (
	"cmp"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/marks"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// move is the only way in which the planner changes a stage.
func (d *Driver) move(to maintenance.Stage, tasks ...*pass.Task) {
	for _, t := range tasks {
		from, was, held := t.Stage, t.State(), t.Holds()
		if !t.Move(to) {
			continue
		}
		if held && !t.Holds() {
			d.judge.Budgets.NoteDisruption(t)
			noteLeft(t)
		}
		if t.Spare() {
			t.Message += " Its successor " + cmp.Or(t.Successor.Node, t.Successor.HowKnown()) +
				" is left in service, unless a rollback retires it."
		}
		switch {
		case to == maintenance.Claiming:
			d.judge.Budgets.NoteDisruption(t)
		case to == maintenance.Evicting:
			if t.Drain.EmptySince = (time.Time{}); from == maintenance.Preparing {
				d.drainer.NoteTolerant(t)
			}
			// Steps and waits at a gate have their own bounds, and use up none of the drain's time.
			if from != maintenance.Preparing || len(t.Steps(maintenance.PhaseBeforeDrain)) > 0 {
				t.Drain.Clock = d.Now
			}
		case to == maintenance.Emptied && from == maintenance.Evicting:
			t.Times.Drained = d.Now
			t.Report(maintenance.TaskDrained, "Drained", "The node is drained.", d.drainer.Workloads(t)...)
		}
		if d.drainer.EndDelay(t); t.State() != was {
			var workloads []string
			if t.State() == maintenance.TaskDraining {
				workloads = d.drainer.Workloads(t)
			}
			reason, message := describeState(t)
			t.Report(t.State().EventType(), reason, message, workloads...)
		}
	}
}

// noteLeft remembers the versions with which a task that has changed its node gives it up.
func noteLeft(t *pass.Task) {
	node := t.Observed
	if t.Retires() {
		node = t.SuccessorNode()
	}
	if node != nil && !t.ChangeTime.IsZero() {
		t.Edit().Left = node.Versions()
	}
}

// describeState gives the reason of the Kubernetes Event for the task's new state, and the message.
func describeState(t *pass.Task) (reason, message string) {
	switch state, ofCluster := t.State(), t.Kind == maintenance.ClusterStepsTask; {
	case t.Stage == maintenance.Parked:
		return "MaintenanceReserved", "The node is being cordoned, and is drained with its batch."
	case state == maintenance.TaskDraining && !t.Drains():
		return "MaintenanceReserved", "Work has started, without a drain."
	case state == maintenance.TaskDraining:
		return marks.ReasonDrainStarted, "The node is being cordoned and drained."
	case state == maintenance.TaskMaintaining && ofCluster:
		return marks.ReasonStarted, "The cluster's own steps have started."
	case state == maintenance.TaskMaintaining:
		return marks.ReasonStarted, "The action " + t.Steps(maintenance.PhaseMain)[0].Action + " has started."
	case state == maintenance.TaskVerifying:
		return "VerificationStarted", "The action is done, and the result is being verified."
	case ofCluster:
		return marks.EndReason(state), cmp.Or(t.Message, "The cluster's own steps are done.")
	default:
		return marks.EndReason(state), cmp.Or(t.Message, "The maintenance is done.")
	}
}

// noteOverrun reports, once, that an action has gone on past the time in which it could have started.
func (d *Driver) noteOverrun(t *pass.Task) {
	if t.HasReported(maintenance.TaskOverrun) {
		return
	}
	cause := ""
	if t.Window.Over() {
		cause = windowEnded(t)
	} else if blocker := d.judge.Calendar.Closed(t); blocker != nil {
		cause = "Permitted time ended under " + blocker.Subject + "."
	}
	if cause != "" {
		t.ReportOnce(maintenance.TaskOverrun, "MaintenanceOverrun", cause+" The work under way goes on to its end.")
	}
}
