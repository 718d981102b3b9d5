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
	"github.com/drydock-k8s/drydock/store/vault"
)

// Requests remembers the first reply to each request ID.
type Requests struct{ source }

// requestRetention is how long a request ID gives its first result again.
const requestRetention = 24 * time.Hour

// Request says who asks for a change, and how.
type Request struct {
	Actor string
	// ID, if set, makes the change happen once for this actor. Body is what a repeat must match.
	ID   string
	Body []byte
	// DryRun does everything and then rolls it back.
	DryRun bool
}

// Replay returns the first reply to a request, if there was one. It lets a repeat skip the checks
// before [Store.Write], which may no longer pass.
func (s Requests) Replay(ctx context.Context, request Request) (reply []byte, found bool, err error) {
	if request.ID == "" || request.DryRun {
		return nil, false, nil
	}
	reply, err = s.firstReply(ctx, request)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, false, nil
	}
	return reply, err == nil, err
}

// DropOld drops what is kept only to recognize a repeat: request IDs after a day, and the
// times of tickets after 90.
func (s Requests) DropOld(ctx context.Context) error {
	return errors.Join(
		s.q.DropRequestsBefore(ctx, Now().Add(-requestRetention)),
		s.q.DropTicketTimesBefore(ctx, Now().Add(-ticketTimeRetention)),
	)
}

func (s Requests) firstReply(ctx context.Context, request Request) ([]byte, error) {
	row, err := s.q.GetRequest(ctx, request.Actor, request.ID)
	if err != nil {
		return nil, fmt.Errorf("read the request ID: %w", err)
	}
	// This comes first, since it takes up a new key that the fingerprint may need.
	reply, err := s.store.Keys.Open(vault.RequestName(request.Actor, request.ID), row.Reply)
	if err != nil {
		return nil, err
	}
	if !s.matches(request, row.Fingerprint) {
		return nil, maintenance.Refuse(maintenance.Invalid, "REQUEST_ID_REUSED",
			"requestId: %q was used for a different request; give each request its own", request.ID).On("requestId")
	}
	return reply, nil
}

const fingerprintPurpose = "request fingerprint"

func (s Requests) fingerprint(request Request) []byte {
	return vault.Derive(s.store.Keys.SigningKey(fingerprintPurpose), string(request.Body))
}

// matches also knows a request from before a rotation.
func (s Requests) matches(request Request, fingerprint []byte) bool {
	return hmac.Equal(fingerprint, s.fingerprint(request)) ||
		slices.ContainsFunc(s.store.Keys.RetiredSigningKeys(fingerprintPurpose), func(retired vault.RetiredKey) bool {
			return hmac.Equal(fingerprint, vault.Derive(retired.Key, string(request.Body)))
		})
}
