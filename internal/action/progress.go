package action

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// progress passes on a run's Report when it changes.
type progress struct {
	current Report
	report  func(Report)
}

func (p *progress) set(next Report) {
	next.Waiting = maintenance.Shorten(next.Waiting, 2*maintenance.MessageLimit)
	if next != p.current {
		p.current = next
		p.report(next)
	}
}

func (p *progress) wait(format string, args ...any) {
	p.set(Report{Accepted: p.current.Accepted, Waiting: fmt.Sprintf(format, args...)})
}

func (p *progress) end(result maintenance.Result) {
	result.Error = maintenance.Shorten(result.Error, 2*maintenance.MessageLimit)
	p.set(Report{Accepted: p.current.Accepted, Result: &result})
}

func (p *progress) fail(format string, args ...any) {
	p.end(maintenance.Result{Error: fmt.Sprintf(format, args...)})
}

const (
	firstPause   = 200 * time.Millisecond
	longestPause = 15 * time.Second
)

// backoff spaces out retries. Its jitter keeps the nodes of one roll from retrying in step.
type backoff struct{ ceiling time.Duration }

func (b *backoff) next() time.Duration {
	b.ceiling = min(max(2*b.ceiling, firstPause), longestPause)
	return b.ceiling/2 + rand.N(b.ceiling/2)
}

// sleep waits for the next try, for at least atLeast, and returns false if ctx ends first.
func (b *backoff) sleep(ctx context.Context, atLeast time.Duration) bool {
	select {
	case <-time.After(max(b.next(), atLeast)):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
