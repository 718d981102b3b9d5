package room

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// spread is one topology spread constraint, as it stands for one pod.
type spread struct {
	key string
	// pods counts the pods under each value of the key. The pod may go where there are no more than most.
	pods map[string]int
	most int
}

type topologyKey struct {
	placement        inventory.Placement
	key, allKeys     string
	affinity, taints bool
}

// topology is the nodes that a constraint counts, and how many of them have each value of its key.
type topology struct {
	nodes map[string]bool
	sizes map[string]int
}

func honorsTaints(c *corev1.TopologySpreadConstraint) bool {
	return ptr.Deref(c.NodeTaintsPolicy, corev1.NodeInclusionPolicyIgnore) == corev1.NodeInclusionPolicyHonor
}

func (r *Room) spreads(pod *inventory.Pod, constraints []corev1.TopologySpreadConstraint) (all []spread) {
	var keys []string
	for _, c := range constraints {
		keys = append(keys, c.TopologyKey)
	}
	for _, c := range constraints {
		all = append(all, r.spread(pod, &c, r.topology(pod, &c, keys)))
	}
	return all
}

func (r *Room) topology(pod *inventory.Pod, c *corev1.TopologySpreadConstraint, keys []string) *topology {
	id := topologyKey{
		placement: pod.Placement, key: c.TopologyKey, allKeys: strings.Join(keys, " "), taints: honorsTaints(c),
		affinity: ptr.Deref(c.NodeAffinityPolicy, corev1.NodeInclusionPolicyHonor) == corev1.NodeInclusionPolicyHonor,
	}
	if r.topologies[id] == nil {
		t := &topology{nodes: map[string]bool{}, sizes: map[string]int{}}
		for name, node := range r.inventory.Nodes {
			lacksKey := slices.ContainsFunc(keys, func(key string) bool { return !labels.Set(node.Labels).Has(key) })
			if !lacksKey && (!id.affinity || r.selects(pod, node)) && (!id.taints || r.untolerated(pod, node) == "") {
				t.nodes[name] = true
				t.sizes[node.Labels[c.TopologyKey]]++
			}
		}
		r.topologies[id] = t
	}
	return r.topologies[id]
}

func (r *Room) spread(pod *inventory.Pod, c *corev1.TopologySpreadConstraint, t *topology) spread {
	// Unless the constraint honours taints, a cordoned node still counts, as a place with no pods.
	cordoned, places := map[string]int{}, len(t.sizes)
	drops := honorsTaints(c) && !pod.ToleratesCordon
	for name := range r.out {
		if !drops || !t.nodes[name] {
			continue
		}
		value := r.inventory.Nodes[name].Labels[c.TopologyKey]
		if cordoned[value]++; cordoned[value] == t.sizes[value] {
			places--
		}
	}
	s, picks := spread{key: c.TopologyKey, pods: map[string]int{}, most: int(c.MaxSkew)}, spreadTerm(pod, c)
	for _, other := range r.podsOf(picks) {
		if node := r.nodeOf(other); node != nil && t.nodes[node.Name] && (!drops || !r.out[node.Name]) {
			s.pods[node.Labels[c.TopologyKey]]++
		}
	}
	if len(s.pods) == places && places >= int(ptr.Deref(c.MinDomains, 1)) {
		s.most += slices.Min(slices.Collect(maps.Values(s.pods)))
	}
	if picks.matches(pod) {
		s.most--
	}
	return s
}

func spreadTerm(pod *inventory.Pod, c *corev1.TopologySpreadConstraint) *term {
	selector, err := metav1.LabelSelectorAsSelector(c.LabelSelector)
	if err != nil {
		selector = labels.Nothing()
	}
	for _, key := range c.MatchLabelKeys {
		if value, has := pod.Labels.Lookup(key); has {
			same, _ := labels.SelectorFromSet(labels.Set{key: value}).Requirements()
			selector = selector.Add(same...)
		}
	}
	return &term{topologyKey: c.TopologyKey, selector: selector, namespaces: []string{pod.Namespace}}
}
