package scheduler

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/store"
)

// watermark finds out that the database has gone back in time. It is stored with each change to a task,
// and only then written to nodes, so no node can be ahead of a database that has lost nothing.
type watermark struct {
	// stored is also read by the effects.
	stored atomic.Pointer[time.Time]
	// compared means that the nodes have been looked at since stored was read. Until then it must not
	// move, or it would overtake the evidence.
	compared bool
}

// readWatermark needs no node to tell of a database that has gone back under this very loop.
func (l *loop) readWatermark(ctx context.Context) error {
	stored, err := l.owner.Watermark(ctx)
	if err != nil {
		return err
	}
	known := l.watermark.stored.Load()
	if known != nil && stored.Before(*known) {
		var traces []maintenance.Trace
		l.link.read(func(inv *inventory.Inventory, _ error) {
			if inv != nil {
				traces, _ = planner.Traces(inv, l.lease.Cluster, stored)
			}
		})
		return l.noteRestore(ctx, traces, *known)
	}
	l.watermark.stored.Store(&stored)
	l.watermark.compared = false
	return nil
}

// compareWatermark comes before every plan that sees the nodes for the first time.
func (l *loop) compareWatermark(inv *inventory.Inventory) (traces []maintenance.Trace, latest time.Time) {
	if inv == nil || l.watermark.compared {
		return nil, latest
	}
	traces, latest = planner.Traces(inv, l.lease.Cluster, *l.watermark.stored.Load())
	l.watermark.compared = len(traces) == 0
	return traces, latest
}

// noteRestore returns store.ErrStale once all work is blocked.
func (l *loop) noteRestore(ctx context.Context, traces []maintenance.Trace, latest time.Time) error {
	query, cancel := l.term.bound(ctx)
	defer cancel()
	if err := l.owner.NoteRestore(query, traces, latest); err != nil {
		return err
	}
	l.log.ErrorContext(ctx, "the database has gone back in time, and all work is held until `drydock restore resume`", "nodes", len(traces))
	return store.ErrStale
}

// advanceWatermark adds the next watermark to a change that moves a task.
func (l *loop) advanceWatermark(change *maintenance.Change) {
	moves := slices.ContainsFunc(change.Windows, func(w maintenance.WindowChange) bool { return len(w.Tasks) > 0 })
	if moves && l.watermark.compared {
		change.Watermark = maintenance.NextWatermark(*l.watermark.stored.Load(), store.Now())
	}
}

func (l *loop) stamped(conditions []inventory.Condition) []inventory.Condition {
	conditions = slices.Clone(conditions)
	for i := range conditions {
		conditions[i].Stamp = inventory.Stamp{Cluster: l.lease.Cluster, Watermark: *l.watermark.stored.Load()}
	}
	return conditions
}
