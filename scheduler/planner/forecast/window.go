package forecast

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/rollout"
)

// window takes a window through its waves.
type window struct {
	*maintenance.Booked
	run *run
	// spec is what binds the work. In a rollback it differs from the one that was booked.
	spec *maintenance.WindowSpec
	// occurrence means that a schedule has yet to book it.
	occurrence bool
	shares     []*share
	// waves are the indexes of those that have yet to end, in their order.
	waves []int
	// open means that the first of them has begun, and over that the window's end has come.
	open, over, ended bool
	end               time.Time
}

func (r *run) add(booked *maintenance.Booked, occurrence bool) *window {
	w := &window{Booked: booked, run: r, spec: &booked.Spec, occurrence: occurrence}
	if w.undoing() {
		w.spec = rollout.Reversed(booked.Window)
	}
	tasks := map[string][]*maintenance.Task{}
	for _, t := range booked.Tasks {
		tasks[t.Cluster] = append(tasks[t.Cluster], t)
	}
	for _, stored := range booked.Shares {
		if c := r.cluster(stored.Cluster); c != nil {
			w.shares, w.waves = append(w.shares, newShare(w, c, stored, tasks[c.ID])), append(w.waves, stored.Wave)
		}
	}
	slices.Sort(w.waves)
	if w.waves = slices.Compact(w.waves); w.undoing() {
		slices.Reverse(w.waves)
	} else {
		// A wave that has been let through is not waited for again, though a retry can give it work.
		w.waves = slices.DeleteFunc(w.waves, func(index int) bool { return index < w.Status.Rollout.Wave })
	}
	if !occurrence {
		r.left++
	}
	r.at(w.spec.StartTime, w.begin)
	if !w.spec.EndTime.IsZero() {
		r.at(w.spec.EndTime, w.expire)
	}
	return w
}

func (w *window) undoing() bool { return w.Control.Rollback.Made() }

func (w *window) urgency() int {
	switch w.State {
	case maintenance.WindowPendingApproval, maintenance.WindowPaused, maintenance.WindowHalted:
		return -1
	default:
		return rollout.Urgency(w.spec, w.run.now)
	}
}

// begin lets the shares of the next wave start, and has the later ones wait.
func (w *window) begin() {
	w.open = true
	for _, s := range w.shares {
		if at := slices.Index(w.waves, s.stored.Wave); at > 0 {
			s.waitAll(cause{reason: maintenance.WaitingForWave})
		} else if !s.due {
			s.due, s.dueTime, s.cluster.active = true, w.run.now, append(s.cluster.active, s)
			s.cluster.stir()
			s.settle()
		}
	}
	w.advance()
}

// advance goes on once a wave's shares are done: to its soak, to the next wave, or to the end.
func (w *window) advance() {
	if !w.open || w.ended || slices.ContainsFunc(w.shares, func(s *share) bool { return s.due && !s.done }) {
		return
	}
	if len(w.waves) == 0 {
		if w.ended, w.end = true, w.run.now; !w.occurrence {
			w.run.left--
		}
		return
	}
	index := w.waves[0]
	w.open = false
	w.run.at(w.soakEnd(index), func() {
		w.waves = w.waves[1:]
		w.begin()
	})
}

func (w *window) soakEnd(index int) time.Time {
	worked := slices.ContainsFunc(w.shares, func(s *share) bool { return s.stored.Wave == index && s.succeeded > 0 })
	if !worked || w.undoing() || w.Control.Cancelled {
		return w.run.now
	}
	since := w.run.now
	if status := w.Status.Rollout; status.Wave == index {
		since = cmp.Or(status.SoakSince, since)
	}
	end := w.soak(since, w.spec.Wave(index).Soak)
	if w.spec.Ended(end) {
		return w.spec.EndTime
	}
	return end
}

// soak is when one ends, which a person may have cut short.
func (w *window) soak(since time.Time, length time.Duration) time.Time {
	if w.Control.Completed.Time.After(since) {
		return since
	}
	return since.Add(length)
}

// expire gives up the tasks that have not started.
func (w *window) expire() {
	w.over = true
	for _, s := range w.shares {
		s.waitAll(cause{})
		s.settle()
	}
}

// opens is the first time from t on at which hours and exclusions let a job start, or zero.
func (w *window) opens(c *calendar, t time.Time) time.Time {
	open := c.opens(t)
	if open.Equal(t) || w.Override(t) != "" {
		return t
	}
	if lift := w.spec.OverrideTime(); !lift.IsZero() && (open.IsZero() || lift.Before(open)) {
		return lift
	}
	return open
}
