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
// evicted. Asking it to move again would most likely give the same result.
func (it *item) cameBack(pod *inventory.Pod) bool {
	// Kubernetes dates pods to the second, which is why the UIDs are needed as well.
	original := pod.CreateTime.Before(it.Times.Start.Truncate(time.Second)) || slices.Contains(it.Drain.Tolerant, pod.UID)
	if !pod.ToleratesCordon || pod.Owner.Kind == "" || original || movedEntry(it.Task, pod) != nil {
		return false
	}
	return slices.ContainsFunc(it.Drain.Moved, func(moved maintenance.MovedPod) bool {
		return moved.Namespace == pod.Namespace && moved.Owner == pod.Owner.String() && !moved.Time.Before(it.Times.Start)
	})
}

// letStay reports whether the pod has come back, and is to stay through the action.
func (it *item) letStay(pod *inventory.Pod) bool {
	return len(it.Drain.Returned) > 0 && it.cameBack(pod) && slices.Contains(it.Drain.Returned, pod.Namespace+"/"+pod.Owner.String())
}

// doomed reports whether the pod stays on a node that is about to be worked on, and so cannot be counted on.
func (p *pass) doomed(pod *inventory.Pod) bool {
	holder := p.holders[pod.Node]
	return pod.ToleratesCordon && holder != nil && holder.inFlight() && holder.letStay(pod)
}

// noteReturned lets the pods that have come back stay, if their workloads can do without this node.
func (p *pass) noteReturned(it *item) {
	if it.node == nil || !it.inFlight() || len(it.Drain.Moved) == 0 {
		return
	}
	for _, pod := range p.Inventory.PodsOn(it.Node) {
		if pod.Live() && it.cameBack(pod) && !it.letStay(pod) && p.servedElsewhere(it, pod) {
			it.edit().Drain.Returned = append(slices.Clone(it.Drain.Returned), pod.Namespace+"/"+pod.Owner.String())
			delete(p.implied, pod.Namespace+"/"+pod.Workload)
			p.report(it, maintenance.PodReturned, "PodReturned", "Pod "+pod.Key()+" tolerates the cordon and has come back after an eviction, so it stays on the node.")
		}
	}
}

// servedElsewhere reports whether the pod's budget would be met by the pods on other nodes alone.
func (p *pass) servedElsewhere(it *item, pod *inventory.Pod) bool {
	var budget *inventory.Budget
	if len(pod.Budgets) > 0 {
		budget = p.Inventory.Budget(pod.Namespace, pod.Budgets[0])
	} else if pod.Workload != "" && !p.drainSpec(it).IgnoreUnbudgeted {
		budget = &p.impliedFor(pod.Namespace + "/" + pod.Workload).Budget
	}
	if budget == nil {
		return true
	}
	p.result.Interest.Namespaces[pod.Namespace] = true
	elsewhere := 0
	for _, sibling := range p.Inventory.PodsUnder(budget) {
		if sibling.Node != pod.Node && sibling.Ready && sibling.Live() && !p.doomed(sibling) {
			elsewhere++
		}
	}
	return elsewhere >= budget.Desired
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
