package limit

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

// queue has each caller's requests wait for that caller's own, so that a flood takes neither the
// memory nor the database from the others.
type queue struct {
	replica *semaphore.Weighted

	mu      sync.Mutex
	callers map[string]*callerQueue
}

type callerQueue struct {
	working *semaphore.Weighted
	pending int64
}

func newQueue() *queue {
	return &queue{replica: semaphore.NewWeighted(replicaCost), callers: map[string]*callerQueue{}}
}

// take waits until ctx ends at the most. Unless it refuses, the caller must call done.
func (q *queue) take(ctx context.Context, caller string, cost int64) (done func(), refusal *status.Status) {
	own := q.join(caller, cost)
	if own == nil {
		return nil, overloaded("cost", "too many of your requests are under way")
	}
	var taken []*semaphore.Weighted
	done = func() {
		for _, turn := range taken {
			turn.Release(cost)
		}
		q.leave(caller, cost)
	}
	needed := []*semaphore.Weighted{own.working}
	if cost > plainCost {
		needed = append(needed, q.replica)
	}
	for _, turn := range needed {
		if turn.Acquire(ctx, cost) != nil {
			done()
			return nil, overloaded("cost", "the request has waited too long for its turn")
		}
		taken = append(taken, turn)
	}
	return done, nil
}

// join returns nil for a caller who has too much pending.
func (q *queue) join(caller string, cost int64) *callerQueue {
	q.mu.Lock()
	defer q.mu.Unlock()
	own := q.callers[caller]
	if own == nil {
		own = &callerQueue{working: semaphore.NewWeighted(callerCost)}
		q.callers[caller] = own
	}
	if own.pending+cost > pendingCost {
		return nil
	}
	own.pending += cost
	return own
}

func (q *queue) leave(caller string, cost int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.callers[caller].pending -= cost; q.callers[caller].pending == 0 {
		delete(q.callers, caller)
	}
}
