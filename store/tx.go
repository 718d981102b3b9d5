package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Keys of advisory locks.
const (
	migrationLock int64 = 0x6472796400 + iota
	rulesLock
	fleetLock
	identityLock
	eventsLock
	subscriptionsLock
)

// tx is one transaction, with what it has to announce when it commits.
type tx struct {
	*db.Queries
	// later takes the statements whose result is not needed. See [pipeline].
	later    *db.Queries
	pipeline *pipeline
	store    *Store
	// actor changes from member to member of a group.
	actor string
	// why is the actor's own reason, which every event of the transaction repeats.
	why string
	now time.Time

	events       []maintenance.Event
	wakeups      []Wakeup
	rulesChanged bool
	// heldRevision is that of the rules, or zero if the transaction does not hold them.
	heldRevision int64
	// watermark is that of the lease which the transaction holds.
	watermark time.Time
	// channels are notified after the commit.
	channels []Channel
	// edits are the windows that the transaction has locked, by ID.
	edits map[string]*Edit
	rows  windowRows
	// gathering keeps rows back until several new windows can be stored with the same statements.
	gathering bool
	// searches have yet to be sent.
	searches []*OverlapSearch
}

// Now is the time as Postgres keeps it, so that a value compares equal after a round trip.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// write runs a transaction on behalf of an actor.
func (s *Store) write(ctx context.Context, actor string, body func(*tx) error) error {
	t := &tx{store: s, actor: actor, edits: map[string]*Edit{}}
	err := transact(ctx, s.pool, "BEGIN", func(p *pipeline) error {
		t.Queries, t.later, t.pipeline, t.now = db.New(p), db.New(postponing{p}), p, Now()
		if err := body(t); err != nil {
			return err
		}
		return t.announce(ctx)
	})
	if t.rulesChanged {
		s.rules.Store(nil)
	}
	if err == nil {
		s.notifier.notify(ctx, t.channels...)
	}
	return err
}

// read runs queries that all see the same moment.
func (s *Store) read(ctx context.Context, body func(*db.Queries) error) error {
	return transact(ctx, s.pool, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", func(p *pipeline) error {
		return body(db.New(p))
	})
}

// record adds events to the transaction. Those that name no actor get the present one.
func (t *tx) record(events ...maintenance.Event) {
	for _, event := range events {
		event.Actor = cmp.Or(event.Actor, t.actor)
		t.events = append(t.events, event)
	}
}

// changeRules must come first in a transaction that changes a cluster or a definition.
func (t *tx) changeRules(ctx context.Context) error {
	if err := t.Lock(ctx, rulesLock); err != nil {
		return fmt.Errorf("lock the rules: %w", err)
	}
	// Secrets are about to be stored, and a rotation may just have ended.
	if err := t.store.vault.refresh(ctx, t.Queries); err != nil {
		return err
	}
	t.rulesChanged = true
	return t.BumpRulesRevision(ctx)
}

// holdRules keeps the rules as they are until the transaction ends, and returns their revision.
func (t *tx) holdRules(ctx context.Context) (_ int64, err error) {
	if t.heldRevision != 0 && !t.rulesChanged {
		return t.heldRevision, nil
	}
	if err := t.later.LockShared(ctx, rulesLock); err != nil {
		return 0, fmt.Errorf("lock the rules: %w", err)
	}
	t.heldRevision, err = t.GetRulesRevision(ctx)
	return t.heldRevision, err
}
