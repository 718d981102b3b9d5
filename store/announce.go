package store

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

const maxEventMessage = 4000

// announce is the last step of every write. The events go last of all, because their lock is held
// until the commit and every other writer waits for it.
func (t *tx) announce(ctx context.Context) error {
	if err := t.writeWakeups(ctx); err != nil {
		return fmt.Errorf("store wake-ups: %w", err)
	}
	t.askForApprovals()
	rows, err := t.eventRows(ctx)
	if err != nil {
		return fmt.Errorf("store events: %w", err)
	}
	if t.store.notifications && len(t.channels) > 0 {
		if err := t.Notify(ctx, t.channels); err != nil {
			return fmt.Errorf("notify the replicas: %w", err)
		}
	}
	if rows == nil {
		return nil
	}
	if err := t.Lock(ctx, eventsLock); err != nil {
		return fmt.Errorf("lock the event log: %w", err)
	}
	if err := t.InsertEvents(ctx, *rows); err != nil {
		return fmt.Errorf("store events: %w", err)
	}
	return nil
}

func (t *tx) writeWakeups(ctx context.Context) error {
	if t.rulesChanged {
		if err := t.WakeAllForRules(ctx); err != nil {
			return err
		}
	}
	if len(t.wakeups) > 0 {
		clusters, windows := make([]string, len(t.wakeups)), make([]string, len(t.wakeups))
		for i, wakeup := range t.wakeups {
			clusters[i], windows[i] = wakeup.Cluster, wakeup.Window
		}
		if err := t.InsertWakeups(ctx, clusters, windows); err != nil {
			return err
		}
	}
	if t.rulesChanged || len(t.wakeups) > 0 {
		t.notify(WorkChannel)
	}
	return nil
}

// eventRows returns the events with their deliveries, or nil if there are none.
func (t *tx) eventRows(ctx context.Context) (rows *db.InsertEventsParams, err error) {
	if len(t.events) == 0 {
		return nil, nil
	}
	rows = &db.InsertEventsParams{Time: t.now}
	for i := range t.events {
		e := &t.events[i]
		e.Time, e.Message = t.now, maintenance.Shorten(e.Message, maxEventMessage)
		if t.why != "" {
			e.Message += " Reason: " + t.why
		}
		if e.Clusters = t.clustersOf(e); e.Scope != nil {
			// These transactions have the rules' lock already.
			rules, err := (&Writer{tx: t}).HoldRules(ctx)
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
		if len(e.Changes)+len(e.Settings) > 0 {
			details, _ = json.Marshal(e.EventDetails) // Text always encodes.
		}
		rows.Details = append(rows.Details, string(details))
	}
	t.notify(EventChannel)
	return rows, t.addDeliveries(ctx, rows)
}

func (t *tx) notify(channel Channel) { t.channels = append(t.channels, string(channel)) }
