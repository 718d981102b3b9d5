// Package room works out whether pods would have somewhere to go, as the Kubernetes scheduler's filters
// would: by requests, DRA devices, taints, node affinity, the reach of volumes, pod affinity and
// anti-affinity, and topology spread. It does no I/O.
package room

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// Room is the spare capacity of one inventory, which must not change while it is in use.
type Room struct {
	inventory *inventory.Inventory
	hosts     []*host
	// cursor is where the last pod went. The next search starts there, so a cluster with room costs little.
	cursor int
	// out and moved are the trial under way: the nodes that are cordoned, and where their pods have gone so far.
	out   map[string]bool
	moved map[*inventory.Pod]*inventory.Node

	// The rest is worked out when first needed.
	placements map[inventory.Placement]*placementRules
	neighbours map[neighbourKey]*neighbourRules
	selected   map[string][]*inventory.Pod
	aloof      map[string][]*aloofPods
	topologies map[topologyKey]*topology
	devices    map[string][]inventory.Request
	// object shows one node after another to Kubernetes' matchers.
	object corev1.Node
}

// New looks at the nodes that take pods.
func New(inv *inventory.Inventory) *Room {
	r := &Room{
		inventory: inv, placements: map[inventory.Placement]*placementRules{},
		neighbours: map[neighbourKey]*neighbourRules{},
		selected:   map[string][]*inventory.Pod{}, topologies: map[topologyKey]*topology{},
		devices: map[string][]inventory.Request{},
	}
	for _, name := range slices.Sorted(maps.Keys(inv.Nodes)) {
		if node := inv.Nodes[name]; node.Ready && !node.Unschedulable {
			r.hosts = append(r.hosts, &host{node: node})
		}
	}
	for _, claim := range inv.DeviceClaims {
		r.devices[claim.PodUID] = append(r.devices[claim.PodUID], claim.Devices...)
	}
	return r
}

// Misfit is a pod that would fit nowhere.
type Misfit struct {
	Pod *inventory.Pod
	Why string
}

// Try moves the pods off the nodes that are out, in their order, and then puts everything back.
func (r *Room) Try(pods []*inventory.Pod, out map[string]bool) []Misfit {
	r.out, r.moved = out, make(map[*inventory.Pod]*inventory.Node, len(pods))
	for _, pod := range pods {
		r.moved[pod] = nil
	}
	// A pod that wants to be near others can follow only once they have moved.
	follows := func(pod *inventory.Pod) int { return len(r.neighbourRules(pod).near) }
	var misfits []Misfit
	placed := map[*inventory.Pod]*host{}
	for _, pod := range slices.SortedStableFunc(slices.Values(pods), func(a, b *inventory.Pod) int {
		return cmp.Compare(follows(a), follows(b))
	}) {
		if h, why := r.find(pod); h != nil {
			r.take(h, pod, 1)
			placed[pod], r.moved[pod] = h, h.node
		} else {
			misfits = append(misfits, Misfit{Pod: pod, Why: why})
		}
	}
	for pod, h := range placed {
		r.take(h, pod, -1)
	}
	r.out, r.moved = nil, nil
	return misfits
}

// Takes reports whether a node, which need not be one of the room's, could take a pod.
func (r *Room) Takes(node *inventory.Node, pod *inventory.Pod) bool {
	return r.refusal(&host{node: node}, pod) == "" && r.company(pod).refusal(node) == ""
}

// find returns a host for the pod, or says why there is none.
func (r *Room) find(pod *inventory.Pod) (*host, string) {
	company := r.company(pod)
	var refusals map[string]int
	for i := range r.hosts {
		at := (r.cursor + i) % len(r.hosts)
		h := r.hosts[at]
		if r.out[h.node.Name] {
			continue
		}
		why := cmp.Or(r.refusal(h, pod), company.refusal(h.node))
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

// WayOut says what to do about a pod that fits nowhere.
func WayOut(pod *inventory.Pod) string {
	if slices.ContainsFunc(pod.Neighbours.Spec().TopologySpreadConstraints,
		func(c corev1.TopologySpreadConstraint) bool { return !honorsTaints(&c) }) {
		return "Its topology spread still counts a cordoned node. Set nodeTaintsPolicy: Honor on that constraint, or " +
			"else add a node."
	}
	return "Add capacity."
}
