// Package store has all of Drydock's SQL, and offers it as whole transactions.
//
// It is part of the service's insides, and carries no compatibility promise.
//
// A [Store] has a field for each resource, which reads it. [Store.Transact] opens a transaction, whose
// [Writer] has a field for each resource that it can change. A cluster's scheduler writes as its [Owner].
//
// Transactions take their locks in one order: a ticket, the rules, a lease, windows by ID, the fleet,
// the subscriptions, and last the event log.
package store

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/internal/postgres"
	"github.com/drydock-k8s/drydock/store/vault"
)

// Options says how to reach the database.
type Options struct {
	URL string
	// Key is the operator's encryption key, 32 bytes long.
	Key []byte
	// NoNotifications turns LISTEN and NOTIFY off. Listeners then rely on polling alone.
	NoNotifications bool
}

// Channel names one kind of notification.
type Channel string

// The notification channels.
const (
	// WorkChannel says that there are wake-ups to take, or leases to share out.
	WorkChannel Channel = "drydock_work"
	// EventChannel says that the event log has grown.
	EventChannel Channel = "drydock_events"
	// DeliveryChannel says that a delivery may have become due.
	DeliveryChannel Channel = "drydock_deliveries"
)

// Store is a connection to one installation's database.
type Store struct {
	Clusters   Clusters
	Deliveries Deliveries
	Events     Events
	Logins     Logins
	Nodes      Nodes
	Releases   Releases
	Replicas   Replicas
	Requests   Requests
	Schedules  Schedules
	Sessions   Sessions
	Tasks      Tasks
	Tickets    Tickets
	Windows    Windows
	Workloads  Workloads
	Keys       *vault.Vault

	source
	db            *postgres.DB
	installation  string
	notifications bool
	rules         atomic.Pointer[maintenance.Rules]
	readingRules  chan struct{}
}

// source is where queries run: on the pool, or in a transaction.
type source struct {
	store *Store
	conn  db.DBTX
	q     *db.Queries
}

// Open connects, migrates the schema and checks the key.
func Open(ctx context.Context, options Options) (*Store, error) {
	database, err := postgres.Open(ctx, options.URL)
	if err != nil {
		return nil, err
	}
	s := &Store{db: database, notifications: !options.NoNotifications, readingRules: make(chan struct{}, 1)}
	pool := source{s, database, db.New(database)}
	s.source = pool
	s.Clusters, s.Deliveries, s.Events, s.Nodes = Clusters{pool}, Deliveries{pool}, Events{pool}, Nodes{pool}
	s.Releases, s.Replicas, s.Requests, s.Schedules = Releases{pool}, Replicas{pool}, Requests{pool}, Schedules{pool}
	s.Sessions, s.Tasks, s.Tickets, s.Windows = Sessions{pool}, Tasks{pool}, Tickets{pool}, Windows{pool}
	s.Logins, s.Workloads = Logins{pool}, Workloads{pool}
	if err := s.prepare(ctx, options.Key); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context, key []byte) (err error) {
	if err := s.db.Migrate(ctx); err != nil {
		return err
	}
	if s.Keys, err = vault.Open(ctx, s.db, key); err != nil {
		return err
	}
	if s.installation, err = s.q.GetInstallation(ctx); err != nil {
		return fmt.Errorf("read the installation: %w", err)
	}
	return nil
}

// Installation is the ID that all replicas on this database put in their marks on nodes.
func (s *Store) Installation() string { return s.installation }

// Ready reports whether the database answers and has the schema that this program was built for.
func (s *Store) Ready(ctx context.Context) error { return s.db.Ready(ctx) }

// Listen delivers a hint soon after each notification, until ctx ends. Hints are merged and can be
// lost or turned off, so the caller must also poll.
func (s *Store) Listen(ctx context.Context, channel Channel) <-chan struct{} {
	if !s.notifications {
		return nil
	}
	return s.db.Listen(ctx, string(channel))
}

// Close ends all connections.
func (s *Store) Close() { s.db.Close() }

// Now is the time as Postgres keeps it, so that a value compares equal after a round trip.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
