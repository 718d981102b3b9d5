package rollout

import (
	"cmp"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// surge replaces nodes a few at a time, and one zone at a time. Up to maxSurge get their successors before they are
// drained, and up to maxUnavailable afterwards.
type surge struct {
	inPlace
}

func (s surge) offer(q *queue, room rules.Slots) {
	extra, down := q.Spec.Strategy.MaxSurge.OrNone(len(q.Tasks)), q.Spec.MaxUnavailable.OrNone(len(q.Tasks))
	for _, t := range q.Tasks {
		if t.Surging() || t.Standing() == maintenance.TaskFailed && t.Spare() {
			extra--
		} else if t.ReplacesAfter() {
			down--
		}
	}
	for _, t := range withinRoom(oneZone(q, q.takeUnreplaced()), room) {
		switch {
		case t.Successor.Ordered():
			s.order(q, t)
		case extra > 0:
			extra--
			s.order(q, t)
		case down > 0:
			down, q.ready = down-1, append(q.ready, t)
		default:
			q.Blockf(maintenance.WindowBudgetFull, "The window's maxSurge of %s and maxUnavailable of %s are in use. "+
				"The next node starts when one has been replaced. A failed task keeps its extra node until :retry or "+
				":skip.",
				q.Spec.Strategy.MaxSurge, q.Spec.MaxUnavailable)
		}
	}
}

func (surge) shape(s *Shape, spec *maintenance.WindowSpec, size int) {
	extra := spec.Strategy.MaxSurge.OrNone(size)
	s.Width, s.StandIns, s.OneZone = extra+spec.MaxUnavailable.OrNone(size), extra > 0, true
}

// oneZone keeps the tasks of the zone that has work under way, or else of the first zone by name.
func oneZone(q *queue, tasks pass.Unit) pass.Unit {
	if len(tasks) == 0 {
		return nil
	}
	zone := slices.MinFunc(tasks, func(a, b *pass.Task) int { return cmp.Compare(a.Zone(), b.Zone()) }).Zone()
	if at := slices.IndexFunc(q.Tasks, func(t *pass.Task) bool { return t.InFlight() || t.Surging() }); at >= 0 {
		zone = q.Tasks[at].Zone()
	}
	if tasks = slices.DeleteFunc(tasks, func(t *pass.Task) bool { return t.Zone() != zone }); len(tasks) == 0 {
		q.Blockf(maintenance.WaitingForTurn, "A surge takes one zone at a time, and zone %q is not done.", zone)
	}
	return tasks
}
