package booking

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// lockedSeries is a schedule and its series under their locks.
type lockedSeries struct {
	w        *store.Writer
	schedule *maintenance.Schedule
	series   *maintenance.Series
}

// collect takes the finished windows that hold no node out of the series, and notes whom they did not reach.
func (s *lockedSeries) collect(ctx context.Context) error {
	var open []maintenance.Occurrence
	for _, booked := range s.series.Booked {
		window, err := s.windowOf(ctx, booked)
		if err != nil {
			return err
		}
		// Or a bad change would strand one more node at every occurrence. A repair expects broken nodes.
		if window != nil &&
			(!window.State.Final() || window.Status.Progress.Holding > 0 && !window.Spec.ChangeType.Urgent()) {
			open = append(open, booked)
			continue
		}
		s.series.Spent = append(s.series.Spent, booked.Time)
		if window != nil && !window.Status.BeginTime.IsZero() {
			unreached, err := s.w.Windows.UnreachedTasks(ctx, window.ID)
			if err != nil {
				return err
			}
			s.series.Rotate(unreached)
		} else if window != nil && window.State == maintenance.WindowExpired {
			s.miss(booked.Time, fmt.Sprintf("The occurrence of %s did not run: %s ended before any work could start.",
				maintenance.Stamp(booked.Time), window.Name()))
		}
	}
	s.series.Booked = open
	s.series.Spent = slices.DeleteFunc(s.series.Spent, func(at time.Time) bool {
		return !at.After(s.w.Now()) && !at.After(s.series.Cursor)
	})
	return nil
}

// windowOf returns nil if the window has been deleted, even if another has taken its ID.
func (s *lockedSeries) windowOf(ctx context.Context, booked maintenance.Occurrence) (*maintenance.Window, error) {
	window, err := s.w.Windows.Peek(ctx, booked.Window)
	if window != nil && window.UID != booked.UID {
		window = nil
	}
	return window, err
}

// next passes over the occurrences that can no longer run.
func (s *lockedSeries) next() maintenance.SeriesStep {
	for {
		step := s.series.Next(s.schedule, s.w.Now())
		if step.Missed.IsZero() {
			return step
		}
		which := "The occurrence of " + maintenance.Stamp(step.Missed)
		if step.MissedUntil.After(step.Missed) {
			which = "The occurrences from " + maintenance.Stamp(step.Missed) + " to " +
				maintenance.Stamp(step.MissedUntil)
		}
		s.series.Cursor = step.MissedUntil
		s.miss(step.MissedUntil, which+" did not run, since no window was booked in time, "+
			"as happens while the service is down.")
	}
}

func (s *lockedSeries) miss(at time.Time, message string) {
	s.series.LastMiss = at
	s.w.Record(s.schedule.Event("missed", message))
}

// idStillTaken reports whether a withdrawn window has yet to give up the occurrence's ID.
func (s *lockedSeries) idStillTaken(ctx context.Context, at time.Time) (bool, error) {
	old, err := s.w.Windows.Peek(ctx, s.schedule.WindowID(at))
	return old != nil && old.Control.Origin.Withdrawn && !old.State.Final(), err
}

// book stores an attempt's window. A refusal is tried again until the occurrence is due, and is then a miss.
func (s *lockedSeries) book(ctx context.Context, a attempt) error {
	series := s.series
	if a.refusal != nil {
		series.Problem = fmt.Sprintf("The window for %s was refused: %s.", maintenance.Stamp(a.at), a.refusal.Message)
		if series.Retry = s.w.Now().Add(refusalRetry); !a.at.After(s.w.Now()) {
			series.Cursor = a.at
			s.miss(a.at, series.Problem)
		}
		return nil
	}
	old, err := s.w.Windows.Peek(ctx, a.booking.id)
	if old != nil && old.Control.Origin.Withdrawn {
		err = s.w.Windows.Delete(ctx, old.ID, (*maintenance.Window).Deletable)
	}
	if err != nil {
		return err
	}
	a.booking.control = maintenance.Control{
		Creator: s.schedule.Creator, Editor: s.schedule.Editor, Origin: maintenance.Origin{Schedule: s.schedule.ID},
	}
	result, err := a.booking.Store(ctx, s.w)
	if err != nil {
		return err
	}
	series.Add(maintenance.Occurrence{Time: a.at, Window: result.Window.ID, UID: result.Window.UID})
	series.Cursor, series.Problem, series.Retry = a.at, "", time.Time{}
	return nil
}

// queue lets one window go ahead, with the unreached nodes first, and has the others wait for it. One
// that is still waiting when the next is due is dropped, or they would all run back to back. It
// returns the earlier of wake and the time at which it has to look again.
func (s *lockedSeries) queue(ctx context.Context, wake time.Time) (time.Time, error) {
	var head string
	var lead *maintenance.Window
	windows := make([]*maintenance.Window, len(s.series.Booked))
	for i, booked := range s.series.Booked {
		window, err := s.windowOf(ctx, booked)
		if err != nil {
			return wake, err
		}
		// A window that someone has postponed does not block those that now come before it.
		windows[i] = window
		if window != nil &&
			(lead == nil || !lead.Begun() && (window.Begun() || window.Spec.StartTime.Before(lead.Spec.StartTime))) {
			lead, head = window, window.ID
		}
	}
	for i, window := range windows {
		if window == nil || window.Begun() || window.Control.Cancelled {
			continue
		}
		after, first, overtaken := head, []string(nil), false
		if window.ID == head {
			after, first = "", s.series.First
		} else if i+1 < len(windows) && s.series.Booked[i+1].Time.After(window.Spec.StartTime) {
			following := s.series.Booked[i+1].Time
			if overtaken = !following.After(s.w.Now()); !overtaken && (wake.IsZero() || following.Before(wake)) {
				wake = following
			}
		}
		start := window.Spec.StartTime
		if after != "" && start.After(s.w.Now()) && (wake.IsZero() || start.Before(wake)) {
			wake = start
		}
		if !overtaken && window.Control.Origin.After == after && slices.Equal(window.Control.First, first) {
			continue
		}
		_, err := s.w.Windows.Edit(ctx, window.ID, func(edit *store.Edit) error {
			control := &edit.Window.Control
			control.Origin.After, control.First = after, first
			if at := s.series.Booked[i].Time; overtaken && !edit.Window.Begun() {
				control.Cancelled = true
				s.miss(at, "The occurrence of "+maintenance.Stamp(at)+" did not run: windows/"+head+
					" was still open when the next one came due.")
			}
			return nil
		})
		if err != nil {
			return wake, err
		}
	}
	return wake, nil
}
