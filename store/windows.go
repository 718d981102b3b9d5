package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/listing"
)

// Windows reads the windows, and does what is due to them as time passes.
type Windows struct{ source }

// A share that an edit has left with nothing to do no longer ties the window to its cluster.
var windowCluster = listing.Column{
	Kind: filter.ID, Prefix: "clusters/", SQL: "s.cluster_id",
	Within: `SELECT FROM shares s WHERE s.window_id = windows.id
		AND (s.open OR s.data ?| '{beginTime,progress}' OR windows.spec -> 'clusters' ? s.cluster_id)`,
}

var windowTitle = listing.Column{
	SQL:    "coalesce(spec ->> 'title', '')",
	Search: "EXISTS (SELECT FROM titles t WHERE t.window_id = windows.id AND t.folded LIKE %s)",
	Bound: func(_ filter.Op, value string) string {
		return " AND left(coalesce(spec ->> 'title', ''), 100) = left(" + value + ", 100)"
	},
}

var windowListing = listing.Table[db.Window]{
	Name: "windows",
	Columns: listing.Columns{
		"name":       listing.IDColumn("id", "windows"),
		"state":      listing.EnumColumn("state", maintenance.WindowStates),
		"ticket":     {SQL: "ticket"},
		"cluster":    windowCluster,
		"clusters":   windowCluster,
		"title":      windowTitle,
		"changeType": listing.EnumColumn("spec ->> 'changeType'", maintenance.ChangeTypes),
		"action":     listing.IDColumn("spec ->> 'action'", "actions"),
		"creator":    {SQL: "control ->> 'creator'"},
		"schedule":   listing.IDColumn("coalesce(control #>> '{origin,schedule}', '')", "schedules"),
		"labels":     listing.MapColumn("SELECT FROM window_labels l WHERE l.window_id = windows.id"),
		"startTime":  {Kind: filter.Time, SQL: "start_time"},
		"endTime":    {Kind: filter.Time, SQL: "end_time"},
		"createTime": {Kind: filter.Time, SQL: "create_time"},
		"finishTime": {Kind: filter.Time, SQL: "finish_time"},
	},
	InClusters: "EXISTS (SELECT FROM shares r WHERE r.window_id = windows.id AND r.cluster_id = ANY(%s))",
	Example:    `state = RUNNING AND ticket = "CHG0030001"`,
	Orders: map[string]listing.Order[db.Window]{
		"name":       {},
		"createTime": {Column: "create_time", Time: func(row *db.Window) time.Time { return row.CreateTime }},
		"startTime":  {Column: "start_time", Time: func(row *db.Window) time.Time { return row.StartTime }},
	},
	ID:        func(row *db.Window) any { return row.ID },
	Size:      func(row *db.Window) int { return len(row.Spec) + len(row.Status) },
	KeysFirst: true,
}

// List returns one page of windows.
func (s Windows) List(ctx context.Context, query listing.Query) (listing.Page[*maintenance.Window], error) {
	return list(ctx, s.source, &windowListing, query, nil, windowFromRow)
}

// ListAmong is List for some windows.
func (s Windows) ListAmong(
	ctx context.Context, ids []string, query listing.Query,
) (listing.Page[*maintenance.Window], error) {
	among := &listing.Where{}
	among.Add("id = ANY(" + among.Bind(ids) + ")")
	return list(ctx, s.source, &windowListing, query, among, windowFromRow)
}

// WindowDetail is a window with what its clusters report of it.
type WindowDetail struct {
	Window *maintenance.Window
	Shares []*maintenance.Share
	// Preflights are those of the clusters in which work has not begun.
	Preflights []*maintenance.Preflight
}

// Get returns one window in full.
func (s Windows) Get(ctx context.Context, id string) (*WindowDetail, error) {
	detail := &WindowDetail{}
	err := s.store.db.Read(ctx, func(q *db.Queries) error {
		row, err := q.GetWindow(ctx, id)
		if err != nil {
			return unread("windows/"+id, err)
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

// Peek returns a window without its shares, or nil if there is none.
func (s Windows) Peek(ctx context.Context, id string) (*maintenance.Window, error) {
	row, err := s.q.GetWindow(ctx, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil //nolint:nilnil // Absence is an ordinary answer here.
	}
	if err != nil {
		return nil, fmt.Errorf("read window %s: %w", id, err)
	}
	return windowFromRow(&row)
}
