package kube

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

func (c *Client) deploymentSource() source {
	return scaleSource("Deployment", c.clientset.AppsV1().Deployments(metav1.NamespaceAll), func(d *appsv1.Deployment) *int32 { return d.Spec.Replicas })
}

func (c *Client) statefulSetSource() source {
	return scaleSource("StatefulSet", c.clientset.AppsV1().StatefulSets(metav1.NamespaceAll), func(s *appsv1.StatefulSet) *int32 { return s.Spec.Replicas })
}

// scale is how many pods one workload wants.
type scale struct {
	namespace, key string
	replicas       int
}

func scaleSource[L runtime.Object, O metav1.Object](kind string, client resourceClient[L], replicas func(O) *int32) source {
	forget := func(inv *inventory.Inventory) {
		maps.DeleteFunc(inv.Replicas, func(key string, _ int) bool { return strings.Contains(key, "/"+kind+"/") })
	}
	return &feed[L, O, scale]{
		resource: strings.ToLower(kind) + "s",
		client:   client,
		trim: func(o O) scale {
			return scale{namespace: o.GetNamespace(), key: o.GetNamespace() + "/" + kind + "/" + o.GetName(), replicas: int(ptr.Deref(replicas(o), 1))}
		},
		without: forget,
		replace: func(inv *inventory.Inventory, scales []scale) {
			forget(inv)
			for _, s := range scales {
				inv.Replicas[s.key] = s.replicas
			}
		},
		put: func(inv *inventory.Inventory, s scale) Touch {
			old := inv.Replicas[s.key]
			inv.Replicas[s.key] = s.replicas
			return Touch{Workloads: old != s.replicas, Namespace: s.namespace}
		},
		remove: func(inv *inventory.Inventory, s scale) Touch {
			delete(inv.Replicas, s.key)
			return Touch{Workloads: true, Namespace: s.namespace}
		},
	}
}

func (c *Client) jobSource() source {
	return &feed[*batchv1.JobList, *batchv1.Job, inventory.Job]{
		resource: "jobs",
		client:   c.clientset.BatchV1().Jobs(metav1.NamespaceAll),
		trim:     trimJob,
		without:  func(inv *inventory.Inventory) { inv.Jobs = nil },
		replace: func(inv *inventory.Inventory, jobs []inventory.Job) {
			inv.Jobs = make(map[string]inventory.Job, len(jobs))
			for _, job := range jobs {
				inv.Jobs[job.UID] = job
			}
		},
		put: func(inv *inventory.Inventory, job inventory.Job) Touch {
			old := inv.Jobs[job.UID]
			inv.Jobs[job.UID] = job
			return Touch{Workloads: old != job, Namespace: job.Namespace}
		},
		remove: func(inv *inventory.Inventory, job inventory.Job) Touch {
			delete(inv.Jobs, job.UID)
			return Touch{}
		},
	}
}

func (c *Client) daemonSetSource() source {
	return &feed[*appsv1.DaemonSetList, *appsv1.DaemonSet, *inventory.DaemonSet]{
		resource: "daemonsets",
		client:   c.clientset.AppsV1().DaemonSets(metav1.NamespaceAll),
		trim: func(ds *appsv1.DaemonSet) *inventory.DaemonSet {
			return &inventory.DaemonSet{UID: string(ds.UID), Placement: inventory.PlacementOf(&ds.Spec.Template.Spec)}
		},
		without: func(inv *inventory.Inventory) { inv.DaemonSets = nil },
		replace: func(inv *inventory.Inventory, sets []*inventory.DaemonSet) {
			inv.DaemonSets = make(map[string]*inventory.DaemonSet, len(sets))
			for _, set := range sets {
				inv.DaemonSets[set.UID] = set
			}
		},
		put: func(inv *inventory.Inventory, set *inventory.DaemonSet) Touch {
			old := inv.DaemonSets[set.UID]
			inv.DaemonSets[set.UID] = set
			return Touch{Nodes: old == nil || *old != *set}
		},
		remove: func(inv *inventory.Inventory, set *inventory.DaemonSet) Touch {
			delete(inv.DaemonSets, set.UID)
			return Touch{Nodes: true}
		},
	}
}
