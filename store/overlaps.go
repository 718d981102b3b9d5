package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Overlap is an unfinished window that shares time and nodes with another.
type Overlap struct {
	Window string
	// EndTime is zero if it has none.
	StartTime, EndTime time.Time
	Clusters           []string
	// SharedNodes is 0 if the nodes are not known yet, or if either window works on a cluster as a whole.
	SharedNodes int
}

// Overlaps returns the first few windows that overlap a stored one in these clusters, in the order of
// their start. Those of its own schedule do not count, since they take turns.
func (w WindowWriter) Overlaps(
	ctx context.Context, window *maintenance.Window, clusters []string, most int32,
) ([]Overlap, error) {
	// A plan that was made while there were few windows would otherwise scan them all for each share,
	// and one that was made among many would look costly enough to compile on every run.
	if _, err := w.conn.Exec(ctx, "SET LOCAL enable_seqscan = off; SET LOCAL jit = off"); err != nil {
		return nil, fmt.Errorf("look for overlapping windows: %w", err)
	}
	rows, err := w.q.OverlappingWindows(ctx, db.OverlappingWindowsParams{
		ID: window.ID, Schedule: window.Control.Origin.Schedule, Clusters: clusters, Most: most,
		StartTime: window.Spec.StartTime, EndTime: optionalTime(window.Spec.EndTime),
		NodeSelector: window.Spec.NodeSelector, TakesAll: len(window.Spec.Nodes) == 0 && window.Spec.NodeSelector == "",
	})
	if err == nil {
		_, err = w.conn.Exec(ctx, "SET LOCAL enable_seqscan TO DEFAULT")
	}
	if err != nil {
		return nil, fmt.Errorf("look for overlapping windows: %w", err)
	}
	return fromRows(rows, func(row *db.OverlappingWindowsRow) (Overlap, error) {
		end := cmp.Or(row.EndTime, &time.Time{})
		return Overlap{row.ID, row.StartTime, *end, row.Clusters, int(row.SharedNodes)}, nil
	})
}
