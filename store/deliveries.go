package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

var deliveryListing = listing[db.Delivery]{
	table: "deliveries",
	columns: columns{
		"state":  enumColumn("state", []maintenance.DeliveryState{maintenance.DeliveryPending, maintenance.DeliveryDelivered, maintenance.DeliveryFailed}),
		"type":   {sql: "event ->> 'Type'"},
		"window": idColumn("event ->> 'Window'", "windows"),
		"ticket": {sql: "event ->> 'Ticket'"},
	},
	example:      `state = FAILED`,
	defaultOrder: "time",
	orders:       map[string]order[db.Delivery]{"time": {}},
	id:           func(row *db.Delivery) any { return row.ID },
	size:         func(row *db.Delivery) int { return len(row.Event) + len(row.Result) },
}

// ListDeliveries returns one page of a subscription's deliveries.
func (s *Store) ListDeliveries(ctx context.Context, subscription string, query Query) (Page[*maintenance.Delivery], error) {
	return list(ctx, s, &deliveryListing, query, equals("subscription", subscription), deliveryFromRow)
}

// DueSubscriptions lists the enabled subscriptions that have a delivery to claim.
func (s *Store) DueSubscriptions(ctx context.Context) ([]string, error) {
	return s.queries.DueSubscriptions(ctx)
}

// ClaimDelivery leases a subscription's oldest pending delivery. It returns nil if there is none, or
// if that one is leased or waits for its retry; so there is one sender at a time, who goes in order.
func (s *Store) ClaimDelivery(ctx context.Context, subscription string, lease time.Duration) (*maintenance.Delivery, error) {
	row, err := s.queries.ClaimDelivery(ctx, lease.Seconds(), subscription)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil //nolint:nilnil // Nothing to do is not a failure.
	}
	if err != nil {
		return nil, fmt.Errorf("claim a delivery: %w", err)
	}
	return deliveryFromRow(&row)
}

// DeliveriesAfter returns the pending deliveries that follow a claimed one.
func (s *Store) DeliveriesAfter(ctx context.Context, claimed *maintenance.Delivery, limit int32) ([]*maintenance.Delivery, error) {
	rows, err := s.queries.DeliveriesAfter(ctx, claimed.Subscription, claimed.ID, limit)
	if err != nil {
		return nil, fmt.Errorf("read deliveries: %w", err)
	}
	return fromRows(rows, deliveryFromRow)
}

// SettleDeliveries records one attempt, and ends the lease on the first. If they stay pending, the
// next attempt comes after wait.
func (s *Store) SettleDeliveries(ctx context.Context, batch []*maintenance.Delivery, state maintenance.DeliveryState, result string, wait time.Duration) error {
	settle := db.SettleDeliveriesParams{State: string(state), Result: maintenance.Shorten(result, 1000), Wait: wait.Seconds()}
	for _, delivery := range batch {
		settle.Ids = append(settle.Ids, delivery.ID)
	}
	return s.queries.SettleDeliveries(ctx, settle)
}

// ForgetDeliveries drops those that ended over a week ago.
func (s *Store) ForgetDeliveries(ctx context.Context) error { return s.queries.DropOldDeliveries(ctx) }

// ResendDelivery makes a delivery pending and due.
func (w *Writer) ResendDelivery(ctx context.Context, subscription string, id int64) (*maintenance.Delivery, error) {
	row, err := w.tx.ResendDelivery(ctx, subscription, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, maintenance.Missing(fmt.Sprintf("subscriptions/%s/deliveries/%d", subscription, id))
	}
	if err == nil {
		err = w.HurryDeliveries(ctx, subscription)
	}
	if err != nil {
		return nil, fmt.Errorf("queue the delivery again: %w", err)
	}
	return deliveryFromRow(&row)
}

// HurryDeliveries ends a subscription's wait for its next attempt.
func (w *Writer) HurryDeliveries(ctx context.Context, subscription string) error {
	w.tx.notify(DeliveryChannel)
	return w.tx.HurryDeliveries(ctx, subscription)
}

// DropDeliveries deletes all of a subscription's.
func (w *Writer) DropDeliveries(ctx context.Context, subscription string) error {
	return w.tx.DropDeliveriesOf(ctx, subscription)
}

func deliveryFromRow(row *db.Delivery) (*maintenance.Delivery, error) {
	d := &maintenance.Delivery{
		ID: row.ID, Subscription: row.Subscription, State: maintenance.DeliveryState(row.State), Attempts: int(row.Attempts),
		Result: row.Result, QueueTime: row.QueueTime, DueTime: row.DueTime,
	}
	if row.AttemptTime != nil {
		d.AttemptTime = *row.AttemptTime
	}
	return d, undecodable("a delivery", json.Unmarshal(row.Event, &d.Event))
}
