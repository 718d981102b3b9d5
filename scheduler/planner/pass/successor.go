package pass

import (
	"cmp"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// SuccessorNode returns the node that is to take the place of the task's, once it has registered.
func (t *Task) SuccessorNode() *inventory.Node {
	return t.Window.pass.NodeWith(t.Successor.Node, t.Successor.UID)
}

// HasStandIn reports whether a verified successor is in service for the task's node, which then costs no budget.
func (t *Task) HasStandIn() bool {
	if !t.Successor.Verified() {
		return false
	}
	node := t.SuccessorNode()
	if node == nil || !node.Ready || node.Unschedulable {
		return false
	}
	// Its cordon may still be on the way.
	holder := t.Window.pass.Holders[node.Name]
	return holder == nil || !holder.Drains() || holder.Stage == maintenance.Releasing
}

// StandsInFor returns the task that has taken its own node, and relies on this one's as the successor.
func (t *Task) StandsInFor() *Task { return t.Window.pass.replacing[t.Node] }

// Surging reports whether the task has an extra node, or is getting one.
func (t *Task) Surging() bool {
	return !t.Undoes() && !t.Stage.Settled() && !t.ReplacesAfter() &&
		(t.Successor.Ordered() || t.Stage == maintenance.Provisioning)
}

// ReplacesAfter reports whether the task took its node out before ordering the successor.
func (t *Task) ReplacesAfter() bool { return t.Holds() && !t.Successor.Verified() }

// Zone is that of the task's node, or the one that it had when its successor was ordered.
func (t *Task) Zone() string {
	if t.Sight != Seen {
		return t.Successor.Zone
	}
	return t.Observed.Labels[maintenance.DefaultTopologyKey]
}

// LabelledSuccessor returns the node that carries the token of the task's order, or nil.
func (t *Task) LabelledSuccessor() *inventory.Node {
	p := t.Window.pass
	if p.byToken == nil {
		p.byToken = map[string]*inventory.Node{}
		for _, node := range p.Inventory.Nodes {
			token := node.Labels[maintenance.SuccessorLabel]
			if found := p.byToken[token]; token != "" && (found == nil || node.Name < found.Name) {
				p.byToken[token] = node
			}
		}
	}
	return p.byToken[t.Successor.Token]
}

// FindSuccessor records which node the task's order has brought, once that has registered.
func (t *Task) FindSuccessor() {
	if t.SuccessorNode() != nil {
		return
	}
	node := cmp.Or(t.Window.pass.Inventory.Nodes[t.Successor.Node], t.LabelledSuccessor())
	// A node that the window is to replace, or that stands in for another, adds no capacity.
	taken := func(other *Task) bool { return other.NodeUID == node.UID || other.Successor.UID == node.UID }
	if node != nil && !t.Window.Has(taken) {
		successor := &t.Edit().Successor
		successor.Node, successor.UID = node.Name, node.UID
	}
}
