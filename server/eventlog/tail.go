// Package eventlog follows the event log for the watchers of one replica.
package eventlog

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"sort"
	"sync"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/limit"
	"github.com/drydock-k8s/drydock/store"
)

const (
	tailLength   = 2048
	tailBatch    = 500
	tailPoll     = 150 * time.Millisecond
	tailTimeout  = 10 * time.Second
	catchUpSlots = 4
)

// Tail reads the event log once for all of a replica's watchers. It pushes nothing: each watcher
// pulls from its own cursor, so a slow one delays no other, and one that falls out of the
// buffer goes on from the database.
type Tail struct {
	store *store.Store
	log   *slog.Logger
	// catchUps keeps a crowd of returning watchers from taking every database connection.
	catchUps chan struct{}

	mu       sync.Mutex
	watchers int
	// recent has every event after floor, up to head. Its elements are never overwritten.
	recent      []*maintenance.Event
	floor, head int64
	// grown is closed, and replaced, when head moves.
	grown chan struct{}
}

// NewTail returns a Tail that stands still until Run is called.
func NewTail(s *store.Store, log *slog.Logger) *Tail {
	return &Tail{store: s, log: log, catchUps: make(chan struct{}, catchUpSlots), grown: make(chan struct{})}
}

// Join counts a watcher until leave is called. The tail rests while there is none, and the first
// moves it to the head of the log as that watcher saw it.
func (t *Tail) Join(head int64) (leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.watchers++; t.watchers == 1 {
		t.recent, t.floor, t.head = nil, head, head
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.watchers--
	}
}

// Read returns the next events after a cursor that pass the filter, the cursor to go on from, and a
// channel that is closed once there may be more.
func (t *Tail) Read(
	ctx context.Context, cursor int64, filter store.EventFilter,
) (events []*maintenance.Event, next int64, more <-chan struct{}, err error) {
	t.mu.Lock()
	recent, floor, head, grown := t.recent, t.floor, t.head, t.grown
	t.mu.Unlock()
	if cursor < floor {
		now := make(chan struct{})
		close(now)
		events, next, err = t.catchUp(ctx, cursor, head, filter)
		return events, next, now, err
	}
	for _, event := range recent[sort.Search(len(recent), func(i int) bool { return recent[i].ID > cursor }):] {
		if filter.Matches(event) {
			events = append(events, event)
		}
	}
	return events, max(cursor, head), grown, nil
}

func (t *Tail) catchUp(
	ctx context.Context, cursor, head int64, filter store.EventFilter,
) ([]*maintenance.Event, int64, error) {
	select {
	case t.catchUps <- struct{}{}:
		defer func() { <-t.catchUps }()
	case <-ctx.Done():
		return nil, 0, ctx.Err()
	}
	ctx, cancel := context.WithTimeout(ctx, limit.CallTimeout)
	defer cancel()
	events, err := t.store.Events.After(ctx, cursor, filter, tailBatch)
	if err == nil {
		err = CheckRetained(ctx, t.store, cursor)
	}
	if len(events) > 0 {
		cursor = events[len(events)-1].ID
	}
	if len(events) < tailBatch {
		// The query saw at least as far as head, and found nothing more.
		cursor = max(cursor, head)
	}
	return events, cursor, err
}

// Run reads new events until ctx ends.
func (t *Tail) Run(ctx context.Context) {
	hints := t.store.Listen(ctx, store.EventChannel)
	poll := time.NewTicker(tailPoll)
	defer poll.Stop()
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-hints:
		case <-poll.C:
		}
		full, err := true, error(nil)
		for full && err == nil {
			full, err = t.advance(ctx)
		}
		if err != nil && !failing && ctx.Err() == nil {
			t.log.WarnContext(ctx, "watchers wait for the database", "error", err)
		}
		failing = err != nil
	}
}

func (t *Tail) advance(ctx context.Context) (full bool, err error) {
	t.mu.Lock()
	from, resting := t.head, t.watchers == 0
	t.mu.Unlock()
	if resting {
		return false, nil
	}
	ctx, cancel := context.WithTimeout(ctx, tailTimeout)
	defer cancel()
	events, err := t.store.Events.After(ctx, from, store.EventFilter{}, tailBatch)
	if err != nil || len(events) == 0 {
		return false, err
	}
	var horizon int64
	if events[0].ID != from+1 {
		if horizon, err = t.store.Events.Horizon(ctx); err != nil {
			return false, err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.head != from {
		// Join moved the tail meanwhile.
		return true, nil
	}
	if horizon > from {
		// Retention has overtaken the tail. Watchers below the new floor are told as they catch up.
		t.recent, t.floor = nil, events[0].ID-1
	}
	t.recent, t.head = append(t.recent, events...), events[len(events)-1].ID
	if excess := len(t.recent) - tailLength; excess > tailLength {
		t.floor, t.recent = t.recent[excess-1].ID, slices.Clone(t.recent[excess:])
	}
	close(t.grown)
	t.grown = make(chan struct{})
	return len(events) == tailBatch, nil
}

// CheckRetained refuses a cursor that retention has overtaken. To vouch for a read, it must follow it.
func CheckRetained(ctx context.Context, s *store.Store, cursor int64) error {
	horizon, err := s.Events.Horizon(ctx)
	if err != nil || cursor >= horizon {
		return err
	}
	message := fmt.Sprintf(`cursor: retention has dropped events after "%d"; `+
		`read the resources afresh, or accept the gap and go on from "%d"`, cursor, horizon)
	return apierror.New(codes.OutOfRange, "CURSOR_EXPIRED", message, "cursor").Err()
}
