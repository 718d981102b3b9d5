package pass

import (
	"cmp"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Task is one task during a pass. It embeds the stored value until Edit is called, and then a copy.
type Task struct {
	*maintenance.Task
	// Stored is nil for a task that this pass has made.
	Stored *maintenance.Task
	Window *Window
	// Observed is the task's node if Sight is Seen, and otherwise nil.
	Sight    Sight
	Observed *inventory.Node

	// Blocked has the task's blockers as found in this pass. Blockers are those of the last one.
	Blocked []maintenance.Blocker
	// Moved means that the stage has changed in this pass, so the task may have no effects yet.
	Moved bool
	// Next means that the task starts as soon as its node shows MaintenancePlanned.
	Next bool
}

// Edit makes the task safe to change.
func (t *Task) Edit() *maintenance.Task {
	if t.Task == t.Stored {
		t.Task = t.Stored.Clone()
	}
	return t.Task
}

// Move changes the task's stage, and keeps the pass in step. Only package lifecycle calls it.
func (t *Task) Move(to maintenance.Stage) (moved bool) {
	p, held, struck := t.Window.pass, t.Holds(), t.Strike
	if err := t.Edit().Move(to, p.Now); err != nil {
		p.Result.Faults = append(p.Result.Faults, err)
		return false
	}
	t.Moved, t.Blocked = true, nil
	if struck && !t.Strike {
		t.Window.strikes--
	}
	if t.Holds() {
		t.hold()
	} else if held {
		delete(p.Holders, t.Node)
	}
	return true
}

func (t *Task) hold() {
	p := t.Window.pass
	if p.Holders[t.Node] = t; t.Successor.Verified() {
		p.replacing[t.Successor.Node] = t
	}
}

// OnNode reports whether the task works on a node, and not on the cluster as a whole.
func (t *Task) OnNode() bool { return t.Kind == maintenance.NodeTask }

// Drains reports whether the task cordons and empties a node.
func (t *Task) Drains() bool { return t.OnNode() && t.Window.Spec.Drains() }

// Waiting reports whether the task is in the queue.
func (t *Task) Waiting() bool { return t.Stage == maintenance.Waiting }

// Examining reports whether the task's checks are running.
func (t *Task) Examining() bool { return t.Stage == maintenance.Examining }

// Checks reports whether checks decide if the task takes its node. After an action that failed halfway, a node may
// look current and still need the rest.
func (t *Task) Checks() bool {
	return t.Window.checks && t.OnNode() && !t.Undoes() && !t.Holds() && t.ChangeTime.IsZero()
}

// Unchecked reports whether the task's checks have yet to find that its node needs work.
func (t *Task) Unchecked() bool { return t.Checks() && t.CheckTime.IsZero() }

// Started reports whether the task has left the queue and has not ended.
func (t *Task) Started() bool { return !t.Waiting() && t.Stage != maintenance.Done }

// InFlight reports whether the task holds something, and will give it up without a person's help.
func (t *Task) InFlight() bool { return t.Holds() && !t.Waiting() && t.Stage != maintenance.Stuck }

// Passed reports whether the work that comes after the task may go on.
func (t *Task) Passed() bool {
	return t.Standing() == maintenance.TaskSucceeded || t.Standing() == maintenance.TaskSkipped
}

// Inherits reports whether the task is the rollback of a failed task that still has the node.
func (t *Task) Inherits() bool {
	other := t.Window.pass.Holders[t.Node]
	return t.Undoes() && other != nil && other.Window == t.Window && other.ID == t.Undo.Of &&
		other.Stage == maintenance.Stuck
}

// NeedsSlot reports whether starting the task takes one more of its window's slots.
func (t *Task) NeedsSlot() bool { return !t.Holds() && !t.Inherits() }

// Steps lists what the task runs in some phases. A rollback keeps the steps that surround a drain, and has its own in
// place of the change.
func (t *Task) Steps(phases ...maintenance.Phase) []maintenance.Step {
	switch first := phases[0]; {
	case !t.Undoes() || t.Undo.Retire || first == maintenance.PhaseBeforeDrain || first == maintenance.PhaseCleanup:
		return t.Window.Booked().StepsIn(phases...)
	case first == maintenance.PhaseMain:
		return t.Window.Booked().StepsIn(maintenance.PhaseRollback)
	default:
		return nil
	}
}

// CompareStarts orders tasks by when they started, and then by node.
func CompareStarts(a, b *Task) int {
	return cmp.Or(a.Times.Start.Compare(b.Times.Start), cmp.Compare(a.Node, b.Node))
}
