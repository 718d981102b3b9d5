// Package migrations embeds the database schema. Migrations only go forward.
package migrations

import "embed"

// Files has the migrations in goose's format.
//
//go:embed *.sql
var Files embed.FS
