package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// maxReturns is how many pods that landed after the cordon are evicted for one owner.
const maxReturns = 3

// noteTolerant records which pods that tolerate the cordon are there before any is evicted.
func (p *pass) noteTolerant(it *item) {
	if p.Inventory == nil {
		return
	}
	var uids []string
	for _, pod := range p.Inventory.PodsOn(it.Node) {
		if pod.ToleratesCordon && pod.Owner.Kind != kindDaemonSet {
			uids = append(uids, pod.UID)
		}
	}
	it.edit().Drain.Tolerant = uids
}

// cameBack reports whether a pod tolerates the cordon, and has taken the place of one that this drain
// evicted. Asking it to move again would give the same result.
func (it *item) cameBack(pod *inventory.Pod) bool {
	if !pod.ToleratesCordon || pod.Owner.Kind == "" || slices.Contains(it.Drain.Tolerant, pod.UID) || movedEntry(it.Task, pod) != nil {
		return false
	}
	return slices.ContainsFunc(it.Drain.Moved, func(moved maintenance.MovedPod) bool {
		return moved.Namespace == pod.Namespace && moved.Owner == pod.Owner.String() && !it.Times.Start.IsZero() && !moved.Time.Before(it.Times.Start)
	})
}

// noteReturned reports, once for each owner, that its pod has come back and stays.
func (p *pass) noteReturned(it *item) {
	if it.node == nil || !it.inFlight() || len(it.Drain.Moved) == 0 {
		return
	}
	for _, pod := range p.Inventory.PodsOn(it.Node) {
		if !pod.Live() || !it.cameBack(pod) {
			continue
		}
		if owner := pod.Namespace + "/" + pod.Owner.String(); !slices.Contains(it.Drain.Returned, owner) {
			it.edit().Drain.Returned = append(slices.Clone(it.Drain.Returned), owner)
			p.report(it, maintenance.PodReturned, "PodReturned", "Pod "+pod.Key()+" tolerates the cordon and has come back after an eviction, so it stays on the node.")
		}
	}
}

// keepsReturning reports whether the pod's owner has put pod after pod back on the cordoned node.
func keepsReturning(it *item, pod *inventory.Pod) bool {
	returns, first := 0, time.Time{}
	for _, moved := range it.Drain.Moved {
		if moved.Late && moved.Namespace == pod.Namespace && moved.Owner == pod.Owner.String() && !moved.Time.Before(it.Times.Start) {
			returns++
			first = cmp.Or(first, moved.Time)
		}
	}
	return returns >= maxReturns && !pod.CreateTime.Before(first.Truncate(time.Second))
}
