package drain

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// maxReturns is how many pods that landed after the cordon are evicted for one owner.
const maxReturns = 3

// NoteTolerant records which pods that tolerate the cordon are there before any is evicted.
func (r *Drainer) NoteTolerant(t *pass.Task) {
	var uids []string
	for _, pod := range t.Pods() {
		if pod.ToleratesCordon && pod.Owner.Kind != kindDaemonSet {
			uids = append(uids, pod.UID)
		}
	}
	t.Edit().Drain.Tolerant = uids
}

func ownerKey(pod *inventory.Pod) string { return pod.Namespace + "/" + pod.Owner.String() }

// movedSibling reports whether this drain of the task moved a pod of the same owner.
func movedSibling(t *pass.Task, moved *maintenance.MovedPod, pod *inventory.Pod) bool {
	return moved.Namespace == pod.Namespace && moved.Owner == pod.Owner.String() && !moved.Time.Before(t.Times.Start)
}

// cameBack reports whether a pod tolerates the cordon, and has taken the place of one that this drain evicted. Asking
// it to move again would most likely give the same result.
func cameBack(t *pass.Task, pod *inventory.Pod) bool {
	// Kubernetes dates pods to the second, which is why the UIDs are needed as well.
	return pod.ToleratesCordon && pod.Owner.Kind != "" && !hasMoved(t.Task, pod) &&
		!predates(pod, t.Times.Start) && !slices.Contains(t.Drain.Tolerant, pod.UID) &&
		slices.ContainsFunc(t.Drain.Moved, func(moved maintenance.MovedPod) bool {
			return movedSibling(t, &moved, pod)
		})
}

// letStay reports whether the pod has come back, and is to stay through the action.
func letStay(t *pass.Task, pod *inventory.Pod) bool {
	return len(t.Drain.Returned) > 0 && cameBack(t, pod) && slices.Contains(t.Drain.Returned, ownerKey(pod))
}

// doomed reports whether the pod stays on a node that is about to be worked on, and so cannot be counted on.
func (p *Pods) doomed(pod *inventory.Pod) bool {
	holder := p.Holders[pod.Node]
	return holder != nil && holder.InFlight() && letStay(holder, pod)
}

// NoteReturned lets the pods that have come back stay, if their workloads can do without this node.
func (r *Drainer) NoteReturned(t *pass.Task) {
	if t.Sight != pass.Seen || !t.InFlight() || len(t.Drain.Moved) == 0 {
		return
	}
	for _, pod := range t.Pods() {
		if pod.Live() && cameBack(t, pod) && !letStay(t, pod) && r.servedElsewhere(t, pod) {
			t.Edit().Drain.Returned = append(slices.Clone(t.Drain.Returned), ownerKey(pod))
			delete(r.implied, workloadKey(pod))
			t.Report(maintenance.PodReturned, "PodReturned",
				"Pod "+pod.Key()+" tolerates the cordon and has come back after an eviction, so it stays on the node.")
		}
	}
}

// servedElsewhere reports whether the pod's budget would be met by the pods on other nodes alone.
func (r *Drainer) servedElsewhere(t *pass.Task, pod *inventory.Pod) bool {
	var budget *inventory.Budget
	if len(pod.Budgets) > 0 {
		budget = r.Inventory.Budget(pod.Namespace, pod.Budgets[0])
	} else if pod.Workload != "" && !t.Criteria().IgnoreUnbudgeted {
		budget = &r.impliedFor(workloadKey(pod)).Budget
	}
	if budget == nil {
		return true
	}
	r.Result.Interest.Namespaces[pod.Namespace] = true
	return budget.Desired <= countPods(slices.Values(r.Inventory.PodsUnder(budget)), func(other *inventory.Pod) bool {
		return other.Node != pod.Node && serving(other) && !r.doomed(other)
	})
}

// keepsReturning reports whether the pod's owner has put pod after pod back on the cordoned node.
func (d *drain) keepsReturning(pod *inventory.Pod) bool {
	returns, first := 0, time.Time{}
	for _, moved := range d.Drain.Moved {
		if moved.Late && movedSibling(d.Task, &moved, pod) {
			returns, first = returns+1, cmp.Or(first, moved.Time)
		}
	}
	return returns >= maxReturns && !predates(pod, first)
}
