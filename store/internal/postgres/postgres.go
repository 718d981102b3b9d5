// Package postgres is the store's connection: its pools, transactions, locks, notifications and schema.
//
// Every lock ends with its transaction, and behind a pooler no statement is prepared by name, so all
// of it but Listen works through PgBouncer in transaction mode.
package postgres

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/drydock-k8s/drydock/store/internal/db"
)

const (
	defaultConnections = 16
	// fewestConnections is what [DB.Migrate] uses at once.
	fewestConnections = 2
	// ConnectTimeout applies unless the URL has one.
	ConnectTimeout = 5 * time.Second
)

// Keys of advisory locks. Replicas of different releases must agree on them.
const (
	migrationLock int64 = 0x6472796400 + iota
	RulesLock
	FleetLock
	IdentityLock
	EventsLock
	SubscriptionsLock
)

// A frozen or cut-off replica must not keep its locks, so Postgres ends a transaction that idles.
const idleLimit = "SET LOCAL idle_in_transaction_session_timeout = '5s'"

// keepAlive has Postgres drop a replica that is cut off in the middle of sending its statements,
// which [idleLimit] does not cover.
var keepAlive = map[string]string{
	"tcp_keepalives_idle": "5", "tcp_keepalives_interval": "2", "tcp_keepalives_count": "3",
}

// DB is a pool of connections.
type DB struct {
	*pgxpool.Pool
	// Spare is one more connection, for the few queries that must never queue behind callers.
	Spare *pgxpool.Pool
}

// Open connects to the database at a URL.
func Open(ctx context.Context, url string) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		return nil, fmt.Errorf("the database URL is not valid; "+
			"for example postgres://drydock:password@db.example/drydock: %w", err)
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultConnections
	}
	if config.MaxConns < fewestConnections {
		return nil, fmt.Errorf("pool_max_conns in the database URL is %d, and must be at least %d", config.MaxConns,
			fewestConnections)
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = ConnectTimeout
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
	return &DB{Pool: pool, Spare: spare}, nil
}

// Close ends all connections.
func (d *DB) Close() {
	d.Pool.Close()
	d.Spare.Close()
}

// Write runs a transaction.
func (d *DB) Write(ctx context.Context, body func(pgx.Tx) error) error {
	return pgx.BeginTxFunc(ctx, d, pgx.TxOptions{BeginQuery: "BEGIN; " + idleLimit}, body)
}

// Read runs queries that all see the same moment.
func (d *DB) Read(ctx context.Context, body func(*db.Queries) error) error {
	begin := pgx.TxOptions{BeginQuery: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; " + idleLimit}
	return pgx.BeginTxFunc(ctx, d, begin, func(tx pgx.Tx) error { return body(db.New(tx)) })
}

// connect suits the pool to what answers. Postgres itself gets statements prepared by name, which
// spares it planning each again. A pooler takes neither those nor settings.
func connect(ctx context.Context, config *pgxpool.Config) (*pgxpool.Pool, error) {
	pooled, err := behindPooler(ctx, config.ConnConfig)
	if err != nil {
		return nil, err
	}
	if pooled {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		return pgxpool.NewWithConfig(ctx, config)
	}
	for name, value := range keepAlive {
		if config.ConnConfig.RuntimeParams[name] == "" {
			config.ConnConfig.RuntimeParams[name] = value
		}
	}
	return pgxpool.NewWithConfig(ctx, config)
}

// behindPooler knows a pooler by its greeting, which has a process ID of its own invention.
func behindPooler(ctx context.Context, config *pgx.ConnConfig) (bool, error) {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return false, err
	}
	defer func() { _ = conn.Close(ctx) }()
	var backend int64
	err = conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeExec).Scan(&backend)
	return backend != int64(conn.PgConn().PID()), err
}
