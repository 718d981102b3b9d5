package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/room"
)

// overBudget explains why a budget keeps a pod on its node.
func (p *pass) overBudget(pod *inventory.Pod, budget *inventory.Budget) maintenance.Blocker {
	if budget.Implied {
		reason, cause := p.shortOf(pod, budget)
		return p.blocker(reason, pod.Subject(), "Pod %s waits because %s has no PodDisruptionBudget, so %d of its %d pods must stay ready.%s "+
			"To evict regardless, set drain.ignoreUnbudgeted.", pod.Key(), budget.Name, budget.Desired, budget.Expected, cause)
	}
	numbers := fmt.Sprintf("PodDisruptionBudget %s (%s; %d of %d pods healthy, %d needed)", budget.Key(), budget.Rule, budget.Healthy, budget.Expected, budget.Desired)
	switch operator := p.Inventory.Operator(budget); {
	case operator != "" && (budget.Failure != "" || !pod.Ready || budget.Unsatisfiable()):
		return p.blocker(maintenance.WaitingForOperator, pod.Subject(),
			"Pod %s is held by %s, and is waiting for its operator to move it or to let it go. If that does not happen, look at %s.", pod.Key(), numbers, operator)
	case budget.Failure != "":
		return p.blocker(maintenance.DisruptionBudget, pod.Subject(), "Pod %s is held by %s, whose numbers Kubernetes cannot work out: %s. Correct the budget.", pod.Key(), numbers, strings.TrimSuffix(budget.Failure, "."))
	case !pod.Ready:
		return p.blocker(maintenance.UnhealthyPod, pod.Subject(),
			"Pod %s is not ready, and %s protects unready pods too. Fix the workload, or set the budget's unhealthyPodEvictionPolicy to AlwaysAllow.", pod.Key(), numbers)
	case budget.Unsatisfiable():
		return p.blocker(maintenance.UnsatisfiableBudget, pod.Subject(),
			"Pod %s is held by %s, which allows no disruption even when all is well. Relax it, add a replica, or set drain.replaceFirst.", pod.Key(), numbers)
	}
	for _, name := range budget.Disrupted {
		if counted := p.Inventory.Pod(pod.Namespace, name); counted != nil && counted.Live() && counted.Ready && p.cutOff(counted) {
			return p.blocker(maintenance.DisruptionBudget, pod.Subject(),
				"Pod %s waits for %s, which has counted an eviction of %s that did not go through. Kubernetes forgets that within two minutes.", pod.Key(), numbers, name)
		}
	}
	reason, cause := p.shortOf(pod, budget)
	return p.blocker(reason, pod.Subject(), "Pod %s waits for %s to allow a disruption, which it does once enough of its pods are ready.%s", pod.Key(), numbers, cause)
}

// shortOf names the sibling for which a budget waits, in a sentence that starts with a space.
func (p *pass) shortOf(pod *inventory.Pod, budget *inventory.Budget) (maintenance.Reason, string) {
	if homeless := p.homeless(budget); homeless != nil {
		return maintenance.NoRoom, " No node has room for its sibling " + homeless.Name + ". " + unschedulable(homeless)
	}
	var unready []string
	for _, sibling := range p.Inventory.PodsUnder(budget) {
		if sibling != pod && sibling.Live() && !sibling.Ready {
			unready = append(unready, sibling.Name)
		}
	}
	if len(unready) == 0 {
		return maintenance.DisruptionBudget, ""
	}
	return maintenance.DisruptionBudget, " These siblings are not ready: " + maintenance.Some(unready) + "."
}

// cutOff reports whether a pod that its budget counts as disrupted has no eviction of ours on its way.
func (p *pass) cutOff(pod *inventory.Pod) bool {
	outcome := p.Outcomes[podKey(pod)]
	return outcome.Pending == nil && outcome.Eviction.Verdict != inventory.EvictionAccepted
}

// homeless returns a pod under the budget that the Kubernetes scheduler could not place.
func (p *pass) homeless(budget *inventory.Budget) *inventory.Pod {
	pods := p.Inventory.PodsUnder(budget)
	if at := slices.IndexFunc(pods, func(pod *inventory.Pod) bool { return pod.Unschedulable != "" }); at >= 0 {
		return pods[at]
	}
	return nil
}

// unschedulable quotes the Kubernetes scheduler on a pod that it could not place, and gives the way out.
func unschedulable(pod *inventory.Pod) string {
	return `The scheduler says "` + strings.TrimSuffix(pod.Unschedulable, ".") + `". ` + room.WayOut(pod)
}
