package store

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Overlap is an unfinished window that shares time and a cluster with another.
type Overlap struct {
	Window string
	// EndTime is zero if it has none.
	StartTime, EndTime time.Time
	Clusters           []string
	SharedNodes        int
}

// OverlapSearch looks for the windows that overlap one.
type OverlapSearch struct {
	tx       *tx
	window   *maintenance.Window
	clusters []string
	most     int32

	sent  bool
	found []Overlap
}

// SearchOverlaps asks for the first few windows that overlap a stored one in these clusters. Those of
// its own schedule do not count, since they take turns. Nothing is read until a search's results are,
// and then one query answers all of the transaction's searches.
func (w *Writer) SearchOverlaps(window *maintenance.Window, clusters []string, most int32) *OverlapSearch {
	search := &OverlapSearch{tx: w.tx, window: window, clusters: clusters, most: most}
	w.tx.searches = append(w.tx.searches, search)
	return search
}

// Results are in the order of their start. They must be read within the transaction.
func (s *OverlapSearch) Results(ctx context.Context) ([]Overlap, error) {
	if !s.sent {
		if err := s.tx.sendSearches(ctx); err != nil {
			return nil, fmt.Errorf("look for overlapping windows: %w", err)
		}
	}
	slices.SortFunc(s.found, func(a, b Overlap) int {
		return cmp.Or(a.StartTime.Compare(b.StartTime), strings.Compare(a.Window, b.Window))
	})
	return s.found, nil
}

func (t *tx) sendSearches(ctx context.Context) error {
	var ask db.OverlappingWindowsParams
	for i, s := range t.searches {
		ask.Positions = append(ask.Positions, int32(i))
		ask.Ids = append(ask.Ids, s.window.ID)
		ask.Schedules = append(ask.Schedules, s.window.Control.Origin.Schedule)
		ask.StartTimes = append(ask.StartTimes, s.window.Spec.StartTime)
		ask.EndTimes = append(ask.EndTimes, s.window.Spec.EndTime)
		ask.Clusters = append(ask.Clusters, strings.Join(s.clusters, ","))
		ask.Mosts = append(ask.Mosts, s.most)
	}
	// A plan that was made while there were few windows would otherwise scan them all for each share,
	// and one that was made among many would look costly enough to compile on every run.
	t.pipeline.postpone("SET LOCAL enable_seqscan = off")
	t.pipeline.postpone("SET LOCAL jit = off")
	defer t.pipeline.postpone("SET LOCAL enable_seqscan TO DEFAULT")
	rows, err := t.OverlappingWindows(ctx, ask)
	if err != nil {
		return err
	}
	for _, row := range rows {
		overlap := Overlap{Window: row.ID, StartTime: row.StartTime, Clusters: row.Clusters, SharedNodes: int(row.SharedNodes)}
		if row.EndTime != nil {
			overlap.EndTime = *row.EndTime
		}
		search := t.searches[row.Position]
		search.found = append(search.found, overlap)
	}
	for _, search := range t.searches {
		search.sent = true
	}
	t.searches = nil
	return nil
}
