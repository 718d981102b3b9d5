package api

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

// errTicketMoved means that another call got to the ticket between the look at it and its lock.
var errTicketMoved = errors.New("the ticket has changed")

// clockTolerance is how far ahead a ticket system's clock may be.
const clockTolerance = time.Hour

const lateWarning = "A later update of the ticket has come already, so this call changed nothing."

type ticketService struct {
	v1.UnimplementedTicketServiceServer
	store  *store.Store
	booker *booking.Booker
}

func (s *ticketService) SyncTicket(ctx context.Context, req *v1.SyncTicketRequest) (*v1.Window, error) {
	sent := req.GetWindow()
	if strings.TrimSpace(sent.GetTicket()) == "" {
		return nil, maintenance.InvalidField("window.ticket", "", "is required", "CHG0030001")
	}
	sent.Ticket = strings.TrimSpace(sent.GetTicket())
	if err := maintenance.CheckText("window.ticket", sent.GetTicket(), 250); err != nil {
		return nil, err
	}
	call := store.TicketCall{
		Ticket: sent.GetTicket(), Actor: auth.PrincipalOf(ctx).Name, Cancelled: req.GetCancel(),
		UpdateTime: timeFromProto(req.GetUpdateTime()),
	}
	if now := store.Now(); call.UpdateTime.After(now.Add(clockTolerance)) {
		return nil, maintenance.InvalidField("updateTime", maintenance.Stamp(call.UpdateTime),
			"is in the future, and would make later calls look old", maintenance.Stamp(now))
	}
	if req.GetCancel() {
		return commit(ctx, s.store, func(w *store.Writer) (*v1.Window, error) { return cancelTicket(ctx, w, call) })
	}
	for {
		// Each round that is lost was won by another call, and the call's deadline ends the loop.
		if reply, err := s.sync(ctx, req, call); !errors.Is(err, errTicketMoved) {
			return reply, err
		}
	}
}

// unchanged answers a call that did nothing with the ticket's window, or with the bare ticket if it has none.
func unchanged(ticket string, windows []store.TicketWindow, warning string) *v1.Window {
	reply := &v1.Window{Ticket: ticket}
	if len(windows) > 0 {
		reply = windowToProto(windows[0].Window)
	}
	reply.Warnings = []string{warning}
	return reply
}

func cancelTicket(ctx context.Context, w *store.Writer, call store.TicketCall) (*v1.Window, error) {
	windows, err := w.Tickets.Lock(ctx, call.Ticket)
	if err != nil {
		return nil, err
	}
	switch late, err := w.Tickets.NoteCall(ctx, call); {
	case err != nil:
		return nil, err
	case late:
		return unchanged(call.Ticket, windows, lateWarning), nil
	case len(windows) == 0 && call.UpdateTime.IsZero():
		return nil, maintenance.Refuse(maintenance.NotFound, "NOT_FOUND", "no window has the ticket %q", call.Ticket)
	case len(windows) == 0:
		// The cancellation may have overtaken the booking, so its time has to be stored.
		return unchanged(call.Ticket, nil, "The ticket has no window, and no earlier update of it will book one."), nil
	}
	shown := windows[0].Window
	var warnings []string
	// A ticket is often cancelled because its change went wrong, and a rollback cannot be started twice.
	all := len(unfinished(windows))
	windows = slices.DeleteFunc(windows, func(t store.TicketWindow) bool { return t.Control.Rollback.Made() })
	open := unfinished(windows)
	if len(open) < all {
		warnings = append(warnings, "The ticket has a window that is rolling back, which goes on.")
	}
	own := unfinished(slices.DeleteFunc(windows, func(t store.TicketWindow) bool {
		return auth.PrincipalOf(ctx).MayChange(t.Window) != nil
	}))
	if len(own) > 0 && len(own) < len(open) {
		open, warnings = own, append(warnings, "The ticket has other windows, which only an operator can cancel.")
	}
	slices.Sort(open)
	for _, id := range open {
		edit, err := w.Windows.Edit(ctx, id, func(edit *store.Edit) error {
			stays := edit.Window.State.Final() || edit.Window.Control.Rollback.Made()
			if err := auth.PrincipalOf(ctx).MayChange(edit.Window); err != nil || stays {
				return err
			}
			return edit.Window.Cancel()
		})
		if err != nil {
			return nil, err
		}
		shown = edit.Window
	}
	reply := windowToProto(shown)
	reply.Warnings = warnings
	return reply, nil
}

func unfinished(windows []store.TicketWindow) (ids []string) {
	for _, w := range windows {
		if !w.State.Final() && !w.Control.Cancelled {
			ids = append(ids, w.ID)
		}
	}
	return ids
}

