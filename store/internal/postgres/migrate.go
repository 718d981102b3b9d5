package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"

	"github.com/drydock-k8s/drydock/migrations"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Migrate brings the schema up to date. goose's own lock belongs to a connection, which PgBouncer
// does not keep, so an open transaction on a second connection keeps other replicas out instead.
func (d *DB) Migrate(ctx context.Context) error {
	return d.withMigrations(func(provider *goose.Provider) error {
		err := pgx.BeginFunc(ctx, d.Pool, func(guard pgx.Tx) error {
			if err := db.New(guard).Lock(ctx, migrationLock); err != nil {
				return err
			}
			stored, known, err := provider.GetVersions(ctx)
			if err != nil {
				return err
			}
			if stored > known {
				return schemaMismatch(stored, known)
			}
			_, err = provider.Up(ctx)
			return err
		})
		if err != nil {
			return fmt.Errorf("prepare the database: %w", err)
		}
		return nil
	})
}

// Ready reports whether the database answers and has the schema that this program was built for.
func (d *DB) Ready(ctx context.Context) error {
	return d.withMigrations(func(provider *goose.Provider) error {
		stored, known, err := provider.GetVersions(ctx)
		if err != nil {
			return fmt.Errorf("read the schema version: %w", err)
		}
		if stored != known {
			return schemaMismatch(stored, known)
		}
		return nil
	})
}

func (d *DB) withMigrations(use func(*goose.Provider) error) error {
	conn := stdlib.OpenDBFromPool(d.Pool)
	defer func() { _ = conn.Close() }()
	provider, err := goose.NewProvider(goose.DialectPostgres, conn, migrations.Files,
		goose.WithDisableGlobalRegistry(true), goose.WithAllowOutofOrder(true))
	if err != nil {
		return fmt.Errorf("read the migrations: %w", err)
	}
	return use(provider)
}

func schemaMismatch(stored, known int64) error {
	return fmt.Errorf("the database has schema version %d, and this drydock knows version %d; "+
		"run the release that migrated it, or a newer one", stored, known)
}
