package harness

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/sandbox/postgres"
)

// Postgres is a server of one test's own, which can be backed up and replicated. It keeps all of its log.
type Postgres struct {
	*postgres.Server
	// Data is its data directory.
	Data string

	t   testing.TB
	dir string
}

// StartPostgres starts an empty server.
func StartPostgres(t testing.TB) *Postgres {
	t.Helper()
	p := newPostgres(t)
	p.Start(nil)
	return p
}

func newPostgres(t testing.TB) *Postgres {
	dir := t.TempDir()
	return &Postgres{t: t, dir: dir, Data: filepath.Join(dir, "server", "data")}
}

// Start starts the server with further settings.
func (p *Postgres) Start(settings map[string]string) {
	p.t.Helper()
	if settings == nil {
		settings = map[string]string{}
	}
	settings["wal_keep_size"], settings["shared_buffers"] = "1GB", "16MB"
	server, err := postgres.Start(p.t.Context(), postgres.Options{Dir: p.dir, NoFsync: true, Settings: settings})
	Must(p.t, err)
	p.Server = server
	p.t.Cleanup(func() { Must(p.t, server.Crash()) })
}

// BaseBackup copies the running server's files with pg_basebackup, and does not start the copy.
func (p *Postgres) BaseBackup(args ...string) *Postgres {
	p.t.Helper()
	backup := newPostgres(p.t)
	args = append(args, "--dbname", p.URL(), "--pgdata", backup.Data, "--checkpoint=fast", "--no-sync")
	PostgresTool(p.t, "pg_basebackup", args...)
	password, err := os.ReadFile(filepath.Join(p.dir, "password"))
	Must(p.t, err)
	Must(p.t, os.WriteFile(filepath.Join(backup.dir, "password"), password, 0o600))
	return backup
}

// URLWith is a connection string for whichever of the two servers takes writes.
func (p *Postgres) URLWith(standby *Postgres) string {
	p.t.Helper()
	both, err := url.Parse(p.URL())
	Must(p.t, err)
	other, err := url.Parse(standby.URL())
	Must(p.t, err)
	both.Host += "," + other.Host
	both.RawQuery += "&target_session_attrs=read-write"
	return both.String()
}

// Value returns the one value that a query gives, as text.
func (p *Postgres) Value(query string) (value string) {
	p.t.Helper()
	patiently(p.t, func(ctx context.Context) error {
		conn, err := pgx.Connect(ctx, p.URL())
		if err != nil {
			return err
		}
		defer func() { _ = conn.Close(ctx) }()
		return conn.QueryRow(ctx, "SELECT ("+query+")::text").Scan(&value)
	})
	return value
}

// Await waits until a condition in SQL holds.
func (p *Postgres) Await(condition string) {
	p.t.Helper()
	Eventually(p.t, func() error {
		if p.Value(condition) != "true" {
			return fmt.Errorf("%s is false", condition)
		}
		return nil
	})
}
