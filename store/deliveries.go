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
	"github.com/drydock-k8s/drydock/store/listing"
)

// Deliveries is each subscription's queue of events to send.
type Deliveries struct{ source }

var deliveryListing = listing.Table[db.Delivery]{
	Name: "deliveries",
	Columns: listing.Columns{
		"state": listing.EnumColumn("state", []maintenance.DeliveryState{
			maintenance.DeliveryPending, maintenance.DeliveryDelivered, maintenance.DeliveryFailed,
		}),
		"type":   {SQL: "event ->> 'Type'"},
		"window": listing.IDColumn("event ->> 'Window'", "windows"),
		"ticket": {SQL: "event ->> 'Ticket'"},
	},
	Example:      `state = FAILED`,
	DefaultOrder: "time",
	Orders:       map[string]listing.Order[db.Delivery]{"time": {}},
	ID:           func(row *db.Delivery) any { return row.ID },
	Size:         func(row *db.Delivery) int { return len(row.Event) + len(row.Result) },
}

// List returns one page of a subscription's deliveries.
func (s Deliveries) List(
	ctx context.Context, subscription string, query listing.Query,
) (listing.Page[*maintenance.Delivery], error) {
	return list(ctx, s.source, &deliveryListing, query, listing.Equals("subscription", subscription), deliveryFromRow)
}

// DueSubscriptions lists the enabled subscriptions that have a delivery to claim.
func (s Deliveries) DueSubscriptions(ctx context.Context) ([]string, error) {
	return s.q.DueSubscriptions(ctx)
}

// Claim leases a subscription's oldest pending delivery. It returns nil if there is none, or
// if that one is leased or waits for its retry; so there is one sender at a time, who goes in order.
func (s Deliveries) Claim(
	ctx context.Context, subscription string, lease time.Duration,
) (*maintenance.Delivery, error) {
	row, err := s.q.ClaimDelivery(ctx, lease.Seconds(), subscription)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil //nolint:nilnil // Nothing to do is not a failure.
	}
	if err != nil {
		return nil, fmt.Errorf("claim a delivery: %w", err)
	}
	return deliveryFromRow(&row)
}

// After returns the pending deliveries that follow a claimed one.
func (s Deliveries) After(
	ctx context.Context, claimed *maintenance.Delivery, limit int32,
) ([]*maintenance.Delivery, error) {
	rows, err := s.q.DeliveriesAfter(ctx, claimed.Subscription, claimed.ID, limit)
	if err != nil {
		return nil, fmt.Errorf("read deliveries: %w", err)
	}
	return fromRows(rows, deliveryFromRow)
}

// Settle records one attempt, and ends the lease on the first. If they stay pending, the
// next attempt comes after wait.
func (s Deliveries) Settle(
	ctx context.Context, batch []*maintenance.Delivery, state maintenance.DeliveryState, result string,
	wait time.Duration,
) error {
	settle := db.SettleDeliveriesParams{
		State: string(state), Result: maintenance.Shorten(result, 1000), Wait: wait.Seconds(),
	}
	for _, delivery := range batch {
		settle.Ids = append(settle.Ids, delivery.ID)
	}
	return s.q.SettleDeliveries(ctx, settle)
}

// DropOld drops those that ended over a week ago.
func (s Deliveries) DropOld(ctx context.Context) error { return s.q.DropOldDeliveries(ctx) }

// DeliveryWriter changes a subscription's queue on a caller's behalf.
type DeliveryWriter struct {
	source
	tx *Writer
}

// Resend makes a delivery pending and due.
func (w DeliveryWriter) Resend(ctx context.Context, subscription string, id int64) (*maintenance.Delivery, error) {
	row, err := w.q.ResendDelivery(ctx, subscription, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, maintenance.Missing(fmt.Sprintf("subscriptions/%s/deliveries/%d", subscription, id))
	}
	if err == nil {
		err = w.RetryNow(ctx, subscription)
	}
	if err != nil {
		return nil, fmt.Errorf("queue the delivery again: %w", err)
	}
	return deliveryFromRow(&row)
}

// RetryNow ends a subscription's wait for its next attempt.
func (w DeliveryWriter) RetryNow(ctx context.Context, subscription string) error {
	w.tx.notify(DeliveryChannel)
	return w.q.HurryDeliveries(ctx, subscription)
}

// DropAll deletes all of a subscription's.
func (w DeliveryWriter) DropAll(ctx context.Context, subscription string) error {
	return w.q.DropDeliveriesOf(ctx, subscription)
}

func deliveryFromRow(row *db.Delivery) (*maintenance.Delivery, error) {
	d := &maintenance.Delivery{
		ID: row.ID, Subscription: row.Subscription, State: maintenance.DeliveryState(row.State),
		Attempts: int(row.Attempts), Result: row.Result, QueueTime: row.QueueTime, DueTime: row.DueTime,
	}
	if row.AttemptTime != nil {
		d.AttemptTime = *row.AttemptTime
	}
	return d, undecodable("a delivery", json.Unmarshal(row.Event, &d.Event))
}
