// Package drain empties nodes. Pods says what stays, what is waited for and what may be evicted. A Drainer then
// acts on that.
package drain

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/room"
)

const kindDaemonSet = "DaemonSet"

// Pods judges the cluster's pods by the drain criteria. It asks for no effect, so it also serves for drains that have
// not begun.
type Pods struct {
	*pass.Pass
	// These are worked out when first needed. jobPods counts each Job's pods on each node that is being drained.
	implied map[string]*impliedBudget
	jobPods map[string]map[string]int
	removed map[string][]removal
	room    *room.Room
	// timed has the annotations by which each set of wishes rules out the present.
	timed map[*maintenance.Wishes][]string
	// held says whether wishes hold each node that has a clock and work that is due. heldWhole has the windows whose
	// nodes they hold as one.
	held      map[string]bool
	heldWhole map[*pass.Window]bool
}

// NewPods returns the pass's judge of pods.
func NewPods(p *pass.Pass) *Pods {
	return &Pods{
		Pass: p, implied: map[string]*impliedBudget{}, timed: map[*maintenance.Wishes][]string{},
		held: map[string]bool{}, heldWhole: map[*pass.Window]bool{},
	}
}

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

func (p *Pods) fate(t *pass.Task, pod *inventory.Pod, spec *maintenance.Criteria) fate {
	switch {
	case pod.Mirror || pod.Action || p.daemon(pod) || p.selected(pod, spec.PolicyLeave):
		return stays
	case p.selected(pod, spec.Leave) && !p.selected(pod, spec.PolicyWaitFor):
		return stays
	case pod.Terminating():
		// A kubelet reports a pod that it has stopped as finished, well before the pod has gone.
		if spec.SkipTerminatingAfter > 0 && p.Reached(pod.DeleteTime.Add(spec.SkipTerminatingAfter)) {
			return stays
		}
		return leaving
	case pod.Finished:
		return stays
	case p.whyAwaited(pod, spec) != "":
		return awaited
	case letStay(t, pod):
		return stays
	default:
		return evictable
	}
}

// having lists the pods on the task's node that have one of the fates. A task that does not drain has none.
func (p *Pods) having(t *pass.Task, spec *maintenance.Criteria, fates ...fate) []*inventory.Pod {
	var pods []*inventory.Pod
	for _, pod := range t.Pods() {
		if t.Drains() && slices.Contains(fates, p.fate(t, pod, spec)) {
			pods = append(pods, pod)
		}
	}
	return pods
}

// Movers lists the pods that a drain of the task's node would evict.
func (p *Pods) Movers(t *pass.Task) []*inventory.Pod {
	return p.having(t, new(t.Criteria()), evictable)
}

// Occupied reports whether any of these pods on the task's node has to leave.
func (p *Pods) Occupied(t *pass.Task, pods []*inventory.Pod) bool {
	spec := t.Criteria()
	return slices.ContainsFunc(pods, func(pod *inventory.Pod) bool { return p.fate(t, pod, &spec) != stays })
}

// Drained reports whether a live look meets the drain criteria.
func (p *Pods) Drained(t *pass.Task, look *inventory.Look) bool {
	return look.Node.Unschedulable && !p.Occupied(t, look.Pods)
}

// Refilled reports whether a node that was drained is seen not to be any more.
func (p *Pods) Refilled(t *pass.Task) bool {
	return t.Drains() && t.Sight == pass.Seen && !p.Drained(t, &inventory.Look{Node: t.Observed, Pods: t.Pods()})
}

// daemon reports whether a DaemonSet would put the pod straight back.
func (p *Pods) daemon(pod *inventory.Pod) bool {
	sets := p.Inventory.DaemonSets
	return pod.Owner.Kind == kindDaemonSet && (sets == nil || pod.Owner.Custom || sets[pod.Owner.UID] != nil)
}

func (p *Pods) selected(pod *inventory.Pod, selectors []maintenance.PodSelector) bool {
	return p.firstSelecting(pod, selectors) >= 0
}

func (p *Pods) firstSelecting(pod *inventory.Pod, selectors []maintenance.PodSelector) int {
	return slices.IndexFunc(selectors, func(s maintenance.PodSelector) bool {
		return (len(s.Namespaces) == 0 || slices.Contains(s.Namespaces, pod.Namespace)) &&
			p.Selector(s.Selector).Matches(pod.Labels)
	})
}

// unevictable says why a pod that is to leave may not be evicted at all, or is nil.
func (p *Pods) unevictable(pod *inventory.Pod, spec *maintenance.Criteria, detached bool) *maintenance.Blocker {
	switch {
	case pod.Owner.Kind == "" && !spec.EvictUnmanaged && !detached:
		return p.Blocker(maintenance.UnmanagedPod, pod.Subject(),
			"Pod %s has no controller, so nothing would recreate it. Remove it, or set drain.evictUnmanaged.",
			pod.Key())
	case pod.Owner.Kind == kindDaemonSet && !spec.EvictUnmanaged:
		return p.Blocker(maintenance.UnmanagedPod, pod.Subject(),
			"The DaemonSet %s of pod %s is gone, so nothing would recreate it. "+
				"Remove the pod, or set drain.evictUnmanaged.", pod.Owner.Name, pod.Key())
	case pod.DataAtRisk() != "" && !spec.DeleteEmptyDirData:
		return p.Blocker(maintenance.LocalData, pod.Subject(),
			"Pod %s has the emptyDir volume %s, whose data would be lost. Set drain.deleteEmptyDirData to accept "+
				"that, or name the volume in the annotation %s.",
			pod.Key(), pod.DataAtRisk(), maintenance.ScratchVolumes)
	case len(pod.Budgets) > 1 && !pod.Pending:
		return p.Blocker(maintenance.OverlappingBudgets, pod.Subject(),
			"Pod %s is under more than one PodDisruptionBudget (%s), and Kubernetes evicts no such pod. "+
				"Narrow or delete all but one.", pod.Key(), maintenance.Some(pod.Budgets))
	default:
		return nil
	}
}

// Blockers names the pods that keep the task's node from being cordoned.
func (p *Pods) Blockers(t *pass.Task) (blockers []*maintenance.Blocker) {
	spec := t.Criteria()
	for _, pod := range p.having(t, &spec, evictable) {
		blocker := p.unevictable(pod, &spec, false)
		if blocker != nil && (blocker.Reason != maintenance.OverlappingBudgets || !spec.DeleteAfterTimeout) {
			blockers, p.Result.Interest.AllWorkloads = append(blockers, blocker), true
		}
	}
	return blockers
}
