package inventory

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// mostCombined bounds the memory of combined wishes, which is only there so that a workload's pods share them.
	mostCombined = 4096
	// mostHours bounds the different hours that one namespace's pods can avoid, since each costs every pass some time.
	mostHours = 50
)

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

// wishesOf lets each of the pod's own annotations take the place of its namespace's. It counts the hours that the pod
// avoids, until forgetWishes.
func (inv *Inventory) wishesOf(pod *Pod) *maintenance.Wishes {
	wishes := inv.combine(inv.defaults[pod.Namespace], pod.Asks)
	if wishes == nil || len(wishes.Avoid) == 0 {
		return wishes
	}
	if inv.hours[pod.Namespace] == nil {
		inv.hours[pod.Namespace] = map[string]int{}
	}
	inUse, text := inv.hours[pod.Namespace], wishes.Written[maintenance.AvoidHours]
	if inUse[text] > 0 || len(inUse) < mostHours {
		inUse[text]++
		return wishes
	}
	written := maps.Clone(wishes.Written)
	delete(written, maintenance.AvoidHours)
	wishes = maintenance.ReadWishes(written)
	wishes.Mistakes = []string{fmt.Sprintf("%s has more than %d different values in the namespace. Use one of those.",
		maintenance.AvoidHours, mostHours)}
	return wishes
}

func (inv *Inventory) forgetWishes(pod *Pod) {
	if pod.Wishes == nil || len(pod.Wishes.Avoid) == 0 {
		return
	}
	inUse, text := inv.hours[pod.Namespace], pod.Wishes.Written[maintenance.AvoidHours]
	if inUse[text]--; inUse[text] == 0 {
		delete(inUse, text)
	}
	if len(inUse) == 0 {
		delete(inv.hours, pod.Namespace)
	}
}

func (inv *Inventory) combine(defaults, own *maintenance.Wishes) *maintenance.Wishes {
	if defaults == nil || own == nil {
		return cmp.Or(defaults, own)
	}
	pair := [2]*maintenance.Wishes{defaults, own}
	if inv.combined[pair] == nil {
		if len(inv.combined) == mostCombined {
			clear(inv.combined)
		}
		written := maps.Clone(defaults.Written)
		maps.Copy(written, own.Written)
		both := maintenance.ReadWishes(written)
		if _, replaced := own.Written[maintenance.AvoidHours]; !replaced {
			both.Avoid = defaults.Avoid
		}
		inv.combined[pair] = both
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
