package store

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Edit is a window under its lock. Whatever is changed in Window, in Shares or in a task that the
// Edit handed out is written when the transaction ends, along with the window's new state.
type Edit struct {
	Window *maintenance.Window
	// Shares are sorted by cluster.
	Shares []*maintenance.Share

	tx           *Writer
	stored       db.Window
	storedShares map[string][]byte
	tasks        map[string]*maintenance.TaskChange
	// revision is the window's once the edit has been saved.
	revision int64
	// created means that this transaction has created the window.
	created bool
	// author is the cluster whose scheduler is writing, and so needs no wake-up.
	author string
}

// Now is the time of the transaction.
func (e *Edit) Now() time.Time { return e.tx.now }

// Record adds events to the transaction.
func (e *Edit) Record(events ...maintenance.Event) { e.tx.Record(events...) }

// Share returns the cluster's share, and creates it if there is none.
func (e *Edit) Share(cluster string) *maintenance.Share {
	at, found := slices.BinarySearchFunc(e.Shares, cluster, func(s *maintenance.Share, id string) int {
		return strings.Compare(s.Cluster, id)
	})
	if !found {
		e.Shares = slices.Insert(e.Shares, at, &maintenance.Share{Cluster: cluster})
	}
	return e.Shares[at]
}

// Task returns one of the window's tasks.
func (e *Edit) Task(ctx context.Context, id string) (*maintenance.Task, error) {
	row, err := e.tx.q.GetTask(ctx, e.Window.ID, id)
	if err != nil || !ReachOf(ctx).Has(row.ClusterID) {
		return nil, unread(e.Window.Name()+"/tasks/"+id, err)
	}
	return e.track(&row)
}

// TasksIn returns the window's tasks in one cluster.
func (e *Edit) TasksIn(ctx context.Context, cluster string) ([]*maintenance.Task, error) {
	rows, err := e.tx.q.TasksOfShare(ctx, e.Window.ID, cluster, 0)
	if err != nil {
		return nil, fmt.Errorf("read tasks: %w", err)
	}
	return fromRows(rows, e.track)
}

// StruckTasks returns the tasks that count against maxFailures.
func (e *Edit) StruckTasks(ctx context.Context) ([]*maintenance.Task, error) {
	rows, err := e.tx.q.StruckTasks(ctx, e.Window.ID)
	if err != nil {
		return nil, fmt.Errorf("read tasks: %w", err)
	}
	return fromRows(rows, e.track)
}

// AddTask adds a task that the window does not have.
func (e *Edit) AddTask(task *maintenance.Task) {
	e.tasks[task.ID] = &maintenance.TaskChange{After: task}
}

func (e *Edit) track(row *db.Task) (*maintenance.Task, error) {
	if change, ok := e.tasks[row.ID]; ok {
		return change.After, nil
	}
	task, err := taskFromRow(row)
	if err != nil {
		return nil, err
	}
	e.tasks[task.ID] = &maintenance.TaskChange{Before: task.Clone(), After: task}
	return task, nil
}
