package planner

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// leaveWitness has a node that stays bear the stamp of an action which leaves none of its own: one on the
// cluster as a whole, or one that retires its node. Without it, a restore that loses the action could not
// be noticed. No work waits for this write.
func (p *pass) leaveWitness(it *item) {
	if p.Inventory == nil || it.Hold.Witnessed || it.moved || !it.Stage.InMaintenance() || it.Kind == maintenance.NodeTask && !it.retires() {
		return
	}
	witness := p.witness(it)
	if witness == nil {
		return
	}
	note := inventory.Condition{
		Type: inventory.DrainInProgress, Status: corev1.ConditionFalse, Reason: reasonNone, Since: p.now,
		Message: "Window " + it.Window + " started the action of its task " + it.ID + " at " + maintenance.Stamp(it.ChangeTime) + ". That is not on this node.",
	}
	switch have := witness.Condition(note.Type); {
	case have != nil && have.Message == note.Message:
		it.edit().Hold.Witnessed = true
	case p.mayWrite(witness):
		if have != nil && have.Status == note.Status {
			note.Since = have.Since
		}
		p.ask(WriteNode{Node: witness, Conditions: []inventory.Condition{note}})
	}
}

// witness is the task's successor, or else the first node by name that nobody works on.
func (p *pass) witness(it *item) *inventory.Node {
	free := func(node *inventory.Node) bool {
		return node != nil && node.Claim == nil && p.holders[node.Name] == nil && !node.Condition(inventory.DrainInProgress).Theirs()
	}
	if successor := p.successor(it); free(successor) {
		return successor
	}
	var first *inventory.Node
	for _, node := range p.Inventory.Nodes {
		if (first == nil || node.Name < first.Name) && free(node) {
			first = node
		}
	}
	return first
}
