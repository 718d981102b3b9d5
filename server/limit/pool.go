package limit

import (
	"context"
	"fmt"
	"math"
	"sync"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/drydock-k8s/drydock/server/apierror"
)

// pool admits so many requests of one kind at a time, so that a flood of one kind leaves the others
// alone. Once it is full it still admits a caller who has less than a share, up to a ceiling, so that
// whoever has filled it is the one who is refused.
type pool struct {
	name                 string
	size, share, ceiling int

	mu    sync.Mutex
	total int
	taken map[string]int
	// freed is closed, and replaced, when someone leaves.
	freed chan struct{}
}

func newPool(name string, size int) *pool {
	return &pool{name: name, size: size, share: max(1, size/16), ceiling: 2 * size, taken: map[string]int{}}
}

// newPrivatePool gives each caller a share, whatever the others have.
func newPrivatePool(name string, share int) *pool {
	return &pool{name: name, share: share, ceiling: math.MaxInt, taken: map[string]int{}}
}

// enter never waits. Unless it refuses, the caller must leave.
func (p *pool) enter(caller string) (refusal *status.Status) {
	if p.try(caller) == nil {
		return nil
	}
	return p.refusal()
}

// await is enter for a caller who can wait until ctx ends.
func (p *pool) await(ctx context.Context, caller string) (refusal *status.Status) {
	for freed := p.try(caller); freed != nil; freed = p.try(caller) {
		select {
		case <-freed:
		case <-ctx.Done():
			return p.refusal()
		}
	}
	return nil
}

// try returns nil if it has let the caller in.
func (p *pool) try(caller string) (freed <-chan struct{}) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.total < p.size || p.taken[caller] < p.share && p.total < p.ceiling {
		p.total++
		p.taken[caller]++
		return nil
	}
	if p.freed == nil {
		p.freed = make(chan struct{})
	}
	return p.freed
}

func (p *pool) leave(caller string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.total--
	if p.taken[caller]--; p.taken[caller] == 0 {
		delete(p.taken, caller)
	}
	if p.freed != nil {
		close(p.freed)
		p.freed = nil
	}
}

func (p *pool) refusal() *status.Status {
	if p.size == 0 {
		return overloaded(p.name, fmt.Sprintf("you have %d %s under way", p.share, p.name))
	}
	return overloaded(p.name, fmt.Sprintf("this replica is at its limit of %d %s", p.size, p.name))
}

func overloaded(limit, problem string) *status.Status {
	refusedCount.WithLabelValues(limit).Inc()
	refusal := apierror.New(codes.ResourceExhausted, "OVERLOADED",
		problem+"; nothing was done, so try again in a second", "")
	if detailed, err := refusal.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(retryDelay)}); err == nil {
		return detailed
	}
	return refusal
}
