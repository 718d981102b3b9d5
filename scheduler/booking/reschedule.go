package booking

import (
	"context"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/store"
)

// CheckSchedule books the schedule's next window as a dry run, and returns the warnings. That finds a
// misspelt node or action now, and not at the first occurrence.
func (b *Booker) CheckSchedule(ctx context.Context, schedule *maintenance.Schedule, options Options) ([]string, error) {
	if err := schedule.Check(); err != nil {
		return nil, err
	}
	starts, err := recurrence.Parse(schedule.Rule)
	if err != nil {
		return nil, err
	}
	now := store.Now()
	next, found := starts.Next(now)
	if !found {
		if next, found = starts.Next(now.Add(-schedule.Duration)); !found {
			return nil, maintenance.InvalidField("rrule", schedule.RRule, "never fires again",
				"a later UNTIL or startTime")
		}
	}
	options.Automatic = true
	warnings := starts.Warnings()
	booking, err := b.Prepare(ctx, "", schedule.WindowAt(next), options)
	if err == nil {
		booking.control.Origin.Schedule = schedule.ID
		dryRun := store.Request{Actor: schedule.Creator, DryRun: true}
		_, err = b.store.Write(ctx, dryRun, func(w *store.Writer) ([]byte, error) {
			result, err := booking.Store(ctx, w)
			if err == nil {
				warnings = append(warnings, result.Warnings...)
			}
			return nil, err
		})
	}
	return warnings, maintenance.Under("window", err)
}

// StartSeries goes with the creation of a schedule. An occurrence that is open now gets its window.
func StartSeries(ctx context.Context, w *store.Writer, schedule *maintenance.Schedule) (*maintenance.Series, error) {
	series := &maintenance.Series{Cursor: w.Now().Add(-schedule.Duration)}
	if step := series.Next(schedule, w.Now()); !step.Missed.IsZero() {
		series.Cursor = step.MissedUntil
	}
	return series, w.Schedules.SaveSeries(ctx, schedule.ID, series, w.Now())
}

// ReviseSeries goes with a change to a schedule, and comes before it is stored. after is nil for a
// deletion. It cancels the windows whose start is ahead and which the schedule would not book as they
// are; the loop then books what is missing.
func ReviseSeries(
	ctx context.Context, w *store.Writer, id string, after *maintenance.Schedule,
) (*maintenance.Series, error) {
	before, series, err := w.Schedules.LockSeries(ctx, id)
	if err != nil {
		return nil, err
	}
	s := &lockedSeries{w: w, schedule: before, series: series}
	if err := s.collect(ctx); err != nil {
		return nil, err
	}
	for _, booked := range slices.Clone(series.Booked) {
		at := booked.Time
		stands := after != nil && after.Runs(at) &&
			len(maintenance.ChangedFields(before.WindowAt(at), after.WindowAt(at))) == 0
		ahead := at.After(w.Now())
		if !ahead && (after == nil || after.Paused) {
			window, err := s.windowOf(ctx, booked)
			if err != nil {
				return nil, err
			}
			ahead = window != nil && window.Spec.StartTime.After(w.Now())
		}
		if err := s.withdraw(ctx, booked, !stands && ahead, after == nil); err != nil {
			return nil, err
		}
	}
	if after == nil {
		return series, w.Schedules.DeleteSeries(ctx, id)
	}
	// Neither a new rule nor the end of a pause reaches back to occurrences that have begun.
	if series.Cursor.After(w.Now()) || before.Paused || len(maintenance.ChangedFields(before.Rule, after.Rule)) > 0 {
		series.Cursor = w.Now()
	}
	series.Problem, series.Retry = "", time.Time{}
	return series, w.Schedules.SaveSeries(ctx, id, series, w.Now())
}

// withdraw cancels an unwanted window that has not begun. An orphan that waits for its turn goes too,
// since nobody would give it one.
func (s *lockedSeries) withdraw(ctx context.Context, booked maintenance.Occurrence, unwanted, orphan bool) error {
	_, err := s.w.Windows.Edit(ctx, booked.Window, func(edit *store.Edit) error {
		control := &edit.Window.Control
		if edit.Window.Begun() || control.Cancelled || !unwanted && (!orphan || control.Origin.After == "") {
			return nil
		}
		control.Cancelled, control.Origin.Withdrawn = true, true
		edit.Record(edit.Window.Event(maintenance.WindowUpdated,
			"A change to "+maintenance.NameOf(s.schedule)+" withdraws the window."))
		s.series.Booked = slices.DeleteFunc(s.series.Booked, func(o maintenance.Occurrence) bool {
			return o.UID == booked.UID
		})
		return nil
	})
	return err
}
