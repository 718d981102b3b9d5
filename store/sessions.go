package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
)

// OpenSession keeps a credential until a time, and returns the secret that a browser can get it back
// with. The database holds only the secret's hash.
func (s *Store) OpenSession(ctx context.Context, credential string, until time.Time) (secret string, err error) {
	secret = rand.Text()
	id, name := sessionKey(secret)
	// Only signing in adds rows, so this is the place to sweep.
	if err = s.queries.DropExpiredSessions(ctx); err == nil {
		err = s.queries.CreateSession(ctx, id, s.vault.seal(name, []byte(credential)), until)
	}
	if err != nil {
		return "", fmt.Errorf("open a session: %w", err)
	}
	return secret, nil
}

// SessionCredential returns "" for a session that has expired, was closed or never was.
func (s *Store) SessionCredential(ctx context.Context, secret string) (string, error) {
	id, name := sessionKey(secret)
	sealed, err := s.queries.GetSession(ctx, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return "", nil
	}
	if err != nil {
		return "", fmt.Errorf("read a session: %w", err)
	}
	credential, err := s.vault.open(name, sealed)
	return string(credential), err
}

// CloseSession ends a session on every replica.
func (s *Store) CloseSession(ctx context.Context, secret string) error {
	id, _ := sessionKey(secret)
	if err := s.queries.DeleteSession(ctx, id); err != nil {
		return fmt.Errorf("close a session: %w", err)
	}
	return nil
}

func sessionKey(secret string) (id []byte, name string) {
	hash := sha256.Sum256([]byte(secret))
	return hash[:], sessionName(hash[:])
}

func sessionName(id []byte) string { return fmt.Sprintf("sessions/%x", id) }
