package maintenance

import (
	"slices"
	"sort"
	"time"
)

// MaxBookedAhead keeps a frequent rule with a long lead time from flooding the list of windows.
const MaxBookedAhead = 10

// Series is how far a schedule has got. It is stored in the transaction that books a window.
type Series struct {
	// Cursor is the time up to which every occurrence has been dealt with.
	Cursor time.Time `json:"cursor"`
	// Booked are the windows that have not been seen to finish, in time order.
	Booked []Occurrence `json:"booked,omitempty"`
	// Spent are future occurrences whose window has finished, as when someone cancelled it. They get
	// no second one when an edit moves the cursor back.
	Spent []time.Time `json:"spent,omitempty"`
	// First lists the IDs of the tasks that have waited longest for their turn.
	First    []string  `json:"first,omitempty"`
	LastMiss time.Time `json:"lastMiss,omitzero"`
	// Problem says why the next window could not be booked, and Retry when that is tried again.
	Problem string    `json:"problem,omitzero"`
	Retry   time.Time `json:"retry,omitzero"`
}

// Occurrence is a window that a schedule has booked.
type Occurrence struct {
	Time   time.Time `json:"time"`
	Window string    `json:"window"`
	UID    string    `json:"uid"`
}

// Origin ties a window to the schedule that booked it.
type Origin struct {
	Schedule string `json:"schedule"`
	// After is the window of the same schedule that has to finish first.
	After string `json:"after,omitzero"`
	// Withdrawn means that a change to the schedule cancelled the window, so another may take its ID.
	Withdrawn bool `json:"withdrawn,omitzero"`
}

// Has reports whether a future occurrence has, or has had, its window.
func (s *Series) Has(at time.Time) bool {
	return slices.ContainsFunc(s.Spent, at.Equal) ||
		slices.ContainsFunc(s.Booked, func(o Occurrence) bool { return o.Time.Equal(at) })
}

// Add notes a window that has just been booked.
func (s *Series) Add(o Occurrence) {
	s.Booked = append(s.Booked, o)
	slices.SortFunc(s.Booked, func(a, b Occurrence) int { return a.Time.Compare(b.Time) })
}

// SeriesStep is what a schedule has to do next.
type SeriesStep struct {
	// Missed is the first, and MissedUntil the last, of the occurrences that can no longer run.
	Missed, MissedUntil time.Time
	// Book is the occurrence to book now.
	Book time.Time
	// Wake is when there will be one, if there is none now.
	Wake time.Time
}

// Next finds the series' next step. Of the occurrences whose time has come, only the latest can run,
// and only while time remains: an outage never ends in a burst.
func (s *Series) Next(schedule *Schedule, now time.Time) (step SeriesStep) {
	next := s.unbooked(schedule, s.Cursor)
	if !next.IsZero() && !next.After(now) {
		latest := schedule.latest(next, now)
		runs := now.Before(latest.Add(schedule.Duration))
		if !runs {
			return SeriesStep{Missed: next, MissedUntil: latest}
		}
		if latest.After(next) {
			return SeriesStep{Missed: next, MissedUntil: schedule.latest(next, latest.Add(-time.Second))}
		}
		return SeriesStep{Book: next}
	}
	ahead := slices.DeleteFunc(slices.Clone(s.Booked), func(o Occurrence) bool {
		return !o.Time.After(now) || o.Time.After(next)
	})
	switch due := next.Add(-schedule.LeadTime); {
	case next.IsZero():
	case len(ahead) >= MaxBookedAhead:
		step.Wake = ahead[0].Time
	case due.After(now):
		step.Wake = due
	case s.Retry.After(now):
		step.Wake = slices.MinFunc([]time.Time{s.Retry, next}, time.Time.Compare)
	default:
		step.Book = next
	}
	return step
}

func (s *Series) unbooked(schedule *Schedule, after time.Time) time.Time {
	for _, at := range schedule.Upcoming(after, len(s.Booked)+len(s.Spent)+1) {
		if !s.Has(at) {
			return at
		}
	}
	return time.Time{}
}

// latest finds the last occurrence from first up to limit by halving, since an outage may span millions.
func (s *Schedule) latest(first, limit time.Time) time.Time {
	at := func(seconds int) time.Time { return first.Add(time.Duration(seconds) * time.Second) }
	return at(sort.Search(int(limit.Sub(first)/time.Second), func(seconds int) bool {
		next := s.Upcoming(at(seconds), 1)
		return len(next) == 0 || next[0].After(limit)
	}))
}

// Rotate works out who goes first after a window that left these tasks unreached. Those that were
// first already stay ahead of the rest, so that every node gets its turn however short the windows
// are. If none of them was reached they are stuck, and must not keep the rest waiting.
func (s *Series) Rotate(unreached []string) {
	was := make(map[string]bool, len(s.First))
	for _, id := range s.First {
		was[id] = true
	}
	again := slices.DeleteFunc(slices.Clone(unreached), func(id string) bool { return !was[id] })
	if len(again) == 0 || len(again) == len(s.First) {
		again = unreached
	}
	s.First = again
}
