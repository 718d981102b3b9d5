package action

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// OutputLimit is the most characters of a run's output that its result has.
	OutputLimit = 4000
	// TailLimit is the most bytes of it that people can follow.
	TailLimit = 16 << 10
)

// LastOf keeps as much of the end of a program's output as a result has room for.
func LastOf(output string) string {
	runes := []rune(strings.TrimSpace(output))
	if len(runes) > OutputLimit {
		runes = append([]rune("…"), runes[len(runes)-OutputLimit+1:]...)
	}
	return maintenance.Shorten(string(runes), OutputLimit)
}

// Report is all that is known of a run.
type Report struct {
	// Accepted means that the work has been handed over, and must not be handed over again.
	Accepted bool
	// Waiting says why the run is not done yet. It changes only when the cause does.
	Waiting string
	// Tail is the end of what the run has printed so far.
	Tail string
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
func (p *Progress) Accept() { p.set(Report{Accepted: true, Tail: p.current.Tail}) }

// Wait says why the run is not done yet.
func (p *Progress) Wait(format string, args ...any) {
	p.set(Report{Accepted: p.current.Accepted, Waiting: fmt.Sprintf(format, args...), Tail: p.current.Tail})
}

// Output replaces the tail of the run's output, of which it keeps the last TailLimit bytes. It may be called often.
func (p *Progress) Output(tail string) {
	next := p.current
	next.Tail = fitTail(tail)
	p.set(next)
}

func fitTail(text string) string {
	text = maintenance.Shorten(text[max(0, len(text)-TailLimit):], TailLimit)
	// A broken byte has become three, and a cut may split a character.
	return strings.Clone(strings.ToValidUTF8(text[max(0, len(text)-TailLimit):], ""))
}

// End gives the run its result. Outputs that are not valid fail it. Its Output is the tail, if there is none yet.
func (p *Progress) End(result maintenance.Result) {
	result.SetOutputs(result.Outputs, nil)
	result.Error = maintenance.Shorten(result.Error, 2*maintenance.MessageLimit)
	p.set(Report{Accepted: p.current.Accepted, Tail: cmp.Or(p.current.Tail, fitTail(result.Output)), Result: &result})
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
