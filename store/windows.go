package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// A share that an edit has left with nothing to do no longer ties the window to its cluster.
var windowCluster = column{
	Kind: filter.ID, Prefix: "clusters/", sql: "s.cluster_id",
	within: `SELECT FROM shares s WHERE s.window_id = windows.id
		AND (s.open OR s.data ?| '{beginTime,progress}' OR windows.spec -> 'clusters' ? s.cluster_id)`,
}

var windowTitle = column{
	sql:    "coalesce(spec ->> 'title', '')",
	search: "EXISTS (SELECT FROM titles t WHERE t.window_id = windows.id AND t.folded LIKE %s)",
	bound: func(_ filter.Op, value string) string {
		return " AND left(coalesce(spec ->> 'title', ''), 100) = left(" + value + ", 100)"
	},
}

var windowListing = listing[db.Window]{
	table: "windows",
	columns: columns{
		"name":       idColumn("id", "windows"),
		"state":      enumColumn("state", maintenance.WindowStates),
		"ticket":     {sql: "ticket"},
		"cluster":    windowCluster,
		"clusters":   windowCluster,
		"title":      windowTitle,
		"changeType": enumColumn("spec ->> 'changeType'", maintenance.ChangeTypes),
		"action":     idColumn("spec ->> 'action'", "actions"),
		"creator":    {sql: "control ->> 'creator'"},
		"schedule":   idColumn("coalesce(control #>> '{origin,schedule}', '')", "schedules"),
		"labels":     mapColumn("SELECT FROM window_labels l WHERE l.window_id = windows.id"),
		"startTime":  {Kind: filter.Time, sql: "start_time"},
		"endTime":    {Kind: filter.Time, sql: "end_time"},
		"createTime": {Kind: filter.Time, sql: "create_time"},
		"finishTime": {Kind: filter.Time, sql: "finish_time"},
	},
	example: `state = RUNNING AND ticket = "CHG0030001"`,
	orders: map[string]order[db.Window]{
		"name":       {},
		"createTime": {"create_time", func(row *db.Window) time.Time { return row.CreateTime }},
		"startTime":  {"start_time", func(row *db.Window) time.Time { return row.StartTime }},
	},
	id:        func(row *db.Window) any { return row.ID },
	size:      func(row *db.Window) int { return len(row.Spec) + len(row.Status) },
	keysFirst: true,
}

// ListWindows returns one page of windows.
func (s *Store) ListWindows(ctx context.Context, query Query) (Page[*maintenance.Window], error) {
	return list(ctx, s, &windowListing, query, nil, windowFromRow)
}

// WindowDetail is a window with what its clusters report of it.
type WindowDetail struct {
	Window *maintenance.Window
	Shares []*maintenance.Share
	// Preflights are those of the clusters in which work has not begun.
	Preflights []*maintenance.Preflight
}

// Window returns one window in full.
func (s *Store) Window(ctx context.Context, id string) (*WindowDetail, error) {
	detail := &WindowDetail{}
	err := s.read(ctx, func(q *db.Queries) error {
		row, err := q.GetWindow(ctx, id)
		if errors.Is(err, pgx.ErrNoRows) {
			return maintenance.Missing("windows/" + id)
		}
		if err != nil {
			return err
		}
		if detail.Window, err = windowFromRow(&row); err != nil {
			return err
		}
		if detail.Shares, err = sharesOf(ctx, q, id); err != nil {
			return err
		}
		if !ReachOf(ctx).touches(detail.Shares) {
			return maintenance.Missing("windows/" + id)
		}
		preflights, err := q.PreflightsOfWindow(ctx, id)
		if err != nil {
			return err
		}
		detail.Preflights, err = fromRows(preflights, func(data *[]byte) (*maintenance.Preflight, error) {
			preflight := &maintenance.Preflight{}
			return preflight, undecodable("a preflight", json.Unmarshal(*data, preflight))
		})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read window %s: %w", id, err)
	}
	return detail, nil
}

func sharesOf(ctx context.Context, q *db.Queries, window string) ([]*maintenance.Share, error) {
	rows, err := q.SharesOfWindow(ctx, window)
	if err != nil {
		return nil, fmt.Errorf("read shares: %w", err)
	}
	return fromRows(rows, func(row *db.SharesOfWindowRow) (*maintenance.Share, error) {
		return shareFromRow(row.ClusterID, row.Data)
	})
}

// CreateWindow stores a new window, to which fill gives a spec, shares and tasks.
func (w *Writer) CreateWindow(ctx context.Context, id string, fill func(*Edit) error) (*Edit, error) {
	edit, err := w.tx.createWindow(id)
	if err != nil {
		return nil, err
	}
	if err := fill(edit); err != nil {
		return nil, err
	}
	return edit, edit.save(ctx)
}

// EditWindow changes a window. The Edit that it returns is for reading the result.
func (w *Writer) EditWindow(ctx context.Context, id string, change func(*Edit) error) (*Edit, error) {
	edit, err := w.tx.editWindow(ctx, id)
	if err != nil {
		return nil, err
	}
	if err := change(edit); err != nil {
		return nil, err
	}
	return edit, edit.save(ctx)
}

// DeleteWindow removes a window with its shares and tasks, if allow has no objection.
func (w *Writer) DeleteWindow(ctx context.Context, id string, allow func(*maintenance.Window) error) error {
	edit, err := w.tx.editWindow(ctx, id)
	if err != nil {
		return err
	}
	if err := maintenance.FirstError(edit.CheckReach(ctx), allow(edit.Window)); err != nil {
		return err
	}
	w.Record(edit.Window.Event(maintenance.WindowDeleted, "The window was deleted."))
	return w.tx.DropWindow(ctx, id)
}

// WindowsWith lists the unfinished windows whose spec contains one of the given parts.
func (w *Writer) WindowsWith(ctx context.Context, parts ...map[string]any) ([]string, error) {
	encoded, err := fromRows(parts, func(part *map[string]any) ([]byte, error) { return json.Marshal(part) })
	if err != nil {
		return nil, err
	}
	return w.tx.UnfinishedWindowsWith(ctx, encoded)
}

// WindowsSelecting lists the unfinished windows that have not begun and whose selector matches the cluster.
func (w *Writer) WindowsSelecting(ctx context.Context, cluster *maintenance.Cluster) ([]string, error) {
	rows, err := w.tx.UnbegunSelectors(ctx)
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