// sync asks the clusters before it locks the ticket, as booking must, and so checks under the lock
// that the ticket's windows are still those that it saw.
func (s *ticketService) sync(
	ctx context.Context, req *v1.SyncTicketRequest, call store.TicketCall,
) (*v1.Window, error) {
	sent := req.GetWindow()
	seen, err := s.store.Tickets.Windows(ctx, sent.GetTicket())
	if err != nil {
		return nil, err
	}
	// A late call may no longer be valid, and is to be ignored rather than refused.
	if late, err := s.store.Tickets.Late(ctx, call); late || err != nil {
		return unchanged(call.Ticket, seen, lateWarning), err
	}
	said, err := json.Marshal(specFromProto(sent))
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(said)
	prepared, standing, err := s.prepare(ctx, req, seen, digest[:])
	if err != nil || prepared == nil && call.UpdateTime.IsZero() {
		return standing, err
	}
	var stored *maintenance.Window
	reply, err := commit(ctx, s.store, func(w *store.Writer) (*v1.Window, error) {
		locked, err := w.Tickets.Lock(ctx, sent.GetTicket())
		if err != nil {
			return nil, err
		}
		switch late, err := w.Tickets.NoteCall(ctx, call); {
		case err != nil:
			return nil, err
		case late || !slices.EqualFunc(locked, seen, sameStanding):
			return nil, errTicketMoved
		case prepared == nil:
			return standing, nil
		}
		result, err := prepared.Store(ctx, w)
		if err != nil {
			return nil, err
		}
		stored = result.Window
		return resultToProto(result), w.Tickets.SetDigest(ctx, stored.ID, appendDigest(locked, stored.ID, digest[:]))
	})
	if err == nil && stored != nil {
		addPreview(ctx, reply, prepared, stored)
	}
	return reply, err
}

// sameStanding reports whether a sync would treat two readings of a window alike.
func sameStanding(a, b store.TicketWindow) bool {
	return a.UID == b.UID && a.State.Final() == b.State.Final() && a.Control.Cancelled == b.Control.Cancelled &&
		bytes.Equal(a.Digest, b.Digest)
}

// appendDigest keeps the earlier digests, so that a call from before a move is still known as a repeat.
func appendDigest(windows []store.TicketWindow, id string, digest []byte) []byte {
	const kept = 100 * sha256.Size
	for _, w := range windows {
		if w.ID == id {
			return slices.Concat(w.Digest[max(0, len(w.Digest)-kept):], digest)
		}
	}
	return digest
}

// prepare returns a booking or an edit, or else the window that stands as it is.
func (s *ticketService) prepare(
	ctx context.Context, req *v1.SyncTicketRequest, windows []store.TicketWindow, digest []byte,
) (preparedWindow, *v1.Window, error) {
	sent, open := req.GetWindow(), unfinished(windows)
	spec := specFromProto(sent)
	switch {
	case len(open) > 1:
		return nil, nil, maintenance.Refuse(maintenance.WrongState, "AMBIGUOUS_TICKET",
			"the ticket %q has the unfinished windows %s; edit them by name, or cancel all but one",
			sent.GetTicket(), maintenance.Some(open))
	case len(open) == 1:
		current := windows[slices.IndexFunc(windows, func(w store.TicketWindow) bool { return w.ID == open[0] })]
		// A mere repeat must not undo what an operator has changed since, nor withdraw an approval.
		if bytes.HasSuffix(current.Digest, digest) {
			return nil, windowToProto(current.Window), nil
		}
		revise := func(stored *maintenance.Window) (maintenance.WindowSpec, error) {
			return mergeTicket(stored, sent), maintenance.FirstError(
				auth.PrincipalOf(ctx).MayChange(stored), stored.CheckEtag(sent.GetEtag()),
			)
		}
		prepared, err := s.booker.PrepareRevision(ctx, current.ID, revise, bookingOptions(ctx, req))
		return prepared, nil, err
	}
	// A late repeat, or an edit to a closed ticket, must not run the work a second time.
	known := func(w store.TicketWindow) bool {
		return w.Spec.StartTime.Equal(spec.StartTime) || bytes.Contains(w.Digest, digest)
	}
	if len(windows) > 0 && (!spec.StartTime.After(store.Now()) || slices.ContainsFunc(windows, known)) {
		standing := windowToProto(windows[0].Window)
		standing.Warnings = []string{
			"The ticket's window is " + string(windows[0].State) +
				", so nothing was booked. A new startTime in the future books another.",
		}
		return nil, standing, nil
	}
	prepared, err := s.booker.Prepare(ctx, "", spec, bookingOptions(ctx, req))
	return prepared, nil, err
}

// mergeTicket lets one way of choosing clusters or nodes replace another.
func mergeTicket(stored *maintenance.Window, sent *v1.Window) maintenance.WindowSpec {
	merged := windowToProto(stored)
	if len(sent.GetClusters()) > 0 || sent.GetClusterSelector() != "" {
		merged.Clusters, merged.ClusterSelector = nil, ""
	}
	if len(sent.GetNodes()) > 0 || sent.GetNodeSelector() != "" || sent.GetAllNodes() {
		merged.Nodes, merged.NodeSelector, merged.AllNodes = nil, "", false
	}
	mergeSet(merged.ProtoReflect(), sent.ProtoReflect())
	return specFromProto(merged)
}
