package drain

import (
	"cmp"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// Preview says what drains would meet if they started now. It mentions each budget and each workload once.
type Preview struct {
	pods *Pods
	seen map[string]bool
}

// NewPreview begins one.
func NewPreview(pods *Pods) *Preview { return &Preview{pods: pods, seen: map[string]bool{}} }

// Node lists the pods that would be evicted from the task's node, what would stall that, and what their owners may
// mind.
func (v *Preview) Node(t *pass.Task) (movers []*inventory.Pod, stalls, harms []*maintenance.Blocker) {
	p, spec := v.pods, t.Criteria()
	movers = p.having(t, &spec, evictable)
	if t.FacesDeadline() {
		stalls = p.Blockers(t)
	}
	for _, pod := range movers {
		if blocker := v.closedBudget(pod, &spec); blocker != nil {
			stalls = append(stalls, blocker)
		}
		harms = append(harms, v.harms(pod, &spec)...)
	}
	harms = append(harms, v.wishes(t)...)
	for _, pod := range p.having(t, &spec, awaited) {
		stalls = append(stalls, p.Blocker(maintenance.WaitingForPod, pod.Subject(),
			"Pod %s would be left to finish by itself, for up to %s, since %s.",
			pod.Key(), timetext.FormatDuration(spec.WaitTimeout), p.whyAwaited(pod, &spec)))
	}
	return movers, stalls, harms
}

// wishes lists what the owners of the node's pods ask of the window's timing.
func (v *Preview) wishes(t *pass.Task) (found []*maintenance.Blocker) {
	p := v.pods
	for _, pod := range p.Leavers(t) {
		key, annotation := "wishes of "+WorkloadOf(t.Task, pod), maintenance.AvoidHours
		switch {
		case pod.Wishes == nil || v.seen[key]:
			continue
		case pod.Wishes.Until.After(p.Now) && pod.Wishes.Until.After(t.Window.Spec.StartTime):
			annotation = maintenance.PostponeUntil
		case pod.AwaitsCompletion():
			annotation = maintenance.WaitForCompletion
		case len(pod.Wishes.Avoid) == 0:
			continue
		}
		blocker := p.wishBlocker(t, pod, annotation)
		if why := p.lifted(t); why != "" {
			blocker.Reason = maintenance.OwnerWish
			blocker.Message += " That would be overridden, because " + why + "."
		}
		found, v.seen[key] = append(found, blocker), true
	}
	return found
}

// ReplacesFirst reports whether the pod would get its replacement before it is evicted.
func (v *Preview) ReplacesFirst(spec *maintenance.Criteria, pod *inventory.Pod) bool {
	return pod.WishesReplacement() || spec.ReplaceFirst && v.pods.indispensable(pod, spec)
}

// closedBudget warns of a budget that allows nothing. A dry-run eviction could not tell, since it spends nothing.
func (v *Preview) closedBudget(pod *inventory.Pod, spec *maintenance.Criteria) *maintenance.Blocker {
	budget := v.pods.Budget(pod, spec)
	if budget == nil || budget.Allowed > 0 || budget.Stale || v.seen[budget.Subject()] {
		return nil
	}
	blocker := v.pods.overBudget(pod, budget)
	if budget.Unsatisfiable() && v.ReplacesFirst(spec, pod) {
		blocker = v.pods.Blocker(maintenance.ReplacementPending, "",
			"PodDisruptionBudget %s allows no disruption, so pod %s would be replaced first. That is declined, and "+
				"the drain times out, if its Deployment has the strategy Recreate.", budget.Key(), pod.Key())
	}
	blocker.Subject, v.seen[budget.Subject()] = budget.Subject(), true
	return blocker
}

// harms warns of an eviction that nothing would block.
func (v *Preview) harms(pod *inventory.Pod, spec *maintenance.Criteria) (harms []*maintenance.Blocker) {
	p, key := v.pods, pod.Namespace+"/"+cmp.Or(pod.Workload, pod.Name)
	if pod.RunsToEnd || v.seen[key] || v.ReplacesFirst(spec, pod) {
		return nil
	}
	v.seen[key] = true
	if pod.NotSafeToEvict && !spec.IgnoreDoNotDisrupt {
		harms = append(harms, p.Blocker(maintenance.NotSafeToEvict, pod.Subject(),
			"Pod %s is annotated as not safe to evict, but never ends by itself, so it would be evicted. "+
				"To hold the drain for it, add it to drain.waitFor.", pod.Key()))
	}
	if pod.Workload != "" && pod.Ready && p.impliedFor(key).Expected == 1 {
		way := "Run two replicas."
		if pod.Deployment() != "" {
			way = "Run two replicas, or set drain.replaceFirst."
		}
		harms = append(harms, p.Blocker(maintenance.SingleReplica, pod.Subject(),
			"Pod %s is the only ready one of %s, which will be down while it moves. %s", pod.Key(), pod.Workload, way))
	}
	return harms
}
