package kube

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/lru"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// recentWishes lets the pods of a workload share one reading of their annotations.
var recentWishes = lru.New(4096)

// wishesIn is nil if the annotations have none. Of the names that only look like a wish, it reads the first.
func wishesIn(annotations map[string]string) *maintenance.Wishes {
	var ours map[string]string
	var stray string
	for name, text := range annotations {
		switch {
		case !strings.HasPrefix(name, maintenance.WishPrefix):
		case maintenance.IsWish(name):
			if ours == nil {
				ours = map[string]string{}
			}
			ours[name] = strings.Clone(text[:min(len(text), maintenance.MaxWishBytes+1)])
		case stray == "" || name < stray:
			stray = name
		}
	}
	if ours == nil && stray == "" {
		return nil
	}
	key := fmt.Sprintf("%q %q", ours, stray)
	if known, found := recentWishes.Get(key); found {
		wishes, _ := known.(*maintenance.Wishes)
		return wishes
	}
	all := map[string]string{stray: ""}
	maps.Copy(all, ours)
	delete(all, "")
	wishes := maintenance.ReadWishes(all)
	recentWishes.Add(key, wishes)
	return wishes
}

type namespace struct {
	name   string
	wishes *maintenance.Wishes
}

func (c *Client) namespaceSource() source {
	set := func(inv *inventory.Inventory, n namespace) Change {
		return Change{Workloads: inv.SetWishes(n.name, n.wishes), Namespace: n.name}
	}
	return &feed[*corev1.NamespaceList, *corev1.Namespace, namespace]{
		resource: "namespaces",
		client:   c.clientset.CoreV1().Namespaces(),
		trim:     func(n *corev1.Namespace) namespace { return namespace{n.Name, wishesIn(n.Annotations)} },
		without:  func(inv *inventory.Inventory) { inv.ReplaceWishes(nil) },
		replace: func(inv *inventory.Inventory, namespaces []namespace) {
			all := map[string]*maintenance.Wishes{}
			for _, n := range slices.DeleteFunc(namespaces, func(n namespace) bool { return n.wishes == nil }) {
				all[n.name] = n.wishes
			}
			inv.ReplaceWishes(all)
		},
		put:    set,
		remove: func(inv *inventory.Inventory, n namespace) Change { return set(inv, namespace{name: n.name}) },
	}
}
