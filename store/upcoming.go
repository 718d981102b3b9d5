package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// AnnounceUpcoming records advance notice of the windows that start within lead: once for each start
// time, however many replicas call it.
func (s *Store) AnnounceUpcoming(ctx context.Context, lead time.Duration) error {
	ids, err := s.queries.UnannouncedWindows(ctx, Now(), Now().Add(lead))
	if err != nil {
		return fmt.Errorf("list upcoming windows: %w", err)
	}
	for _, id := range ids {
		err := s.write(ctx, maintenance.SchedulerActor, func(t *tx) error {
			edit, err := t.editWindow(ctx, id)
			if err != nil {
				return err
			}
			w := edit.Window
			if until := w.Spec.StartTime.Sub(t.now); until <= 0 || until > lead || w.State.Final() || w.Control.Cancelled {
				return nil
			}
			fresh, err := t.AnnounceStart(ctx, id, w.Spec.StartTime)
			if fresh > 0 {
				message := "The window starts at " + maintenance.Stamp(w.Spec.StartTime) + "."
				if w.State != maintenance.WindowPlanned {
					message += " It is still " + string(w.State) + "."
				}
				t.record(w.Event(maintenance.WindowUpcoming, message))
			}
			return err
		})
		if err != nil {
			return fmt.Errorf("announce window %s: %w", id, err)
		}
	}
	return nil
}

// askForApprovals covers the windows that need approval from birth, which is no change of state. It
// runs last, so that the event follows window.created.
func (t *tx) askForApprovals() {
	for _, id := range slices.Sorted(maps.Keys(t.edits)) {
		if edit := t.edits[id]; edit.born && edit.Window.State == maintenance.WindowPendingApproval {
			event := edit.Window.Event(maintenance.WindowNeedsApproval, "The window is pending approval.")
			event.Actor = edit.actor
			t.record(event)
		}
	}
}
