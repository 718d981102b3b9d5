package planner

import (
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// maxBackgroundWrites bounds the writes that no work waits for, so that a large window is marked at a
// steady pace and leaves the API server to the drains.
const maxBackgroundWrites = 16

// nextWrite returns the one write that the node needs next, or nil if it is as its tasks want it. A
// cordon and a condition cannot be one write, so the order is what keeps the conditions true: the
// claim comes before them and goes after them.
func (p *pass) nextWrite(node *inventory.Node) *WriteNode {
	holder := p.holders[node.Name]
	if holder != nil && holder.node != node {
		holder = nil
	}
	write := WriteNode{Node: node}
	steer := holder == nil && slices.ContainsFunc(p.onNode[node.Name], p.steers)
	taints := node.Steer(p.Installation, steer)
	if holder != nil {
		write.Patch = p.claimPatch(holder)
	}
	if write.Patch.Empty() {
		if write.Conditions = p.conditionChanges(node); len(write.Conditions) > 0 {
			if c := &write.Conditions[0]; c.Type == inventory.MaintenancePlanned && c.True() && !node.Condition(c.Type).True() {
				write.Event = &inventory.NodeEvent{Node: node.Name, NodeUID: node.UID, Reason: string(c.Type), Message: c.Message, Time: p.now}
			}
			return new(write)
		}
		if holder != nil && holder.Stage == maintenance.Releasing && p.claims(holder) {
			write.Patch = node.Unclaim()
		}
	}
	if write.Patch.Taints = taints; write.Patch.Empty() {
		return nil
	}
	return new(write)
}

// shows reports whether the task's node carries all the marks of the task's stage.
func (p *pass) shows(it *item) bool {
	if it.Kind != maintenance.NodeTask {
		return true
	}
	if it.node == nil || p.untouchable(it.node) {
		return false
	}
	return p.nextWrite(it.node) == nil
}

// steers reports whether the task's node is to repel new pods: it waits for a drain in a window that
// is at work.
func (p *pass) steers(it *item) bool {
	waiting := it.Stage == maintenance.Waiting || it.Stage == maintenance.Provisioning || it.Stage == maintenance.Joining
	return waiting && !it.Holds() && it.node != nil && it.lane.steering && !p.drainSpec(it).DisableSteering
}

func (p *pass) writeFailing(node *inventory.Node) bool { return p.Outcomes[nodeKey(node)].Error != "" }

func (p *pass) writeFailure(node *inventory.Node) maintenance.Blocker {
	return p.blocker(maintenance.NodeWriteFailed, nodeSubject(node.Name), "A write to node %s failed, and is being retried: %s.", node.Name, p.Outcomes[nodeKey(node)].Error)
}

// markNodes brings every node in line with its tasks. That one rule publishes conditions, repairs
// drift, and sweeps away what no task explains.
func (p *pass) markNodes() {
	if p.Inventory == nil {
		return
	}
	marked := make([]nodeTasks, 0, len(p.onNode))
	for name, node := range p.Inventory.Nodes {
		if items := p.onNode[name]; len(items) > 0 || len(node.Conditions) > 0 || len(node.Taints) > 0 || node.Claim != nil || p.mayBeShuttingDown(node) {
			marked = append(marked, nodeTasks{name, node, items})
		}
	}
	slices.SortFunc(marked, func(a, b nodeTasks) int { return strings.Compare(a.name, b.name) })
	room := p.backgroundRoom()
	for _, n := range marked {
		if p.untouchable(n.node) {
			p.result.UnexplainedClaims = append(p.result.UnexplainedClaims, n.name)
			continue
		}
		background := !slices.ContainsFunc(n.items, func(it *item) bool { return it.Holds() || it.next })
		// The end of any of the writes under way brings another pass, so thousands of nodes need no look now.
		if background && room <= 0 && !slices.ContainsFunc(n.items, (*item).started) {
			continue
		}
		if write := p.dueWrite(n); write != nil && (!background || room > 0) {
			if write.Background = background; background {
				room--
			}
			p.ask(*write)
		}
	}
}

// nodeTasks is a node and the tasks on it. It repeats the name so that sorting need not follow pointers.
type nodeTasks struct {
	name  string
	node  *inventory.Node
	items []*item
}

// dueWrite returns the write that the node needs if that may be sent now, and tells its tasks of one that fails.
func (p *pass) dueWrite(n nodeTasks) *WriteNode {
	write := p.nextWrite(n.node)
	if write == nil || slices.ContainsFunc(n.items, func(it *item) bool { return it.moved }) {
		return nil
	}
	for _, it := range n.items {
		if it.started() && p.writeFailing(n.node) {
			it.wait(p.writeFailure(n.node))
		}
	}
	if !p.mayWrite(n.node) {
		return nil
	}
	return write
}

// mayWrite holds a write back while another is under way, and for a while after one has failed. A
// node that has changed since a conflict is tried again at once.
func (p *pass) mayWrite(node *inventory.Node) bool {
	outcome := p.Outcomes[nodeKey(node)]
	last, _ := outcome.Effect.(WriteNode)
	switch {
	case outcome.Pending != nil:
		return false
	case outcome.Outdated && last.Node.Version != node.Version:
		return true
	case outcome.Failures == 0 && last.Node != nil && last.Node.Version == node.Version:
		// The write went through and changed nothing, as when a webhook undoes it.
		return p.reached(outcome.End.Add(refusedRetry))
	default:
		return p.reached(outcome.retryTime())
	}
}

// backgroundRoom is how many more writes that no work waits for may be under way.
func (p *pass) backgroundRoom() int {
	room := maxBackgroundWrites
	for _, outcome := range p.Outcomes {
		if write, pending := outcome.Pending.(WriteNode); pending && write.Background {
			room--
		}
	}
	return room
}
