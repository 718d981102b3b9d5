package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// ErrStale means that something which a change was planned from has changed since. Nothing was
// stored; read again and plan again.
var ErrStale = errors.New("the plan is out of date")

// Commit stores one planning pass: its state changes, the budget that they take, and their events.
// On success it updates the workload to match.
func (s *Store) Commit(ctx context.Context, lease Lease, change *maintenance.Change, workload Workload) error {
	windows := slices.SortedFunc(slices.Values(change.Windows), func(a, b maintenance.WindowChange) int {
		return strings.Compare(a.From.Window.ID, b.From.Window.ID)
	})
	edits := make([]*Edit, len(windows))
	err := s.write(ctx, maintenance.SchedulerActor, func(t *tx) (err error) {
		if err := t.checkRules(ctx, change.RulesRevision); err != nil {
			return err
		}
		if err := t.holdLease(ctx, lease); err != nil {
			return err
		}
		if err := t.moveWatermark(ctx, lease.Cluster, change.Watermark); err != nil {
			return err
		}
		for i := range windows {
			if edits[i], err = t.stage(ctx, lease.Cluster, &windows[i]); err != nil {
				return err
			}
		}
		if err := t.checkFleet(ctx, lease.Cluster, change.FleetLimits); err != nil {
			return err
		}
		if err := t.dropHolds(ctx, windows); err != nil {
			return err
		}
		t.record(change.Events...)
		for _, edit := range edits {
			if err := edit.save(ctx); err != nil {
				return err
			}
		}
		if err := t.changeHeadcounts(ctx, lease.Cluster, change.Headcounts); err != nil || change.Disruptions == nil {
			return err
		}
		data, err := json.Marshal(change.Disruptions)
		if err != nil {
			return err
		}
		return t.SetDisruptions(ctx, lease.Cluster, data)
	})
	if err != nil {
		return err
	}
	for i, edit := range edits {
		if share := edit.Share(lease.Cluster); share.Open() {
			tasks := applyChanges(windows[i].From.Tasks, windows[i].Tasks)
			workload[edit.Window.ID] = &maintenance.Work{Window: edit.Window, Share: share, Tasks: tasks, Revision: edit.revision}
		} else {
			delete(workload, edit.Window.ID)
		}
	}
	return nil
}

func (t *tx) checkRules(ctx context.Context, planned int64) error {
	if planned == 0 {
		return nil
	}
	current, err := t.holdRules(ctx)
	if err == nil && current != planned {
		return ErrStale
	}
	return err
}

// stage locks a window and puts the change into its edit. Progress in other clusters does not
// outdate a plan; a new version of the window does, and so does any write to this cluster's tasks.
func (t *tx) stage(ctx context.Context, cluster string, change *maintenance.WindowChange) (*Edit, error) {
	from := change.From
	edit, err := t.editWindow(ctx, from.Window.ID)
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
		unseen, err := t.TasksOfShare(ctx, from.Window.ID, cluster, from.Revision)
		if err != nil {
			return nil, fmt.Errorf("read tasks: %w", err)
		}
		if len(unseen) > 0 {
			return nil, ErrStale
		}
	}
	edit.author = cluster
	share := edit.Share(cluster)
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
func (t *tx) checkFleet(ctx context.Context, cluster string, limits []maintenance.FleetLimit) error {
	if len(limits) == 0 {
		return nil
	}
	if err := t.Lock(ctx, fleetLock); err != nil {
		return fmt.Errorf("lock the fleet: %w", err)
	}
	busy, err := t.BusyClusters(ctx)
	if err != nil {
		return fmt.Errorf("list busy clusters: %w", err)
	}
	for _, limit := range limits {
		if !limit.Admits(cluster, busy) {
			return ErrStale
		}
	}
	return nil
}

// dropHolds frees the nodes that pass from one task to another in this change, since the index
// that allows one holder is checked row by row.
func (t *tx) dropHolds(ctx context.Context, windows []maintenance.WindowChange) error {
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
				if err := t.DropHold(ctx, change.Before.Window, change.Before.ID); err != nil {
					return fmt.Errorf("free the node of %s: %w", change.Before.Name(), err)
				}
			}
		}
	}
	return nil
}
