package scheduler

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/marks"
	"github.com/drydock-k8s/drydock/store"
)

// firstSightWait bounds how long actions and Machines wait for a cluster that does not answer, since they may be
// what brings it back.
const firstSightWait = time.Minute

// watermark finds out that the database has gone back in time. It is stored with each change to a task,
// and only then written to nodes, so no node can be ahead of a database that has lost nothing.
type watermark struct {
	stored time.Time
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
	if stored.Before(l.watermark.stored) {
		// Revisions will be used again, so what is in memory cannot be brought up to date.
		clear(l.work)
		// Nodes that cannot be seen now are compared later, which the watermark must not forestall.
		var traces []maintenance.Trace
		latest := stored
		l.link.read(func(inv *inventory.Inventory, stale error) {
			if inv != nil && stale == nil {
				traces, latest = l.traces(inv, stored)
			}
		})
		if err = l.noteRestore(ctx, traces, latest); !errors.Is(err, store.ErrStale) {
			return err
		}
	}
	l.watermark = watermark{stored: stored}
	return err
}

// compareWatermark comes before every plan that sees the nodes for the first time.
func (l *loop) compareWatermark(inv *inventory.Inventory) (traces []maintenance.Trace, latest time.Time) {
	if inv == nil || l.watermark.compared {
		return nil, latest
	}
	traces, latest = l.traces(inv, l.watermark.stored)
	l.watermark.compared = len(traces) == 0
	return traces, latest
}

// awaitFirstSight holds back a plan's effects until the nodes have been seen, since they may say that an action must
// not be called again. If the cluster does not answer, only the actions wait.
func (l *loop) awaitFirstSight(snapshot *planner.Snapshot, result *planner.Result) {
	switch {
	case snapshot.Inventory != nil:
		l.blindUntil = time.Time{}
	case snapshot.Unseen == "" && !l.watermark.compared:
		result.Effects = nil
	case !l.due(l.blindUntil):
		result.Effects = slices.DeleteFunc(result.Effects, func(e effect.Effect) bool {
			_, isRun := e.(effect.RunAction)
			return isRun
		})
	}
}

func (l *loop) traces(inv *inventory.Inventory, stored time.Time) ([]maintenance.Trace, time.Time) {
	traces, latest := marks.Traces(inv, l.lease.Cluster, stored)
	for i := range traces {
		traces[i].Actions = lostActions(inv, l.lease.Cluster, traces[i].Node, stored)
	}
	return traces, latest
}

// noteRestore returns store.ErrStale once all work is blocked.
func (l *loop) noteRestore(ctx context.Context, traces []maintenance.Trace, latest time.Time) error {
	query, cancel := l.term.bound(ctx)
	defer cancel()
	if err := l.owner.NoteRestore(query, traces, latest); err != nil {
		return err
	}
	l.log.ErrorContext(ctx, "the database has gone back in time, and all work is held until `drydock restore resume`",
		"nodes", len(traces))
	return store.ErrStale
}

// advanceWatermark adds the next watermark to a change that moves a task.
func (l *loop) advanceWatermark(change *maintenance.Change) {
	moves := slices.ContainsFunc(change.Windows, func(w maintenance.WindowChange) bool { return len(w.Tasks) > 0 })
	if moves && l.watermark.compared {
		change.Watermark = maintenance.NextWatermark(l.watermark.stored, store.Now())
	}
}

// stamped adds the stamp to the conditions that an effect writes.
func (l *loop) stamped(e effect.Effect) effect.Effect {
	write, isWrite := e.(effect.WriteNode)
	if !isWrite {
		return e
	}
	write.Conditions = slices.Clone(write.Conditions)
	for i := range write.Conditions {
		c := &write.Conditions[i]
		c.Stamp = inventory.Stamp{Cluster: l.lease.Cluster, Watermark: l.watermark.stored}
		c.Stamp.Ledger = nextLedger(l.work, c.Stamp, write.Node, c.Type)
	}
	return write
}
