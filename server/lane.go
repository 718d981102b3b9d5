package server

import (
	"context"
	"fmt"
	"math"
	"sync"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"
)

// lane admits so many requests of one kind at a time, so that a flood of one kind leaves the others
// alone. Once it is full it still admits a caller who holds less than a share, up to a ceiling, so that
// whoever has filled it is the one who is refused.
type lane struct {
	name                 string
	size, share, ceiling int

	mu    sync.Mutex
	total int
	held  map[string]int
	// freed is closed, and replaced, when someone leaves.
	freed chan struct{}
}

func newLane(name string, size int) *lane {
	return &lane{name: name, size: size, share: max(1, size/16), ceiling: 2 * size, held: map[string]int{}}
}

// newPrivateLane gives each caller a share, whatever the others hold.
func newPrivateLane(name string, share int) *lane {
	return &lane{name: name, share: share, ceiling: math.MaxInt, held: map[string]int{}}
}

// enter never waits. Unless it refuses, the caller must leave.
func (l *lane) enter(caller string) (refusal *status.Status) {
	if l.try(caller) == nil {
		return nil
	}
	return l.refusal()
}

// await is enter for a caller who can wait until ctx ends.
func (l *lane) await(ctx context.Context, caller string) (refusal *status.Status) {
	for freed := l.try(caller); freed != nil; freed = l.try(caller) {
		select {
		case <-freed:
		case <-ctx.Done():
			return l.refusal()
		}
	}
	return nil
}

// try returns nil if it has let the caller in.
func (l *lane) try(caller string) (freed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.total < l.size || l.held[caller] < l.share && l.total < l.ceiling {
		l.total++
		l.held[caller]++
		return nil
	}
	if l.freed == nil {
		l.freed = make(chan struct{})
	}
	return l.freed
}

func (l *lane) leave(caller string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.total--
	if l.held[caller]--; l.held[caller] == 0 {
		delete(l.held, caller)
	}
	if l.freed != nil {
		close(l.freed)
		l.freed = nil
	}
}

func (l *lane) refusal() *status.Status {
	if l.size == 0 {
		return overloaded(l.name, fmt.Sprintf("you have %d %s under way", l.share, l.name))
	}
	return overloaded(l.name, fmt.Sprintf("this replica is at its limit of %d %s", l.size, l.name))
}

func overloaded(limit, problem string) *status.Status {
	refusedCount.WithLabelValues(limit).Inc()
	refusal := newStatus(codes.ResourceExhausted, "OVERLOADED", problem+"; nothing was done, so try again in a second", "")
	if detailed, err := refusal.WithDetails(&errdetails.RetryInfo{RetryDelay: durationpb.New(retryDelay)}); err == nil {
		return detailed
	}
	return refusal
}
