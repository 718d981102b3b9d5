package server

import (
	"context"
	"log/slog"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/drydock-k8s/drydock/server/limit"
	"github.com/drydock-k8s/drydock/store"
)

const (
	retentionPeriod = 10 * time.Minute
	// batchPause leaves the database to other work while a backlog is dropped.
	batchPause = 50 * time.Millisecond
)

// Retention says how long history is kept. Zero keeps it for ever.
type Retention struct {
	Events, Windows time.Duration
}

// run drops old request IDs and old history until ctx ends. Every replica may run it.
func (r Retention) run(ctx context.Context, db *store.Store, log *slog.Logger) {
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := db.Requests.DropOld(ctx); err != nil && ctx.Err() == nil {
			log.WarnContext(ctx, "old request IDs were not dropped", "error", err)
		}
		dropOld(ctx, log, "windows", r.Windows, db.Windows.DropOld)
		dropOld(ctx, log, "events", r.Events, db.Events.DropOld)
	}, retentionPeriod)
}

func dropOld(
	ctx context.Context, log *slog.Logger, what string, keep time.Duration,
	dropBatch func(context.Context, time.Time) (int, error),
) {
	if keep <= 0 {
		return
	}
	cutoff, total := store.Now().Add(-keep), 0
	for {
		batch, cancel := context.WithTimeout(ctx, limit.CallTimeout)
		dropped, err := dropBatch(batch, cutoff)
		cancel()
		if err != nil && ctx.Err() == nil {
			log.WarnContext(ctx, "retention will try again", "error", err)
		}
		if dropped == 0 {
			break
		}
		total += dropped
		time.Sleep(batchPause)
	}
	if total > 0 {
		log.InfoContext(ctx, "retention dropped old "+what, "count", total, "before", cutoff)
	}
}
