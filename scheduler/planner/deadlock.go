package planner

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// deadlockAfter is how long drains wait for room before one of them makes way. It gives the Kubernetes
// scheduler time to use the room that an earlier one made.
const deadlockAfter = 15 * time.Second

// breakDeadlock gives back the youngest of several drains that all wait for pods with nowhere to go.
// Its node has to be the room that an older one needs.
func (p *pass) breakDeadlock() {
	var starved []*drain
	var since time.Time
	for _, d := range p.drains {
		at := slices.IndexFunc(d.Blockers, func(b maintenance.Blocker) bool { return b.Reason == maintenance.NoRoom })
		if at >= 0 && slices.ContainsFunc(d.waits, func(b maintenance.Blocker) bool { return b.Reason == maintenance.NoRoom }) {
			starved, since = append(starved, d), recurrence.Later(since, d.Blockers[at].Since)
		}
	}
	if len(starved) < 2 {
		return
	}
	for _, l := range p.lanes {
		for _, it := range l.items {
			if it.YieldedTo != "" {
				since = recurrence.Later(since, it.StageTime)
			}
		}
	}
	slices.SortFunc(starved, func(a, b *drain) int {
		return cmp.Or(a.Times.Start.Compare(b.Times.Start), cmp.Compare(a.Node, b.Node))
	})
	for i, d := range slices.Backward(starved) {
		// Giving back a node that stays cordoned would make no room.
		if d.lane.spec.Together || d.blue() || d.Hold.Changed() || d.Hold.WasCordoned {
			continue
		}
		at := slices.IndexFunc(starved[:i], func(older *drain) bool { return p.relieves(d.node, older) })
		if at < 0 {
			continue
		}
		if p.reached(since.Add(deadlockAfter)) {
			p.end(d.item, postponement("Given back to make room for the pods of node %s, and queued again.", starved[at].Node))
			d.YieldedTo = starved[at].Node
			p.advance(unit{d.item})
		}
		return
	}
}

// relieves reports whether a node, once uncordoned, could take a pod that the drain is waiting for.
func (p *pass) relieves(node *inventory.Node, d *drain) bool {
	open := *node
	open.Taints = slices.DeleteFunc(slices.Clone(node.Taints), func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnschedulable })
	return slices.ContainsFunc(d.due, func(pod *inventory.Pod) bool {
		var homeless *inventory.Pod
		if r := replacementOf(d.Task, pod); r != nil {
			homeless = p.homelessReplacement(r)
		} else if budget := p.budgetOf(pod, &d.spec); budget != nil {
			homeless = p.homeless(budget)
		}
		return homeless != nil && p.roomLeft().Takes(&open, homeless)
	})
}

// yielding says which node the lane has made way for, while that node is still out. Starting another
// would take the room away again.
func (p *pass) yielding(l *lane) *maintenance.Blocker {
	for _, it := range l.items {
		if other := p.holders[it.YieldedTo]; it.YieldedTo != "" && !it.Stage.Settled() && other != nil && other.inFlight() {
			return new(p.blocker(maintenance.NoRoom, nodeSubject(other.Node),
				"The cluster has no room to drain another node until %s is back. Add capacity to go faster.", other.Node))
		}
	}
	return nil
}
