package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/listing"
)

// Tasks reads the tasks. They are changed through an [Edit] of their window.
type Tasks struct{ source }

// pendingAction is Run.Action while Run.Pending, and otherwise empty.
const pendingAction = `CASE WHEN data -> 'run' ? 'result' OR data #>> '{run,state}' = 'Closed' THEN '' ` +
	`ELSE coalesce(data #>> '{run,action}', '') END`

// TaskSummary is a task without the list of its moved pods, which is most of what there is to decode.
type TaskSummary struct {
	*maintenance.Task
	PodsMoved int
}

type taskSummaryRow struct {
	db.Task
	PodsMoved int
}

func taskSummaryFromRow(row *taskSummaryRow) (TaskSummary, error) {
	task, err := taskFromRow(&row.Task)
	return TaskSummary{task, row.PodsMoved}, err
}

var taskListing = listing.Table[taskSummaryRow]{
	Name: "tasks",
	Selects: `window_id, id, cluster_id, node, state, holds_node, revision, data #- '{drain,moved}' AS data,
		coalesce(jsonb_array_length(data #> '{drain,moved}'), 0) AS pods_moved`,
	Columns: listing.Columns{
		"state": listing.EnumColumn("state", maintenance.TaskStates),
		"kind": listing.EnumColumn("CASE WHEN data -> 'undo' IS NULL THEN data ->> 'kind' ELSE 'ROLLBACK' END",
			maintenance.TaskKinds),
		"cluster":   listing.IDColumn("cluster_id", "clusters"),
		"node":      {SQL: "node"},
		"holdsNode": {Kind: filter.Bool, SQL: "holds_node"},
		"action":    listing.IDColumn(pendingAction, "actions"),
	},
	InClusters: "cluster_id = ANY(%s)",
	Example:    `state = FAILED AND cluster = "east"`,
	Orders:     map[string]listing.Order[taskSummaryRow]{"name": {}},
	ID:         func(row *taskSummaryRow) any { return row.ID },
	Size:       func(row *taskSummaryRow) int { return len(row.Data) },
}

// List returns one page of a window's tasks, and the window's shares.
func (s Tasks) List(
	ctx context.Context, window string, query listing.Query,
) (listing.Page[TaskSummary], []*maintenance.Share, error) {
	page, err := list(ctx, s.source, &taskListing, query, listing.Equals("window_id", window), taskSummaryFromRow)
	if err != nil {
		return page, nil, err
	}
	shares, err := sharesOf(ctx, s.q, window)
	if err == nil && (len(shares) == 0 || !ReachOf(ctx).touches(shares)) {
		// Every window has a share.
		err = maintenance.Missing("windows/" + window)
	}
	return page, shares, err
}

// ListWhole returns one page of a window's tasks, with their moved pods.
func (s Tasks) ListWhole(
	ctx context.Context, window string, query listing.Query,
) (listing.Page[*maintenance.Task], error) {
	whole := taskListing
	whole.Selects = "*, 0 AS pods_moved"
	return list(ctx, s.source, &whole, query, listing.Equals("window_id", window),
		func(row *taskSummaryRow) (*maintenance.Task, error) { return taskFromRow(&row.Task) })
}

// ListAll returns one page of the tasks of all windows, and the shares of that page's windows.
func (s Tasks) ListAll(
	ctx context.Context, query listing.Query,
) (listing.Page[TaskSummary], map[string][]*maintenance.Share, error) {
	across := taskListing
	across.Key, across.ID = "(window_id || '/' || id)", func(row *taskSummaryRow) any {
		return row.WindowID + "/" + row.ID
	}
	page, err := list(ctx, s.source, &across, query, nil, taskSummaryFromRow)
	if err != nil {
		return page, nil, err
	}
	windows := make([]string, len(page.Items))
	for i, task := range page.Items {
		windows[i] = task.Window
	}
	rows, err := s.q.SharesOfWindows(ctx, slices.Compact(windows))
	if err != nil {
		return page, nil, fmt.Errorf("read shares: %w", err)
	}
	shares := map[string][]*maintenance.Share{}
	for _, row := range rows {
		share, err := shareFromRow(row.ClusterID, row.Data)
		if err != nil {
			return page, nil, err
		}
		shares[row.WindowID] = append(shares[row.WindowID], share)
	}
	return page, shares, nil
}

// Get returns one task, and the share that it belongs to.
func (s Tasks) Get(
	ctx context.Context, window, id string,
) (task *maintenance.Task, share *maintenance.Share, err error) {
	err = s.store.db.Read(ctx, func(q *db.Queries) error {
		row, err := q.GetTask(ctx, window, id)
		if err != nil || !ReachOf(ctx).Has(row.ClusterID) {
			return unread("windows/"+window+"/tasks/"+id, err)
		}
		if task, err = taskFromRow(&row); err != nil {
			return err
		}
		data, err := q.GetShare(ctx, window, task.Cluster)
		if err != nil {
			return err
		}
		share, err = shareFromRow(task.Cluster, data)
		return err
	})
	if err != nil {
		return nil, nil, fmt.Errorf("read task %s of window %s: %w", id, window, err)
	}
	return task, share, nil
}
