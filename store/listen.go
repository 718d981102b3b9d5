package store

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"
)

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

const relistenDelay = time.Second

// Listen delivers a hint soon after each notification, until ctx ends. Hints are merged and can be
// lost, so the caller must also poll.
func (s *Store) Listen(ctx context.Context, channel Channel) <-chan struct{} {
	hints := make(chan struct{}, 1)
	if !s.notifications {
		return hints
	}
	go func() {
		for ctx.Err() == nil {
			err := s.listen(ctx, channel, hints)
			slog.DebugContext(ctx, "notifications stopped", "channel", channel, "error", err)
			select {
			case <-ctx.Done():
			case <-time.After(relistenDelay):
			}
		}
	}()
	return hints
}

func (s *Store) listen(ctx context.Context, channel Channel, hints chan<- struct{}) error {
	conn, err := pgx.ConnectConfig(ctx, s.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, "LISTEN "+pgx.Identifier{string(channel)}.Sanitize()); err != nil {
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
