package store

import (
	"context"
	"crypto/hmac"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// requestRetention is how long a request ID gives its first result again.
const requestRetention = 24 * time.Hour

// errRollBack undoes a transaction that has its answer and must store nothing.
var errRollBack = errors.New("roll back")

// Request says who asks for a change, and how.
type Request struct {
	Actor string
	// ID, if set, makes the change happen once for this actor. Body is what a repeat must match.
	ID   string
	Body []byte
	// DryRun does everything and then rolls it back.
	DryRun bool
}

// Writer is one transaction on behalf of a caller. Postgres ends a transaction that idles, so
// nothing may wait on the network while it is open.
type Writer struct {
	tx     *tx
	dryRun bool
}

// Write runs a change and returns its reply. For a request ID that has been seen it returns the
// first reply instead; a repeat that arrives while the first is under way waits for it.
func (s *Store) Write(ctx context.Context, request Request, change func(*Writer) (reply []byte, err error)) ([]byte, error) {
	remember := request.ID != "" && !request.DryRun
	var reply []byte
	err := s.write(ctx, request.Actor, func(t *tx) (err error) {
		if remember {
			fresh, err := t.ClaimRequest(ctx, db.ClaimRequestParams{Actor: request.Actor, ID: request.ID, Time: t.now, Fingerprint: s.fingerprint(request)})
			if err != nil {
				return fmt.Errorf("store the request ID: %w", err)
			}
			if fresh == 0 {
				if reply, err = s.firstReply(ctx, t.Queries, request); err != nil {
					return err
				}
				return errRollBack
			}
		}
		reply, err = change(&Writer{tx: t, dryRun: request.DryRun})
		switch {
		case err != nil:
			return err
		case request.DryRun:
			return errRollBack
		case remember:
			return t.SetReply(ctx, request.Actor, request.ID, s.vault.seal(request.name(), reply))
		default:
			return nil
		}
	})
	if err != nil && !errors.Is(err, errRollBack) {
		return nil, err
	}
	return reply, nil
}

// Replay returns the first reply to a request, if there was one. It lets a repeat skip the checks
// before Write, which may no longer pass.
func (s *Store) Replay(ctx context.Context, request Request) (reply []byte, found bool, err error) {
	if request.ID == "" || request.DryRun {
		return nil, false, nil
	}
	reply, err = s.firstReply(ctx, s.queries, request)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, false, nil
	}
	return reply, err == nil, err
}

// ForgetRequests drops what is kept only to recognize a repeat: request IDs after a day, and the
// times of tickets after 90.
func (s *Store) ForgetRequests(ctx context.Context) error {
	return errors.Join(
		s.queries.DropRequestsBefore(ctx, Now().Add(-requestRetention)),
		s.queries.DropTicketTimesBefore(ctx, Now().Add(-ticketTimeRetention)),
	)
}

// ForgetRequestsOf drops all of an actor's request IDs.
func (w *Writer) ForgetRequestsOf(ctx context.Context, actor string) error {
	return w.tx.DropRequestsOf(ctx, actor)
}

func (s *Store) firstReply(ctx context.Context, q *db.Queries, request Request) ([]byte, error) {
	row, err := q.GetRequest(ctx, request.Actor, request.ID)
	if err != nil {
		return nil, fmt.Errorf("read the request ID: %w", err)
	}
	// This comes first, since it takes up a new key that the fingerprint may need.
	reply, err := s.vault.open(request.name(), row.Reply)
	if err != nil {
		return nil, err
	}
	if !s.matches(request, row.Fingerprint) {
		refusal := maintenance.Refuse(maintenance.Invalid, "REQUEST_ID_REUSED", "requestId: %q was used for a different request; give each request its own", request.ID)
		refusal.Field = "requestId"
		return nil, refusal
	}
	return reply, nil
}

const fingerprintPurpose = "request fingerprint"

func (s *Store) fingerprint(request Request) []byte {
	return derive(s.SigningKey(fingerprintPurpose), string(request.Body))
}

// matches also knows a request from before a rotation.
func (s *Store) matches(request Request, fingerprint []byte) bool {
	return hmac.Equal(fingerprint, s.fingerprint(request)) ||
		slices.ContainsFunc(s.RetiredSigningKeys(fingerprintPurpose), func(retired RetiredKey) bool {
			return hmac.Equal(fingerprint, derive(retired.Key, string(request.Body)))
		})
}

func (r Request) name() string { return "requests/" + r.Actor + "/" + r.ID }

// Now is the time of the transaction.
func (w *Writer) Now() time.Time { return w.tx.now }

// DryRun reports whether the transaction will be rolled back.
func (w *Writer) DryRun() bool { return w.dryRun }

// Actor is who the transaction's events name.
func (w *Writer) Actor() string { return w.tx.actor }

// Explain adds the actor's reason to the transaction's events.
func (w *Writer) Explain(why string) { w.tx.why = why }

// Record adds events to the transaction.
func (w *Writer) Record(events ...maintenance.Event) { w.tx.record(events...) }

// HoldRules returns the rules, and keeps others from changing them until the transaction ends. It
// must come before any window is locked.
func (w *Writer) HoldRules(ctx context.Context) (*maintenance.Rules, error) {
	t := w.tx
	revision, err := t.holdRules(ctx)
	if err != nil {
		return nil, err
	}
	if cached := t.store.rules.Load(); cached != nil && cached.Revision == revision {
		return cached, nil
	}
	rules, err := t.store.loadRules(ctx, t.Queries)
	if err != nil {
		return nil, fmt.Errorf("read the rules: %w", err)
	}
	if !t.rulesChanged {
		t.store.rules.Store(rules)
	}
	return rules, nil
}

// LockRules returns the rules to a transaction that is going to change them. Holding them first
// would deadlock with another that does the same.
func (w *Writer) LockRules(ctx context.Context) (*maintenance.Rules, error) {
	if err := w.changeRules(ctx); err != nil {
		return nil, err
	}
	return w.HoldRules(ctx)
}

// changeRules gives the transaction sole use of the clusters and definitions.
func (w *Writer) changeRules(ctx context.Context) error {
	if w.tx.rulesChanged {
		return nil
	}
	return w.tx.changeRules(ctx)
}

func taken(name string) error {
	return maintenance.Refuse(maintenance.AlreadyExists, "ALREADY_EXISTS", "%s already exists", name)
}
