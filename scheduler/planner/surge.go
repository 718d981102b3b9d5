package planner

import (
	"cmp"
	"slices"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// retires reports whether the task's action removes its node.
func (it *item) retires() bool {
	return it.Undo.Retire || !it.Undoes() && it.lane.window.Spec.Strategy.Replaces()
}

// surging reports whether the task has an extra node, or is getting one.
func (it *item) surging() bool {
	return !it.Undoes() && !it.Stage.Settled() && !it.replacesAfter() && (it.Successor.Ordered() || it.Stage == maintenance.Provisioning)
}

// replacesAfter reports whether the task took its node out before ordering the successor.
func (it *item) replacesAfter() bool { return it.Holds() && !it.Successor.Verified() }

// successor returns the node that is to take the place of the task's, once it has registered.
func (p *pass) successor(it *item) *inventory.Node {
	if node := p.nodeNamed(it.Successor.Node); node != nil && node.UID == it.Successor.UID {
		return node
	}
	return nil
}

// offset reports whether a verified successor stands in for the task's node, which then costs no budget.
func (p *pass) offset(it *item) bool {
	if !it.Successor.Verified() {
		return false
	}
	node := p.successor(it)
	if node == nil || !node.Ready || node.Unschedulable {
		return false
	}
	// Its cordon may still be on the way.
	holder := p.holders[node.Name]
	return holder == nil || !holder.drains() || holder.Stage == maintenance.Releasing
}

// standsIn says that the task's node has to stay in service for one that is being replaced, or is nil.
// Urgent work takes it all the same, and the other node is then given back.
func (p *pass) standsIn(it *item) *maintenance.Blocker {
	other := p.replacedBy[it.Node]
	if other == nil || !other.Stage.BeforeAction() || !it.drains() || it.lane.spec.ChangeType.Urgent() {
		return nil
	}
	return new(p.blocker(maintenance.NodeBusy, other.Name(), "Node %s takes the pods of %s, which window %s is replacing. It is next once that node is being retired, or has been given back.", it.Node, other.Node, other.Window))
}

// unreplaced says that the successor which a task relies on is out of service, or is nil.
func (p *pass) unreplaced(it *item) *maintenance.Blocker {
	if !it.Successor.Verified() || p.Inventory == nil || p.offset(it) {
		return nil
	}
	return new(p.blocker(maintenance.SuccessorNotReady, nodeSubject(it.Successor.Node),
		"Node %s stays in service, because %s, which is to take its place, is gone, held, cordoned or not Ready.", it.Node, it.Successor.Node))
}

// resumeReplacing looks after a waiting task that has been here before. A successor that has been
// deleted is ordered again, and a node that has gone since its retire action needs no second one.
func (p *pass) resumeReplacing(it *item) {
	if it.Successor.UID != "" && !it.Undoes() && p.Inventory != nil && p.successor(it) == nil {
		it.edit().Successor = maintenance.Successor{}
	}
	if it.retires() && it.Hold.Changed() && p.gone(it) {
		p.move(it, it.afterChecking())
	}
}

// surge orders successors, and narrows the queue to the nodes that may now be drained. limit, if it is
// not negative, bounds how many tasks may begin.
func (p *pass) surge(q *queue, limit int) {
	strategy := &q.spec.Strategy
	nodes, extra, down := 0, 0, 0
	for _, it := range q.items {
		if nodes++; it.surging() || it.Standing() == maintenance.TaskFailed && it.Spare() {
			extra++
		} else if it.replacesAfter() {
			down++
		}
	}
	var replaced, fresh []*item
	for _, it := range q.ready {
		if it.Successor.Verified() || it.Holds() {
			replaced = append(replaced, it)
		} else {
			fresh = append(fresh, it)
		}
	}
	if blocker := p.poolTaken(q.lane); blocker != nil {
		q.block(*blocker)
		q.ready = nil
		return
	}
	room, spare := nodes, 0
	if strategy.Kind == maintenance.Surge {
		room, spare = strategy.MaxSurge.OrNone(nodes)-extra, q.spec.MaxUnavailable.OrNone(nodes)-down
		fresh = p.oneZone(q, fresh)
	}
	if limit >= 0 {
		// A task that has its successor already counts against the limit as it is.
		fresh = slices.DeleteFunc(fresh, func(it *item) bool {
			if !it.Successor.Ordered() {
				limit--
			}
			return !it.Successor.Ordered() && limit < 0
		})
	}
	q.ready = replaced
	for _, it := range fresh {
		switch {
		case it.Successor.Ordered() || room > 0:
			if !it.Successor.Ordered() {
				room--
			}
			p.order(q, it)
		case spare > 0:
			spare--
			q.ready = append(q.ready, it)
		default:
			q.block(p.blocker(maintenance.WindowBudgetFull, q.window.Name(), "The window's maxSurge of %s and maxUnavailable of %s are in use. The next node starts when one has been replaced. A failed task keeps its extra node until :retry or :skip.",
				strategy.MaxSurge, q.spec.MaxUnavailable))
		}
	}
	if strategy.Kind == maintenance.BlueGreen {
		p.awaitGreen(q)
	}
}

func zoneOfNode(it *item) string {
	if it.node == nil {
		return it.Successor.Zone
	}
	return it.node.Labels[maintenance.DefaultTopologyKey]
}

// oneZone keeps the tasks of the zone that has work under way, or else of the first zone by name.
func (p *pass) oneZone(q *queue, items []*item) []*item {
	if len(items) == 0 {
		return nil
	}
	zone := zoneOfNode(slices.MinFunc(items, func(a, b *item) int { return cmp.Compare(zoneOfNode(a), zoneOfNode(b)) }))
	if at := slices.IndexFunc(q.items, func(it *item) bool { return it.inFlight() || it.surging() }); at >= 0 {
		zone = zoneOfNode(q.items[at])
	}
	kept := slices.DeleteFunc(slices.Clone(items), func(it *item) bool { return zoneOfNode(it) != zone })
	if len(kept) == 0 {
		q.block(p.blocker(maintenance.WaitingForTurn, q.window.Name(), "A surge takes one zone at a time, and zone %q is not done.", zone))
	}
	return kept
}

// order starts provisioning for a task that has not taken its node.
func (p *pass) order(q *queue, it *item) {
	open, blockers := p.closedGates(unit{it}, q.ended)
	if q.block(blockers...); !open {
		return
	}
	p.noteOverride(it)
	p.baseline(it)
	p.move(it, maintenance.Provisioning)
	p.change.RulesRevision = p.Rules.Revision
	q.share.BeginTime = cmp.Or(q.share.BeginTime, p.now)
}
