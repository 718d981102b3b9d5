package inventory

import (
	"cmp"
	"maps"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// mostCombined bounds the memory of combined wishes, which is only there so that a workload's pods share them.
const mostCombined = 4096

// WishesIn returns what a namespace's annotations ask for all its pods, or nil.
func (inv *Inventory) WishesIn(namespace string) *maintenance.Wishes { return inv.defaults[namespace] }

// SetWishes replaces a namespace's wishes, which may be nil, and reports whether that is news.
func (inv *Inventory) SetWishes(namespace string, wishes *maintenance.Wishes) bool {
	if inv.defaults[namespace] == wishes {
		return false
	}
	if inv.defaults[namespace] = wishes; wishes == nil {
		delete(inv.defaults, namespace)
	}
	var changed []Pod
	for pod := range inv.PodsIn(namespace) {
		changed = append(changed, *pod)
	}
	for _, pod := range changed {
		inv.PutPod(&pod)
	}
	return true
}

// ReplaceWishes makes these the only namespaces that have any.
func (inv *Inventory) ReplaceWishes(all map[string]*maintenance.Wishes) {
	for namespace := range inv.defaults {
		inv.SetWishes(namespace, all[namespace])
	}
	for namespace, wishes := range all {
		inv.SetWishes(namespace, wishes)
	}
}

// combine lets each of the pod's own annotations take the place of its namespace's.
func (inv *Inventory) combine(pod *Pod) *maintenance.Wishes {
	pair := [2]*maintenance.Wishes{inv.defaults[pod.Namespace], pod.Asks}
	if pair[0] == nil || pair[1] == nil {
		return cmp.Or(pair[0], pair[1])
	}
	if inv.combined[pair] == nil {
		if len(inv.combined) == mostCombined {
			clear(inv.combined)
		}
		written := maps.Clone(pair[0].Written)
		maps.Copy(written, pair[1].Written)
		inv.combined[pair] = maintenance.ReadWishes(written)
	}
	return inv.combined[pair]
}

// AwaitsCompletion reports whether the pod asks to be left until it has finished. A namespace asks that only for the
// pods that end by themselves.
func (p *Pod) AwaitsCompletion() bool {
	return p.Wishes != nil && p.Wishes.WaitForCompletion && (p.RunsToEnd || p.Asks != nil && p.Asks.WaitForCompletion)
}

// WishesReplacement reports whether the pod asks for its replacement to come first, and is one that can have that.
func (p *Pod) WishesReplacement() bool {
	return p.Wishes != nil && p.Wishes.ReplaceFirst && p.Ready && p.Deployment() != ""
}

// DataAtRisk names an emptyDir volume whose data nobody has called scratch, or is "".
func (p *Pod) DataAtRisk() string {
	for volume := range strings.FieldsSeq(p.LocalData) {
		if p.Wishes == nil || !p.Wishes.IsScratch(volume) {
			return volume
		}
	}
	return ""
}
