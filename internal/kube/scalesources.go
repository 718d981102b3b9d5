package kube

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

func (c *Client) deploymentSource() source {
	return scaleSource("Deployment", c.clientset.AppsV1().Deployments(metav1.NamespaceAll),
		func(d *appsv1.Deployment) *int32 { return d.Spec.Replicas })
}

func (c *Client) statefulSetSource() source {
	return scaleSource("StatefulSet", c.clientset.AppsV1().StatefulSets(metav1.NamespaceAll),
		func(s *appsv1.StatefulSet) *int32 { return s.Spec.Replicas })
}

// scale is how many pods one workload wants.
type scale struct {
	namespace, key string
	uid            string
	replicas       int
}

func scaleSource[L runtime.Object, O metav1.Object](
	kind string, client resourceClient[L], replicas func(O) *int32,
) source {
	forget := func(inv *inventory.Inventory) {
		for key := range inv.Replicas {
			if strings.Contains(key, "/"+kind+"/") {
				dropScale(inv, key)
			}
		}
	}
	put := func(inv *inventory.Inventory, s scale) {
		if inv.Replicas[s.key] = s.replicas; kind == "Deployment" {
			inv.DeploymentUIDs[s.key] = s.uid
		}
	}
	return &feed[L, O, scale]{
		resource: strings.ToLower(kind) + "s",
		client:   client,
		trim: func(o O) scale {
			return scale{
				namespace: o.GetNamespace(), key: o.GetNamespace() + "/" + kind + "/" + o.GetName(),
				uid: string(o.GetUID()), replicas: int(ptr.Deref(replicas(o), 1)),
			}
		},
		without: forget,
		replace: func(inv *inventory.Inventory, scales []scale) {
			forget(inv)
			for _, s := range scales {
				put(inv, s)
			}
		},
		put: func(inv *inventory.Inventory, s scale) Change {
			old := inv.Replicas[s.key]
			put(inv, s)
			return Change{Workloads: old != s.replicas, Namespace: s.namespace}
		},
		remove: func(inv *inventory.Inventory, s scale) Change {
			dropScale(inv, s.key)
			return Change{Workloads: true, Namespace: s.namespace}
		},
	}
}

func dropScale(inv *inventory.Inventory, key string) {
	delete(inv.Replicas, key)
	delete(inv.DeploymentUIDs, key)
}
