package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// WindowWriter changes windows.
type WindowWriter struct {
	source
	tx *Writer
}

// Create stores a new window, to which fill gives a spec, shares and tasks.
func (w WindowWriter) Create(ctx context.Context, id string, fill func(*Edit) error) (*Edit, error) {
	empty := []byte("{}")
	edit, err := w.newEdit(&db.Window{
		ID: id, Uid: strings.ToLower(rand.Text()), CreateTime: w.tx.now, UpdateTime: w.tx.now,
		Spec: empty, Control: empty, Status: empty,
	})
	if err != nil {
		return nil, err
	}
	if err := fill(edit); err != nil {
		return nil, err
	}
	return edit, edit.save(ctx)
}

// Edit changes a window. The Edit that it returns is for reading the result.
func (w WindowWriter) Edit(ctx context.Context, id string, change func(*Edit) error) (*Edit, error) {
	edit, err := w.lock(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := change(edit); err != nil {
		return nil, err
	}
	return edit, edit.save(ctx)
}

// Delete removes a window with its shares and tasks, if allow has no objection.
func (w WindowWriter) Delete(ctx context.Context, id string, allow func(*maintenance.Window) error) error {
	edit, err := w.lock(ctx, id)
	if err != nil {
		return err
	}
	if err := maintenance.FirstError(edit.CheckReach(ctx), allow(edit.Window)); err != nil {
		return err
	}
	w.tx.Record(edit.Window.Event(maintenance.WindowDeleted, "The window was deleted."))
	return w.q.DropWindow(ctx, id)
}

// With lists the unfinished windows whose spec contains one of the given parts.
func (w WindowWriter) With(ctx context.Context, parts ...map[string]any) ([]string, error) {
	encoded, err := fromRows(parts, func(part *map[string]any) ([]byte, error) { return json.Marshal(part) })
	if err != nil {
		return nil, err
	}
	return w.q.UnfinishedWindowsWith(ctx, encoded)
}

// Selecting lists the unfinished windows that have not begun and whose selector matches the cluster.
func (w WindowWriter) Selecting(ctx context.Context, cluster *maintenance.Cluster) ([]string, error) {
	rows, err := w.q.UnbegunSelectors(ctx)
	if err != nil {
		return nil, fmt.Errorf("list windows with a cluster selector: %w", err)
	}
	var ids []string
	for _, row := range rows {
		if maintenance.Selector(row.Selector).Matches(labels.Set(cluster.Labels)) {
			ids = append(ids, row.ID)
		}
	}
	return ids, nil
}

// lock locks a window. The caller ends with save.
func (w WindowWriter) lock(ctx context.Context, id string) (*Edit, error) {
	row, err := w.q.LockWindow(ctx, id)
	if err != nil {
		return nil, unread("windows/"+id, err)
	}
	edit, err := w.newEdit(&row)
	if err != nil {
		return nil, err
	}
	shares, err := w.q.SharesOfWindow(ctx, id)
	if err != nil {
		return nil, fmt.Errorf("read the shares of window %s: %w", id, err)
	}
	edit.Shares, err = fromRows(shares, func(row *db.SharesOfWindowRow) (*maintenance.Share, error) {
		edit.storedShares[row.ClusterID] = row.Data
		return shareFromRow(row.ClusterID, row.Data)
	})
	if err == nil && !ReachOf(ctx).touches(edit.Shares) {
		return nil, maintenance.Missing("windows/" + id)
	}
	return edit, err
}

func (w WindowWriter) newEdit(row *db.Window) (*Edit, error) {
	window, err := windowFromRow(row)
	earlier := w.tx.edits[row.ID]
	created := row.State == "" || earlier != nil && earlier.created
	w.tx.edits[row.ID] = &Edit{
		created: created, Window: window, tx: w.tx, stored: *row, revision: row.Revision,
		storedShares: map[string][]byte{}, tasks: map[string]*maintenance.TaskChange{},
	}
	return w.tx.edits[row.ID], err
}

// Peek is [Windows.Peek] within the transaction. It takes no lock.
func (w WindowWriter) Peek(ctx context.Context, id string) (*maintenance.Window, error) {
	return Windows{w.source}.Peek(ctx, id)
}

// UnreachedTasks lists the IDs of the node tasks that a finished window did not get to.
func (w WindowWriter) UnreachedTasks(ctx context.Context, window string) ([]string, error) {
	return w.q.UnreachedTasks(ctx, window)
}

// TasksRunning lists the resource names of the tasks that have a run of the action under way.
func (w WindowWriter) TasksRunning(ctx context.Context, action string) ([]string, error) {
	return w.q.TasksRunning(ctx, action)
}
