package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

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

// A frozen or cut-off replica must not keep its locks, so Postgres ends a transaction that idles.
const idleLimit = "SET LOCAL idle_in_transaction_session_timeout = '5s'"

// tx is one transaction, with what it has to announce when it commits.
type tx struct {
	*db.Queries
	conn  pgx.Tx
	store *Store
	actor string
	// why is the actor's own reason, which every event of the transaction repeats.
	why string
	now time.Time

	events       []maintenance.Event
	wakeups      []Wakeup
	rulesChanged bool
	// watermark is that of the lease which the transaction holds.
	watermark time.Time
	// channels are notified at the commit.
	channels []string
	// edits are the windows that the transaction has locked, by ID.
	edits map[string]*Edit
}

// Now is the time as Postgres keeps it, so that a value compares equal after a round trip.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// write runs a transaction on behalf of an actor.
func (s *Store) write(ctx context.Context, actor string, body func(*tx) error) error {
	t := &tx{store: s, actor: actor, edits: map[string]*Edit{}}
	err := pgx.BeginTxFunc(ctx, s.pool, pgx.TxOptions{BeginQuery: "BEGIN; " + idleLimit}, func(conn pgx.Tx) error {
		t.Queries, t.conn, t.now = db.New(conn), conn, Now()
		if err := body(t); err != nil {
			return err
		}
		return t.announce(ctx)
	})
	if t.rulesChanged {
		s.rules.Store(nil)
	}
	return err
}

// read runs queries that all see the same moment.
func (s *Store) read(ctx context.Context, body func(*db.Queries) error) error {
	begin := pgx.TxOptions{BeginQuery: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; " + idleLimit}
	return pgx.BeginTxFunc(ctx, s.pool, begin, func(conn pgx.Tx) error { return body(db.New(conn)) })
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
func (t *tx) holdRules(ctx context.Context) (int64, error) {
	if err := t.LockShared(ctx, rulesLock); err != nil {
		return 0, fmt.Errorf("lock the rules: %w", err)
	}
	return t.GetRulesRevision(ctx)
}
