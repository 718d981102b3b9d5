package rules

import (
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// skew is what Kubernetes' version skew policy says of one window.
type skew struct {
	// controlPlane is why control planes and their nodes may not get the window's version, and worker why other nodes
	// may not.
	controlPlane, worker *maintenance.Blocker
	// ahead is a control-plane node that has yet to get it.
	ahead *pass.Task
}

// noSkew is that of a window which names no version.
var noSkew = &skew{}

// skewed says why the task may not give its node or its control plane the version that the window names, or is nil.
func (j *Judge) skewed(t *pass.Task) *maintenance.Blocker {
	s := j.skew(t.Window)
	blocker := s.worker
	if !t.OnNode() || ofControlPlane(t) || t.Window.Course.Grouped && s.ahead != nil {
		blocker = s.controlPlane
	} else if s.ahead != nil {
		return j.Blocker(maintenance.WaitingForTurn, s.ahead.Name(), "Control-plane nodes get a new version before "+
			"workers, and %s has not. The workers follow once its task has succeeded or been skipped.", s.ahead.Node)
	}
	// The API server may be upgraded at any moment, and nothing announces that.
	j.Result.Interest.Probe = j.Result.Interest.Probe || blocker != nil
	return blocker
}

// BadVersion says that nothing in the window itself would make its version permissible, or is nil.
func (j *Judge) BadVersion(w *pass.Window) *maintenance.Blocker { return j.skew(w).controlPlane }

func (j *Judge) skew(w *pass.Window) *skew {
	known := &j.windows[w.Index]
	if known.skew == nil {
		known.skew = j.readSkew(w)
	}
	return known.skew
}

func (j *Judge) readSkew(w *pass.Window) *skew {
	server, target, onNodes := j.Cluster.Status.Version, w.ServerVersion(), w.Spec.ChangeType.WorksOnNodes()
	if onNodes {
		target = w.Spec.KubeletVersion(server)
	}
	// A release that has been overtaken is skipped when its turn comes.
	if target == "" || w.Undoing || w.Control.ServerVersion != "" && maintenance.Newer(server, target) {
		return noSkew
	}
	explain := func(problem string) *maintenance.Blocker {
		if problem == "" {
			return nil
		}
		return j.Blocker(maintenance.VersionSkew, j.Cluster.Name(), "Cluster %s %s", j.Cluster.ID, problem)
	}
	s := &skew{}
	if onNodes {
		s.worker = explain(maintenance.KubeletSkew(server, target))
		s.controlPlane, s.ahead = s.worker, controlPlaneAhead(w)
		if s.ahead == nil || !maintenance.LaterMinor(target, server) {
			return s
		}
	}
	// The work on a control-plane node is what upgrades its API server, as with kubeadm.
	kubelets := map[string]string{}
	for name, node := range j.Inventory.Nodes {
		kubelets[name] = node.KubeletVersion
	}
	s.controlPlane = explain(maintenance.ServerSkew(server, target, kubelets))
	return s
}

func ofControlPlane(t *pass.Task) bool {
	return t.Hold.ControlPlane || t.Sight == pass.Seen && t.Observed.ControlPlane()
}

func controlPlaneAhead(w *pass.Window) *pass.Task {
	for _, t := range w.Tasks {
		if ofControlPlane(t) && !t.Parks() && !t.Passed() {
			return t
		}
	}
	return nil
}
