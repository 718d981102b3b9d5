package planner

import (
	"cmp"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// runClock keeps the drain's timeout from running while pods are waited for.
func (p *pass) runClock(it *item, awaiting bool) {
	if awaiting && !it.Drain.Awaiting {
		task := it.edit()
		task.Drain.Awaiting, task.Drain.WaitStart = true, cmp.Or(task.Drain.WaitStart, task.Times.Start)
	} else if !awaiting && it.Drain.Awaiting {
		task := it.edit()
		task.Drain.Awaiting, task.Drain.Clock = false, p.now
	}
}

// waitEnd is when the pods that are left to finish by themselves have had their time.
func (it *item) waitEnd(spec *maintenance.Criteria) time.Time {
	return cmp.Or(it.Drain.WaitStart, it.Times.Start).Add(spec.WaitTimeout)
}

// timedOut ends a task that has taken too long to reach its action, or begins deleting its pods if
// an admin asked for that.
func (p *pass) timedOut(it *item) *ending {
	if it.node == nil && it.Hold.Labels == nil && it.Kind == maintenance.NodeTask {
		// Which policies give it more time is not known until the node has been seen.
		return nil
	}
	spec := p.drainSpec(it)
	limit, what := recurrence.Later(it.Times.Start, it.Drain.Clock).Add(spec.Timeout), "The drain did not finish within "+spec.Timeout.String()+"."
	if !it.Drain.ForcedSince.IsZero() && (!spec.DeleteAfterTimeout || !p.reached(limit)) {
		// The option has been withdrawn, or the drain has been given more time.
		it.edit().Drain.ForcedSince = time.Time{}
	}
	switch {
	case it.Stage == maintenance.Preparing || it.lane.spec.Together && it.Stage == maintenance.Evicting && !it.Drain.EmptySince.IsZero():
		// Steps have their own deadlines, and a group is failed by its slowest node.
		return nil
	case it.Stage == maintenance.Emptied || it.Stage == maintenance.Announcing:
		if p.reached(recurrence.Later(it.Times.Start, it.Times.Drained).Add(spec.Timeout)) && len(it.Blockers) > 0 {
			return postponement("The action could not start within %s. %s", spec.Timeout, summarize(it.Blockers))
		}
		return nil
	case it.Drain.Awaiting && spec.DeleteAfterTimeout:
		// At the end of the wait its pods are evicted, and the timeout starts anew.
		return nil
	case !it.Drain.ForcedSince.IsZero():
		limit, what = p.forcedLimit(it), "Pods are left even after they were deleted."
	case it.Drain.Awaiting:
		limit, what = it.waitEnd(&spec), "The pods that were waited for did not finish within "+spec.WaitTimeout.String()+"."
	case !it.Drain.EmptySince.IsZero():
		limit = recurrence.Later(limit, it.Drain.EmptySince.Add(spec.WaitForVolumes+forcedMargin))
	}
	if it.facesDeadline() {
		p.warnOfDeadline(it, limit)
	}
	if !p.reached(limit) {
		return nil
	}
	if spec.DeleteAfterTimeout && it.Stage == maintenance.Evicting && it.Drain.ForcedSince.IsZero() {
		it.edit().Drain.ForcedSince = p.now
		return nil
	}
	if it.facesDeadline() && !p.reached(it.lane.spec.Deadline.Add(spec.WaitTimeout)) {
		return nil
	}
	return failure("%s %s", what, summarize(it.Blockers))
}

// forcedLimit is when the last of the deleted pods should have gone.
func (p *pass) forcedLimit(it *item) time.Time {
	limit := it.Drain.ForcedSince
	for _, moved := range it.Drain.Moved {
		limit = recurrence.Later(limit, moved.Time)
	}
	if p.Inventory != nil {
		for _, pod := range p.Inventory.PodsOn(it.Node) {
			limit = recurrence.Later(limit, pod.DeleteTime)
		}
	}
	return limit.Add(forcedMargin)
}
