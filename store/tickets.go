package store

import (
	"context"
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Tickets reads what is known of tickets.
type Tickets struct{ source }

// TicketWindow is a window, with the digests of what its ticket has said, joined, the latest last.
type TicketWindow struct {
	*maintenance.Window
	Digest []byte
}

// Windows returns a ticket's windows: the unfinished ones first, and then the newest.
func (s Tickets) Windows(ctx context.Context, ticket string) ([]TicketWindow, error) {
	clusters := ReachOf(ctx).list()
	rows, err := s.q.WindowsOfTicket(ctx, ticket, clusters == nil, clusters)
	if err != nil {
		return nil, fmt.Errorf("read the ticket's windows: %w", err)
	}
	return fromRows(rows, func(row *db.WindowsOfTicketRow) (TicketWindow, error) {
		window, err := windowFromRow(&row.Window)
		return TicketWindow{Window: window, Digest: row.Digest}, err
	})
}

// TicketWriter changes what is known of tickets.
type TicketWriter struct {
	Tickets
	tx *Writer
}

// Lock is [Tickets.Windows], and makes others who lock the ticket wait until the transaction ends.
// It comes before every other lock.
func (w TicketWriter) Lock(ctx context.Context, ticket string) ([]TicketWindow, error) {
	if err := w.q.LockTicket(ctx, ticket); err != nil {
		return nil, fmt.Errorf("lock the ticket: %w", err)
	}
	return w.Windows(ctx, ticket)
}

// SetDigest records what a window's ticket has said.
func (w TicketWriter) SetDigest(ctx context.Context, window string, digest []byte) error {
	return w.q.SetTicketDigest(ctx, window, digest)
}

const ticketTimeRetention = 90 * 24 * time.Hour

// TicketCall places a call among the others that its actor has made for a ticket.
type TicketCall struct {
	Ticket, Actor string
	// UpdateTime is the ticket's own. A call without one is never late, and makes no other late.
	UpdateTime time.Time
	Cancelled  bool
}

// Late reports whether a newer call has come already.
func (s Tickets) Late(ctx context.Context, call TicketCall) (bool, error) {
	if call.UpdateTime.IsZero() {
		return false, nil
	}
	late, err := s.q.TicketHasNewer(ctx, db.TicketHasNewerParams(call))
	return late, failedTo("read the ticket's time", err)
}

// NoteCall remembers a call as the newest, unless it is late. The ticket must be locked.
func (w TicketWriter) NoteCall(ctx context.Context, call TicketCall) (late bool, err error) {
	if late, err = w.Late(ctx, call); late || err != nil || call.UpdateTime.IsZero() {
		return late, err
	}
	return false, w.q.SetTicketTime(ctx, db.SetTicketTimeParams{
		Ticket: call.Ticket, Actor: call.Actor, UpdateTime: call.UpdateTime, Cancelled: call.Cancelled,
		SeenTime: w.tx.now,
	})
}
