package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/postgres"
)

// ErrStale means that something which a change was planned from has changed since. Nothing was
// stored; read again and plan again.
var ErrStale = errors.New("the plan is out of date")

// commit is the transaction of one planning pass.
type commit struct {
	*Writer
	cluster string
}

// Commit stores one planning pass: its state changes, the budget that they take, and their events.
// On success it updates open to match.
func (o Owner) Commit(ctx context.Context, change *maintenance.Change, open OpenWork) error {
	windows := slices.SortedFunc(slices.Values(change.Windows), func(a, b maintenance.WindowChange) int {
		return strings.Compare(a.From.Window.ID, b.From.Window.ID)
	})
	edits := make([]*Edit, len(windows))
	err := o.store.Transact(ctx, maintenance.SchedulerActor, func(w *Writer) error {
		c := commit{w, o.lease.Cluster}
		if err := c.checkRules(ctx, change.RulesRevision); err != nil {
			return err
		}
		watermark, err := o.pinLease(ctx, w)
		if err != nil {
			return err
		}
		if err := c.moveWatermark(ctx, watermark, change.Watermark); err != nil {
			return err
		}
		for i := range windows {
			if edits[i], err = c.stage(ctx, &windows[i]); err != nil {
				return err
			}
		}
		if err := c.checkFleet(ctx, change.FleetLimits); err != nil {
			return err
		}
		if err := c.dropHolds(ctx, windows); err != nil {
			return err
		}
		w.Record(change.Events...)
		for _, edit := range edits {
			if err := edit.save(ctx); err != nil {
				return err
			}
		}
		if err := patch(ctx, c.q.ChangeHeadcounts, c.cluster, change.Headcounts); err != nil {
			return err
		}
		err = patch(ctx, c.q.ChangeOwnerDelays, c.cluster, change.OwnerDelays)
		if err != nil || change.Disruptions == nil {
			return err
		}
		data, err := json.Marshal(change.Disruptions)
		if err != nil {
			return err
		}
		return w.q.SetDisruptions(ctx, o.lease.Cluster, data)
	})
	if err != nil {
		return err
	}
	for i, edit := range edits {
		if share := edit.Share(o.lease.Cluster); share.Open() {
			tasks := applyChanges(windows[i].From.Tasks, windows[i].Tasks)
			open[edit.Window.ID] = &maintenance.Work{
				Window: edit.Window, Share: share, Tasks: tasks, Revision: edit.revision,
			}
		} else {
			delete(open, edit.Window.ID)
		}
	}
	return nil
}

func (c commit) checkRules(ctx context.Context, planned int64) error {
	if planned == 0 {
		return nil
	}
	current, err := c.pinRules(ctx)
	if err == nil && current != planned {
		return ErrStale
	}
	return err
}

// stage locks a window and puts the change into its edit. Progress in other clusters does not
// outdate a plan; a new version of the window does, and so does any write to this cluster's tasks.
func (c commit) stage(ctx context.Context, change *maintenance.WindowChange) (*Edit, error) {
	from := change.From
	edit, err := c.Windows.lock(ctx, from.Window.ID)
	if refusal := (*maintenance.Error)(nil); errors.As(err, &refusal) {
		return nil, ErrStale
	}
	if err != nil {
		return nil, err
	}
	if edit.Window.UID != from.Window.UID || edit.Window.Version != from.Window.Version {
		return nil, ErrStale
	}
	if edit.stored.Revision != from.Revision {
		unseen, err := c.q.TasksOfShare(ctx, from.Window.ID, c.cluster, from.Revision)
		if err != nil {
			return nil, fmt.Errorf("read tasks: %w", err)
		}
		if len(unseen) > 0 {
			return nil, ErrStale
		}
	}
	edit.author = c.cluster
	share := edit.Share(c.cluster)
	progress := share.Progress
	*share = *change.Share
	share.Progress = progress
	for i := range change.Tasks {
		task := &change.Tasks[i]
		if task.After != nil {
			edit.tasks[task.After.ID] = task
		} else {
			edit.tasks[task.Before.ID] = task
		}
	}
	return edit, nil
}

// checkFleet is the one budget that a cluster's lease does not cover, since it spans clusters.
func (c commit) checkFleet(ctx context.Context, limits []maintenance.FleetLimit) error {
	if len(limits) == 0 {
		return nil
	}
	if err := c.q.Lock(ctx, postgres.FleetLock); err != nil {
		return fmt.Errorf("lock the fleet: %w", err)
	}
	busy, err := c.q.BusyClusters(ctx)
	if err != nil {
		return fmt.Errorf("list busy clusters: %w", err)
	}
	for _, limit := range limits {
		if !limit.Admits(c.cluster, busy) {
			return ErrStale
		}
	}
	return nil
}

// dropHolds frees the nodes that pass from one task to another in this change, since the index
// that allows one holder is checked row by row.
func (c commit) dropHolds(ctx context.Context, windows []maintenance.WindowChange) error {
	taken := map[string]bool{}
	for _, window := range windows {
		for _, change := range window.Tasks {
			if change.After != nil && change.After.Holds() {
				taken[change.After.Node] = true
			}
		}
	}
	for _, window := range windows {
		for _, change := range window.Tasks {
			if change.Before != nil && change.Before.Holds() && !change.After.Holds() && taken[change.Before.Node] {
				if err := c.q.DropHold(ctx, change.Before.Window, change.Before.ID); err != nil {
					return fmt.Errorf("free the node of %s: %w", change.Before.Name(), err)
				}
			}
		}
	}
	return nil
}

// patch hands a query the entries that change, of something that a cluster's scheduler remembers.
func patch[M ~map[string]*V, V any](
	ctx context.Context, query func(context.Context, string, []byte) error, cluster string, changed M,
) error {
	if len(changed) == 0 {
		return nil
	}
	data, err := json.Marshal(changed)
	if err != nil {
		return err
	}
	return query(ctx, cluster, data)
}

func (c commit) moveWatermark(ctx context.Context, stored time.Time, move maintenance.Watermark) error {
	switch {
	case move.To.IsZero():
		return nil
	case !move.From.Equal(stored):
		return ErrStale
	default:
		return c.q.SetWatermark(ctx, c.cluster, move.To)
	}
}
