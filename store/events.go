package store

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/listing"
)

// Events is the event log. [Writer.Record] adds to it.
type Events struct{ source }

var eventListing = listing.Table[db.Event]{
	Name: "events",
	Columns: listing.Columns{
		"type":    {SQL: "type"},
		"actor":   {SQL: "actor"},
		"subject": {SQL: "subject"},
		"state":   listing.EnumColumn("state", maintenance.AllStates()),
		"window":  listing.IDColumn("window_id", "windows"),
		"ticket":  {SQL: "ticket"},
		"cluster": listing.IDColumn("cluster_id", "clusters"),
		"node":    {SQL: "node"},
		"time":    {Kind: filter.Time, SQL: "time", Bound: eventIDsAround},
	},
	InClusters:   "clusters && %s",
	Example:      `window = "kernel-612" AND type = "task.*"`,
	DefaultOrder: "time",
	Orders:       map[string]listing.Order[db.Event]{"time": {}},
	ID:           func(row *db.Event) any { return row.ID },
	Size: func(row *db.Event) int {
		return len(row.Message) + len(row.Subject) + len(row.Ticket) + len(row.Node) + len(row.Details)
	},
}

// eventIDsAround turns a bound on time into one on IDs, by which events are listed. Without it a page
// of recent events is found by reading all earlier ones. An event is dated before it draws its ID, by
// its replica's clock, so the two orders agree only roughly; a day is far more than they can differ.
func eventIDsAround(op filter.Op, value string) string {
	switch op {
	case filter.Greater, filter.GreaterEqual:
		return " AND id > coalesce((SELECT id FROM events WHERE time < " + value +
			"::timestamptz - interval '1 day' ORDER BY time DESC LIMIT 1), 0)"
	case filter.Less, filter.LessEqual:
		return " AND id < coalesce((SELECT id FROM events WHERE time > " + value +
			"::timestamptz + interval '1 day' ORDER BY time LIMIT 1), 9223372036854775807)"
	default:
		return ""
	}
}

// EventFilter picks events, in the database and in memory alike. The zero value picks all.
type EventFilter struct{ expr *filter.Expr }

// ParseEventFilter reads a filter as [Events.List] does.
func ParseEventFilter(text string) (EventFilter, error) {
	expr, err := eventListing.Parse(text)
	return EventFilter{expr}, err
}

// Matches reports whether the filter picks the event.
func (f EventFilter) Matches(e *maintenance.Event) bool {
	return f.expr.Matches(func(field string) any {
		switch field {
		case "type":
			return string(e.Type)
		case "actor":
			return e.Actor
		case "subject":
			return e.Subject
		case "state":
			return e.State
		case "window":
			return e.Window
		case "ticket":
			return e.Ticket
		case "cluster":
			return e.Cluster
		case "node":
			return e.Node
		default:
			return e.Time
		}
	})
}

// List returns one page of events.
func (s Events) List(ctx context.Context, query listing.Query) (listing.Page[*maintenance.Event], error) {
	return list(ctx, s.source, &eventListing, query, nil, eventFromRow)
}

// After returns, in order, up to limit events that follow a cursor. IDs appear in commit
// order, so no event can turn up later between the cursor and the last one returned.
func (s Events) After(ctx context.Context, cursor int64, f EventFilter, limit int) ([]*maintenance.Event, error) {
	var where listing.Where
	where.Add("id > " + where.Bind(cursor))
	where.AddFilter(f.expr, eventListing.Columns)
	sql := "SELECT * FROM events" + where.String() + " ORDER BY id LIMIT " + where.Bind(limit)
	rows, err := where.Query(ctx, s.conn, sql)
	if err != nil {
		return nil, fmt.Errorf("read events: %w", err)
	}
	stored, err := pgx.CollectRows(rows, pgx.RowToStructByName[db.Event])
	if err != nil {
		return nil, fmt.Errorf("read events: %w", err)
	}
	return fromRows(stored, eventFromRow)
}

// LastID is the cursor after which only future events come.
func (s Events) LastID(ctx context.Context) (int64, error) {
	return s.q.LastEventID(ctx)
}

// Get returns one event.
func (s Events) Get(ctx context.Context, id int64) (*maintenance.Event, error) {
	row, err := s.q.GetEvent(ctx, id)
	if err != nil || !ReachOf(ctx).Sees(&maintenance.Event{Clusters: row.Clusters}) {
		return nil, unread(fmt.Sprint("events/", id), err)
	}
	return eventFromRow(&row)
}

func eventFromRow(row *db.Event) (*maintenance.Event, error) {
	event := &maintenance.Event{
		ID: row.ID, Time: row.Time.UTC(), Type: maintenance.EventType(row.Type), Actor: row.Actor, Subject: row.Subject,
		State: row.State, Window: row.WindowID, Ticket: row.Ticket, Cluster: row.ClusterID, Node: row.Node,
		Message: row.Message, Clusters: row.Clusters,
	}
	if row.Details == nil {
		return event, nil
	}
	return event, undecodable("an event", json.Unmarshal(row.Details, &event.EventDetails))
}
