package lifecycle

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/marks"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/steps"
)

// interrupt ends a unit that must not go on to its action, and reports whether it has.
func (d *Driver) interrupt(u pass.Unit) bool {
	if steps.Busy(u) {
		return false
	}
	endings := make([]*pass.Ending, len(u))
	for i, t := range u {
		if endings[i] = d.callOff(t); endings[i] == nil {
			endings[i] = d.setAside(t)
		}
	}
	endings[0] = cmp.Or(endings[0], u[0].Window.Strategy.Ending(u[0]), d.parted(u[0]))
	first := slices.IndexFunc(endings, func(e *pass.Ending) bool { return e != nil })
	if first < 0 {
		return false
	}
	shared := pass.Postponement("Node %s of the group stopped: %s", u[first].Node, endings[first].Message)
	if endings[first].Outcome == maintenance.TaskFailed {
		shared.Outcome = maintenance.TaskFailed
	}
	kept := d.keepWithGroup(u, endings[first])
	for i, t := range u {
		steps.Abandon(t)
		d.end(cmp.Or(kept, endings[i], shared), t)
	}
	return true
}

// callOff finds a reason to end a task that has not reached its action, whether or not it has started.
func (d *Driver) callOff(t *pass.Task) *pass.Ending {
	switch w := t.Window; {
	case t.SkippedBy != "":
		return skipped(t)
	case w.Control.Cancelled:
		return pass.End(maintenance.TaskCancelled, "The window was cancelled.")
	case w.Control.Rollback.Made() && !t.Undoes():
		return pass.End(maintenance.TaskCancelled, "The window is being rolled back.")
	case w.Over():
		return &pass.Ending{Outcome: maintenance.TaskCancelled, Expired: true, OutOfTime: true, Message: windowEnded(t)}
	case t.Sight == pass.Gone && w.Resolved && !t.Hold.Changed():
		message := "The node was deleted."
		if t.NodeUID == "" {
			message = "The cluster has no node of this name."
		} else if d.Inventory.Nodes[t.Node] != nil {
			message = "The node was replaced by another of the same name."
		}
		return &pass.Ending{Outcome: maintenance.TaskSkipped, Message: message}
	case t.Sight != pass.Seen:
		return nil
	case current(t):
		return pass.Current("The node has come to the version by other means.")
	case movedOn(t):
		return pass.End(maintenance.TaskSkipped,
			"The node has been given another version since, which a rollback would undo.")
	case marks.Overruled(t):
		return pass.Failure(
			"Someone uncordoned the node before its action, so Drydock stopped. Use :retry to drain it again.")
	default:
		return nil
	}
}

func skipped(t *pass.Task) *pass.Ending {
	return pass.End(maintenance.TaskSkipped, "Skipped by %s.", t.SkippedBy)
}

func windowEnded(t *pass.Task) string {
	return "The window ended at " + maintenance.Stamp(t.Window.Spec.EndTime) + "."
}

// current reports whether a node that skipCurrent would leave out is still to be started. One whose action has been
// tried is left out only if its kubelet has got further since, which a retry would undo.
func current(t *pass.Task) bool {
	spec := t.Window.Spec
	if !spec.SkipCurrent || !t.Waiting() || t.Holds() || t.Successor.Ordered() || t.Undoes() {
		return false
	}
	return t.ChangeTime.IsZero() && t.Observed.Current(spec) ||
		maintenance.Newer(t.Observed.KubeletVersion, spec.Verify.KubeletVersion)
}

// movedOn reports whether later work has changed the version of a node that is to be rolled back. The rollback would
// undo that work, and not the window's own.
func movedOn(t *pass.Task) bool {
	if !t.Undoes() || t.Undo.Retire || t.Holds() || !t.ChangeTime.IsZero() {
		return false
	}
	changed := func(want, left, have string) bool {
		// A node that was released while it was down may have come up on the window's own version.
		return want != "" && left != "" && have != left && (t.Undo.Verified || !maintenance.VersionFits(have, want))
	}
	want, left, have := &t.Window.Booked().Verify, t.Undo.Left, t.Observed.Versions()
	return changed(want.KubeletVersion, left.Kubelet, have.Kubelet) ||
		changed(want.KernelVersion, left.Kernel, have.Kernel) || changed(want.OSImage, left.OSImage, have.OSImage)
}

// setAside finds a reason to give a started node back for now.
func (d *Driver) setAside(t *pass.Task) *pass.Ending {
	w := t.Window
	switch {
	case t.Sight == pass.Gone && t.Retires():
		return pass.Postponement("An earlier attempt has retired the node after all.")
	case t.Sight == pass.Gone:
		return pass.Failure("The node is gone, and has not come back since its action.")
	case w.Spec.StartTime.After(d.Now):
		return pass.Postponement("The window was moved to %s.", maintenance.Stamp(w.Spec.StartTime))
	case d.judge.Unreplaced(t) != nil:
		return pass.Postponed(d.judge.Unreplaced(t))
	}
	// A node that parks stays cordoned through every wait, or the pods that have left the pool would come back.
	if e := pass.Postponed(d.judge.Calendar.Closed(t)); e != nil && !t.Resting() {
		e.OutOfTime, e.Keep = true, t.Parks()
		return e
	}
	switch {
	case !t.Strike && !t.Resting() && w.Halted():
		e := pass.Postponement("The window halted before this node's action.")
		e.Keep = t.Parks()
		return e
	case t.Sight == pass.Seen && d.marks.Contested(t.Observed) != nil:
		return pass.Postponed(d.marks.Contested(t.Observed))
	case t.Resting():
		return nil
	}
	if wished := d.drainer.Wished(t); len(wished) > 0 {
		e := pass.Postponed(wished[0])
		e.Keep = t.Parks()
		return e
	}
	return d.drainer.TimedOut(t)
}

// EndWaiting ends the window's waiting tasks that will never start.
func (d *Driver) EndWaiting(w *pass.Window) {
	for _, t := range w.Tasks {
		if !t.Waiting() {
			continue
		}
		e := cmp.Or(d.callOff(t), w.Strategy.Ending(t), d.parted(t))
		if e == nil {
			if !t.CheckTime.IsZero() && d.takenByAnother(t) {
				t.Edit().CheckTime = time.Time{}
			}
			d.resumeReplacing(t)
			continue
		}
		kept := t.Hold.Changed() || t.Hold.Keep == maintenance.KeepCordoned && e.Expired && d.keepsCordon(t, e)
		if t.SetOutcome(e); t.Holds() && kept {
			d.strand(t)
		} else {
			d.move(maintenance.Releasing, t)
		}
	}
}

// BreakDeadlock gives back a node that is the room which an older drain needs.
func (d *Driver) BreakDeadlock() {
	if t, other := d.drainer.Deadlock(); t != nil {
		d.end(pass.Postponement("Given back to make room for the pods of node %s, and queued again.", other), t)
		t.YieldedTo = other
		d.Advance(pass.Unit{t})
	}
}
