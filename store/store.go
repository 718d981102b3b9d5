// Package store holds all of Drydock's SQL, and offers it as whole transactions.
//
// It is part of the service's insides, and carries no compatibility promise.
//
// Transactions take their locks in one order: a ticket, the rules, a lease, windows by ID, the fleet, the
// subscriptions, and last the event log. Every lock ends with its transaction, and behind a pooler no statement is prepared by
// name, so the store works through PgBouncer in transaction mode.
package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

const (
	defaultConnections = 16
	// fewestConnections is what [Store.migrate] uses at once.
	fewestConnections = 2
	connectTimeout    = 5 * time.Second
)

// ErrWrongKey means that the database's secrets were encrypted with another key.
var ErrWrongKey = errors.New("the encryption key is not the one that this database's secrets were stored with; set DRYDOCK_ENCRYPTION_KEY to the key that the other replicas use")

// Options says how to reach the database.
type Options struct {
	URL string
	// Key is the operator's encryption key, 32 bytes long.
	Key []byte
	// NoNotifications turns LISTEN and NOTIFY off. Listeners then rely on polling alone.
	NoNotifications bool
}

// Store is a connection to one installation's database.
type Store struct {
	pool *pgxpool.Pool
	// spare is one more connection, for the few queries that must never queue behind callers.
	spare         *pgxpool.Pool
	queries       *db.Queries
	installation  string
	vault         *vault
	notifications bool
	rules         atomic.Pointer[maintenance.Rules]
	readingRules  chan struct{}
}

// Open connects, migrates the schema and checks the key.
func Open(ctx context.Context, options Options) (*Store, error) {
	config, err := pgxpool.ParseConfig(options.URL)
	if err != nil {
		return nil, fmt.Errorf("the database URL is not valid; for example postgres://drydock:password@db.example/drydock: %w", err)
	}
	if !strings.Contains(options.URL, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	if config.MaxConns < fewestConnections {
		return nil, fmt.Errorf("pool_max_conns in the database URL is %d, and must be at least %d", config.MaxConns, fewestConnections)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	pool, err := connect(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	single := pool.Config()
	single.MaxConns, single.MinConns, single.MinIdleConns = 1, 0, 0
	spare, err := pgxpool.NewWithConfig(ctx, single)
	if err != nil {
		pool.Close()
		return nil, fmt.Errorf("connect to the database: %w", err)
	}
	s := &Store{pool: pool, spare: spare, queries: db.New(pool), readingRules: make(chan struct{}, 1), notifications: !options.NoNotifications}
	if err := s.migrate(ctx); err != nil {
		s.Close()
		return nil, err
	}
	if err := s.unlock(ctx, options.Key); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// unlock reads the installation, creating it on first use, and decrypts its data key.
func (s *Store) unlock(ctx context.Context, key []byte) error {
	outer, err := newCipherKey(key)
	if err != nil {
		return err
	}
	wrapped := outer.seal(dataKeyName, randomKey())
	if err := s.queries.CreateInstallation(ctx, strings.ToLower(rand.Text()[:10]), wrapped); err != nil {
		return fmt.Errorf("create the installation: %w", err)
	}
	if s.installation, err = s.queries.GetInstallation(ctx); err != nil {
		return fmt.Errorf("read the installation: %w", err)
	}
	s.vault, err = openVault(ctx, s.queries, db.New(s.spare), outer)
	return err
}

// Installation is the ID that all replicas on this database put in their marks on nodes.
func (s *Store) Installation() string { return s.installation }

// Close ends all connections.
func (s *Store) Close() {
	s.pool.Close()
	s.spare.Close()
}
