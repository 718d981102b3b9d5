package planner

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// stuckAfter is how long past its grace period a pod may take before it counts as stuck.
	stuckAfter = 5 * time.Second
	// forcedMargin is the time that deleted pods get on top of their grace periods.
	forcedMargin = time.Minute
)

// drain is one node that is being emptied, during a pass.
type drain struct {
	*item
	spec maintenance.Criteria
	// due are the pods whose turn it is to be evicted, and left counts all that have yet to go.
	due  []*inventory.Pod
	left int
}

// drainNode takes one look at a node that is being emptied, and reports whether its criteria are met.
func (p *pass) drainNode(it *item) bool {
	if it.node == nil {
		return false
	}
	d := &drain{item: it, spec: p.drainSpec(it)}
	pods := p.Inventory.PodsOn(it.Node)
	p.noteEvicted(it)
	p.noteReturned(it)
	p.tendReplacements(it)
	awaiting := false
	fates := make([]fate, len(pods))
	for i, pod := range pods {
		if fates[i] = p.fateOf(it, pod, &d.spec); fates[i] == awaited && d.spec.DeleteAfterTimeout && p.reached(it.waitEnd(&d.spec)) {
			fates[i] = evictable
		}
		if fates[i] != stays {
			awaiting = awaiting || fates[i] == awaited
			d.left++
			p.result.Interest.Namespaces[pod.Namespace] = true
		}
	}
	p.runClock(it, awaiting)
	if d.left == 0 {
		return p.confirmEmpty(d)
	}
	if !it.Drain.EmptySince.IsZero() {
		it.edit().Drain.EmptySince = time.Time{}
	}
	for i, pod := range pods {
		switch fates[i] {
		case leaving:
			it.wait(p.terminating(it, pod))
		case awaited:
			it.wait(p.blocker(maintenance.WaitingForPod, pod.Subject(), "Pod %s is left to finish by itself, since %s. It is waited for until %s. Delete it to go on sooner.",
				pod.Key(), p.whyAwaited(pod, &d.spec), maintenance.Stamp(it.waitEnd(&d.spec))))
		case stays, evictable:
		}
	}
	p.takeTurns(d, pods, fates)
	p.drains = append(p.drains, d)
	return false
}

// confirmEmpty waits for volumes and replacements, and then looks again, live, for a pod that was
// bound just before the cordon took effect.
func (p *pass) confirmEmpty(d *drain) bool {
	it := d.item
	if it.Drain.EmptySince.IsZero() {
		it.edit().Drain.EmptySince = p.now
	}
	if len(it.Drain.Replacements) > 0 || !p.volumesDetached(d) || !p.shows(it) {
		return false
	}
	if it.lane.spec.Together && it.lane.has(func(other *item) bool { return other.Stage == maintenance.Evicting && p.refilled(other) }) {
		// The slowest node holds the group, and all are looked at once it is empty.
		return true
	}
	look := p.look(it, it.Drain.EmptySince)
	return look != nil && p.drained(it, look)
}

// drained reports whether a live look meets the drain criteria.
func (p *pass) drained(it *item, look *inventory.Look) bool {
	spec := p.drainSpec(it)
	return look.Node.Unschedulable && !slices.ContainsFunc(look.Pods, func(pod *inventory.Pod) bool { return p.fateOf(it, pod, &spec) != stays })
}

// refilled reports whether a pod that has to leave has landed on a node that was drained.
func (p *pass) refilled(it *item) bool {
	return it.drains() && it.node != nil && !p.drained(it, &inventory.Look{Node: it.node, Pods: p.Inventory.PodsOn(it.Node)})
}

func (p *pass) terminating(it *item, pod *inventory.Pod) maintenance.Blocker {
	if !p.reached(pod.DeleteTime.Add(stuckAfter)) {
		return p.blocker(maintenance.PodTerminating, pod.Subject(), "Pod %s is stopping. Its grace period runs until %s.", pod.Key(), maintenance.Stamp(pod.DeleteTime))
	}
	cause := "its kubelet has not confirmed that it stopped"
	if len(pod.Finalizers) > 0 {
		cause = "it waits on the finalizer " + maintenance.Some(pod.Finalizers)
	} else if !it.node.Ready {
		cause = "its node is not Ready, so no kubelet confirms that it stopped"
	}
	return p.blocker(maintenance.PodStuckTerminating, pod.Subject(),
		"Pod %s is stuck terminating: %s. Resolve that, or set drain.skipTerminatingAfter.", pod.Key(), cause)
}

// volumesDetached waits, for a bounded time, for the volumes of the pods that left.
func (p *pass) volumesDetached(d *drain) bool {
	if d.spec.WaitForVolumes == 0 || d.HasReported(maintenance.TaskVolumesLeft) {
		return true
	}
	attached := slices.Clone(d.node.Volumes)
	for _, pod := range p.Inventory.PodsOn(d.Node) {
		for _, claim := range pod.Claims {
			if volume := p.Inventory.Volumes[pod.Namespace+"/"+claim]; volume != nil && !pod.Finished {
				attached = slices.DeleteFunc(attached, func(name string) bool { return name == volume.AttachedAs })
			}
		}
	}
	if len(attached) == 0 {
		return true
	}
	p.result.Interest.AllWorkloads = true
	until := d.Drain.EmptySince.Add(d.spec.WaitForVolumes)
	if !p.reached(until) {
		d.wait(p.blocker(maintenance.VolumeAttached, nodeSubject(d.Node), "These volumes are still attached, and are waited for until %s: %s.",
			maintenance.Stamp(until), maintenance.Some(attached)))
		return false
	}
	d.edit().Reported = append(d.Reported, maintenance.TaskVolumesLeft)
	p.report(d.item, maintenance.TaskVolumesLeft, "VolumesStillAttached", "The wait for these volumes to detach has run out: "+maintenance.Some(attached)+".")
	return true
}

// noteEvicted adds the evictions that have been accepted to the task's record.
func (p *pass) noteEvicted(it *item) {
	for _, removed := range p.removals()[it.Node] {
		if !removed.start.Before(it.Times.Start) {
			p.noteMoved(it, removed.pod, removed.end, false)
		}
	}
}

func (p *pass) noteMoved(it *item, pod *inventory.Pod, when time.Time, deleted bool) {
	if movedEntry(it.Task, pod) != nil {
		return
	}
	task := it.edit()
	task.Drain.Moved = append(task.Drain.Moved, maintenance.MovedPod{
		Namespace: pod.Namespace, Name: pod.Name, UID: pod.UID, Owner: pod.Owner.String(),
		Time: when, Late: pod.CreateTime.After(it.Times.Start), Deleted: deleted,
	})
}

func movedEntry(task *maintenance.Task, pod *inventory.Pod) *maintenance.MovedPod {
	if at := slices.IndexFunc(task.Drain.Moved, func(moved maintenance.MovedPod) bool { return moved.UID == pod.UID }); at >= 0 {
		return &task.Drain.Moved[at]
	}
	return nil
}
