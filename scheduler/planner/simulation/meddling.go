package simulation

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	otherWriter = "other-tool"
	otherTaint  = "example.com/slow"
)

// meddling is what people, other tools and failing hardware do to nodes behind Drydock's back.
var meddling = feature{
	disturb: func(c *cluster) {
		m := pick(c.world, c.machines...)
		if holders := c.store.holders(c.id); len(holders) > 0 && holders[0].Node != "" && c.chance(0.5) {
			m = c.machine(holders[0].Node)
		}
		pick(c.world, c.cordon, c.uncordon, c.uncordon, c.remove, c.reregister, c.flap, c.taint, c.assert, c.spoil)(m)
	},
	heal: func(c *cluster) {
		waits := slices.ContainsFunc(c.store.records, func(r *record) bool {
			return r.blockedBy(maintenance.PolicyBudgetFull)
		})
		for _, m := range c.machines {
			node := c.truth.Nodes[m.name]
			switch {
			case node == nil:
				c.reregister(m)
			case !node.Ready:
				c.flap(m)
			case node.Condition(inventory.DrainInProgress).Theirs():
				c.assert(m)
			case waits && node.Unschedulable && node.Claim == nil:
				c.uncordon(m)
			}
		}
	},
}

func (c *cluster) cordon(m *machine) {
	if node := c.truth.Nodes[m.name]; node != nil && !node.Unschedulable {
		c.detail("%s/%s: a person cordons it", c.id, m.name)
		// Under a claim that cordons, nobody could tell this cordon from Drydock's.
		m.theirCordon = node.Claim == nil || !node.Claim.Cordons
		c.editNode(m.name, func(node *inventory.Node) { node.Unschedulable = true })
		c.checker.see(cordonedByHand{c: c, node: m.name})
	}
}

func (c *cluster) uncordon(m *machine) {
	if node := c.truth.Nodes[m.name]; node != nil && node.Unschedulable {
		c.detail("%s/%s: a person uncordons it", c.id, m.name)
		m.theirCordon, m.meddled = false, c.now
		c.editNode(m.name, func(node *inventory.Node) { node.Unschedulable = false })
	}
}

func (c *cluster) remove(m *machine) {
	c.detail("%s/%s: it is deleted", c.id, m.name)
	c.deleteNode(m)
}

func (c *cluster) reregister(m *machine) {
	c.detail("%s/%s: it registers anew", c.id, m.name)
	c.register(m)
	m.revived = c.now
}

func (c *cluster) flap(m *machine) {
	if node := c.truth.Nodes[m.name]; node != nil && m.power.doomedBy == "" {
		c.detail("%s/%s: Ready becomes %t", c.id, m.name, !node.Ready)
		c.setReady(m.name, !node.Ready)
	}
}

func (c *cluster) taint(m *machine) {
	c.editNode(m.name, func(node *inventory.Node) {
		node.Taints = append(slices.Clone(node.Taints),
			corev1.Taint{Key: otherTaint, Effect: corev1.TaintEffectPreferNoSchedule})
	})
}

// assert has another tool say that it drains the node, or that it has stopped.
func (c *cluster) assert(m *machine) {
	c.editNode(m.name, func(node *inventory.Node) {
		status := corev1.ConditionTrue
		if have := node.Condition(inventory.DrainInProgress); have.Theirs() {
			status = corev1.ConditionFalse
		} else if have.True() {
			return
		}
		c.detail("%s/%s: another tool sets DrainInProgress=%s", c.id, m.name, status)
		setCondition(node, inventory.Condition{
			Type: inventory.DrainInProgress, Status: status, Writer: otherWriter, Since: c.now,
		})
	})
}

// spoil removes a condition of Drydock's.
func (c *cluster) spoil(m *machine) {
	c.detail("%s/%s: MaintenancePlanned is removed", c.id, m.name)
	c.editNode(m.name, func(node *inventory.Node) {
		node.Conditions = slices.DeleteFunc(node.Conditions, func(condition inventory.Condition) bool {
			return condition.Type == inventory.MaintenancePlanned
		})
	})
}
