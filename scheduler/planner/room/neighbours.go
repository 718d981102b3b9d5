package room

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// term picks pods, and names the node label whose values count as one place.
type term struct {
	topologyKey string
	selector    labels.Selector
	// namespaces is nil for all.
	namespaces []string
}

func (t *term) matches(pod *inventory.Pod) bool {
	return (t.namespaces == nil || slices.Contains(t.namespaces, pod.Namespace)) && t.selector.Matches(pod.Labels)
}

type neighbourKey struct {
	namespace string
	rules     inventory.Placement
}

// neighbourRules are what a pod asks about other pods.
type neighbourRules struct {
	near, apart []term
	spread      []corev1.TopologySpreadConstraint
}

// aloofPods share their anti-affinity, which keeps other pods away from them too.
type aloofPods struct {
	apart []term
	pods  []*inventory.Pod
}

func (r *Room) neighbourRules(pod *inventory.Pod) *neighbourRules {
	key := neighbourKey{pod.Namespace, pod.Neighbours}
	if r.neighbours[key] == nil {
		spec := pod.Neighbours.Spec()
		rules := &neighbourRules{spread: spec.TopologySpreadConstraints}
		if spec.Affinity != nil {
			rules.near = terms(spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution, pod.Namespace)
			rules.apart = terms(spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
				pod.Namespace)
		}
		r.neighbours[key] = rules
	}
	return r.neighbours[key]
}

// terms leaves out those that pick namespaces by label, since the labels of namespaces are not known.
func terms(from []corev1.PodAffinityTerm, namespace string) (all []term) {
	for _, t := range from {
		selector, err := metav1.LabelSelectorAsSelector(t.LabelSelector)
		switch {
		case err != nil || t.NamespaceSelector.Size() > 0:
		case t.NamespaceSelector != nil:
			all = append(all, term{t.TopologyKey, selector, nil})
		case len(t.Namespaces) > 0:
			all = append(all, term{t.TopologyKey, selector, t.Namespaces})
		default:
			all = append(all, term{t.TopologyKey, selector, []string{namespace}})
		}
	}
	return all
}

// podsOf returns the pods that a term picks.
func (r *Room) podsOf(t *term) []*inventory.Pod {
	if _, selectable := t.selector.Requirements(); !selectable {
		return nil
	}
	key := strings.Join(t.namespaces, ",") + " " + t.selector.String()
	pods, known := r.selected[key]
	if !known {
		candidates := r.inventory.Pods()
		if len(t.namespaces) == 1 {
			candidates = r.inventory.PodsIn(t.namespaces[0])
		}
		for pod := range candidates {
			if t.matches(pod) {
				pods = append(pods, pod)
			}
		}
		r.selected[key] = pods
	}
	return pods
}

// aloofFrom returns the groups whose anti-affinity may concern the pods of a namespace.
func (r *Room) aloofFrom(namespace string) []*aloofPods {
	if r.aloof == nil {
		r.aloof = map[string][]*aloofPods{}
		groups := map[*neighbourRules]*aloofPods{}
		for pod := range r.inventory.Pods() {
			if pod.Neighbours == (inventory.Placement{}) {
				continue
			}
			rules := r.neighbourRules(pod)
			if groups[rules] == nil {
				groups[rules] = &aloofPods{apart: rules.apart}
				// The key "" has those that look beyond their own namespace.
				home := pod.Namespace
				if slices.ContainsFunc(rules.apart, func(t term) bool {
					return !slices.Equal(t.namespaces, []string{home})
				}) {
					home = ""
				}
				r.aloof[home] = append(r.aloof[home], groups[rules])
			}
			groups[rules].pods = append(groups[rules].pods, pod)
		}
	}
	return slices.Concat(r.aloof[namespace], r.aloof[""])
}

// nodeOf is where a pod runs in the trial under way, or nil.
func (r *Room) nodeOf(pod *inventory.Pod) *inventory.Node {
	if node, moved := r.moved[pod]; moved || !pod.Live() {
		return node
	}
	return r.inventory.Nodes[pod.Node]
}

// place is one value of a node label.
type place struct{ key, value string }

func (r *Room) mark(places map[place]bool, key string, pods []*inventory.Pod) {
	for _, pod := range pods {
		if node := r.nodeOf(pod); node != nil {
			if value, has := node.Labels[key]; has {
				places[place{key, value}] = true
			}
		}
	}
}

// company is where other pods let one pod go.
type company struct {
	// wanted has, for each label, the places with a pod that it must be near.
	wantedKeys     []string
	wanted, barred map[place]bool
	spreads        []spread
}

func (r *Room) company(pod *inventory.Pod) *company {
	rules := r.neighbourRules(pod)
	c := &company{wanted: map[place]bool{}, barred: map[place]bool{}, spreads: r.spreads(pod, rules.spread)}
	for _, t := range rules.apart {
		r.mark(c.barred, t.topologyKey, r.podsOf(&t))
	}
	for _, group := range r.aloofFrom(pod.Namespace) {
		for _, t := range group.apart {
			if t.matches(pod) {
				r.mark(c.barred, t.topologyKey, group.pods)
			}
		}
	}
	// Only a pod that matches all the terms counts, and the first such pod may go anywhere.
	fallsShort := func(other *inventory.Pod) bool {
		return slices.ContainsFunc(rules.near, func(t term) bool { return !t.matches(other) })
	}
	for _, t := range rules.near {
		r.mark(c.wanted, t.topologyKey, slices.DeleteFunc(slices.Clone(r.podsOf(&t)), fallsShort))
		c.wantedKeys = append(c.wantedKeys, t.topologyKey)
	}
	if len(c.wanted) == 0 && !fallsShort(pod) {
		c.wantedKeys = nil
	}
	return c
}

func (c *company) refusal(node *inventory.Node) string {
	for _, key := range c.wantedKeys {
		if value, has := node.Labels[key]; !has || !c.wanted[place{key, value}] {
			return "do not meet its pod affinity"
		}
	}
	if len(c.barred) > 0 {
		for key, value := range node.Labels {
			if c.barred[place{key, value}] {
				return "are ruled out by pod anti-affinity"
			}
		}
	}
	for _, s := range c.spreads {
		if value, has := node.Labels[s.key]; !has || s.pods[value] > s.most {
			return "would break its topology spread over " + s.key
		}
	}
	return ""
}
