package drain

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// WorkloadOf is "{namespace}/{kind}/{name}" for a pod on the task's node. One that the task has taken out of its
// ReplicaSet is still its Deployment's.
func WorkloadOf(t *maintenance.Task, pod *inventory.Pod) string {
	return pod.Namespace + "/" + controllerOf(t, pod)
}

func controllerOf(t *maintenance.Task, pod *inventory.Pod) string {
	if r := replacementOf(t, pod); r != nil {
		return "Deployment/" + r.Deployment
	}
	return pod.Controller()
}

// Leavers lists the pods that have yet to leave the task's node, and are not on their way.
func (p *Pods) Leavers(t *pass.Task) []*inventory.Pod {
	return p.having(t, new(t.Criteria()), evictable, awaited)
}

// holding names the annotations by which the pod asks to stay at present. The caller must not change the list.
func (p *Pods) holding(pod *inventory.Pod) []string {
	w := pod.Wishes
	if w == nil {
		return nil
	}
	timed, known := p.timed[w]
	if !known {
		if !p.Reached(w.Until) {
			timed = append(timed, maintenance.PostponeUntil)
		}
		if avoided, edge := w.Avoids(p.Now); !p.Reached(edge) && avoided {
			timed = append(timed, maintenance.AvoidHours)
		}
		p.timed[w] = timed
	}
	if pod.AwaitsCompletion() && !p.neverStarts(pod) {
		return append(slices.Clip(timed), maintenance.WaitForCompletion)
	}
	return timed
}

// Wished has a blocker for each workload whose owners ask that the task's node stay as it is, unless their wishes are
// overridden. It runs the clock on which they run out.
func (p *Pods) Wished(t *pass.Task) (blockers []*maintenance.Blocker) {
	holds := func(pod *inventory.Pod) bool { return len(p.holding(pod)) > 0 }
	if _, weighed := p.held[t.Node]; !weighed && t.Drains() && p.OwnerDelays[t.Node] != nil {
		p.held[t.Node] = false
	}
	if !slices.ContainsFunc(t.Pods(), holds) || p.lifted(t) != "" {
		return nil
	}
	var named []string
	for _, pod := range p.Leavers(t) {
		if !holds(pod) || slices.Contains(named, WorkloadOf(t.Task, pod)) {
			continue
		}
		named, p.Result.Interest.Namespaces[pod.Namespace] = append(named, WorkloadOf(t.Task, pod)), true
		blocker := p.wishBlocker(t, pod, p.holding(pod)[0])
		blocker.Message += " That is granted until " + maintenance.Stamp(p.runDelay(t)) +
			" at most. An operator can override it with :startNow."
		blockers = append(blockers, blocker)
	}
	return blockers
}

func (p *Pods) wishBlocker(t *pass.Task, pod *inventory.Pod, annotation string) *maintenance.Blocker {
	reason, wish := maintenance.OwnerWish, "asks not to be moved before "+maintenance.Stamp(pod.Wishes.Until)
	switch annotation {
	case maintenance.AvoidHours:
		wish = `asks not to be moved in the hours "` + maintenance.Printable(pod.Wishes.Written[annotation]) + `"`
	case maintenance.WaitForCompletion:
		reason, wish = maintenance.AwaitingCompletion, "asks that its pod "+pod.Name+" be left to finish"
	}
	return p.Blocker(reason, pod.Subject(), "%s %s, by the annotation %s.",
		maintenance.DescribeWorkload(WorkloadOf(t.Task, pod)), wish, annotation)
}

func (d *drain) wishesReplacement(pod *inventory.Pod) bool {
	r := replacementOf(d.Task.Task, pod)
	return pod.WishesReplacement() || r != nil && r.Wished
}

func overridden(t *maintenance.Task, pod *inventory.Pod, annotation string) bool {
	return slices.ContainsFunc(t.Drain.Overrides, func(o maintenance.WishOverride) bool {
		return o.Annotation == annotation && o.Workload == WorkloadOf(t, pod)
	})
}

// mayLeave reports whether each wish that an eviction would break is overridden on the stored record.
func (d *drain) mayLeave(pod *inventory.Pod) bool {
	stands := func(annotation string) bool { return !overridden(d.Stored, pod, annotation) }
	return !slices.ContainsFunc(d.pods.holding(pod), stands) && len(d.Drain.Overrides) == len(d.Stored.Drain.Overrides)
}

// noteOverrides records the wishes in spite of which the drain goes on.
func (d *drain) noteOverrides() {
	for _, pod := range d.Pods() {
		if pod.Wishes == nil || d.pods.fate(d.Task, pod, &d.spec) < awaited {
			continue
		}
		for _, annotation := range d.pods.holding(pod) {
			d.override(pod, annotation, d.pods.lifted(d.Task))
		}
		if d.wishesReplacement(pod) && (!d.spec.ReplaceFirst || !d.needsReplacement(pod)) {
			d.override(pod, maintenance.ReplaceFirst, d.whyUnreplaced(pod))
		}
	}
}

// needsReplacement reports whether the pod would get one under drain.replaceFirst alone.
func (d *drain) needsReplacement(pod *inventory.Pod) bool {
	if r := replacementOf(d.Task.Task, pod); r != nil {
		return !r.Wished
	}
	return d.pods.indispensable(pod, &d.spec)
}

// whyUnreplaced says why a wish for a replacement is given up, or is "". It has half of the drain's time, which leaves
// the other half for going on without. The node's clock does not count, or one team's wish could cost another its pod.
func (d *drain) whyUnreplaced(pod *inventory.Pod) string {
	p, r := d.pods, replacementOf(d.Task.Task, pod)
	missing := p.Cluster.Status.MissingOptional
	patience := min(d.spec.Timeout/2, p.maxDelay(d.Task))
	switch why := p.urgent(d.Task); {
	case r != nil && d.standsReplaced(pod, r):
		return ""
	case why != "":
		return why
	case slices.Contains(missing, maintenance.MayPatchPods) || slices.Contains(missing, maintenance.MayGetDeployments):
		return "Drydock has not been given the right to add a pod in this cluster"
	case r != nil && p.Outcome(effect.Replace{Replacement: *r}).Declined:
		return p.Outcome(effect.Replace{Replacement: *r}).Error
	case !d.Drain.Awaiting && p.Reached(recurrence.Later(d.Times.Start, d.Drain.Clock).Add(patience)):
		return "no replacement was ready within " + timetext.FormatDuration(patience.Round(time.Second))
	default:
		return ""
	}
}

// override does nothing without a reason.
func (d *drain) override(pod *inventory.Pod, annotation, why string) {
	if why == "" || overridden(d.Task.Task, pod, annotation) {
		return
	}
	o := maintenance.WishOverride{Workload: WorkloadOf(d.Task.Task, pod), Annotation: annotation, Why: why}
	task := d.Edit()
	task.Drain.Overrides = append(task.Drain.Overrides, o)
	d.Report(maintenance.TaskWishOverridden, "WishOverridden", o.Sentence(), o.Workload)
}
