package kube

import (
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// byUID describes an optional source whose objects the inventory keeps in one map, by UID.
type byUID[T any] struct {
	in func(*inventory.Inventory) *map[string]T
	// put says what an object's arrival changes. old is zero for a new one.
	put     func(old, now T) Change
	removed Change
}

func uidSource[L runtime.Object, O metav1.Object, T any](
	resource string, client resourceClient[L], trim func(O) T, kept byUID[T],
) source {
	type entry struct {
		uid   string
		value T
	}
	return &feed[L, O, entry]{
		resource: resource,
		client:   client,
		trim:     func(o O) entry { return entry{string(o.GetUID()), trim(o)} },
		without:  func(inv *inventory.Inventory) { *kept.in(inv) = nil },
		replace: func(inv *inventory.Inventory, entries []entry) {
			all := make(map[string]T, len(entries))
			for _, e := range entries {
				all[e.uid] = e.value
			}
			*kept.in(inv) = all
		},
		put: func(inv *inventory.Inventory, e entry) Change {
			all := *kept.in(inv)
			old := all[e.uid]
			all[e.uid] = e.value
			return kept.put(old, e.value)
		},
		remove: func(inv *inventory.Inventory, e entry) Change {
			delete(*kept.in(inv), e.uid)
			return kept.removed
		},
	}
}

func (c *Client) jobSource() source {
	return uidSource("jobs", c.clientset.BatchV1().Jobs(metav1.NamespaceAll), trimJob, byUID[inventory.Job]{
		in:  func(inv *inventory.Inventory) *map[string]inventory.Job { return &inv.Jobs },
		put: func(old, now inventory.Job) Change { return Change{Workloads: old != now, Namespace: now.Namespace} },
	})
}

func (c *Client) daemonSetSource() source {
	trim := func(set *appsv1.DaemonSet) *inventory.DaemonSet {
		return &inventory.DaemonSet{UID: string(set.UID), Placement: inventory.PlacementOf(&set.Spec.Template.Spec)}
	}
	client := c.clientset.AppsV1().DaemonSets(metav1.NamespaceAll)
	return uidSource("daemonsets", client, trim, byUID[*inventory.DaemonSet]{
		in:      func(inv *inventory.Inventory) *map[string]*inventory.DaemonSet { return &inv.DaemonSets },
		put:     func(old, now *inventory.DaemonSet) Change { return Change{Nodes: old == nil || *old != *now} },
		removed: Change{Nodes: true},
	})
}

func (c *Client) deviceClaimSource() source {
	client := c.clientset.ResourceV1().ResourceClaims(metav1.NamespaceAll)
	return uidSource("resourceclaims", client, trimDeviceClaim, byUID[inventory.DeviceClaim]{
		in:      func(inv *inventory.Inventory) *map[string]inventory.DeviceClaim { return &inv.DeviceClaims },
		put:     func(_, _ inventory.DeviceClaim) Change { return Change{Workloads: true} },
		removed: Change{Workloads: true},
	})
}
