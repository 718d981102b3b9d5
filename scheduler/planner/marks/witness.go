package marks

import (
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// witnessPatience bounds how long a task that is ending waits for its last note.
const witnessPatience = 5 * time.Second

// Witness has a node that stays bear the stamp of an action which leaves none of its own: one on the cluster as a
// whole, or one that retires its node. Without it, a restore that loses the action could not be noticed. One note is
// left when the action has started, and one when the task has its outcome. It reports whether the task may go on.
func (m *Marker) Witness(t *pass.Task) (done bool) {
	stage, verb, at := maintenance.Acting, "started", t.Times.Maintain
	if t.Stage == maintenance.CleaningUp {
		stage, verb, at = t.Stage, "ended", t.StageTime
	} else if !t.Stage.InMaintenance() {
		return true
	}
	if t.Hold.Witness == stage || t.Times.Maintain.IsZero() || t.OnNode() && !t.Retires() {
		return true
	}
	witness := m.witness(t)
	if witness == nil {
		return true
	}
	note := no(reasonNone, fmt.Sprintf("Window %s %s the action of its task %s at %s. That is not on this node.",
		t.Window.ID, verb, t.ID, maintenance.Stamp(at)))
	note.exact = true
	switch changes := m.appendChange(nil, witness, inventory.DrainInProgress, note); {
	case t.Moved:
	case changes == nil:
		t.Edit().Hold.Witness = stage
		return true
	case m.mayWrite(witness):
		m.Ask(effect.WriteNode{Node: witness, Conditions: changes})
	}
	return stage == maintenance.Acting || m.Reached(t.StageTime.Add(witnessPatience))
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
