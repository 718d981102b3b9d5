package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// room works out whether pods have somewhere to go. It weighs requests, taints, node affinity and the
// reach of volumes, and not pod affinity or topology spread.
type room struct {
	inventory *inventory.Inventory
	hosts     []*host
	rules     map[inventory.Placement]*placementRules
	// cursor is where the last pod went. The next search starts there, so a cluster with room costs little.
	cursor int
	// object shows one host after another to Kubernetes' matchers.
	object corev1.Node
}

// host is a node that can take pods.
type host struct {
	node *inventory.Node
	// free is worked out when first needed.
	free map[string]int64
}

type placementRules struct {
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
}

func (p *pass) roomLeft() *room {
	if p.room != nil {
		return p.room
	}
	p.room = &room{inventory: p.Inventory, rules: map[inventory.Placement]*placementRules{}}
	for _, name := range slices.Sorted(maps.Keys(p.Inventory.Nodes)) {
		if node := p.Inventory.Nodes[name]; node.Ready && !node.Unschedulable {
			p.room.hosts = append(p.room.hosts, &host{node: node})
		}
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
	r, out := p.roomLeft(), map[string]bool{}
	all := slices.Concat(ahead, u)
	for _, it := range all {
		out[it.Node] = true
	}
	var undo []func()
	homeless := map[*item][]maintenance.Blocker{}
	for i, it := range all {
		spec := p.drainSpec(it)
		for _, pod := range p.movers(it, &spec) {
			if pod.Owner.Kind == "" || pod.Owner.Kind == kindDaemonSet {
				continue
			}
			if h, why := r.find(pod, out); h != nil {
				h.take(pod, 1)
				undo = append(undo, func() { h.take(pod, -1) })
			} else if i >= len(ahead) {
				homeless[it] = append(homeless[it], p.blocker(maintenance.NoRoom, pod.Subject(), "Pod %s has nowhere to go: %s. Add capacity, or it stays Pending until the node is back.", pod.Key(), why))
			}
		}
	}
	for _, giveBack := range undo {
		giveBack()
	}
	return homeless
}

// find returns a host for the pod, or says why there is none.
func (r *room) find(pod *inventory.Pod, out map[string]bool) (*host, string) {
	var refusals map[string]int
	for i := range r.hosts {
		at := (r.cursor + i) % len(r.hosts)
		h := r.hosts[at]
		if out[h.node.Name] {
			continue
		}
		why := r.refusal(h, pod)
		if why == "" {
			r.cursor = at
			return h, ""
		}
		if refusals == nil {
			refusals = map[string]int{}
		}
		refusals[why]++
	}
	if len(refusals) == 0 {
		return nil, "no other node takes pods"
	}
	var parts []string
	for _, why := range slices.Sorted(maps.Keys(refusals)) {
		parts = append(parts, fmt.Sprintf("%s (%d)", why, refusals[why]))
	}
	return nil, "the other nodes " + strings.Join(parts, ", ")
}

func repels(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }

// repelling names a taint that keeps some pod of the task's node off its successor, as those of a cloud
// controller or a network plugin do on a node that is starting up.
func (p *pass) repelling(it *item, successor *inventory.Node) string {
	if it.node == nil || len(successor.Taints) == 0 {
		return ""
	}
	added := func(taint *corev1.Taint) bool {
		return repels(taint) && !slices.ContainsFunc(it.node.Taints, func(old corev1.Taint) bool { return old.MatchTaint(taint) })
	}
	spec := p.drainSpec(it)
	for _, pod := range p.movers(it, &spec) {
		if taint, found := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), successor.Taints, pod.Placement.Spec().Tolerations, added, true); found {
			return taint.Key
		}
	}
	return ""
}

func (r *room) refusal(h *host, pod *inventory.Pod) string {
	rules := r.rules[pod.Placement]
	if rules == nil {
		spec := pod.Placement.Spec()
		rules = &placementRules{affinity: nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: spec}), tolerations: spec.Tolerations}
		r.rules[pod.Placement] = rules
	}
	r.object.Name, r.object.Labels = h.node.Name, h.node.Labels
	if matches, err := rules.affinity.Match(&r.object); err != nil || !matches {
		return "do not match its node selector or affinity"
	}
	if taint, found := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), h.node.Taints, rules.tolerations, repels, true); found {
		return "have the taint " + taint.Key
	}
	for _, claim := range pod.Claims {
		if volume := r.inventory.Volumes[pod.Namespace+"/"+claim]; volume != nil && volume.Reach != nil {
			if matches, err := corev1helpers.MatchNodeSelectorTerms(&r.object, volume.Reach); err != nil || !matches {
				return "cannot reach its volume " + volume.Name
			}
		}
	}
	if h.free == nil {
		h.free = maps.Clone(h.node.Allocatable)
		for _, other := range r.inventory.PodsOn(h.node.Name) {
			if !other.Finished {
				h.take(other, 1)
			}
		}
	}
	if h.free[string(corev1.ResourcePods)] < 1 {
		return "have their fill of pods"
	}
	for _, request := range pod.Requests {
		if request.Amount > 0 && request.Amount > h.free[request.Resource] {
			return "lack " + request.Resource
		}
	}
	return ""
}

// take counts a pod against the host with weight 1, or gives its share back with weight -1.
func (h *host) take(pod *inventory.Pod, weight int64) {
	if h.free == nil {
		h.free = map[string]int64{}
	}
	h.free[string(corev1.ResourcePods)] -= weight
	for _, request := range pod.Requests {
		h.free[request.Resource] -= weight * request.Amount
	}
}
