package server

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc/status"
)

// The cost that may be at work for one caller, that may be at work or waiting for them, and that may be
// at work for all callers in requests that are more than plain.
const (
	callerCost  = 2 * heavyCost
	pendingCost = 16 * callerCost
	replicaCost = 4 * callerCost
)

// turns has each caller's requests wait for that caller's own, so that a flood takes neither the
// memory nor the database from the others.
type turns struct {
	replica *semaphore.Weighted

	mu      sync.Mutex
	callers map[string]*callerTurns
}

type callerTurns struct {
	working *semaphore.Weighted
	pending int64
}

func newTurns() *turns {
	return &turns{replica: semaphore.NewWeighted(replicaCost), callers: map[string]*callerTurns{}}
}

// take waits until ctx ends at the most. Unless it refuses, the caller must call done.
func (t *turns) take(ctx context.Context, caller string, cost int64) (done func(), refusal *status.Status) {
	own := t.join(caller, cost)
	if own == nil {
		return nil, overloaded("cost", "too many of your requests are under way")
	}
	var held []*semaphore.Weighted
	done = func() {
		for _, turn := range held {
			turn.Release(cost)
		}
		t.part(caller, cost)
	}
	needed := []*semaphore.Weighted{own.working}
	if cost > plainCost {
		needed = append(needed, t.replica)
	}
	for _, turn := range needed {
		if turn.Acquire(ctx, cost) != nil {
			done()
			return nil, overloaded("cost", "the request has waited too long for its turn")
		}
		held = append(held, turn)
	}
	return done, nil
}

// join returns nil for a caller who has too much pending.
func (t *turns) join(caller string, cost int64) *callerTurns {
	t.mu.Lock()
	defer t.mu.Unlock()
	own := t.callers[caller]
	if own == nil {
		own = &callerTurns{working: semaphore.NewWeighted(callerCost)}
		t.callers[caller] = own
	}
	if own.pending+cost > pendingCost {
		return nil
	}
	own.pending += cost
	return own
}

func (t *turns) part(caller string, cost int64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.callers[caller].pending -= cost; t.callers[caller].pending == 0 {
		delete(t.callers, caller)
	}
}
