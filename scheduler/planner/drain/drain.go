package drain

import (
	"fmt"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// stuckAfter is how long past its grace period a pod may take before it counts as stuck.
const stuckAfter = 5 * time.Second

// Drainer carries the pass's drains forward. Each is looked at by Step, and then Evict serves them all.
type Drainer struct {
	*Pods
	drains []*drain
}

// drain is one node that is being emptied.
type drain struct {
	*pass.Task
	pods *Pods
	spec maintenance.Criteria
	// left are the pods that have yet to go, and due those whose turn it is to be evicted.
	left []judged
	due  []*inventory.Pod
}

type judged struct {
	*inventory.Pod
	fate fate
}

// Step takes one look at a node that is being emptied, and reports whether the cache shows nothing left to wait for.
func (r *Drainer) Step(t *pass.Task) (empty bool) {
	if t.Sight != pass.Seen {
		return false
	}
	d := &drain{Task: t, pods: r.Pods, spec: t.Criteria()}
	for _, removed := range r.removals()[t.Node] {
		if !removed.start.Before(t.Times.Start) {
			noteMoved(t, removed.pod, removed.end, false)
		}
	}
	r.NoteReturned(t)
	d.noteOverrides()
	d.tendReplacements()
	for _, pod := range t.Pods() {
		fate := r.fate(t, pod, &d.spec)
		if fate == awaited && d.spec.DeleteAfterTimeout && r.Reached(waitEnd(t, &d.spec)) {
			fate = evictable
		}
		if fate != stays {
			d.left, r.Result.Interest.Namespaces[pod.Namespace] = append(d.left, judged{pod, fate}), true
		}
	}
	d.runClock()
	if len(d.left) == 0 {
		if t.Drain.EmptySince.IsZero() {
			t.Edit().Drain.EmptySince = r.Now
		}
		return len(t.Drain.Replacements) == 0 && d.volumesDetached()
	}
	if !t.Drain.EmptySince.IsZero() {
		t.Edit().Drain.EmptySince = time.Time{}
	}
	for _, pod := range d.left {
		d.explain(pod)
	}
	d.takeTurns()
	r.drains = append(r.drains, d)
	return false
}

// explain gives the blocker for a pod that needs no eviction to leave.
func (d *drain) explain(pod judged) {
	switch {
	case pod.fate == evictable:
	case pod.fate == awaited:
		d.blockOn(pod.Pod, maintenance.WaitingForPod,
			"is left to finish by itself, since %s. It is waited for until %s. Delete it to go on sooner.",
			d.pods.whyAwaited(pod.Pod, &d.spec), maintenance.Stamp(waitEnd(d.Task, &d.spec)))
	case !d.pods.Reached(pod.DeleteTime.Add(stuckAfter)):
		d.blockOn(pod.Pod, maintenance.PodTerminating,
			"is stopping. Its grace period runs until %s.", maintenance.Stamp(pod.DeleteTime))
	default:
		cause := "its kubelet has not confirmed that it stopped"
		if len(pod.Finalizers) > 0 {
			cause = "it waits on the finalizer " + maintenance.Some(pod.Finalizers)
		} else if !d.Observed.Ready {
			cause = "its node is not Ready, so no kubelet confirms that it stopped"
		}
		d.blockOn(pod.Pod, maintenance.PodStuckTerminating,
			"is stuck terminating: %s. Resolve that, or set drain.skipTerminatingAfter.", cause)
	}
}

// blockOn adds a blocker whose message goes on from the pod's name.
func (d *drain) blockOn(pod *inventory.Pod, reason maintenance.Reason, format string, args ...any) {
	d.Blockf(reason, pod.Subject(), "Pod %s %s", pod.Key(), fmt.Sprintf(format, args...))
}

// volumesDetached waits, for a bounded time, for the volumes of the pods that left.
func (d *drain) volumesDetached() bool {
	if d.spec.WaitForVolumes == 0 || d.HasReported(maintenance.TaskVolumesLeft) {
		return true
	}
	attached := slices.Clone(d.Observed.Volumes)
	for _, pod := range d.Pods() {
		for _, claim := range pod.Claims {
			if volume := d.pods.Inventory.Volumes[pod.Namespace+"/"+claim]; volume != nil && !pod.Finished {
				attached = slices.DeleteFunc(attached, func(name string) bool { return name == volume.AttachedAs })
			}
		}
	}
	if len(attached) == 0 {
		return true
	}
	d.pods.Result.Interest.AllWorkloads = true
	if until := d.Drain.EmptySince.Add(d.spec.WaitForVolumes); !d.pods.Reached(until) {
		d.Blockf(maintenance.VolumeAttached, d.Subject(),
			"These volumes are still attached, and are waited for until %s: %s.",
			maintenance.Stamp(until), maintenance.Some(attached))
		return false
	}
	d.ReportOnce(maintenance.TaskVolumesLeft, "VolumesStillAttached",
		"The wait for these volumes to detach has run out: "+maintenance.Some(attached)+".")
	return true
}
