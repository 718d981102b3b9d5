package rules

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// controlPlaneBusy keeps work on the cluster as a whole apart from work on its nodes, and takes control-plane nodes
// one at a time, and not while another is down.
func (b *Budgets) controlPlaneBusy(u pass.Unit) *maintenance.Blocker {
	switch lead, other := u[0], b.Holders[""]; {
	case other != nil && !mayTakeFrom(lead, other):
		return b.Blocker(maintenance.ControlPlaneBusy, other.Name(), "Window %s is working on the cluster as a whole. "+
			"Other work follows once %s has succeeded or been released.", other.Window.ID, other.Name())
	case !lead.OnNode() && (b.AnyInFlight() || len(b.Starting) > 0):
		return b.Blocker(maintenance.ControlPlaneBusy, b.Cluster.Name(),
			"Work on the cluster as a whole waits for the nodes that are out to come back.")
	case len(b.Starting) > 0 && !b.Starting[0].OnNode():
		return b.Blocker(maintenance.ControlPlaneBusy, b.Cluster.Name(), "Work on the cluster as a whole is starting.")
	}
	var members pass.Unit
	for _, t := range u {
		if t.Sight == pass.Seen && t.Observed.ControlPlane() {
			members = append(members, t)
		}
	}
	var out []string
	if len(members) > 1 {
		out = []string{members[1].Node}
	} else if len(members) == 1 {
		out = b.controlPlaneOut(members[0])
	}
	if len(out) == 0 {
		return nil
	}
	return b.Blocker(maintenance.ControlPlaneBusy, pass.NodeSubject(slices.Min(out)),
		"Control-plane nodes go one at a time, and %s is held, not Ready or in the same group. "+
			"The next follows once it is back.", slices.Min(out))
}

// controlPlaneOut names the other control-plane nodes that are out. One that is down itself need not wait for others
// that are down, or none could ever be repaired.
func (b *Budgets) controlPlaneOut(t *pass.Task) (out []string) {
	for _, node := range b.Inventory.Nodes {
		if node == t.Observed || !node.ControlPlane() {
			continue
		}
		starting := slices.ContainsFunc(b.Starting, func(other *pass.Task) bool { return other.Observed == node })
		if b.Holders[node.Name] != nil || starting || !node.Ready && t.Observed.Ready {
			out = append(out, node.Name)
		}
	}
	for _, holder := range b.Holders {
		if holder != t && holder.Sight != pass.Seen && holder.Hold.ControlPlane {
			out = append(out, holder.Node)
		}
	}
	return out
}
