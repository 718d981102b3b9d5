// Package inventory describes a cluster in the few fields that planning needs, and the writes that
// planning may ask for. It does no I/O.
//
// Nodes, pods and budgets are never changed once they are in an Inventory, only replaced, so a
// pointer to one stays safe to read after the Inventory has moved on.
package inventory

import (
	"iter"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Inventory is one cluster at one moment. It is not safe for concurrent use.
type Inventory struct {
	Nodes map[string]*Node
	// NodesVersion is the newest resourceVersion seen on any node.
	NodesVersion uint64
	// These are nil where the credentials may not watch them. Volumes has the bound volumes by
	// "{namespace}/{claim}", and the other maps are by UID.
	DaemonSets   map[string]*DaemonSet
	Jobs         map[string]Job
	Volumes      map[string]*Volume
	Devices      DeviceSlices
	DeviceClaims map[string]DeviceClaim
	// Replicas has how many pods each workload wants, where that is known, by "{namespace}/{kind}/{name}".
	Replicas map[string]int
	// DeploymentUIDs is keyed likewise. A pod names only its ReplicaSet.
	DeploymentUIDs map[string]string
	// Deprecations is not watched. It is nil unless whoever has the inventory has read it.
	Deprecations *Deprecations

	pods    map[string]map[string]*Pod
	onNode  map[string][]*Pod
	budgets map[string]map[string]*Budget
	// under has the pods of each budget and of each workload, by "{namespace}/{name}". Only a workload's name
	// has a slash.
	under map[string][]*Pod
	// defaults has the wishes of namespaces, and combined those of a namespace and a pod together.
	defaults map[string]*maintenance.Wishes
	combined map[[2]*maintenance.Wishes]*maintenance.Wishes
	// hours counts the pods that avoid the same hours, by namespace and by the annotation's text.
	hours map[string]map[string]int
}

// New returns an empty inventory.
func New() *Inventory {
	return &Inventory{
		Nodes:    map[string]*Node{},
		Replicas: map[string]int{},
		pods:     map[string]map[string]*Pod{},
		onNode:   map[string][]*Pod{},
		budgets:  map[string]map[string]*Budget{},
		under:    map[string][]*Pod{},
		defaults: map[string]*maintenance.Wishes{},
		combined: map[[2]*maintenance.Wishes]*maintenance.Wishes{},
		hours:    map[string]map[string]int{},

		DeploymentUIDs: map[string]string{},
	}
}

// Clone returns a copy that later changes do not reach.
func (inv *Inventory) Clone() *Inventory {
	clone := New()
	clone.Nodes, clone.NodesVersion = maps.Clone(inv.Nodes), inv.NodesVersion
	clone.DaemonSets, clone.Volumes = maps.Clone(inv.DaemonSets), maps.Clone(inv.Volumes)
	clone.Devices, clone.DeviceClaims = maps.Clone(inv.Devices), maps.Clone(inv.DeviceClaims)
	clone.Jobs, clone.Replicas = maps.Clone(inv.Jobs), maps.Clone(inv.Replicas)
	clone.DeploymentUIDs, clone.defaults = maps.Clone(inv.DeploymentUIDs), maps.Clone(inv.defaults)
	for namespace, pods := range inv.pods {
		clone.pods[namespace] = maps.Clone(pods)
	}
	for namespace, hours := range inv.hours {
		clone.hours[namespace] = maps.Clone(hours)
	}
	for node, pods := range inv.onNode {
		clone.onNode[node] = slices.Clone(pods)
	}
	for key, pods := range inv.under {
		clone.under[key] = slices.Clone(pods)
	}
	for namespace, budgets := range inv.budgets {
		clone.budgets[namespace] = maps.Clone(budgets)
	}
	return clone
}

// PutNode adds or replaces a node.
func (inv *Inventory) PutNode(node *Node) {
	inv.Nodes[node.Name] = node
	inv.NodesVersion = max(inv.NodesVersion, node.Version)
}

// Pod returns a pod, or nil.
func (inv *Inventory) Pod(namespace, name string) *Pod { return inv.pods[namespace][name] }

// PodsOn returns a node's pods, sorted by namespace and name. The caller must not change the slice.
func (inv *Inventory) PodsOn(node string) []*Pod { return inv.onNode[node] }

// PodsIn yields a namespace's pods in no fixed order.
func (inv *Inventory) PodsIn(namespace string) iter.Seq[*Pod] {
	return maps.Values(inv.pods[namespace])
}

// Pods yields all pods in no fixed order.
func (inv *Inventory) Pods() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for _, pods := range inv.pods {
			for _, pod := range pods {
				if !yield(pod) {
					return
				}
			}
		}
	}
}

// PodsUnder returns the pods that a budget selects, sorted. The caller must not change the slice.
func (inv *Inventory) PodsUnder(budget *Budget) []*Pod { return inv.under[budget.Key()] }

