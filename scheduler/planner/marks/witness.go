package marks

import (
	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// LeaveWitness has a node that stays bear the stamp of an action which leaves none of its own: one on the cluster as a
// whole, or one that retires its node. Without it, a restore that loses the action could not be noticed. No work waits
// for this write.
func (m *Marker) LeaveWitness(t *pass.Task) {
	if t.Hold.Witnessed || t.Moved || !t.Stage.InMaintenance() || t.OnNode() && !t.Retires() {
		return
	}
	witness := m.witness(t)
	if witness == nil {
		return
	}
	note := no(reasonNone, "Window "+t.Window.ID+" started the action of its task "+t.ID+" at "+
		maintenance.Stamp(t.ChangeTime)+". That is not on this node.")
	note.exact = true
	if changes := m.appendChange(nil, witness, inventory.DrainInProgress, note); changes == nil {
		t.Edit().Hold.Witnessed = true
	} else if m.mayWrite(witness) {
		m.Ask(effect.WriteNode{Node: witness, Conditions: changes})
	}
}

// witness is the task's successor, or else the first node by name that nobody works on.
func (m *Marker) witness(t *pass.Task) *inventory.Node {
	free := func(node *inventory.Node) bool {
		return node != nil && node.Claim == nil && m.Holders[node.Name] == nil &&
			!node.Condition(inventory.DrainInProgress).Theirs()
	}
	if successor := t.SuccessorNode(); free(successor) {
		return successor
	}
	var first *inventory.Node
	for _, node := range m.Inventory.Nodes {
		if (first == nil || node.Name < first.Name) && free(node) {
			first = node
		}
	}
	return first
}
