package planner

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// deadlineWarning is how long before a deadline people hear, at the latest, of a node that is not empty.
const deadlineWarning = 10 * time.Minute

// facesDeadline reports whether the task is one of a group that goes down at a set time, drained or not,
// as a rack does that loses power. Giving its nodes back would only fill them up again.
func (it *item) facesDeadline() bool {
	return it.lane.spec.Together && !it.lane.spec.Deadline.IsZero() && it.drains() && !it.Undoes()
}

// keepsCordon reports whether a task that ends short of its action leaves its node cordoned.
func (p *pass) keepsCordon(it *item, e *ending) bool {
	if e.keep || e.outOfTime && p.drainSpec(it).KeepCordoned {
		return true
	}
	calledOff := e.outcome == maintenance.TaskSkipped || e.outcome == maintenance.TaskCancelled && !e.expired || it.lane.spec.StartTime.After(p.now)
	return it.facesDeadline() && !calledOff && e.outcome != maintenance.TaskSucceeded
}

// warnOfDeadline tells people, once, what is still on a node when its drain would have timed out, or when the
// deadline is near. A drain that starts that late gets a minute first.
func (p *pass) warnOfDeadline(it *item, timeout time.Time) {
	deadline := it.lane.spec.Deadline
	near := deadline.Add(-deadlineWarning)
	if soonest := it.Times.Start.Add(time.Minute); near.Before(soonest) {
		near = soonest
	}
	if it.HasReported(maintenance.WindowBlocked) || it.node == nil || it.Stage != maintenance.Evicting || !p.reached(timeout) && !p.reached(near) && !p.reached(deadline) {
		return
	}
	spec := p.drainSpec(it)
	var left []string
	for _, pod := range p.Inventory.PodsOn(it.Node) {
		if p.fateOf(it, pod, &spec) != stays {
			left = append(left, pod.Key())
		}
	}
	if len(left) > 0 && len(it.Blockers) > 0 {
		it.edit().Reported = append(it.Reported, maintenance.WindowBlocked)
		p.report(it, maintenance.WindowBlocked, "DeadlineAtRisk", "Node "+it.Node+" has its deadline at "+maintenance.Stamp(deadline)+", and still has these pods: "+
			maintenance.Some(left)+". The group stays cordoned and goes on draining. "+summarize(it.Blockers))
	}
}
