package planner

import (
	"cmp"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// inTurn keeps a rotation's three parts in order.
func (p *pass) inTurn(it *item) bool {
	l := it.lane
	if l.spec.ChangeType != maintenance.Rotation || it.Kind == maintenance.RotationStartTask {
		return true
	}
	earlier := maintenance.RotationStartTask
	if it.Kind == maintenance.RotationFinishTask {
		earlier = maintenance.NodeTask
	}
	// The cluster's own tasks sort last, so a node finds the first step at once.
	for _, other := range slices.Backward(l.items) {
		if other.Kind != earlier && other.Kind != maintenance.RotationStartTask {
			continue
		}
		if other.State() != maintenance.TaskSucceeded && other.Standing() != maintenance.TaskSkipped {
			if other.Stage.Settled() || other.Kind == maintenance.RotationStartTask {
				l.block(p.blocker(maintenance.WaitingForTurn, other.Name(), "The rotation goes on once %s has succeeded or been skipped.", other.Name()))
			}
			return false
		}
		if it.Kind == maintenance.NodeTask {
			break
		}
	}
	return true
}

// unhindered reports whether a waiting task could start if the budgets had room. A node's own
// obstacles are looked for only when it has a chance, or has had some.
func (p *pass) unhindered(q *queue, it *item) bool {
	if blocker := cmp.Or(p.forbidden(it), p.oldCredential(it), p.skewed(it)); blocker != nil {
		q.block(*blocker)
		return false
	}
	if it.Kind != maintenance.NodeTask {
		return true
	}
	if end := q.spec.EndTime; q.typical > 0 && !end.IsZero() && p.reached(end.Add(-q.typical)) {
		q.block(p.blocker(maintenance.NotEnoughTime, q.window.Name(),
			"A node has been taking %s, which no longer fits before the end at %s. Extend endTime to go on.", q.typical.Round(timeGrain), maintenance.Stamp(end)))
		return false
	}
	if q.slots <= 0 && !it.Holds() && !p.inherits(it) && len(it.Blockers) == 0 {
		return true
	}
	// A group needs all its nodes, and a replacement orders a successor before its node's turn comes.
	if len(q.ready) >= lookAhead && len(it.Blockers) == 0 && !q.spec.Together && !q.spec.Strategy.Replaces() {
		it.unexamined = true
		return true
	}
	return p.examine(it)
}

// lookAhead is how many nodes that could start are found before the others are left until their turn.
// Examining them all would read every pod of the cluster whenever a slot is free.
const lookAhead = 4 * horizon

// examine gives a task its node's obstacles, and reports whether it has none.
func (p *pass) examine(it *item) bool {
	it.wait(p.obstacles(it)...)
	return len(it.waits) == 0
}

// obstacles lists what keeps this one node from being cordoned.
func (p *pass) obstacles(it *item) []maintenance.Blocker {
	if it.node == nil {
		return []maintenance.Blocker{p.blocker(maintenance.NodeMissing, nodeSubject(it.Node), "Node %s is not registered. If it will not come back, use :release on the task.", it.Node)}
	}
	if blocker := p.busy(it); blocker != nil {
		return []maintenance.Blocker{*blocker}
	}
	if blocker := p.contested(it); blocker != nil {
		return []maintenance.Blocker{*blocker}
	}
	if blocker := cmp.Or(p.unreplaced(it), p.standsIn(it), p.unrestartable(it)); blocker != nil {
		return []maintenance.Blocker{*blocker}
	}
	if it.blue() && it.node.ControlPlane() {
		return []maintenance.Blocker{p.blocker(maintenance.ControlPlaneBusy, nodeSubject(it.Node), "Node %s is part of the control plane, whose nodes go one at a time, so blueGreen cannot take it. Use :skip on its task.", it.Node)}
	}
	if p.writeFailing(it.node) && p.nextWrite(it.node) != nil {
		return []maintenance.Blocker{p.writeFailure(it.node)}
	}
	if !it.drains() {
		return nil
	}
	spec := p.drainSpec(it)
	blockers := p.objections(it, &spec)
	p.result.Interest.AllWorkloads = p.result.Interest.AllWorkloads || len(blockers) > 0
	return blockers
}

// busy says which other task has the node. A failed one can be taken over by urgent work.
func (p *pass) busy(it *item) *maintenance.Blocker {
	other := p.holders[it.Node]
	if other == nil || other == it || p.inherits(it) || other.Stage == maintenance.Stuck && it.lane.spec.ChangeType.Urgent() {
		return nil
	}
	way := "It is next once that task has ended."
	if other.Stage == maintenance.Stuck {
		way = "That task has failed: use :retry or :release on it, or book a REPAIR window."
	}
	return new(p.blocker(maintenance.NodeBusy, other.Name(), "Node %s is held by window %s. %s", it.Node, other.Window, way))
}

// stillFree checks that no task has taken the node, or the other one of a replacement, earlier in this pass.
func (p *pass) stillFree(it *item) bool {
	if blocker := cmp.Or(p.busy(it), p.unreplaced(it), p.standsIn(it)); blocker != nil {
		it.wait(*blocker)
		return false
	}
	return !slices.ContainsFunc(p.onNode[it.Node], func(other *item) bool { return other.next })
}

// bystander finds a node of a group that is registered although no person skipped its task, as one that
// was reimaged after booking is. It is likely in the same rack, with pods on it.
func (p *pass) bystander(l *lane) *maintenance.Blocker {
	if !l.spec.Together {
		return nil
	}
	for _, it := range l.items {
		if it.Outcome != maintenance.TaskSkipped || it.SkippedBy != "" || it.Undoes() != l.undoing {
			continue
		}
		if p.nodeNamed(it.Node) != nil {
			return new(p.blocker(maintenance.WaitingForGroup, it.Name(),
				"Node %s is registered, and would not be drained with its group. %s Book the group again, or use :skip on its task to go on without it.", it.Node, it.Message))
		}
	}
	return nil
}

// incomplete says why a group cannot start yet: it needs every node that is not done or skipped.
func (p *pass) incomplete(q *queue) *maintenance.Blocker {
	if q.ready[0].Kind != maintenance.NodeTask {
		return nil
	}
	if blocker := p.bystander(q.lane); blocker != nil {
		return blocker
	}
	var absent []string
	for _, it := range q.items {
		if it.Kind == maintenance.NodeTask && it.Undoes() == q.undoing && it.Standing() != maintenance.TaskSkipped && (!slices.Contains(q.ready, it) || !p.stillFree(it)) {
			absent = append(absent, it.Node)
		}
	}
	if len(absent) == 0 {
		return nil
	}
	return new(p.blocker(maintenance.WaitingForGroup, q.window.Name(),
		"The nodes go together, and these cannot start: %s. Clear their blockers, or :retry or :skip their tasks.", maintenance.Some(absent)))
}
