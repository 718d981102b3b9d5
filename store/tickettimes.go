package store

import (
	"context"
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/store/internal/db"
)

const ticketTimeRetention = 90 * 24 * time.Hour

// TicketCall places a call among the others that its actor has made for a ticket.
type TicketCall struct {
	Ticket, Actor string
	// UpdateTime is the ticket's own. A call without one is never late, and makes no other late.
	UpdateTime time.Time
	Cancelled  bool
}

// Late reports whether a newer call has come already.
func (s *Store) Late(ctx context.Context, call TicketCall) (bool, error) {
	return call.late(ctx, s.queries)
}

// NoteCall remembers a call as the newest, unless it is late. The ticket must be locked.
func (w *Writer) NoteCall(ctx context.Context, call TicketCall) (late bool, err error) {
	if late, err = call.late(ctx, w.tx.Queries); late || err != nil || call.UpdateTime.IsZero() {
		return late, err
	}
	return false, w.tx.SetTicketTime(ctx, db.SetTicketTimeParams{
		Ticket: call.Ticket, Actor: call.Actor, UpdateTime: call.UpdateTime, Cancelled: call.Cancelled, SeenTime: w.Now(),
	})
}

func (c TicketCall) late(ctx context.Context, q *db.Queries) (bool, error) {
	if c.UpdateTime.IsZero() {
		return false, nil
	}
	late, err := q.TicketHasNewer(ctx, db.TicketHasNewerParams(c))
	if err != nil {
		return false, fmt.Errorf("read the ticket's time: %w", err)
	}
	return late, nil
}
