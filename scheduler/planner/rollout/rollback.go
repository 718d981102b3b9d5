package rollout

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// TurnBack begins the window's rollback once its own tasks have come to rest.
func (r *Rollout) TurnBack(w *pass.Window) {
	atWork := func(t *pass.Task) bool { return !t.Undoes() && !t.Stage.Settled() }
	if !w.Control.Rollback.Made() || !w.Share.Reversed && w.Has(atWork) {
		return
	}
	// A blue pool that has begun to be retired is not there to go back to, though other clusters have theirs.
	lost := w.Course.Parks && w.Has(changed)
	w.Spec, w.Undoing, w.Resolved = Reversed(w.Window), true, true
	if r.choose(w); w.Share.Reversed || w.Control.Cancelled {
		return
	}
	if r.Blind && w.Has(func(t *pass.Task) bool { return t.Successor.Ordered() }) {
		w.Resolved = false
		return
	}
	if w.Share.Reversed, w.Unstored = true, true; lost {
		return
	}
	for _, t := range slices.Clone(w.Tasks) {
		if task := r.undo(t); task != nil {
			w.Add(task)
		}
	}
}

// Reversed is the spec that binds a window's rollback. The window's end does not, and neither do the versions that it
// was to reach.
func Reversed(w *maintenance.Window) *maintenance.WindowSpec {
	spec := w.Spec
	spec.StartTime, spec.EndTime = w.Control.Rollback.Time.Truncate(pass.Grain), time.Time{}
	spec.Verify.KubeletVersion, spec.Verify.KernelVersion, spec.Verify.OSImage = "", "", ""
	spec.Verify.BootIDChanged, spec.Strategy = false, maintenance.Strategy{}
	return &spec
}

// undo returns the task that takes back what a task did, or nil if there is nothing to take back.
func (r *Rollout) undo(t *pass.Task) *maintenance.Task {
	undo := maintenance.Undo{Of: t.ID, Time: t.ChangeTime, Verified: t.State() == maintenance.TaskSucceeded}
	if t.Stage == maintenance.Done {
		undo.Left = t.Left
	}
	if t.Successor.Token != "" {
		t.FindSuccessor()
	}
	switch successor := t.SuccessorNode(); {
	case !t.Retires() && changed(t):
		return maintenance.NewUndoTask(t.Task, t.Node, t.NodeUID, undo)
	case successor == nil:
	case changed(t):
		return maintenance.NewUndoTask(t.Task, successor.Name, successor.UID, undo)
	case r.NodeWith(t.Node, t.NodeUID) != nil:
		// The old node takes its place back. Had it gone meanwhile, the new one would be needed after all.
		undo.Retire, undo.Time = true, t.Window.Control.Rollback.Time
		task := maintenance.NewUndoTask(t.Task, successor.Name, successor.UID, undo)
		task.Successor = maintenance.Successor{Node: t.Node, UID: t.NodeUID, State: maintenance.SuccessorVerified}
		return task
	}
	return nil
}

// newestFirst orders a rollback, but for the tasks whose nodes are out already.
func newestFirst(tasks pass.Unit) {
	rank := func(t *pass.Task) int {
		if t.NeedsSlot() {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(tasks, func(a, b *pass.Task) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), b.Undo.Time.Compare(a.Undo.Time))
	})
}
