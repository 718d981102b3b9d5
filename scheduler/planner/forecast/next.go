package forecast

import (
	"cmp"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// next returns the jobs that the share can start now, or notes why there are none. reserves means that it needs the
// others to leave the budgets alone until they are free.
func (s *share) next() (unit []*job, reserves bool) {
	if s.waiting == 0 || s.window.over {
		return nil, false
	}
	turn := 1
	for _, q := range s.queues {
		if len(q.jobs) > 0 {
			turn = min(turn, q.turn)
		}
	}
	if s.shape.Waits() && turn == 0 {
		return s.nextGroup()
	}
	own, now := s.ownRefusal(), s.window.run.now
	for _, q := range s.queues {
		if len(q.jobs) == 0 {
			continue
		}
		why := cmp.Or(s.closed(q), own)
		if why.none() && (q.turn > turn || s.busy > 0 && (q.turn > 0 || s.shape.OneZone && q.zone() != s.zone)) {
			why = cause{reason: maintenance.WindowBudgetFull}
		}
		if why.none() {
			why = s.wished(q)
		}
		at := 0
		if why.none() {
			// The first whose node is free, or else the first.
			at = max(slices.IndexFunc(q.jobs, func(j *job) bool { return j.node.holder == nil }), 0)
			why = cmp.Or(s.taken(q.jobs[at:at+1]), s.cluster.budgets.refusal(s, q.jobs[at:at+1]))
			reserves = reserves || q.jobs[at].Kind != maintenance.NodeTask && s.reserves(why)
		}
		if q.waits.note(why, now); why.none() && (unit == nil || s.before(q.jobs[at], unit[0])) {
			unit = []*job{q.jobs[at]}
		}
	}
	return unit, reserves
}

func (q *queue) zone() string { return q.pool.labels[maintenance.DefaultTopologyKey] }

func (s *share) before(a, b *job) bool {
	if s.shape.OneZone && a.queue.zone() != b.queue.zone() {
		return a.queue.zone() < b.queue.zone()
	}
	return a.rank < b.rank
}

// nextGroup needs all the nodes at once.
func (s *share) nextGroup() (unit []*job, reserves bool) {
	var why cause
	if s.busy > 0 || s.ready.After(s.window.run.now) {
		why.reason = maintenance.WindowBudgetFull
		s.cluster.wake(s.ready)
	}
	for _, q := range s.queues {
		if q.turn == 0 && len(q.jobs) > 0 {
			unit, why = append(unit, q.jobs...), cmp.Or(why, s.closed(q))
		}
	}
	for _, q := range s.queues {
		if why.none() && len(q.jobs) > 0 {
			why = s.wished(q)
		}
	}
	if why = cmp.Or(why, s.taken(unit)); why.none() {
		why = s.cluster.budgets.refusal(s, unit)
		reserves = s.reserves(why)
	}
	if s.waitAll(why); !why.none() {
		return nil, reserves
	}
	slices.SortFunc(unit, func(a, b *job) int { return cmp.Compare(a.rank, b.rank) })
	return unit, false
}

func (s *share) reserves(why cause) bool {
	return !why.none() && !s.cluster.idle() && s.busy == 0 && why.reason != maintenance.MinIntervalPending &&
		s.urgency >= 0
}

// ownRefusal is what the window's own settings have against another start.
func (s *share) ownRefusal() cause {
	w, now := s.window, s.window.run.now
	canary := w.spec.Wave(s.stored.Wave).Canary
	switch {
	case s.busy >= max(s.shape.Width-s.failed, 1) || s.cluster.whole.holder == s:
		return cause{reason: maintenance.WindowBudgetFull}
	case !w.spec.EndTime.IsZero() && !now.Before(w.spec.EndTime.Add(-s.typical())):
		return cause{reason: maintenance.WindowBudgetFull}
	case s.ready.After(now):
		s.cluster.wake(s.ready)
		return cause{reason: maintenance.WindowBudgetFull}
	case w.undoing():
	case s.succeeded < canary && s.succeeded+s.busy >= canary:
		return cause{reason: maintenance.WaitingForCanary}
	case s.proved.After(now):
		s.cluster.wake(s.proved)
		return cause{reason: maintenance.WaitingForCanary}
	}
	return cause{}
}

// closed names the hours or the exclusion that keep a queue waiting, and wakes the cluster when they end.
func (s *share) closed(q *queue) cause {
	now := s.window.run.now
	open := s.window.opens(q.calendar, now)
	if open.Equal(now) {
		return cause{}
	}
	// A group may have pools whose hours never meet, which would wake it by turns for ever.
	if now.Sub(recurrence.Later(s.dueTime, s.served)) < mostMonths*month {
		s.cluster.wake(open)
	}
	if end := s.window.spec.EndTime; !end.IsZero() && (open.IsZero() || end.Before(open)) {
		open = end
	}
	return q.calendar.closedBy(now, open)
}

// taken names a window that has one of the nodes.
func (s *share) taken(unit []*job) cause {
	for _, j := range unit {
		if other := j.node.holder; other == s {
			return cause{reason: maintenance.WindowBudgetFull}
		} else if other != nil {
			return cause{maintenance.NodeBusy, other.window}
		}
	}
	return cause{}
}

// waitBehind notes that the share could start something, but for one that is ahead of it.
func (s *share) waitBehind(ahead *share) {
	if unit, _ := s.next(); unit != nil {
		s.waitAll(cause{maintenance.WaitingForTurn, ahead.window})
	}
}

func (s *share) waitAll(why cause) {
	for _, q := range s.queues {
		if len(q.jobs) > 0 && (!s.window.over || why.none()) {
			q.waits.note(why, s.window.run.now)
		}
	}
}
