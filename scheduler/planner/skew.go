package planner

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// skew is what Kubernetes' version skew policy says of one lane.
type skew struct {
	// master is why control planes, and their nodes, may not get the window's version, and worker why other nodes may not.
	master, worker *maintenance.Blocker
	// ahead is a control-plane node that has yet to get it.
	ahead *item
}

// skewed says why the task may not give its node or its control plane the version that the window names, or is nil.
func (p *pass) skewed(it *item) *maintenance.Blocker {
	s := p.skewOf(it.lane)
	blocker := s.worker
	if it.node == nil || it.node.ControlPlane() || it.lane.spec.Together && s.ahead != nil {
		blocker = s.master
	} else if s.ahead != nil {
		return new(p.blocker(maintenance.WaitingForTurn, s.ahead.Name(),
			"Control-plane nodes get a new version before workers, and %s has not. The workers follow once its task has succeeded or been skipped.", s.ahead.Node))
	}
	// The API server may be upgraded at any moment, and nothing announces that.
	p.result.Interest.Probe = p.result.Interest.Probe || blocker != nil
	return blocker
}

func (p *pass) skewOf(l *lane) *skew {
	if l.skew != nil {
		return l.skew
	}
	l.skew = &skew{}
	server := p.Cluster.Status.Version
	target := l.window.ServerVersion()
	if l.spec.ChangeType.WorksOnNodes() {
		target = l.spec.KubeletVersion(server)
	}
	// A release that has been overtaken is skipped when its turn comes.
	if target == "" || l.undoing || l.window.Control.ServerVersion != "" && maintenance.Newer(server, target) {
		return l.skew
	}
	explain := func(problem string) *maintenance.Blocker {
		if problem == "" {
			return nil
		}
		return new(p.blocker(maintenance.VersionSkew, p.clusterSubject(), "Cluster %s %s", p.Cluster.ID, problem))
	}
	if l.spec.ChangeType.WorksOnNodes() {
		l.skew.worker = explain(maintenance.KubeletSkew(server, target))
		l.skew.master, l.skew.ahead = l.skew.worker, l.masterAhead()
		if l.skew.ahead == nil || !maintenance.LaterMinor(target, server) {
			return l.skew
		}
	}
	// The work on a control-plane node is what upgrades its API server, as with kubeadm.
	kubelets := map[string]string{}
	for name, node := range p.Inventory.Nodes {
		kubelets[name] = node.KubeletVersion
	}
	l.skew.master = explain(maintenance.ServerSkew(server, target, kubelets))
	return l.skew
}

func (l *lane) masterAhead() *item {
	at := slices.IndexFunc(l.items, func(it *item) bool {
		master := it.Hold.ControlPlane || it.node != nil && it.node.ControlPlane()
		return master && !it.blue() && it.State() != maintenance.TaskSucceeded && it.Standing() != maintenance.TaskSkipped
	})
	if at < 0 {
		return nil
	}
	return l.items[at]
}

// checkSkew finds a version that nothing in the window itself would make permissible.
func (f *preflight) checkSkew() {
	if s := f.skewOf(f.lane); s.master != nil {
		f.add(*s.master, "", true)
	}
}
