package planner

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const kindDaemonSet = "DaemonSet"

// fate is what the drain criteria say of one pod.
type fate int

const (
	// stays does not hold up the drain.
	stays fate = iota
	// leaving has been told to stop, and is waited for.
	leaving
	// awaited has to finish by itself.
	awaited
	// evictable is to be evicted.
	evictable
)

func (p *pass) fateOf(it *item, pod *inventory.Pod, spec *maintenance.Criteria) fate {
	switch {
	case pod.Mirror || pod.Action || p.daemon(pod) || p.selected(pod, spec.PolicyLeave):
		return stays
	case p.selected(pod, spec.Leave) && !p.selected(pod, spec.PolicyWaitFor):
		return stays
	case pod.Terminating():
		// A kubelet reports a pod that it has stopped as finished, well before the pod has gone.
		if spec.SkipTerminatingAfter > 0 && p.reached(pod.DeleteTime.Add(spec.SkipTerminatingAfter)) {
			return stays
		}
		return leaving
	case pod.Finished:
		return stays
	case p.whyAwaited(pod, spec) != "":
		return awaited
	case it.letStay(pod):
		return stays
	default:
		return evictable
	}
}

// daemon reports whether a DaemonSet would put the pod straight back.
func (p *pass) daemon(pod *inventory.Pod) bool {
	sets := p.Inventory.DaemonSets
	return pod.Owner.Kind == kindDaemonSet && (sets == nil || pod.Owner.Custom || sets[pod.Owner.UID] != nil)
}

func (p *pass) selected(pod *inventory.Pod, selectors []maintenance.PodSelector) bool {
	return p.firstSelecting(pod, selectors) >= 0
}

func (p *pass) firstSelecting(pod *inventory.Pod, selectors []maintenance.PodSelector) int {
	return slices.IndexFunc(selectors, func(s maintenance.PodSelector) bool {
		return (len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, pod.Namespace)) && p.selector(s.Selector).Matches(pod.Labels)
	})
}

// objection says why a pod that is to leave may not be evicted at all, or is nil.
func (p *pass) objection(pod *inventory.Pod, spec *maintenance.Criteria, detached bool) *maintenance.Blocker {
	switch {
	case pod.Owner.Kind == "" && !spec.EvictUnmanaged && !detached:
		return new(p.blocker(maintenance.UnmanagedPod, pod.Subject(),
			"Pod %s has no controller, so nothing would recreate it. Remove it, or set drain.evictUnmanaged.", pod.Key()))
	case pod.Owner.Kind == kindDaemonSet && !spec.EvictUnmanaged:
		return new(p.blocker(maintenance.UnmanagedPod, pod.Subject(),
			"The DaemonSet %s of pod %s is gone, so nothing would recreate it. Remove the pod, or set drain.evictUnmanaged.", pod.Owner.Name, pod.Key()))
	case pod.LocalData != "" && !spec.DeleteEmptyDirData:
		return new(p.blocker(maintenance.LocalData, pod.Subject(),
			"Pod %s has the emptyDir volume %s, whose data would be lost. Set drain.deleteEmptyDirData to accept that, or name the volume "+
				"in the pod's annotation cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes.", pod.Key(), pod.LocalData))
	case len(pod.Budgets) > 1 && !pod.Pending:
		return new(p.blocker(maintenance.OverlappingBudgets, pod.Subject(),
			"Pod %s is under more than one PodDisruptionBudget (%s), and Kubernetes evicts no such pod. Narrow or delete all but one.", pod.Key(), maintenance.Some(pod.Budgets)))
	default:
		return nil
	}
}

// objections lists the pods that keep a node from being cordoned.
func (p *pass) objections(it *item, spec *maintenance.Criteria) []maintenance.Blocker {
	var blockers []maintenance.Blocker
	for _, pod := range p.Inventory.PodsOn(it.Node) {
		if p.fateOf(it, pod, spec) != evictable {
			continue
		}
		if blocker := p.objection(pod, spec, false); blocker != nil && (blocker.Reason != maintenance.OverlappingBudgets || !spec.DeleteAfterTimeout) {
			blockers = append(blockers, *blocker)
		}
	}
	return blockers
}

// movers lists the pods that a drain of the node would evict.
func (p *pass) movers(it *item, spec *maintenance.Criteria) []*inventory.Pod {
	var pods []*inventory.Pod
	if it.drains() {
		for _, pod := range p.Inventory.PodsOn(it.Node) {
			if p.fateOf(it, pod, spec) == evictable {
				pods = append(pods, pod)
			}
		}
	}
	return pods
}

// budgetOf returns the one budget, declared or implied, that evicting the pod would spend, or nil.
func (p *pass) budgetOf(pod *inventory.Pod, spec *maintenance.Criteria) *inventory.Budget {
	if len(pod.Budgets) > 0 || pod.Workload == "" || spec.IgnoreUnbudgeted {
		return p.declaredBudget(pod)
	}
	if b := p.impliedFor(pod.Namespace + "/" + pod.Workload); b.Expected > 1 && b.Spends(pod) {
		return &b.Budget
	}
	return nil
}

// declaredBudget returns the one PodDisruptionBudget that evicting the pod would spend, or nil.
func (p *pass) declaredBudget(pod *inventory.Pod) *inventory.Budget {
	if len(pod.Budgets) != 1 {
		return nil
	}
	if budget := p.Inventory.Budget(pod.Namespace, pod.Budgets[0]); budget != nil && budget.Spends(pod) {
		return budget
	}
	return nil
}
