package store

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/drydock-k8s/drydock/store/internal/db"
)

const (
	// notifyInterval is how long a notification that follows another may be held back.
	notifyInterval = 10 * time.Millisecond
	// After longBurst of them without a break that grows to burstInterval, since each wakes every listener.
	longBurst     = 20
	burstInterval = 50 * time.Millisecond
	notifyTimeout = 2 * time.Second
)

// notifier sends notifications after their transactions, and one for a burst of them. Inside a
// transaction, each would take a lock on the whole server through the commit and wake every listener.
type notifier struct {
	queries *db.Queries

	mutex           sync.Mutex
	due             map[string]bool
	sending, closed bool
	sender          sync.WaitGroup
}

// notify does nothing on a nil notifier.
func (n *notifier) notify(ctx context.Context, channels ...Channel) {
	if n == nil || len(channels) == 0 {
		return
	}
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.closed {
		return
	}
	for _, channel := range channels {
		n.due[string(channel)] = true
	}
	if !n.sending {
		n.sending = true
		n.sender.Go(func() { n.send(context.WithoutCancel(ctx)) })
	}
}

func (n *notifier) send(ctx context.Context) {
	sent := 0
	for channels := n.take(); len(channels) > 0; channels = n.take() {
		attempt, cancel := context.WithTimeout(ctx, notifyTimeout)
		if err := n.queries.Notify(attempt, channels); err != nil {
			slog.DebugContext(ctx, "a notification was lost", "error", err)
		}
		cancel()
		if sent++; sent < longBurst {
			time.Sleep(notifyInterval)
		} else {
			time.Sleep(burstInterval)
		}
	}
}

func (n *notifier) take() []string {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	channels := slices.Collect(maps.Keys(n.due))
	clear(n.due)
	n.sending = len(channels) > 0
	return channels
}

// close returns once all that was due has been sent.
func (n *notifier) close() {
	if n == nil {
		return
	}
	n.mutex.Lock()
	n.closed = true
	n.mutex.Unlock()
	n.sender.Wait()
}
