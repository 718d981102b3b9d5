package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// pendingAction is Run.Action while Run.Pending, and otherwise empty.
const pendingAction = `CASE WHEN data -> 'run' ?| '{closed,result}' THEN '' ELSE coalesce(data #>> '{run,action}', '') END`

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

var taskListing = listing[taskSummaryRow]{
	table: "tasks",
	selects: `window_id, id, cluster_id, node, state, holds, revision, data #- '{drain,moved}' AS data,
		coalesce(jsonb_array_length(data #> '{drain,moved}'), 0) AS pods_moved`,
	columns: columns{
		"state":     enumColumn("state", maintenance.TaskStates),
		"kind":      enumColumn("CASE WHEN data -> 'undo' IS NULL THEN data ->> 'kind' ELSE 'ROLLBACK' END", maintenance.TaskKinds),
		"cluster":   idColumn("cluster_id", "clusters"),
		"node":      {sql: "node"},
		"holdsNode": {Kind: filter.Bool, sql: "holds"},
		"action":    idColumn(pendingAction, "actions"),
	},
	example: `state = FAILED AND cluster = "east"`,
	orders:  map[string]order[taskSummaryRow]{"name": {}},
	id:      func(row *taskSummaryRow) any { return row.ID },
	size:    func(row *taskSummaryRow) int { return len(row.Data) },
}

// ListTasks returns one page of a window's tasks, and the window's shares.
func (s *Store) ListTasks(ctx context.Context, window string, query Query) (Page[TaskSummary], []*maintenance.Share, error) {
	page, err := list(ctx, s, &taskListing, query, equals("window_id", window), taskSummaryFromRow)
	if err != nil {
		return page, nil, err
	}
	shares, err := sharesOf(ctx, s.queries, window)
	if err == nil && (len(shares) == 0 || !ReachOf(ctx).touches(shares)) {
		// Every window has a share.
		err = maintenance.Missing("windows/" + window)
	}
	return page, shares, err
}

// ListWholeTasks returns one page of a window's tasks, with their moved pods.
func (s *Store) ListWholeTasks(ctx context.Context, window string, query Query) (Page[*maintenance.Task], error) {
	whole := taskListing
	whole.selects = "*, 0 AS pods_moved"
	return list(ctx, s, &whole, query, equals("window_id", window), func(row *taskSummaryRow) (*maintenance.Task, error) { return taskFromRow(&row.Task) })
}

// ListAllTasks returns one page of the tasks of all windows, and the shares of that page's windows.
func (s *Store) ListAllTasks(ctx context.Context, query Query) (Page[TaskSummary], map[string][]*maintenance.Share, error) {
	across := taskListing
	across.key, across.id = "(window_id || '/' || id)", func(row *taskSummaryRow) any { return row.WindowID + "/" + row.ID }
	page, err := list(ctx, s, &across, query, nil, taskSummaryFromRow)
	if err != nil {
		return page, nil, err
	}
	windows := make([]string, len(page.Items))
	for i, task := range page.Items {
		windows[i] = task.Window
	}
	rows, err := s.queries.SharesOfWindows(ctx, slices.Compact(windows))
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

// Task returns one task, and the share that it belongs to.
func (s *Store) Task(ctx context.Context, window, id string) (task *maintenance.Task, share *maintenance.Share, err error) {
	err = s.read(ctx, func(q *db.Queries) error {
		row, err := q.GetTask(ctx, window, id)
		if errors.Is(err, pgx.ErrNoRows) || err == nil && !ReachOf(ctx).Has(row.ClusterID) {
			return maintenance.Missing("windows/" + window + "/tasks/" + id)
		}
		if err != nil {
			return err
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
