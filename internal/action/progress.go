package action

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// OutputLimit is the most characters kept of a run's output.
const OutputLimit = 4000

// Report is all that is known of a run.
type Report struct {
	// Accepted means that the work has been handed over, and must not be handed over again.
	Accepted bool
	// Waiting says why the run is not done yet. It changes only when the cause does.
	Waiting string
	// Result is final.
	Result *maintenance.Result
}

// Progress passes on a run's Report when it changes.
type Progress struct {
	current Report
	report  func(Report)
}

func (p *Progress) set(next Report) {
	next.Waiting = maintenance.Shorten(next.Waiting, 2*maintenance.MessageLimit)
	if next != p.current {
		p.current = next
		p.report(next)
	}
}

// Current returns the latest Report.
func (p *Progress) Current() Report { return p.current }

// Accept says that the work has been handed over.
func (p *Progress) Accept() { p.set(Report{Accepted: true}) }

// Wait says why the run is not done yet.
func (p *Progress) Wait(format string, args ...any) {
	p.set(Report{Accepted: p.current.Accepted, Waiting: fmt.Sprintf(format, args...)})
}

// End gives the run its result.
func (p *Progress) End(result maintenance.Result) {
	result.Error = maintenance.Shorten(result.Error, 2*maintenance.MessageLimit)
	p.set(Report{Accepted: p.current.Accepted, Result: &result})
}

// Fail ends the run with an error.
func (p *Progress) Fail(format string, args ...any) {
	p.End(maintenance.Result{Error: fmt.Sprintf(format, args...)})
}

// The bounds of a Backoff.
const (
	FirstPause   = 200 * time.Millisecond
	LongestPause = 15 * time.Second
)

// Backoff spaces out retries. Its jitter keeps the nodes of one roll from retrying in step.
type Backoff struct{ ceiling time.Duration }

// Next returns the next pause.
func (b *Backoff) Next() time.Duration {
	b.ceiling = min(max(2*b.ceiling, FirstPause), LongestPause)
	return b.ceiling/2 + rand.N(b.ceiling/2)
}

// Sleep waits for the next try, for at least atLeast, and returns false if ctx ends first.
func (b *Backoff) Sleep(ctx context.Context, atLeast time.Duration) bool {
	select {
	case <-time.After(max(b.Next(), atLeast)):
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
