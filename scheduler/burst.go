package scheduler

import (
	"time"

	"github.com/drydock-k8s/drydock/store"
)

const (
	// burstTurns is how many turns in a row may find new windows before they count as a burst.
	burstTurns = 3
	// A burst gathers for gatherTime for each window that the last turn found, up to longestGather. So the
	// wait grows only while more than one arrives in each gatherTime.
	gatherTime    = 200 * time.Millisecond
	longestGather = time.Second
)

// burst follows windows that are booked one right after another. A pass weighs every open window, so
// one pass for each would make the burst cost the square of its size.
type burst struct {
	turns       int
	began, last time.Time
	gather      time.Duration
}

// note records a turn that found so many new windows.
func (b *burst) note(now time.Time, found int) {
	if now.After(b.end()) {
		*b = burst{began: now}
	}
	b.turns, b.last, b.gather = b.turns+1, now, gatherTime
	if b.on(now) {
		b.gather = min(time.Duration(found)*gatherTime, longestGather)
	}
}

// end is when the burst is over, unless another window has come.
func (b *burst) end() time.Time { return b.last.Add(b.gather + gatherTime) }

func (b *burst) on(now time.Time) bool { return b.turns > burstTurns && now.Before(b.end()) }

// rest is how long a cluster with no node at work lets bookings gather. Only one whose windows all
// start later rests for longer than gatherTime.
func (b *burst) rest(now time.Time, workload store.Workload) time.Duration {
	if !b.on(now) {
		return 0
	}
	until := b.last.Add(b.gather)
	for _, work := range workload {
		if work.Window.Spec.StartTime.Before(until) {
			return min(until.Sub(now), gatherTime)
		}
	}
	return until.Sub(now)
}
