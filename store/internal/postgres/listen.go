package postgres

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/util/wait"
)

const relistenDelay = time.Second

// Listen merges the notifications of a channel into hints, on a connection of its own, until ctx ends.
func (d *DB) Listen(ctx context.Context, channel string) <-chan struct{} {
	hints := make(chan struct{}, 1)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		err := d.listen(ctx, channel, hints)
		slog.DebugContext(ctx, "notifications stopped", "channel", channel, "error", err)
	}, relistenDelay)
	return hints
}

func (d *DB) listen(ctx context.Context, channel string, hints chan<- struct{}) error {
	conn, err := pgx.ConnectConfig(ctx, d.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, "LISTEN "+pgx.Identifier{channel}.Sanitize()); err != nil {
		return err
	}
	for {
		// The first hint covers whatever was sent while there was no connection.
		select {
		case hints <- struct{}{}:
		default:
		}
		if _, err := conn.WaitForNotification(ctx); err != nil {
			return err
		}
	}
}
