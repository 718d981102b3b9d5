package booking

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// run is a schedule and its series under their locks.
type run struct {
	w        *store.Writer
	schedule *maintenance.Schedule
	series   *maintenance.Series
}

// collect takes the finished windows that hold no node out of the series, and notes whom they did not reach.
func (r *run) collect(ctx context.Context) error {
	var open []maintenance.Occurrence
	for _, booked := range r.series.Booked {
		window, err := r.windowOf(ctx, booked)
		if err != nil {
			return err
		}
		// Or a bad change would strand one more node at every occurrence. A repair expects broken nodes.
		if window != nil && (!window.State.Final() || window.Status.Progress.Holding > 0 && !window.Spec.ChangeType.Urgent()) {
			open = append(open, booked)
			continue
		}
		r.series.Spent = append(r.series.Spent, booked.Time)
		if window != nil && !window.Status.BeginTime.IsZero() {
			unreached, err := r.w.Windows.UnreachedTasks(ctx, window.ID)
			if err != nil {
				return err
			}
			r.series.Rotate(unreached)
		} else if window != nil && window.State == maintenance.WindowExpired {
			r.miss(booked.Time, fmt.Sprintf("The occurrence of %s did not run: %s ended before any work could start.", maintenance.Stamp(booked.Time), window.Name()))
		}
	}
	r.series.Booked = open
	r.series.Spent = slices.DeleteFunc(r.series.Spent, func(at time.Time) bool { return !at.After(r.w.Now()) && !at.After(r.series.Cursor) })
	return nil
}

// windowOf returns nil if the window has been deleted, even if another has taken its ID.
func (r *run) windowOf(ctx context.Context, booked maintenance.Occurrence) (*maintenance.Window, error) {
	window, err := r.w.Windows.Peek(ctx, booked.Window)
	if window != nil && window.UID != booked.UID {
		window = nil
	}
	return window, err
}

// next passes over the occurrences that can no longer run.
func (r *run) next() maintenance.SeriesStep {
	for {
		step := r.series.Next(r.schedule, r.w.Now())
		if step.Missed.IsZero() {
			return step
		}
		which := "The occurrence of " + maintenance.Stamp(step.Missed)
		if step.MissedUntil.After(step.Missed) {
			which = "The occurrences from " + maintenance.Stamp(step.Missed) + " to " + maintenance.Stamp(step.MissedUntil)
		}
		r.series.Cursor = step.MissedUntil
		r.miss(step.MissedUntil, which+" did not run, since no window was booked in time, as happens while the service is down.")
	}
}

func (r *run) miss(at time.Time, message string) {
	r.series.LastMiss = at
	r.w.Record(r.schedule.Event("missed", message))
}

// stillLeaving reports whether a withdrawn window has yet to give up the occurrence's ID.
func (r *run) stillLeaving(ctx context.Context, at time.Time) (bool, error) {
	old, err := r.w.Windows.Peek(ctx, r.schedule.WindowID(at))
	return old != nil && old.Control.Origin.Withdrawn && !old.State.Final(), err
}

// book stores an attempt's window. A refusal is tried again until the occurrence is due, and is then a miss.
func (r *run) book(ctx context.Context, a attempt) error {
	series := r.series
	if a.refusal != nil {
		series.Problem = fmt.Sprintf("The window for %s was refused: %s.", maintenance.Stamp(a.at), a.refusal.Message)
		if series.Retry = r.w.Now().Add(refusalRetry); !a.at.After(r.w.Now()) {
			series.Cursor = a.at
			r.miss(a.at, series.Problem)
		}
		return nil
	}
	old, err := r.w.Windows.Peek(ctx, a.booking.id)
	if old != nil && old.Control.Origin.Withdrawn {
		err = r.w.Windows.Delete(ctx, old.ID, (*maintenance.Window).Deletable)
	}
	if err != nil {
		return err
	}
	a.booking.control = maintenance.Control{
		Creator: r.schedule.Creator, Editor: r.schedule.Editor, Origin: maintenance.Origin{Schedule: r.schedule.ID},
	}
	result, err := a.booking.Store(ctx, r.w)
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
func (r *run) queue(ctx context.Context, wake time.Time) (time.Time, error) {
	var head string
	var lead *maintenance.Window
	windows := make([]*maintenance.Window, len(r.series.Booked))
	for i, booked := range r.series.Booked {
		window, err := r.windowOf(ctx, booked)
		if err != nil {
			return wake, err
		}
		// A window that someone has postponed does not hold up those that now come before it.
		if windows[i] = window; window != nil && (lead == nil || !lead.Begun() && (window.Begun() || window.Spec.StartTime.Before(lead.Spec.StartTime))) {
			lead, head = window, window.ID
		}
	}
	for i, window := range windows {
		if window == nil || window.Begun() || window.Control.Cancelled {
			continue
		}
		after, first, overtaken := head, []string(nil), false
		if window.ID == head {
			after, first = "", r.series.First
		} else if i+1 < len(windows) && r.series.Booked[i+1].Time.After(window.Spec.StartTime) {
			following := r.series.Booked[i+1].Time
			if overtaken = !following.After(r.w.Now()); !overtaken && (wake.IsZero() || following.Before(wake)) {
				wake = following
			}
		}
		if start := window.Spec.StartTime; after != "" && start.After(r.w.Now()) && (wake.IsZero() || start.Before(wake)) {
			wake = start
		}
		if !overtaken && window.Control.Origin.After == after && slices.Equal(window.Control.First, first) {
			continue
		}
		_, err := r.w.Windows.Edit(ctx, window.ID, func(edit *store.Edit) error {
			control := &edit.Window.Control
			control.Origin.After, control.First = after, first
			if at := r.series.Booked[i].Time; overtaken && !edit.Window.Begun() {
				control.Cancelled = true
				r.miss(at, fmt.Sprintf("The occurrence of %s did not run: windows/%s was still open when the next one came due.", maintenance.Stamp(at), head))
			}
			return nil
		})
		if err != nil {
			return wake, err
		}
	}
	return wake, nil
}