// PutPod adds or replaces a pod, and takes it over: it fills in the pod's budgets, workload and wishes.
func (inv *Inventory) PutPod(pod *Pod) {
	inv.DeletePod(pod.Namespace, pod.Name)
	pod.Budgets, pod.Workload, pod.Wishes = inv.Covering(pod), pod.workload(), inv.wishesOf(pod)
	if inv.pods[pod.Namespace] == nil {
		inv.pods[pod.Namespace] = map[string]*Pod{}
	}
	inv.pods[pod.Namespace][pod.Name] = pod
	insertPod(inv.onNode, pod.Node, pod)
	if pod.Workload != "" {
		insertPod(inv.under, pod.Namespace+"/"+pod.Workload, pod)
	}
	for _, budget := range pod.Budgets {
		insertPod(inv.under, pod.Namespace+"/"+budget, pod)
	}
}

// DeletePod removes a pod, if it is there.
func (inv *Inventory) DeletePod(namespace, name string) {
	pod := inv.Pod(namespace, name)
	if pod == nil {
		return
	}
	if delete(inv.pods[namespace], name); len(inv.pods[namespace]) == 0 {
		delete(inv.pods, namespace)
	}
	removePod(inv.onNode, pod.Node, pod)
	inv.forgetWishes(pod)
	if pod.Workload != "" {
		removePod(inv.under, pod.Namespace+"/"+pod.Workload, pod)
	}
	for _, budget := range pod.Budgets {
		removePod(inv.under, pod.Namespace+"/"+budget, pod)
	}
}

func insertPod(index map[string][]*Pod, key string, pod *Pod) {
	at, _ := slices.BinarySearchFunc(index[key], pod, ComparePods)
	index[key] = slices.Insert(index[key], at, pod)
}

func removePod(index map[string][]*Pod, key string, pod *Pod) {
	at, _ := slices.BinarySearchFunc(index[key], pod, ComparePods)
	if index[key] = slices.Delete(index[key], at, at+1); len(index[key]) == 0 {
		delete(index, key)
	}
}

// ReplacePods makes the given pods the only ones.
func (inv *Inventory) ReplacePods(pods []*Pod) {
	inv.pods, inv.onNode, inv.under = map[string]map[string]*Pod{}, map[string][]*Pod{}, map[string][]*Pod{}
	clear(inv.hours)
	for _, pod := range pods {
		inv.PutPod(pod)
	}
}

// ComparePods orders pods by namespace and name.
func ComparePods(a, b *Pod) int {
	if c := strings.Compare(a.Namespace, b.Namespace); c != 0 {
		return c
	}
	return strings.Compare(a.Name, b.Name)
}

// Budget returns a PodDisruptionBudget, or nil.
func (inv *Inventory) Budget(namespace, name string) *Budget { return inv.budgets[namespace][name] }

// Budgets returns all budgets, in no fixed order.
func (inv *Inventory) Budgets() []*Budget {
	var all []*Budget
	for _, budgets := range inv.budgets {
		all = slices.AppendSeq(all, maps.Values(budgets))
	}
	return all
}

// Operator names the custom resource that owns a budget or its pods, or is "". Its operator opens the
// budget when the pods can go.
func (inv *Inventory) Operator(budget *Budget) string {
	pods := inv.PodsUnder(budget)
	if at := slices.IndexFunc(pods, func(pod *Pod) bool { return pod.Owner.Custom }); budget.Owner == "" && at >= 0 {
		return pods[at].Owner.String()
	}
	return budget.Owner
}

// Covering returns the sorted names of the budgets that select a pod.
func (inv *Inventory) Covering(pod *Pod) []string {
	var names []string
	for name, budget := range inv.budgets[pod.Namespace] {
		if budget.Selector.Matches(pod.Labels) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// PutBudget adds or replaces a budget.
func (inv *Inventory) PutBudget(budget *Budget) {
	old := inv.Budget(budget.Namespace, budget.Name)
	if inv.budgets[budget.Namespace] == nil {
		inv.budgets[budget.Namespace] = map[string]*Budget{}
	}
	inv.budgets[budget.Namespace][budget.Name] = budget
	if old == nil || old.Selector.String() != budget.Selector.String() ||
		old.Selector.Empty() != budget.Selector.Empty() {
		inv.rematch(budget.Namespace, budget.Name, budget.Selector)
	}
}

// DeleteBudget removes a budget, if it is there.
func (inv *Inventory) DeleteBudget(namespace, name string) {
	if delete(inv.budgets[namespace], name); len(inv.budgets[namespace]) == 0 {
		delete(inv.budgets, namespace)
	}
	inv.rematch(namespace, name, labels.Nothing())
}

// rematch replaces the pods that a budget has begun or ceased to select.
func (inv *Inventory) rematch(namespace, name string, selector labels.Selector) {
	var changed []Pod
	for pod := range inv.PodsIn(namespace) {
		if selector.Matches(pod.Labels) != slices.Contains(pod.Budgets, name) {
			changed = append(changed, *pod)
		}
	}
	for _, pod := range changed {
		inv.PutPod(&pod)
	}
}
