package store

import (
	"context"
	"encoding/json"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// addDeliveries has the deliveries stored along with their events, and so in the same order.
func (t *tx) addDeliveries(ctx context.Context, rows *db.InsertEventsParams) error {
	// The subscriptions stay as they are until the commit, so one misses no event after that of its creation.
	lock := t.LockShared
	if t.rulesChanged {
		lock = t.Lock
	}
	if err := lock(ctx, subscriptionsLock); err != nil {
		return err
	}
	subscriptions, err := allDefinitions[maintenance.Subscription](ctx, t.Queries, t.store.vault)
	if err != nil {
		return err
	}
	for _, to := range subscriptions {
		// A filter that no longer parses picks everything, which is better than losing events.
		filter, _ := ParseEventFilter(to.Filter)
		for i := range t.events {
			if event := &t.events[i]; to.Takes(event) && filter.Matches(event) {
				data, err := json.Marshal(event)
				if err != nil {
					return err
				}
				rows.Subscriptions, rows.Copies = append(rows.Subscriptions, to.ID), append(rows.Copies, data)
				rows.Positions = append(rows.Positions, int32(i+1))
			}
		}
	}
	if len(rows.Copies) > 0 {
		t.notify(DeliveryChannel)
	}
	return nil
}
