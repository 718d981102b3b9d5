package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// OpenWork is a cluster's open windows, by ID.
type OpenWork map[string]*maintenance.Work

// Refresh brings a cluster's open work up to date for the given windows, or for all if windows is
// nil. It reads only the tasks that were written since its revision, and leaves it as it was on an error.
func (s Windows) Refresh(ctx context.Context, cluster string, open OpenWork, windows []string) error {
	var fresh OpenWork
	err := s.store.db.Read(ctx, func(q *db.Queries) error {
		rows, err := openWork(ctx, q, cluster, windows)
		if err == nil {
			fresh, err = readWork(ctx, q, cluster, rows, open)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("read the windows of cluster %s: %w", cluster, err)
	}
	if windows == nil {
		clear(open)
	}
	for _, id := range windows {
		delete(open, id)
	}
	maps.Copy(open, fresh)
	return nil
}

func openWork(ctx context.Context, q *db.Queries, cluster string, windows []string) ([]db.OpenWorkRow, error) {
	if windows == nil {
		return q.OpenWork(ctx, cluster)
	}
	rows, err := q.OpenWorkOf(ctx, cluster, windows)
	converted := make([]db.OpenWorkRow, len(rows))
	for i, row := range rows {
		converted[i] = db.OpenWorkRow(row)
	}
	return converted, err
}

func readWork(
	ctx context.Context, q *db.Queries, cluster string, rows []db.OpenWorkRow, known OpenWork,
) (OpenWork, error) {
	fresh := OpenWork{}
	var ids []string
	var revisions []int64
	for i := range rows {
		row := &rows[i].Window
		before := known[row.ID]
		if before == nil || before.Window.UID != row.Uid || before.Revision > row.Revision {
			before = &maintenance.Work{}
		} else if before.Revision == row.Revision {
			fresh[row.ID] = before
			continue
		}
		window, windowErr := windowFromRow(row)
		share, shareErr := shareFromRow(cluster, rows[i].Share)
		if err := errors.Join(windowErr, shareErr); err != nil {
			return nil, err
		}
		fresh[row.ID] = &maintenance.Work{Window: window, Share: share, Tasks: before.Tasks, Revision: row.Revision}
		ids, revisions = append(ids, row.ID), append(revisions, before.Revision)
	}
	if err := readTasks(ctx, q, cluster, fresh, ids, revisions); err != nil {
		return nil, err
	}
	// A dropped task leaves no row to read, so only the count gives it away.
	ids = slices.DeleteFunc(ids, func(id string) bool { return len(fresh[id].Tasks) == fresh[id].Share.Progress.Total })
	for _, id := range ids {
		fresh[id].Tasks = nil
	}
	return fresh, readTasks(ctx, q, cluster, fresh, ids, make([]int64, len(ids)))
}

// readTasks gives each window the tasks that were written after its revision.
func readTasks(
	ctx context.Context, q *db.Queries, cluster string, open OpenWork, windows []string, revisions []int64,
) error {
	if len(windows) == 0 {
		return nil
	}
	rows, err := q.TasksOfShares(ctx, windows, cluster, revisions)
	if err != nil {
		return err
	}
	changes := map[string][]maintenance.TaskChange{}
	for i := range rows {
		task, err := taskFromRow(&rows[i])
		if err != nil {
			return err
		}
		changes[rows[i].WindowID] = append(changes[rows[i].WindowID], maintenance.TaskChange{After: task})
	}
	for id, written := range changes {
		open[id].Tasks = applyChanges(open[id].Tasks, written)
	}
	return nil
}

// applyChanges returns a new sorted list of tasks, and leaves the old one to whoever still reads it.
func applyChanges(tasks []*maintenance.Task, changes []maintenance.TaskChange) []*maintenance.Task {
	if len(changes) == 0 {
		return tasks
	}
	tasks = slices.Clone(tasks)
	find := func(id string) (int, bool) {
		return slices.BinarySearchFunc(tasks, id, func(t *maintenance.Task, id string) int {
			return strings.Compare(t.ID, id)
		})
	}
	for _, change := range changes {
		if change.After == nil {
			if at, found := find(change.Before.ID); found {
				tasks = slices.Delete(tasks, at, at+1)
			}
		} else if at, found := find(change.After.ID); found {
			tasks[at] = change.After
		} else {
			tasks = slices.Insert(tasks, at, change.After)
		}
	}
	return tasks
}
