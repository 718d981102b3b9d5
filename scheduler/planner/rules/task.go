package rules

import (
	"cmp"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// TaskDue reports whether it is time for a waiting task of a window that is due. The blocker is the window's, and is
// nil where the task only waits for others that say why.
func (j *Judge) TaskDue(t *pass.Task) (due bool, blocker *maintenance.Blocker) {
	// A task that failed and is tried again may go ahead in a halted window: its success ends the halt.
	if t.Window.Halted() && !t.Strike {
		return false, j.Halted(t.Window)
	}
	if earlier := rotationAhead(t); earlier != nil {
		if !earlier.Stage.Settled() && earlier.OnNode() {
			return false, nil
		}
		return false, j.Blocker(maintenance.WaitingForTurn, earlier.Name(),
			"The rotation goes on once %s has succeeded or been skipped.", earlier.Name())
	}
	blocker = cmp.Or(j.Calendar.Closed(t), j.oldCredential(t), j.skewed(t))
	return blocker == nil, blocker
}

// rotationAhead keeps a rotation's three parts in order. It returns a task that has to end first, or nil.
func rotationAhead(t *pass.Task) *pass.Task {
	if t.Window.Spec.ChangeType != maintenance.Rotation || t.Kind == maintenance.RotationStartTask {
		return nil
	}
	// The cluster's own tasks sort last, so a node finds the first part at once.
	for _, other := range slices.Backward(t.Window.Tasks) {
		switch {
		case other.Kind != maintenance.RotationStartTask && (t.OnNode() || !other.OnNode()):
		case !other.Passed():
			return other
		case t.OnNode():
			return nil
		}
	}
	return nil
}

// oldCredential blocks a rotation's last part, which would revoke the credential that Drydock itself still uses.
func (j *Judge) oldCredential(t *pass.Task) *maintenance.Blocker {
	w := t.Window
	if t.Kind != maintenance.RotationFinishTask || !w.Spec.Verify.CredentialChanged ||
		w.Share.Credential != "" && w.Share.Credential != j.Credential() {
		return nil
	}
	return j.Blocker(maintenance.CredentialUnchanged, j.Cluster.Name(), "Cluster %s still has the kubeconfig from "+
		"before the rotation. The last step follows once an admin has stored the new one.", j.Cluster.ID)
}
