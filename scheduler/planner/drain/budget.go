package drain

import (
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/room"
)

// Budget returns the one budget, declared or implied, that evicting the pod would spend, or nil.
func (p *Pods) Budget(pod *inventory.Pod, spec *maintenance.Criteria) *inventory.Budget {
	if !underImplied(pod, spec) {
		return p.declaredBudget(pod)
	}
	if b := p.impliedFor(workloadKey(pod)); b.Expected > 1 && b.Spends(pod) {
		return &b.Budget
	}
	return nil
}

// declaredBudget returns the one PodDisruptionBudget that evicting the pod would spend, or nil.
func (p *Pods) declaredBudget(pod *inventory.Pod) *inventory.Budget {
	if len(pod.Budgets) != 1 {
		return nil
	}
	if budget := p.Inventory.Budget(pod.Namespace, pod.Budgets[0]); budget != nil && budget.Spends(pod) {
		return budget
	}
	return nil
}

// serving reports whether a pod counts towards its budget.
func serving(pod *inventory.Pod) bool { return pod.Ready && pod.Live() }

// overBudget explains why a budget keeps a pod on its node.
func (p *Pods) overBudget(pod *inventory.Pod, budget *inventory.Budget) *maintenance.Blocker {
	explain := func(reason maintenance.Reason, format string, args ...any) *maintenance.Blocker {
		return p.Blocker(reason, pod.Subject(), "Pod %s %s", pod.Key(), fmt.Sprintf(format, args...))
	}
	if budget.Implied {
		reason, cause := p.shortOf(pod, budget)
		return explain(reason, "waits because %s has no PodDisruptionBudget, so %d of its %d pods must stay ready.%s "+
			"To evict regardless, set drain.ignoreUnbudgeted.", budget.Name, budget.Desired, budget.Expected, cause)
	}
	numbers := fmt.Sprintf("PodDisruptionBudget %s (%s; %d of %d pods healthy, %d needed)",
		budget.Key(), budget.Rule, budget.Healthy, budget.Expected, budget.Desired)
	switch operator := p.Inventory.Operator(budget); {
	case operator != "" && (budget.Failure != "" || !pod.Ready || budget.Unsatisfiable()):
		return explain(maintenance.WaitingForOperator, "is held by %s, and is waiting for its operator to move it "+
			"or to let it go. If that does not happen, look at %s.", numbers, operator)
	case budget.Failure != "":
		return explain(maintenance.DisruptionBudget, "is held by %s, whose numbers Kubernetes cannot work out: %s. "+
			"Correct the budget.", numbers, strings.TrimSuffix(budget.Failure, "."))
	case !pod.Ready:
		return explain(maintenance.UnhealthyPod, "is not ready, and %s protects unready pods too. "+
			"Fix the workload, or set the budget's unhealthyPodEvictionPolicy to AlwaysAllow.", numbers)
	case budget.Unsatisfiable():
		return explain(maintenance.UnsatisfiableBudget, "is held by %s, which allows no disruption even when all is "+
			"well. Relax it, add a replica, or set drain.replaceFirst.", numbers)
	}
	for _, name := range budget.Disrupted {
		if counted := p.Inventory.Pod(pod.Namespace, name); counted != nil && serving(counted) && p.cutOff(counted) {
			return explain(maintenance.DisruptionBudget, "waits for %s, which has counted an eviction of %s that did "+
				"not go through. Kubernetes forgets that within two minutes.", numbers, name)
		}
	}
	reason, cause := p.shortOf(pod, budget)
	return explain(reason, "waits for %s to allow a disruption, which it does once enough of its pods are ready.%s",
		numbers, cause)
}

// shortOf names the sibling for which a budget waits, in a sentence that starts with a space.
func (p *Pods) shortOf(pod *inventory.Pod, budget *inventory.Budget) (maintenance.Reason, string) {
	if homeless := p.unplaced(budget); homeless != nil {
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
func (p *Pods) cutOff(pod *inventory.Pod) bool {
	outcome := p.Outcome(effect.RemovePod{Pod: pod})
	return outcome.Pending == nil && outcome.Eviction.Verdict != inventory.EvictionAccepted
}

// unplaced returns a pod under the budget that the Kubernetes scheduler could not place.
func (p *Pods) unplaced(budget *inventory.Budget) *inventory.Pod {
	return firstPod(slices.Values(p.Inventory.PodsUnder(budget)), func(pod *inventory.Pod) bool {
		return pod.Unschedulable != ""
	})
}

// firstPod returns the first by name of the pods that match, or nil.
func firstPod(pods iter.Seq[*inventory.Pod], match func(*inventory.Pod) bool) (first *inventory.Pod) {
	for pod := range pods {
		if match(pod) && (first == nil || inventory.ComparePods(pod, first) < 0) {
			first = pod
		}
	}
	return first
}

func countPods(pods iter.Seq[*inventory.Pod], match func(*inventory.Pod) bool) (n int) {
	for pod := range pods {
		if match(pod) {
			n++
		}
	}
	return n
}

// unschedulable quotes the Kubernetes scheduler on a pod that it could not place, and gives the way out.
func unschedulable(pod *inventory.Pod) string {
	return `The scheduler says "` + strings.TrimSuffix(pod.Unschedulable, ".") + `". ` + room.WayOut(pod)
}
