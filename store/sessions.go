package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/store/vault"
)

// Sessions keeps the credentials of browsers that have signed in.
type Sessions struct{ source }

// Open keeps a credential until a time, and returns the secret that a browser can get it back
// with. The database has only the secret's hash.
func (s Sessions) Open(ctx context.Context, credential string, until time.Time) (secret string, err error) {
	secret = rand.Text()
	id, name := sessionKey(secret)
	// Only signing in adds rows, so this is the place to sweep.
	if err = s.q.DropExpiredSessions(ctx); err == nil {
		err = s.q.CreateSession(ctx, id, s.store.Keys.Seal(name, []byte(credential)), until)
	}
	if err != nil {
		return "", fmt.Errorf("open a session: %w", err)
	}
	return secret, nil
}

// Credential returns "" for a session that has expired, was closed or never was.
func (s Sessions) Credential(ctx context.Context, secret string) (string, error) {
	id, name := sessionKey(secret)
	sealed, err := s.q.GetSession(ctx, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("read a session: %w", err)
	}
	credential, err := s.store.Keys.Open(name, sealed)
	return string(credential), err
}

// Close ends a session on every replica.
func (s Sessions) Close(ctx context.Context, secret string) error {
	id, _ := sessionKey(secret)
	return failedTo("close a session", s.q.DeleteSession(ctx, id))
}

func sessionKey(secret string) (id []byte, name string) {
	hash := sha256.Sum256([]byte(secret))
	return hash[:], vault.SessionName(hash[:])
}
