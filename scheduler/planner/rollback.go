package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// steps lists what the task runs in some phases. A rollback keeps the steps that surround a drain,
// and has its own in place of the change.
func (it *item) steps(phases ...maintenance.Phase) []maintenance.Step {
	spec := &it.lane.window.Spec
	switch {
	case !it.Undoes() || it.Undo.Retire || phases[0] == maintenance.PhaseBeforeDrain || phases[0] == maintenance.PhaseCleanup:
		return spec.StepsIn(phases...)
	case phases[0] == maintenance.PhaseMain:
		return spec.StepsIn(maintenance.PhaseRollback)
	default:
		return nil
	}
}

// turnBack begins the lane's rollback once its own tasks have come to rest. From then on the window's
// end does not bind, and neither do the versions that it was to reach.
func (p *pass) turnBack(l *lane) {
	if !l.window.Control.Rollback.Made() || !l.share.Reversed && l.has(func(it *item) bool { return !it.Undoes() && !it.Stage.Settled() }) {
		return
	}
	spec := *l.spec
	spec.EndTime, spec.StartTime = time.Time{}, l.window.Control.Rollback.Time.Truncate(timeGrain)
	spec.Verify.KubeletVersion, spec.Verify.KernelVersion, spec.Verify.OSImage, spec.Verify.BootIDChanged = "", "", "", false
	spec.Strategy = maintenance.Strategy{}
	l.spec, l.undoing, l.resolved, l.notice = &spec, true, true, ""
	if l.share.Reversed || l.window.Control.Cancelled {
		return
	}
	if p.Inventory == nil && l.has(func(it *item) bool { return it.Successor.Ordered() }) {
		l.resolved = false
		return
	}
	l.share.Reversed, l.unsettled = true, true
	if l.window.Spec.Strategy.Kind == maintenance.BlueGreen && l.bluePool().retiring {
		// There is no pool to go back to here, though other clusters have theirs.
		return
	}
	for _, it := range slices.Clone(l.items) {
		if task := p.undo(it); task != nil {
			p.add(l, &item{Task: task, moved: true})
		}
	}
}

// undo returns the task that takes back what a task did, or nil if there is nothing to take back.
func (p *pass) undo(it *item) *maintenance.Task {
	undo := maintenance.Undo{Of: it.ID, Time: it.ChangeTime, Verified: it.State() == maintenance.TaskSucceeded}
	if it.Stage == maintenance.Done {
		undo.Left = it.Left
	}
	if !it.retires() {
		if it.ChangeTime.IsZero() {
			return nil
		}
		return maintenance.NewUndoTask(it.Task, it.Node, it.NodeUID, undo)
	}
	if it.Successor.Token != "" {
		p.findSuccessor(it)
	}
	successor := p.successor(it)
	if successor == nil {
		return nil
	}
	task := maintenance.NewUndoTask(it.Task, successor.Name, successor.UID, undo)
	if !it.ChangeTime.IsZero() {
		return task
	}
	// The old node takes the place back, unless it has gone meanwhile and the new one is needed after all.
	if old := p.nodeNamed(it.Node); old == nil || old.UID != it.NodeUID {
		return nil
	}
	task.Undo.Retire, task.Undo.Time = true, it.lane.window.Control.Rollback.Time
	task.Successor = maintenance.Successor{Node: it.Node, UID: it.NodeUID, State: maintenance.SuccessorVerified}
	return task
}

// movedOn reports whether later work has changed the version of a node that is to be rolled back. The
// rollback would undo that work, and not the window's own.
func (it *item) movedOn() bool {
	if !it.Undoes() || it.Undo.Retire || it.Holds() || it.node == nil || !it.ChangeTime.IsZero() {
		return false
	}
	want, left, have := &it.lane.window.Spec.Verify, it.Undo.Left, Versions(it.node)
	changed := func(want, left, have string) bool {
		// A node that was released while it was down may have come up on the window's own version.
		return want != "" && left != "" && have != left && (it.Undo.Verified || !maintenance.VersionFits(have, want))
	}
	return changed(want.KubeletVersion, left.Kubelet, have.Kubelet) || changed(want.KernelVersion, left.Kernel, have.Kernel) || changed(want.OSImage, left.OSImage, have.OSImage)
}

// noteLeft remembers the versions with which a task that has changed its node gives it up.
func (p *pass) noteLeft(it *item) {
	node := it.node
	if it.retires() {
		node = p.successor(it)
	}
	if node != nil && !it.ChangeTime.IsZero() {
		it.edit().Left = Versions(node)
	}
}

// inherits reports whether the task is the rollback of a failed task that still has the node, and so
// needs no slot of its own.
func (p *pass) inherits(it *item) bool {
	other := p.holders[it.Node]
	return it.Undoes() && other != nil && other.lane == it.lane && other.ID == it.Undo.Of && other.Stage == maintenance.Stuck
}

func (p *pass) newestFirst(items []*item) {
	rank := func(it *item) int {
		if it.Holds() || p.inherits(it) {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(items, func(a, b *item) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), b.Undo.Time.Compare(a.Undo.Time)) })
}
