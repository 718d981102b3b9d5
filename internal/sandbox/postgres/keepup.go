package postgres

import (
	"context"
	"fmt"
	"log/slog"
	"time"
)

const (
	restartAttempts = 5
	restartDelay    = time.Second
)

// KeepUp starts the server again whenever it stops, until ctx ends. It fails once several starts in a
// row have, which leaves the rest to whatever supervises this process.
func (s *Server) KeepUp(ctx context.Context, log *slog.Logger) error {
	for failures := 0; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-s.Done():
		}
		log.WarnContext(ctx, "the private Postgres has stopped, and is started again", "directory", s.opts.Dir)
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(restartDelay << failures):
		}
		if err := s.Restart(ctx); err == nil {
			failures = 0
		} else if failures++; failures == restartAttempts {
			return fmt.Errorf("start the private Postgres again: %w", err)
		}
	}
}
