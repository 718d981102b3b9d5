package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// WindowEntries returns up to so many windows that touch an interval, in no order. With nil for
// clusters it takes all, also those that are gone.
func (s *Store) WindowEntries(ctx context.Context, within recurrence.Interval, clusters []string, most int32) ([]maintenance.Entry, error) {
	rows, err := s.queries.WindowsBetween(ctx, db.WindowsBetweenParams{
		StartTime: within.Start, EndTime: within.End, EveryCluster: clusters == nil, Clusters: clusters, Most: most,
	})
	if err != nil {
		return nil, fmt.Errorf("read the calendar's windows: %w", err)
	}
	return fromRows(rows, func(row *db.WindowsBetweenRow) (maintenance.Entry, error) {
		entry := maintenance.Entry{
			Kind: maintenance.WindowEntry, UID: row.Uid, Name: "windows/" + row.ID, Title: cmp.Or(row.Title, row.ID),
			Clusters: row.Clusters, NodeSelector: row.NodeSelector, StartTime: row.StartTime.UTC(),
			Version: row.Version, UpdateTime: row.UpdateTime, State: maintenance.WindowState(row.State),
			ChangeType: maintenance.ChangeType(row.ChangeType), Ticket: row.Ticket, TicketURL: row.TicketUrl,
		}
		if row.Scheduled {
			entry.UID = row.ID
		}
		if end := cmp.Or(row.EndTime, row.FinishTime); end != nil {
			// A window can be cancelled before its start.
			entry.EndTime = entry.StartTime.Add(max(0, end.Sub(entry.StartTime)))
		}
		return entry, nil
	})
}
