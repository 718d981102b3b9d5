package scheduler

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/drydock-k8s/drydock/store"
)

// term is the time for which a replica may act, by its own monotonic clock.
type term struct {
	ttl    time.Duration
	until  atomic.Pointer[time.Time]
	cancel context.CancelCauseFunc
}

// extend counts from before the renewal was sent, so the term always ends before the database's row.
// A tenth is kept back for clocks that run at different rates.
func (t *term) extend(sent time.Time) { t.until.Store(new(sent.Add(t.ttl - t.ttl/10))) }

func (t *term) end() time.Time { return *t.until.Load() }

// check ends the term if it has run out.
func (t *term) check() error {
	if time.Now().Before(t.end()) {
		return nil
	}
	t.cancel(store.ErrLeaseLost)
	return store.ErrLeaseLost
}

// bound gives a request the rest of the term.
func (t *term) bound(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithDeadline(ctx, t.end())
}

// termContext is a context that looks at the clock whenever it is asked. A process that wakes from a
// freeze runs its goroutines in any order, so an action cannot rely on a timer having cancelled it.
type termContext struct {
	context.Context //nolint:containedctx // It is a context itself.
	term            *term
}

func (c termContext) Done() <-chan struct{} {
	_ = c.term.check()
	return c.Context.Done()
}

func (c termContext) Err() error {
	_ = c.term.check()
	return c.Context.Err() //nolint:wrapcheck // Callers compare it with context.Canceled.
}
