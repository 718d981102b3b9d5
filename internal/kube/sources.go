package kube

import (
	"context"
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// resourceClient is the part of a typed client that a source reads through.
type resourceClient[L runtime.Object] interface {
	List(ctx context.Context, options metav1.ListOptions) (L, error)
	Watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error)
}

func (c *Client) sources(installation string) []source {
	return []source{
		c.nodeSource(installation), c.namespaceSource(), c.budgetSource(), c.podSource(), c.volumeSource(),
		c.deviceSource(), c.deviceClaimSource(), c.daemonSetSource(), c.deploymentSource(), c.statefulSetSource(),
		c.jobSource(),
	}
}

func (c *Client) nodeSource(installation string) source {
	return &feed[*corev1.NodeList, *corev1.Node, *inventory.Node]{
		resource: "nodes",
		client:   c.clientset.CoreV1().Nodes(),
		trim:     func(node *corev1.Node) *inventory.Node { return trimNode(node, installation) },
		replace: func(inv *inventory.Inventory, nodes []*inventory.Node) {
			inv.Nodes, inv.NodesVersion = make(map[string]*inventory.Node, len(nodes)), 0
			for _, node := range nodes {
				inv.PutNode(node)
			}
		},
		put: putNode,
		remove: func(inv *inventory.Inventory, node *inventory.Node) Change {
			delete(inv.Nodes, node.Name)
			inv.NodesVersion = max(inv.NodesVersion, node.Version)
			return Change{Nodes: true}
		},
	}
}

// putNode keeps the newer of two copies, since the answer to a write can overtake the watch. A
// heartbeat changes nothing but the version, and is no news.
func putNode(inv *inventory.Inventory, node *inventory.Node) Change {
	old := inv.Nodes[node.Name]
	if old != nil && old.UID == node.UID && old.Version >= node.Version {
		return Change{}
	}
	inv.PutNode(node)
	if old == nil {
		return Change{Nodes: true}
	}
	same := *old
	same.Version = node.Version
	return Change{Nodes: !reflect.DeepEqual(&same, node)}
}

// putPod has no news if nothing but the version has changed.
func putPod(inv *inventory.Inventory, pod *inventory.Pod) Change {
	var same inventory.Pod
	if old := inv.Pod(pod.Namespace, pod.Name); old != nil {
		same = *old
	}
	same.Version = pod.Version
	inv.PutPod(pod)
	return Change{Workloads: !reflect.DeepEqual(&same, pod), Node: pod.Node, Namespace: pod.Namespace}
}

func (c *Client) podSource() source {
	return &feed[*corev1.PodList, *corev1.Pod, *inventory.Pod]{
		resource: "pods",
		client:   c.clientset.CoreV1().Pods(metav1.NamespaceAll),
		trim:     trimPod,
		replace:  (*inventory.Inventory).ReplacePods,
		put:      putPod,
		remove: func(inv *inventory.Inventory, pod *inventory.Pod) Change {
			inv.DeletePod(pod.Namespace, pod.Name)
			return Change{Workloads: true, Node: pod.Node, Namespace: pod.Namespace}
		},
	}
}

func (c *Client) budgetSource() source {
	return &feed[*policyv1.PodDisruptionBudgetList, *policyv1.PodDisruptionBudget, *inventory.Budget]{
		resource: "poddisruptionbudgets",
		client:   c.clientset.PolicyV1().PodDisruptionBudgets(metav1.NamespaceAll),
		trim:     trimBudget,
		replace: func(inv *inventory.Inventory, budgets []*inventory.Budget) {
			listed := make(map[string]bool, len(budgets))
			for _, budget := range budgets {
				listed[budget.Key()] = true
				inv.PutBudget(budget)
			}
			for _, budget := range inv.Budgets() {
				if !listed[budget.Key()] {
					inv.DeleteBudget(budget.Namespace, budget.Name)
				}
			}
		},
		put: func(inv *inventory.Inventory, budget *inventory.Budget) Change {
			inv.PutBudget(budget)
			return Change{Workloads: true, Namespace: budget.Namespace}
		},
		remove: func(inv *inventory.Inventory, budget *inventory.Budget) Change {
			inv.DeleteBudget(budget.Namespace, budget.Name)
			return Change{Workloads: true, Namespace: budget.Namespace}
		},
	}
}

func (c *Client) volumeSource() source {
	remove := func(inv *inventory.Inventory, volume *inventory.Volume) Change {
		maps.DeleteFunc(inv.Volumes, func(_ string, other *inventory.Volume) bool { return other.Name == volume.Name })
		return Change{Workloads: true}
	}
	return &feed[*corev1.PersistentVolumeList, *corev1.PersistentVolume, *inventory.Volume]{
		resource: "persistentvolumes",
		client:   c.clientset.CoreV1().PersistentVolumes(),
		trim:     trimVolume,
		without:  func(inv *inventory.Inventory) { inv.Volumes = nil },
		replace: func(inv *inventory.Inventory, volumes []*inventory.Volume) {
			inv.Volumes = make(map[string]*inventory.Volume, len(volumes))
			for _, volume := range volumes {
				inv.Volumes[volume.Claim] = volume
			}
			delete(inv.Volumes, "")
		},
		put: func(inv *inventory.Inventory, volume *inventory.Volume) Change {
			if volume.Claim == "" {
				return remove(inv, volume)
			}
			inv.Volumes[volume.Claim] = volume
			return Change{Workloads: true}
		},
		remove: remove,
	}
}
