package drain

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// removal is an eviction or a deletion that was accepted.
type removal struct {
	pod        *inventory.Pod
	start, end time.Time
}

// removals returns the recent ones by node, oldest first.
func (p *Pods) removals() map[string][]removal {
	if p.removed != nil {
		return p.removed
	}
	p.removed = map[string][]removal{}
	for _, outcome := range p.Outcomes {
		e, removes := outcome.Effect.(effect.RemovePod)
		if removes && outcome.Eviction.Verdict == inventory.EvictionAccepted {
			p.removed[e.Pod.Node] = append(p.removed[e.Pod.Node], removal{e.Pod, outcome.Start, outcome.End})
		}
	}
	for _, list := range p.removed {
		slices.SortFunc(list, func(a, b removal) int {
			return cmp.Or(a.end.Compare(b.end), inventory.ComparePods(a.pod, b.pod))
		})
	}
	return p.removed
}

// EvictionTimes returns when our recent evictions spent each budget, by its key and latest first. Unlike the times in
// the cluster, they are exact.
func (p *Pods) EvictionTimes() map[string][]time.Time {
	times := map[string][]time.Time{}
	for _, removals := range p.removals() {
		for _, removed := range removals {
			key := workloadKey(removed.pod)
			if len(removed.pod.Budgets) > 0 {
				key = removed.pod.Namespace + "/" + removed.pod.Budgets[0]
			}
			times[key] = append(times[key], removed.end)
		}
	}
	for _, list := range times {
		slices.SortFunc(list, func(a, b time.Time) int { return b.Compare(a) })
	}
	return times
}

func noteMoved(t *pass.Task, pod *inventory.Pod, when time.Time, deleted bool) {
	if hasMoved(t.Task, pod) {
		return
	}
	moved := maintenance.MovedPod{
		Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, Owner: pod.Owner.String(),
		Workload: controllerOf(t.Task, pod), Time: when, Late: pod.CreateTime.After(t.Times.Start), Deleted: deleted,
	}
	if pod.Workload != "" && replacementOf(t.Task, pod) == nil {
		moved.ReadyTime = pod.ReadyTime()
	}
	task := t.Edit()
	task.Drain.Moved = append(task.Drain.Moved, moved)
}

// Workloads names those that the task's drain is about to move, or has moved.
func (p *Pods) Workloads(t *pass.Task) (workloads []string) {
	for _, pod := range p.Leavers(t) {
		workloads = append(workloads, WorkloadOf(t.Task, pod))
	}
	for _, moved := range t.Drain.Moved {
		if moved.Workload != "" && !moved.Time.Before(t.Times.Start) {
			workloads = append(workloads, moved.Namespace+"/"+moved.Workload)
		}
	}
	slices.Sort(workloads)
	return slices.Compact(workloads)
}

func hasMoved(task *maintenance.Task, pod *inventory.Pod) bool {
	return slices.ContainsFunc(task.Drain.Moved, func(moved maintenance.MovedPod) bool { return moved.UID == pod.UID })
}

// LastMove is the later of since and the time at which the task last took a pod off its node.
func LastMove(t *pass.Task, since time.Time) time.Time {
	for _, moved := range t.Drain.Moved {
		since = recurrence.Later(since, moved.Time)
	}
	return since
}

// Unrecovered finds a workload that the window's finished nodes gave up and that is not ready again, if the window
// asks for that.
func (p *Pods) Unrecovered(w *pass.Window) *maintenance.Blocker {
	if !w.Spec.Verify.WorkloadsHealthy || p.Blind {
		return nil
	}
	// The window goes on from a node that is done, and from one that is drained and waits for the others.
	finished := slices.DeleteFunc(slices.Clone(w.Tasks), func(t *pass.Task) bool {
		return t.Stage != maintenance.Done && (!t.Parks() || t.Times.Drained.IsZero())
	})
	owners, namespaces := map[[2]string]bool{}, map[string]bool{}
	for _, t := range finished {
		for _, moved := range t.Drain.Moved {
			owners[[2]string{moved.Namespace, moved.Owner}], namespaces[moved.Namespace] = moved.Owner != "", true
		}
	}
	maps.Copy(p.Result.Interest.Namespaces, namespaces)
	for _, namespace := range slices.Sorted(maps.Keys(namespaces)) {
		if pod := firstPod(p.Inventory.PodsIn(namespace), func(pod *inventory.Pod) bool {
			return pod.Live() && !pod.Ready && owners[[2]string{namespace, pod.Owner.String()}]
		}); pod != nil {
			return p.Blocker(maintenance.WorkloadUnhealthy, pod.Subject(),
				"Pod %s of %s, a workload that this window moved, is not ready. The window goes on once it is.",
				pod.Key(), pod.Owner)
		}
	}
	for _, t := range finished {
		if blocker := p.notRecreated(t); blocker != nil {
			return blocker
		}
	}
	return nil
}

// notRecreated finds a pod that the task moved lately, and whose owner has made too few since.
func (p *Pods) notRecreated(t *pass.Task) *maintenance.Blocker {
	lost := map[[2]string]int{}
	for _, moved := range t.Drain.Moved {
		owner, until := [2]string{moved.Namespace, moved.Owner}, moved.Time.Add(creationPatience)
		if lost[owner]++; moved.Owner == "" || p.Now.After(until) {
			continue
		}
		made := countPods(p.Inventory.PodsIn(moved.Namespace), func(pod *inventory.Pod) bool {
			return !pod.Terminating() && !predates(pod, t.Times.Start) && pod.Owner.String() == moved.Owner
		})
		if made < lost[owner] && !p.Reached(until) {
			return p.Blocker(maintenance.WorkloadUnhealthy, "pods/"+moved.Namespace+"/"+moved.Name,
				"%s has not yet made a pod in place of %s/%s. The window goes on once that is ready, or at %s if "+
					"none comes.", moved.Owner, moved.Namespace, moved.Name, maintenance.Stamp(until))
		}
	}
	return nil
}

// predates reports whether the pod was surely made before a time.
func predates(pod *inventory.Pod, t time.Time) bool {
	return pod.CreateTime.Before(t.Truncate(pass.Grain))
}
