package forecast

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

const (
	// moment is the least that a job takes from now, and so what is left of one that is overdue.
	moment = 100 * time.Millisecond
	// mostTries is how often closing hours give a job back. Each try moves some pods, so one of them gets through.
	mostTries = 2
)

// start takes a unit out of its queues, unless the share has to get ready first.
func (s *share) start(unit []*job) {
	if now := s.window.run.now; s.ready.IsZero() {
		if s.ready = now; s.begin.IsZero() {
			s.begin = now.Add(s.gatesOpenFor(unit[0]))
			s.ready = s.begin
		}
		if s.steps != nil {
			s.ready = s.ready.Add(s.steps.of[setUp])
		}
		if s.ready.After(now) {
			return
		}
	}
	for _, j := range unit {
		// It is at the front, or behind a few whose nodes are busy.
		q := j.queue
		at := slices.Index(q.jobs, j)
		copy(q.jobs[1:], q.jobs[:at])
		q.jobs, s.waiting = q.jobs[1:], s.waiting-1
	}
	s.play(unit, false)
}

// gatesOpenFor is how long the gates are watched before the first start. They are taken to be open.
func (s *share) gatesOpenFor(j *job) (longest time.Duration) {
	w := s.window
	ids := slices.Concat(w.spec.Gates, w.spec.Wave(s.stored.Wave).Gates)
	for _, policy := range j.node.pool.policies {
		ids = append(ids, policy.Gates...)
	}
	for _, id := range ids {
		if gate := w.run.fleet.Rules.Gates[id]; gate != nil {
			longest = max(longest, gate.OpenFor)
		}
	}
	return longest
}

// play works out when a unit ends, and has it hold its nodes until then. With resumed, what its tasks have recorded
// counts.
func (s *share) play(unit []*job, resumed bool) {
	now := s.window.run.now
	recorded := func(j *job) (times maintenance.TaskTimes) {
		if resumed {
			return j.Times
		}
		return times
	}
	t := now
	for _, j := range unit {
		j.start = cmp.Or(recorded(j).Start, t)
	}
	t = s.provision(unit, t)
	acting := !recorded(unit[0]).Maintain.IsZero()
	drained := s.drain(unit, t, recorded)
	var cut time.Time
	if !acting {
		cut = s.cutOff(unit[0], drained)
	}
	for _, j := range unit {
		times, took := recorded(j), j.pace.of
		verifying := cmp.Or(times.Verify, recurrence.Later(now, cmp.Or(times.Maintain, drained).Add(took[act])))
		end := verifying.Add(took[verify])
		if !times.Maintain.IsZero() && s.lacksSuccessor(j) {
			end = cmp.Or(j.Successor.OrderTime, end).Add(took[provision])
		}
		j.end = cmp.Or(cut, recurrence.Later(now.Add(moment), end))
		s.hold(j, cut.IsZero())
	}
}

// cutOff is when a job that has not reached its action is given back. It is zero if that is after until.
func (s *share) cutOff(j *job, until time.Time) (cut time.Time) {
	w, now := s.window, s.window.run.now
	// Closing hours do not take back a cordoned pool, or a successor.
	if !s.shape.Replaces && j.tries < mostTries {
		if closes := j.queue.calendar.closes(now, until); w.Override(closes) == "" {
			cut = closes
		}
	}
	if w.spec.Ended(cmp.Or(cut, until)) {
		return recurrence.Later(w.spec.EndTime, now)
	}
	return cut
}

func (s *share) lacksSuccessor(j *job) bool {
	return s.shape.Replaces && j.Kind == maintenance.NodeTask && !j.Undoes() && !j.Successor.Verified()
}

// provision returns when the unit's successors are there, and its drains may start.
func (s *share) provision(unit []*job, from time.Time) time.Time {
	ready := from
	for _, j := range unit {
		if s.lacksSuccessor(j) {
			ready = recurrence.Later(ready, cmp.Or(j.Successor.OrderTime, from).Add(j.pace.of[provision]))
		}
	}
	if ready.Equal(from) {
		return from
	}
	return cmp.Or(s.window.opens(unit[0].queue.calendar, ready), ready)
}

// drain returns when the unit's actions may start. Only a pool that parks has more than one batch.
func (s *share) drain(unit []*job, t time.Time, recorded func(*job) maintenance.TaskTimes) time.Time {
	w, size := s.window, len(unit)
	if s.shape.Parks {
		size = s.shape.Width
	}
	var last time.Time
	for batch := range slices.Chunk(unit, size) {
		if !last.IsZero() {
			t = recurrence.Later(t, w.soak(last, s.shape.BatchSoak))
			t = cmp.Or(w.opens(batch[0].queue.calendar, t), t)
		}
		for _, j := range batch {
			times, from := recorded(j), t
			if !times.Start.IsZero() && j.Stage != maintenance.Parked {
				from = times.Start
			}
			drained := cmp.Or(times.Drained, times.Maintain)
			if drained.IsZero() {
				drained = recurrence.Later(w.run.now, s.pods.drain(j, from))
			}
			last = recurrence.Later(last, drained)
		}
	}
	if !s.shape.Parks {
		return last
	}
	t = recurrence.Later(w.run.now, w.soak(last, s.shape.PoolSoak))
	return cmp.Or(w.opens(unit[0].queue.calendar, t), t)
}

// hold keeps a job's node and its place in the budgets until its end. One that does not finish then waits again.
func (s *share) hold(j *job, finishes bool) {
	c, r := s.cluster, s.window.run
	if s.busy == 0 {
		s.busySince = r.now
	}
	j.node.holder, j.tries = s, j.tries+1
	s.busy, s.served, s.zone = s.busy+1, j.start, j.queue.zone()
	c.budgets.change(s, j, 1, j.start)
	r.at(j.end, func() {
		c.budgets.change(s, j, -1, r.now)
		if j.node.holder, s.busy = nil, s.busy-1; s.busy == 0 {
			s.working += r.now.Sub(s.busySince)
		}
		if !finishes {
			j.start, j.end = time.Time{}, time.Time{}
			j.queue.jobs, s.waiting = slices.Insert(j.queue.jobs, 0, j), s.waiting+1
		} else if s.end = r.now; j.Kind == maintenance.NodeTask {
			took := j.end.Sub(j.start)
			at, _ := slices.BinarySearch(s.took, took)
			s.took = slices.Insert(s.took, at, took)
			s.noteSuccess(r.now)
		} else if s.window.spec.ChangeType != maintenance.Rotation {
			s.succeeded++
		}
		if s.window.spec.Verify.WorkloadsHealthy {
			s.ready = recurrence.Later(s.ready, j.replaced)
		}
		c.stir()
		s.settle()
	})
}
