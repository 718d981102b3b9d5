package clusterapi

import (
	"context"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Obstacles says, for each node that has a Machine, what keeps it from being replaced or removed. A drain may start on
// its word, so it takes no earlier reading.
func (p *Provider) Obstacles(ctx context.Context) (obstacles maintenance.Obstacles, err error) {
	p.expire()
	err = p.settle(ctx, func(_ context.Context, v *view) error {
		obstacles = maintenance.Obstacles{}
		for name, node := range v.nodes {
			// Not every infrastructure provider gives the nodes of a MachinePool Machines.
			if node.Annotations[ownerKindKey] == "MachinePool" {
				obstacles[name] = maintenance.Obstacle{Replace: ofMachinePool, Remove: ofMachinePool}
			}
		}
		for _, m := range v.machines {
			if v.hosts(m) {
				obstacles[m.node()] = maintenance.Obstacle{Replace: v.whyNotReplace(m), Remove: whyNotRemove(m)}
			}
		}
		return nil
	})
	return obstacles, err
}

const ofMachinePool = "it belongs to a MachinePool, and only the nodes of MachineDeployments can be replaced"

func whyNotRemove(m *machine) string {
	if !m.deleting() {
		return m.title() + " is not being deleted; use surge to replace it"
	}
	return ""
}

func (v *view) whyNotReplace(m *machine) string {
	switch {
	case m.labelled(controlPlaneKey):
		return m.title() + " is part of the control plane, which its own provider replaces"
	case m.labelled(machinePoolKey):
		return ofMachinePool
	case m.pool == nil:
		return m.title() + " belongs to no MachineDeployment"
	case m.deleting():
		return m.title() + " is being deleted already"
	case m.paused():
		return m.title() + " is paused"
	default:
		return v.whyNotResize(m.pool)
	}
}

// whyNotResize names whoever else has a say in the pool's size, or is "".
func (v *view) whyNotResize(p *pool) string {
	switch {
	case p.labelled(topologyKey):
		return p.title() + " is part of a ClusterClass topology, which owns its replicas"
	case p.annotated(autoscalerMinKey) || p.annotated(autoscalerMaxKey):
		return p.title() + " has the cluster autoscaler's annotations, so that owns its replicas"
	case p.unreadable:
		return p.title() + " has an annotation " + recordKey + " that cannot be read; " +
			"correct its replicas, and remove that"
	case v.cluster.deleting() || p.deleting():
		return p.title() + " is being deleted"
	case v.cluster.paused():
		return v.cluster.title() + " is paused"
	case p.Spec.Paused || p.annotated(pausedKey) && p.record.Removal == nil:
		return p.title() + " is paused"
	case slices.ContainsFunc(p.sets, (*object).paused):
		return "a MachineSet of " + p.title() + " is paused"
	case p.rolling():
		return p.title() + " has a RollingUpdate under way"
	default:
		return ""
	}
}

func (p *pool) rolling() bool {
	outdated := func(m *machine) bool { return m.isNot("UpToDate") }
	return p.Spec.Rollout.Strategy.Type != "OnDelete" &&
		(p.is("RollingOut") || slices.ContainsFunc(p.machines, outdated))
}
