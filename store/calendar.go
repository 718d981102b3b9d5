package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// CalendarWindows is the windows that touch an interval, in no order.
type CalendarWindows struct {
	Entries []maintenance.Entry
	// Cut means that there are more. Crowded counts the windows of each schedule that has more than its share.
	Cut     bool
	Crowded map[string]int64
}

// Entries keeps to a limit in all, and to one for each schedule. With nil for clusters it takes
// all, also those that are gone.
func (s Windows) Entries(
	ctx context.Context, within recurrence.Interval, clusters []string, most, mostOfSchedule int,
) (*CalendarWindows, error) {
	rows, err := s.q.WindowsBetween(ctx, db.WindowsBetweenParams{
		StartTime: within.Start, EndTime: within.End, EveryCluster: clusters == nil, Clusters: clusters,
		Most: int64(most) + 1, MostOfSchedule: int64(mostOfSchedule),
	})
	if err != nil {
		return nil, fmt.Errorf("read the calendar's windows: %w", err)
	}
	found := &CalendarWindows{Cut: len(rows) > most, Crowded: map[string]int64{}}
	rows = rows[:min(len(rows), most)]
	found.Entries, err = fromRows(rows, func(row *db.WindowsBetweenRow) (maintenance.Entry, error) {
		entry := maintenance.Entry{
			Kind: maintenance.WindowEntry, UID: row.Uid, Name: "windows/" + row.ID, Title: cmp.Or(row.Title, row.ID),
			Clusters: row.Clusters, NodeSelector: row.NodeSelector, StartTime: row.StartTime.UTC(),
			Version: row.Version, UpdateTime: row.UpdateTime, State: maintenance.WindowState(row.State),
			ChangeType: maintenance.ChangeType(row.ChangeType), Ticket: row.Ticket, TicketURL: row.TicketUrl,
			Overrun: row.Overrun,
		}
		if row.Scheduled {
			entry.UID = row.ID
		}
		if end := cmp.Or(row.EndTime, row.FinishTime); end != nil {
			// A window can be cancelled before its start.
			entry.EndTime = entry.StartTime.Add(max(0, end.Sub(entry.StartTime)))
		}
		if row.Schedule != "" && row.Siblings > int64(mostOfSchedule) {
			found.Crowded[row.Schedule] = row.Siblings
		}
		return entry, nil
	})
	return found, err
}
