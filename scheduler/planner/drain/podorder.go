package drain

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// orderPatience is how long critical pods wait for others that do not move.
const orderPatience = 5 * time.Second

// rank orders the pods of a drain: no pod is evicted while one of a lower rank is on the node. A window's groups only
// divide those of its policies.
func (d *drain) rank(pod *inventory.Pod) int {
	among := func(groups []maintenance.PodSelector) int {
		group := d.pods.firstSelecting(pod, groups)
		if group < 0 && pod.Critical {
			return len(groups) + 1
		}
		return group + 1
	}
	switch {
	case len(d.spec.PolicyGroups) == 0:
		return among(d.spec.Groups)
	case len(d.spec.Groups) == 0:
		return among(d.spec.PolicyGroups)
	default:
		return among(d.spec.PolicyGroups)*(len(d.spec.Groups)+2) + among(d.spec.Groups)
	}
}

// last reports whether a pod goes last only by default, and not because a group says so.
func (d *drain) last(pod *inventory.Pod) bool {
	return pod.Critical && !d.pods.selected(pod, d.spec.Groups) && !d.pods.selected(pod, d.spec.PolicyGroups)
}

// takeTurns makes the pods of the lowest rank due, and tells the others whom they wait for.
func (d *drain) takeTurns() {
	first := slices.MinFunc(d.left, func(a, b judged) int { return cmp.Compare(d.rank(a.Pod), d.rank(b.Pod)) })
	turn := d.rank(first.Pod)
	for _, pod := range d.left {
		switch {
		case pod.fate != evictable:
		case d.rank(pod.Pod) == turn || d.last(pod.Pod) && d.standingStill():
			d.due = append(d.due, pod.Pod)
		case d.last(pod.Pod):
			d.blockOn(pod.Pod, maintenance.EvictionOrder,
				"is critical, so it goes after %s, unless that cannot be evicted.", first.Key())
		default:
			d.blockOn(pod.Pod, maintenance.EvictionOrder,
				"goes after %s, as drain.groups asks. Change the groups if that one waits for it.", first.Key())
		}
	}
}

// standingStill reports whether the pods that go before the critical ones are all refused or stuck. They may well be
// waiting for those, as a storage pod is whose operator lets it go once the node is otherwise empty.
func (d *drain) standingStill() bool {
	var since time.Time
	for _, blocker := range d.Blockers {
		refused := blocker.Reason != maintenance.EvictionOrder && blocker.Reason != maintenance.WaitingForPod
		if refused && (since.IsZero() || blocker.Since.Before(since)) {
			since = blocker.Since
		}
	}
	if since.IsZero() {
		return false
	}
	for _, pod := range d.left {
		switch {
		case d.last(pod.Pod):
		case pod.fate == awaited:
			return false
		case pod.fate == leaving:
			since = recurrence.Later(since, pod.DeleteTime)
		}
	}
	return d.pods.Reached(LastMove(d.Task, since).Add(orderPatience))
}
