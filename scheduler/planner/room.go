package planner

import (
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/room"
)

func (p *pass) roomLeft() *room.Room {
	if p.room == nil {
		p.room = room.New(p.Inventory)
	}
	return p.room
}

// hasRoom holds back a unit whose pods have nowhere to go, if its criteria ask for that. The pods
// that are leaving other nodes get their places first.
func (p *pass) hasRoom(u unit) bool {
	if !u[0].drains() || !slices.ContainsFunc(u, func(it *item) bool { return p.drainSpec(it).WaitForRoom }) {
		return true
	}
	p.result.Interest.AllWorkloads = true
	var ahead unit
	for _, name := range slices.Sorted(maps.Keys(p.holders)) {
		if it := p.holders[name]; it.node != nil && it.Stage.BeforeAction() {
			ahead = append(ahead, it)
		}
	}
	for _, it := range p.starting {
		if it.next {
			ahead = append(ahead, it)
		}
	}
	fits := true
	for it, blockers := range p.homelessPods(u, ahead) {
		it.wait(blockers...)
		fits = false
	}
	return fits
}

// homelessPods finds the unit's pods that would fit nowhere while the nodes ahead of it are out too.
func (p *pass) homelessPods(u, ahead unit) map[*item][]maintenance.Blocker {
	var pods []*inventory.Pod
	out := map[string]bool{}
	for _, it := range slices.Concat(ahead, u) {
		out[it.Node] = true
		spec := p.drainSpec(it)
		for _, pod := range p.movers(it, &spec) {
			if pod.Owner.Kind != "" && pod.Owner.Kind != kindDaemonSet {
				pods = append(pods, pod)
			}
		}
	}
	homeless := map[*item][]maintenance.Blocker{}
	for _, misfit := range p.roomLeft().Try(pods, out) {
		if at := slices.IndexFunc(u, func(it *item) bool { return it.Node == misfit.Pod.Node }); at >= 0 {
			homeless[u[at]] = append(homeless[u[at]], p.blocker(maintenance.NoRoom, misfit.Pod.Subject(),
				"Pod %s has nowhere to go: %s. It would stay Pending until the node is back, and hold up the drain of its siblings. %s", misfit.Pod.Key(), misfit.Why, room.WayOut(misfit.Pod)))
		}
	}
	return homeless
}

// repelling names a taint that keeps some pod of the task's node off its successor, as those of a cloud
// controller or a network plugin do on a node that is starting up.
func (p *pass) repelling(it *item, successor *inventory.Node) string {
	if it.node == nil || len(successor.Taints) == 0 {
		return ""
	}
	added := func(taint *corev1.Taint) bool {
		return room.Repels(taint) && !slices.ContainsFunc(it.node.Taints, func(old corev1.Taint) bool { return old.MatchTaint(taint) })
	}
	spec := p.drainSpec(it)
	for _, pod := range p.movers(it, &spec) {
		if taint, found := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), successor.Taints, pod.Placement.Spec().Tolerations, added, true); found {
			return taint.Key
		}
	}
	return ""
}
