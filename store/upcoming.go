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
	err := s.write(ctx, maintenance.SchedulerActor, func(t *tx) error {
		ids, err := t.AnnounceStarts(ctx, t.now, t.now.Add(lead))
		if err != nil || len(ids) == 0 {
			return err
		}
		rows, err := t.WindowsWithClusters(ctx, ids)
		if err != nil {
			return err
		}
		for i := range rows {
			w, err := windowFromRow(&rows[i].Window)
			if err != nil {
				return err
			}
			message := "The window starts at " + maintenance.Stamp(w.Spec.StartTime) + "."
			if w.State != maintenance.WindowPlanned {
				message += " It is still " + string(w.State) + "."
			}
			event := w.Event(maintenance.WindowUpcoming, message)
			event.Clusters = rows[i].Clusters
			t.record(event)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("announce upcoming windows: %w", err)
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
