package store

import (
	"context"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// AnyUpcoming reports whether AnnounceUpcoming has anything to do.
func (s Windows) AnyUpcoming(ctx context.Context, lead time.Duration) (bool, error) {
	due, err := s.q.AnyStartToAnnounce(ctx, Now(), Now().Add(lead))
	return due, failedTo("look for upcoming windows", err)
}

// AnnounceUpcoming records advance notice of the windows that start within lead: once for each start
// time, however many replicas call it.
func (s Windows) AnnounceUpcoming(
	ctx context.Context, lead time.Duration, forecasts map[string]*maintenance.WindowForecast,
) error {
	err := s.store.Transact(ctx, maintenance.SchedulerActor, func(w *Writer) error {
		ids, err := w.q.AnnounceStarts(ctx, w.now, w.now.Add(lead))
		if err != nil || len(ids) == 0 {
			return err
		}
		rows, err := w.q.WindowsWithClusters(ctx, ids)
		if err != nil {
			return err
		}
		for i := range rows {
			window, err := windowFromRow(&rows[i].Window)
			if err != nil {
				return err
			}
			message := "The window starts at " + maintenance.Stamp(window.Spec.StartTime) + "."
			if window.State != maintenance.WindowPlanned {
				message += " It is still " + string(window.State) + "."
			}
			event := window.Event(maintenance.WindowUpcoming, message)
			if f := forecasts[window.ID]; f != nil {
				event.Message += " " + f.Summary()
				event.Forecast = &maintenance.Forecast{StartTime: f.StartTime, EndTime: f.EndTime}
			}
			event.Clusters = rows[i].Clusters
			w.Record(event)
		}
		return nil
	})
	return failedTo("announce upcoming windows", err)
}
