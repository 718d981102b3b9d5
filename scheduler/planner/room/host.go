package room

import (
	"maps"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// devicesOf turns a DRA driver's name into that of a resource.
const devicesOf = "devices of "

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

// Repels reports whether a taint keeps pods off, and does not merely discourage them.
func Repels(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }

func (r *Room) placementRules(pod *inventory.Pod) *placementRules {
	rules := r.placements[pod.Placement]
	if rules == nil {
		spec := pod.Placement.Spec()
		rules = &placementRules{
			affinity: nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: spec}), tolerations: spec.Tolerations,
		}
		r.placements[pod.Placement] = rules
	}
	return rules
}

func (r *Room) show(node *inventory.Node) *corev1.Node {
	r.object.Name, r.object.Labels = node.Name, node.Labels
	return &r.object
}

func (r *Room) selects(pod *inventory.Pod, node *inventory.Node) bool {
	matches, err := r.placementRules(pod).affinity.Match(r.show(node))
	return matches && err == nil
}

// untolerated names a taint that keeps the pod off the node, or is "".
func (r *Room) untolerated(pod *inventory.Pod, node *inventory.Node) string {
	taint, _ := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Taints,
		r.placementRules(pod).tolerations, Repels, true)
	return taint.Key
}

// refusal says why the host itself does not suit the pod, or is "".
func (r *Room) refusal(h *host, pod *inventory.Pod) string {
	if !r.selects(pod, h.node) {
		return "do not match its node selector or affinity"
	}
	if taint := r.untolerated(pod, h.node); taint != "" {
		return "have the taint " + taint
	}
	for _, claim := range pod.Claims {
		if volume := r.inventory.Volumes[pod.Namespace+"/"+claim]; volume != nil && volume.Reach != nil {
			matches, err := corev1helpers.MatchNodeSelectorTerms(r.show(h.node), volume.Reach)
			if err != nil || !matches {
				return "cannot reach its volume " + volume.Name
			}
		}
	}
	if h.free == nil {
		r.measure(h)
	}
	if h.free[string(corev1.ResourcePods)] < 1 {
		return "have their fill of pods"
	}
	for _, request := range r.requests(pod) {
		if request.Amount > 0 && request.Amount > h.free[request.Resource] {
			return "lack " + request.Resource
		}
	}
	return ""
}

func (r *Room) measure(h *host) {
	h.free = map[string]int64{}
	maps.Copy(h.free, h.node.Allocatable)
	for driver, devices := range r.inventory.Devices.On(h.node.Name) {
		h.free[devicesOf+driver] = devices
	}
	for _, pod := range r.inventory.PodsOn(h.node.Name) {
		if !pod.Finished {
			r.take(h, pod, 1)
		}
	}
}

// requests includes the pod's DRA devices, but for those that belong to no node, which it can reach from anywhere.
func (r *Room) requests(pod *inventory.Pod) []inventory.Request {
	if len(r.devices[pod.UID]) == 0 {
		return pod.Requests
	}
	counts := map[string]int64{}
	for _, device := range r.devices[pod.UID] {
		counts[device.Resource] += device.Amount
	}
	requests, local := slices.Clone(pod.Requests), r.inventory.Devices.On(pod.Node)
	for _, driver := range slices.Sorted(maps.Keys(counts)) {
		if local[driver] > 0 {
			requests = append(requests, inventory.Request{Resource: devicesOf + driver, Amount: counts[driver]})
		}
	}
	return requests
}

// take counts a pod against the host with weight 1, or gives its share back with weight -1.
func (r *Room) take(h *host, pod *inventory.Pod, weight int64) {
	h.free[string(corev1.ResourcePods)] -= weight
	for _, request := range r.requests(pod) {
		h.free[request.Resource] -= weight * request.Amount
	}
}
