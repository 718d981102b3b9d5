package store

import (
	"context"
	"errors"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	eventsPerBatch = 2000
	// windowsPerBatch is small because a window takes all its tasks with it.
	windowsPerBatch = 10
)

// Horizon is the newest event that retention has dropped, or 0. A cursor below it has missed some.
func (s Events) Horizon(ctx context.Context) (int64, error) {
	return s.q.GetEventHorizon(ctx)
}

// DropOld drops one batch of events from before the cutoff, and returns how many. It cuts only
// from the start of the log, so that one number says what is gone, and it leaves the newest event,
// which is the head of the log.
func (s Events) DropOld(ctx context.Context, cutoff time.Time) (dropped int, err error) {
	err = s.store.Transact(ctx, maintenance.SchedulerActor, func(w *Writer) error {
		horizon, err := w.q.LockEventHorizon(ctx)
		if err != nil {
			return err
		}
		oldest, err := w.q.OldestEvents(ctx, horizon, eventsPerBatch+1)
		if err != nil {
			return err
		}
		for dropped < len(oldest)-1 && oldest[dropped].Time.Before(cutoff) {
			dropped++
		}
		if dropped == 0 {
			return nil
		}
		through := oldest[dropped-1].ID
		if err := w.q.DropEventsBetween(ctx, horizon, through); err != nil {
			return err
		}
		return w.q.SetEventHorizon(ctx, through)
	})
	return dropped, failedTo("drop old events", err)
}

// DropOld deletes one batch of windows that finished before the cutoff and hold no node, and
// returns how many. It never waits for a window's lock, so it needs no order among them.
func (s Windows) DropOld(ctx context.Context, cutoff time.Time) (dropped int, err error) {
	err = s.store.Transact(ctx, maintenance.SchedulerActor, func(w *Writer) error {
		ids, err := w.q.LockOldWindows(ctx, cutoff, windowsPerBatch)
		if err != nil {
			return err
		}
		for _, id := range ids {
			err := w.Windows.Delete(ctx, id, (*maintenance.Window).Deletable)
			if refusal := (*maintenance.Error)(nil); errors.As(err, &refusal) {
				continue
			}
			if err != nil {
				return err
			}
			dropped++
		}
		return nil
	})
	return dropped, failedTo("drop old windows", err)
}
