package store

import (
	"context"
	"encoding/json"
	"errors"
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
	if err := t.writeEvents(ctx); err != nil {
		return fmt.Errorf("store events: %w", err)
	}
	return nil
}

func (t *tx) writeWakeups(ctx context.Context) error {
	if t.rulesChanged {
		if err := t.later.WakeAllForRules(ctx); err != nil {
			return err
		}
	}
	if len(t.wakeups) > 0 {
		clusters, windows := make([]string, len(t.wakeups)), make([]string, len(t.wakeups))
		for i, wakeup := range t.wakeups {
			clusters[i], windows[i] = wakeup.Cluster, wakeup.Window
		}
		if err := t.later.InsertWakeups(ctx, clusters, windows); err != nil {
			return err
		}
	}
	if t.rulesChanged || len(t.wakeups) > 0 {
		t.notify(WorkChannel)
	}
	return nil
}

func (t *tx) writeEvents(ctx context.Context) error {
	if len(t.events) == 0 {
		return nil
	}
	rows := db.InsertEventsParams{Time: t.now}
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
				return err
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
	if err := t.addDeliveries(ctx, &rows); err != nil {
		return err
	}
	t.notify(EventChannel)
	return errors.Join(t.later.Lock(ctx, eventsLock), t.later.InsertEvents(ctx, rows))
}

func (t *tx) notify(channel Channel) { t.channels = append(t.channels, channel) }
