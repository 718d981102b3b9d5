package drain

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

const (
	// forcedMargin is the time that deleted pods get on top of their grace periods.
	forcedMargin = time.Minute
	// deadlineWarning is how long before a deadline people hear, at the latest, of a node that is not empty.
	deadlineWarning = 10 * time.Minute
)

// runClock keeps the drain's timeout from running while pods are waited for.
func (d *drain) runClock() {
	awaiting := slices.ContainsFunc(d.left, func(pod judged) bool { return pod.fate == awaited })
	if awaiting == d.Drain.Awaiting {
		return
	}
	state := &d.Edit().Drain
	if state.Awaiting = awaiting; awaiting {
		state.WaitStart = cmp.Or(state.WaitStart, d.Times.Start)
	} else {
		state.Clock = d.pods.Now
	}
}

// waitEnd is when the pods that are left to finish by themselves have had their time.
func waitEnd(t *pass.Task, spec *maintenance.Criteria) time.Time {
	return cmp.Or(t.Drain.WaitStart, t.Times.Start).Add(spec.WaitTimeout)
}

// TimedOut ends a task that has taken too long to reach its action, or begins deleting its pods if an admin asked for
// that.
func (r *Drainer) TimedOut(t *pass.Task) *pass.Ending {
	if t.OnNode() && t.Labels() == nil {
		// Which policies give it more time is not known until the node has been seen.
		return nil
	}
	spec, empty := t.Criteria(), !t.Drain.EmptySince.IsZero()
	limit := recurrence.Later(t.Times.Start, t.Drain.Clock).Add(spec.Timeout)
	what := "The drain did not finish within " + timetext.FormatDuration(spec.Timeout) + "."
	if !t.Drain.ForcedSince.IsZero() && (!spec.DeleteAfterTimeout || !r.Reached(limit)) {
		// The option has been withdrawn, or the drain has been given more time.
		t.Edit().Drain.ForcedSince = time.Time{}
	}
	switch {
	case t.Stage == maintenance.Preparing || t.Window.Course.Grouped && t.Stage == maintenance.Evicting && empty:
		// Steps have their own deadlines, and a group is failed by its slowest node.
		return nil
	case t.Stage == maintenance.Emptied || t.Stage == maintenance.Announcing:
		if r.Reached(recurrence.Later(t.Times.Start, t.Times.Drained).Add(spec.Timeout)) && len(t.Blockers) > 0 {
			return pass.Postponement("The action could not start within %s. %s", timetext.FormatDuration(spec.Timeout),
				pass.Summarize(t.Blockers))
		}
		return nil
	case t.Drain.Awaiting && spec.DeleteAfterTimeout:
		// At the end of the wait its pods are evicted, and the timeout starts anew.
		return nil
	case !t.Drain.ForcedSince.IsZero():
		limit, what = forcedLimit(t), "Pods are left even after they were deleted."
	case t.Drain.Awaiting:
		limit = waitEnd(t, &spec)
		what = "The pods that were waited for did not finish within " +
			timetext.FormatDuration(spec.WaitTimeout) + "."
	case empty:
		limit = recurrence.Later(limit, t.Drain.EmptySince.Add(spec.WaitForVolumes+forcedMargin))
	}
	if t.FacesDeadline() {
		r.warnOfDeadline(t, &spec, limit)
	}
	switch {
	case !r.Reached(limit):
	case spec.DeleteAfterTimeout && t.Stage == maintenance.Evicting && t.Drain.ForcedSince.IsZero():
		t.Edit().Drain.ForcedSince = r.Now
	case !t.FacesDeadline() || r.Reached(t.Window.Course.GoesDown.Add(spec.WaitTimeout)):
		return pass.Failure("%s %s", what, pass.Summarize(t.Blockers))
	}
	return nil
}

// forcedLimit is when the last of the deleted pods should have gone.
func forcedLimit(t *pass.Task) time.Time {
	limit := LastMove(t, t.Drain.ForcedSince)
	for _, pod := range t.Pods() {
		limit = recurrence.Later(limit, pod.DeleteTime)
	}
	return limit.Add(forcedMargin)
}

// warnOfDeadline tells people, once, what is still on a node when its drain would have timed out, or when the deadline
// is near. A drain that starts that late gets a minute first.
func (r *Drainer) warnOfDeadline(t *pass.Task, spec *maintenance.Criteria, timeout time.Time) {
	deadline := t.Window.Course.GoesDown
	near := recurrence.Later(deadline.Add(-deadlineWarning), t.Times.Start.Add(time.Minute))
	if t.HasReported(maintenance.WindowBlocked) || t.Sight != pass.Seen || t.Stage != maintenance.Evicting ||
		!r.Reached(timeout) && !r.Reached(near) && !r.Reached(deadline) {
		return
	}
	var left []string
	for _, pod := range r.having(t, spec, leaving, awaited, evictable) {
		left = append(left, pod.Key())
	}
	if len(left) > 0 && len(t.Blockers) > 0 {
		t.ReportOnce(maintenance.WindowBlocked, "DeadlineAtRisk", fmt.Sprintf(
			"Node %s has its deadline at %s, and still has these pods: %s. The group stays cordoned and goes on "+
				"draining. %s", t.Node, maintenance.Stamp(deadline), maintenance.Some(left),
			pass.Summarize(t.Blockers)))
	}
}
