package store

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/internal/postgres"
)

const maxEventMessage = 4000

// announce is the last step of every write. The events go last of all, because their lock is held
// until the commit and every other writer waits for it.
func (w *Writer) announce(ctx context.Context) error {
	if err := w.writeWakeups(ctx); err != nil {
		return fmt.Errorf("store wake-ups: %w", err)
	}
	w.askForApprovals()
	rows, err := w.eventRows(ctx)
	if err != nil {
		return fmt.Errorf("store events: %w", err)
	}
	if w.store.notifications && len(w.channels) > 0 {
		if err := w.q.Notify(ctx, w.channels); err != nil {
			return fmt.Errorf("notify the replicas: %w", err)
		}
	}
	if rows == nil {
		return nil
	}
	if err := w.q.Lock(ctx, postgres.EventsLock); err != nil {
		return fmt.Errorf("lock the event log: %w", err)
	}
	return failedTo("store events", w.q.InsertEvents(ctx, *rows))
}

func (w *Writer) writeWakeups(ctx context.Context) error {
	if w.rulesChanged {
		if err := w.q.WakeAllForRules(ctx); err != nil {
			return err
		}
	}
	if len(w.wakeups) > 0 {
		clusters, windows := make([]string, len(w.wakeups)), make([]string, len(w.wakeups))
		for i, wakeup := range w.wakeups {
			clusters[i], windows[i] = wakeup.Cluster, wakeup.Window
		}
		if err := w.q.InsertWakeups(ctx, clusters, windows); err != nil {
			return err
		}
	}
	if w.rulesChanged || len(w.wakeups) > 0 {
		w.notify(WorkChannel)
	}
	return nil
}

// eventRows returns the events with their deliveries, or nil if there are none.
func (w *Writer) eventRows(ctx context.Context) (rows *db.InsertEventsParams, err error) {
	if len(w.events) == 0 {
		return nil, nil
	}
	rows = &db.InsertEventsParams{Time: w.now}
	for i := range w.events {
		e := &w.events[i]
		e.Time, e.Message = w.now, maintenance.Shorten(e.Message, maxEventMessage)
		if w.why != "" {
			e.Message += " Reason: " + w.why
		}
		if e.Clusters = w.clustersOf(e); e.Scope != nil {
			// These transactions have the rules' lock already.
			rules, err := w.PinRules(ctx)
			if err != nil {
				return nil, err
			}
			e.Clusters = rules.Covered(e.Scope)
		}
		rows.Clusters = append(rows.Clusters, strings.Join(e.Clusters, ","))
		rows.Types = append(rows.Types, string(e.Type))
		rows.Actors = append(rows.Actors, e.Actor)
		rows.Subjects = append(rows.Subjects, e.Subject)
		rows.States = append(rows.States, e.State)
		rows.WindowIds = append(rows.WindowIds, e.Window)
		rows.Tickets = append(rows.Tickets, e.Ticket)
		rows.ClusterIds = append(rows.ClusterIds, e.Cluster)
		rows.Nodes = append(rows.Nodes, e.Node)
		rows.Messages = append(rows.Messages, e.Message)
		var details []byte
		if !reflect.ValueOf(e.EventDetails).IsZero() {
			details, _ = json.Marshal(e.EventDetails) // Text and the times of windows always encode.
		}
		rows.Details = append(rows.Details, string(details))
	}
	w.notify(EventChannel)
	return rows, w.addDeliveries(ctx, rows)
}

func (w *Writer) notify(channel Channel) { w.channels = append(w.channels, string(channel)) }

// askForApprovals covers the windows that need approval from birth, which is no change of state. It
// runs last, so that the event follows window.created.
func (w *Writer) askForApprovals() {
	for _, id := range slices.Sorted(maps.Keys(w.edits)) {
		if edit := w.edits[id]; edit.created && edit.Window.State == maintenance.WindowPendingApproval {
			w.Record(edit.Window.Event(maintenance.WindowNeedsApproval, "The window is pending approval."))
		}
	}
}

// clustersOf lists the clusters that an event of this transaction concerns.
func (w *Writer) clustersOf(e *maintenance.Event) []string {
	if e.Cluster != "" {
		return []string{e.Cluster}
	}
	edit := w.edits[e.Window]
	if edit == nil {
		return e.Clusters
	}
	var clusters []string
	for _, share := range edit.Shares {
		clusters = append(clusters, share.Cluster)
	}
	return clusters
}

// addDeliveries has the deliveries stored along with their events, and so in the same order.
func (w *Writer) addDeliveries(ctx context.Context, rows *db.InsertEventsParams) error {
	// The subscriptions stay as they are until the commit, so one misses no event after that of its creation.
	lock := w.q.LockShared
	if w.rulesChanged {
		lock = w.q.Lock
	}
	if err := lock(ctx, postgres.SubscriptionsLock); err != nil {
		return err
	}
	subscriptions, err := allDefinitions[maintenance.Subscription](ctx, w.source)
	if err != nil {
		return err
	}
	for _, to := range subscriptions {
		// A filter that no longer parses picks everything, which is better than losing events.
		filter, _ := ParseEventFilter(to.Filter)
		for i := range w.events {
			if event := to.Narrow(&w.events[i]); event != nil && to.Takes(event) && filter.Matches(event) {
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
		w.notify(DeliveryChannel)
	}
	return nil
}
