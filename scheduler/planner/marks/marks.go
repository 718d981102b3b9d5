// Package marks keeps each node's cordon, taint, claim and conditions a function of the node's tasks.
package marks

import (
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/drain"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

const (
	// maxBackgroundWrites bounds the writes that no work waits for, so that a large window is marked at a steady rate
	// and leaves the API server to the drains.
	maxBackgroundWrites = 16
	// steeringWait bounds how long a window's first evictions wait for its steering taints.
	steeringWait = time.Second
)

// Marker works out what nodes should show, and writes it.
type Marker struct {
	*pass.Pass
	pods *drain.Pods
	// descriptions has, for the windows that have been asked, their part of a condition's message.
	descriptions map[*maintenance.WindowSpec]string
}

// New returns the pass's marker.
func New(pods *drain.Pods) *Marker {
	return &Marker{Pass: pods.Pass, pods: pods, descriptions: make(map[*maintenance.WindowSpec]string)}
}

// holder returns the task that holds this very node, or nil.
func (m *Marker) holder(node *inventory.Node) *pass.Task {
	if t := m.Holders[node.Name]; t != nil && t.Observed == node {
		return t
	}
	return nil
}

// nextWrite returns the one write that the node needs next, or nil if it is as its tasks want it. A cordon and a
// condition cannot be one write, so the order is what keeps the conditions true: the claim comes before them and goes
// after them.
func (m *Marker) nextWrite(node *inventory.Node) *effect.WriteNode {
	holder, write := m.holder(node), effect.WriteNode{Node: node}
	if holder != nil {
		write.Patch = m.claimPatch(holder)
	}
	if write.Patch.Empty() {
		if write.Conditions = m.conditionChanges(node); len(write.Conditions) > 0 {
			c := &write.Conditions[0]
			if c.Type == inventory.MaintenancePlanned && c.True() && !node.Condition(c.Type).True() {
				write.Event = &inventory.NodeEvent{
					Node: node.Name, NodeUID: node.UID, Reason: string(c.Type), Message: c.Message, Time: m.Now,
				}
			}
			return new(write)
		}
		if holder != nil && holder.Stage == maintenance.Releasing && m.claims(holder) {
			write.Patch = node.Unclaim()
		}
	}
	steer := holder == nil && slices.ContainsFunc(m.OnNode[node.Name], steers)
	if write.Patch.Taints = node.Steer(m.Installation, steer); write.Patch.Empty() {
		return nil
	}
	return new(write)
}

// Shows reports whether the task's node carries all the marks of the task's stage.
func (m *Marker) Shows(t *pass.Task) bool {
	return !t.OnNode() || m.Writable(t) && m.nextWrite(t.Observed) == nil
}

// Writable reports whether the task's node is there to be marked.
func (m *Marker) Writable(t *pass.Task) bool {
	return t.Sight == pass.Seen && !m.Unexplained(t.Observed)
}

// Announced reports whether the task's node, if it has one, says that work is planned.
func Announced(t *pass.Task) bool {
	if t.Sight != pass.Seen {
		return true
	}
	planned := t.Observed.Condition(inventory.MaintenancePlanned)
	return planned.True() || planned.Theirs()
}

// steers reports whether the task's node is to repel new pods: it waits for a drain in a window that is at work.
func steers(t *pass.Task) bool {
	waiting := t.Waiting() || t.Examining() || t.Stage == maintenance.Provisioning || t.Stage == maintenance.Joining
	return waiting && t.Window.Steering && !t.Unchecked() &&
		!t.Holds() && t.Sight == pass.Seen && !t.Criteria().DisableSteering
}

// SteeringPending puts off a window's first evictions for a moment, so that the pods do not land on nodes that are
// about to be tainted.
func (m *Marker) SteeringPending(w *pass.Window) bool {
	until := w.Share.BeginTime.Add(steeringWait)
	untainted := func(t *pass.Task) bool { return steers(t) && t.Observed.Steer(m.Installation, true) != nil }
	return m.Now.Before(until) && w.Has(untainted) && !m.Reached(until)
}

// WriteFailure says that the node needs a write and that the last one failed, or is nil.
func (m *Marker) WriteFailure(node *inventory.Node) *maintenance.Blocker {
	cause := m.Outcome(effect.WriteNode{Node: node}).Error
	if cause == "" || m.nextWrite(node) == nil {
		return nil
	}
	return m.Blocker(maintenance.NodeWriteFailed, pass.NodeSubject(node.Name),
		"A write to node %s failed, and is being retried: %s.", node.Name, cause)
}

// Write brings every node in line with its tasks. That one rule publishes conditions, repairs drift, and sweeps away
// what no task explains.
func (m *Marker) Write() {
	// The name is repeated so that sorting need not follow pointers.
	type entry struct {
		name  string
		node  *inventory.Node
		tasks pass.Unit
	}
	marked := make([]entry, 0, len(m.OnNode))
	for name, node := range m.Inventory.Nodes {
		tasks := m.OnNode[name]
		if len(tasks)+len(node.Conditions)+len(node.Taints) > 0 || node.Claim != nil || m.mayBeShuttingDown(node) {
			marked = append(marked, entry{name, node, tasks})
		}
	}
	slices.SortFunc(marked, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	room := maxBackgroundWrites
	for _, outcome := range m.Outcomes {
		if write, pending := outcome.Pending.(effect.WriteNode); pending && write.Background {
			room--
		}
	}
	for _, n := range marked {
		if m.Unexplained(n.node) {
			m.Result.UnexplainedClaims = append(m.Result.UnexplainedClaims, n.name)
			continue
		}
		background := !n.tasks.Any(func(t *pass.Task) bool { return t.Holds() || t.Next })
		// The end of any of the writes under way brings another pass, so thousands of nodes need no look now.
		if background && room <= 0 && !n.tasks.Any((*pass.Task).Started) {
			continue
		}
		if write := m.dueWrite(n.node, n.tasks); write != nil && (!background || room > 0) {
			if write.Background = background; background {
				room--
			}
			m.Ask(*write)
		}
	}
}

// dueWrite returns the write that the node needs if that may be sent now, and tells its tasks of one that fails.
func (m *Marker) dueWrite(node *inventory.Node, tasks pass.Unit) *effect.WriteNode {
	write := m.nextWrite(node)
	if write == nil || tasks.Any(func(t *pass.Task) bool { return t.Moved }) {
		return nil
	}
	for _, t := range tasks {
		if t.Started() {
			t.Block(m.WriteFailure(node))
		}
	}
	if !m.mayWrite(node) {
		return nil
	}
	return write
}

// mayWrite puts a write off while another is under way, and for a while after one has failed. A node that has changed
// since a conflict is tried again at once.
func (m *Marker) mayWrite(node *inventory.Node) bool {
	outcome := m.Outcome(effect.WriteNode{Node: node})
	switch last, _ := outcome.Effect.(effect.WriteNode); {
	case outcome.Pending != nil:
		return false
	case outcome.Outdated && last.Node.Version != node.Version:
		return true
	case outcome.Failures == 0 && last.Node != nil && last.Node.Version == node.Version:
		// The write went through and changed nothing, as when a webhook undoes it.
		return m.Reached(outcome.End.Add(effect.RefusedRetry))
	default:
		return m.Reached(outcome.RetryTime())
	}
}
