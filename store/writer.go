package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/vault"
)

// errRollBack undoes a transaction that has its answer and must store nothing.
var errRollBack = errors.New("roll back")

// Writer is one transaction, with what it has to announce when it commits. Postgres ends a transaction
// that idles, so nothing may wait on the network while it is open.
type Writer struct {
	Clusters    ClusterWriter
	Definitions DefinitionWriter
	Deliveries  DeliveryWriter
	Nodes       NodeWriter
	Releases    ReleaseWriter
	Schedules   ScheduleWriter
	Tickets     TicketWriter
	Windows     WindowWriter

	source
	actor string
	// why is the actor's own reason, which every event of the transaction repeats.
	why    string
	now    time.Time
	dryRun bool

	events       []maintenance.Event
	wakeups      []Wakeup
	rulesChanged bool
	// channels are notified at the commit.
	channels []string
	// edits are the windows that the transaction has locked, by ID.
	edits map[string]*Edit
}

// Transact runs a transaction on behalf of an actor. [Store.Write] adds request IDs and dry runs.
func (s *Store) Transact(ctx context.Context, actor string, body func(*Writer) error) error {
	w := &Writer{actor: actor, edits: map[string]*Edit{}}
	err := s.db.Write(ctx, func(tx pgx.Tx) error {
		in := source{s, tx, db.New(tx)}
		w.source, w.now = in, Now()
		w.Clusters, w.Definitions = ClusterWriter{Clusters{in}, w}, DefinitionWriter{in, w}
		w.Deliveries, w.Nodes = DeliveryWriter{in, w}, NodeWriter{in, w}
		w.Releases, w.Schedules = ReleaseWriter{Releases{in}, w}, ScheduleWriter{Schedules{in}, w}
		w.Tickets, w.Windows = TicketWriter{Tickets{in}, w}, WindowWriter{in, w}
		if err := body(w); err != nil {
			return err
		}
		return w.announce(ctx)
	})
	if w.rulesChanged {
		s.rules.Store(nil)
	}
	return err
}

// Write runs a change and returns its reply. For a request ID that has been seen it returns the
// first reply instead; a repeat that arrives while the first is under way waits for it.
func (s *Store) Write(
	ctx context.Context, request Request, change func(*Writer) (reply []byte, err error),
) ([]byte, error) {
	remember := request.ID != "" && !request.DryRun
	var reply []byte
	err := s.Transact(ctx, request.Actor, func(w *Writer) (err error) {
		if remember {
			fresh, err := w.q.ClaimRequest(ctx, db.ClaimRequestParams{
				Actor: request.Actor, ID: request.ID, Time: w.now, Fingerprint: s.Requests.fingerprint(request),
			})
			if err != nil {
				return fmt.Errorf("store the request ID: %w", err)
			}
			if fresh == 0 {
				if reply, err = (Requests{w.source}).firstReply(ctx, request); err != nil {
					return err
				}
				return errRollBack
			}
		}
		w.dryRun = request.DryRun
		reply, err = change(w)
		switch {
		case err != nil:
			return err
		case request.DryRun:
			return errRollBack
		case remember:
			sealed := s.Keys.Seal(vault.RequestName(request.Actor, request.ID), reply)
			return w.q.SetReply(ctx, request.Actor, request.ID, sealed)
		default:
			return nil
		}
	})
	if err != nil && !errors.Is(err, errRollBack) {
		return nil, err
	}
	return reply, nil
}

// ForgetRequestsOf drops all of an actor's request IDs.
func (w *Writer) ForgetRequestsOf(ctx context.Context, actor string) error {
	return w.q.DropRequestsOf(ctx, actor)
}

// Now is the time of the transaction.
func (w *Writer) Now() time.Time { return w.now }

// DryRun reports whether the transaction will be rolled back.
func (w *Writer) DryRun() bool { return w.dryRun }

// Actor is who the transaction's events name.
func (w *Writer) Actor() string { return w.actor }

// Explain adds the actor's reason to the transaction's events.
func (w *Writer) Explain(why string) { w.why = why }

// Record adds events to the transaction. Those that name no actor get its own.
func (w *Writer) Record(events ...maintenance.Event) {
	for _, event := range events {
		event.Actor = cmp.Or(event.Actor, w.actor)
		w.events = append(w.events, event)
	}
}
