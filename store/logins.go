package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/store/vault"
)

// Logins keeps what an identity provider has said of the people who signed in through it. Each is
// found by a token, of which the database has only the hash.
type Logins struct{ source }

// Login is one version of what is kept. Its data is encrypted at rest.
type Login struct {
	Data       []byte
	Version    int64
	ExpireTime time.Time
}

// Create keeps data until a time.
func (l Logins) Create(ctx context.Context, token string, data []byte, until time.Time) error {
	id, name := loginKey(token)
	// Only signing in adds rows, so this is the place to sweep.
	err := l.q.DropExpiredLogins(ctx)
	if err == nil {
		err = l.q.CreateLogin(ctx, id, l.store.Keys.Seal(name, data), until)
	}
	return failedTo("store a login", err)
}

// Get returns nil for a login that has expired, was deleted or never was.
func (l Logins) Get(ctx context.Context, token string) (*Login, error) {
	id, name := loginKey(token)
	row, err := l.q.GetLogin(ctx, id)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil, nil
	}
	if err != nil {
		return nil, fmt.Errorf("read a login: %w", err)
	}
	data, err := l.store.Keys.Open(name, row.Sealed)
	return &Login{Data: data, Version: row.Version, ExpireTime: row.ExpireTime}, err
}

// Claim reports whether the caller is the one to replace a version. No other is, until the lease has run out.
func (l Logins) Claim(ctx context.Context, token string, version int64, lease time.Duration) (bool, error) {
	id, _ := loginKey(token)
	claimed, err := l.q.ClaimLogin(ctx, lease.Seconds(), id, version)
	return claimed > 0, failedTo("claim a login", err)
}

// Replace stores the version after the one that was claimed, and ends the claim.
func (l Logins) Replace(ctx context.Context, token string, version int64, data []byte) error {
	id, name := loginKey(token)
	return failedTo("renew a login", l.q.ReplaceLogin(ctx, id, version, l.store.Keys.Seal(name, data)))
}

// Delete ends a login on every replica.
func (l Logins) Delete(ctx context.Context, token string) error {
	id, _ := loginKey(token)
	return failedTo("delete a login", l.q.DeleteLogin(ctx, id))
}

func loginKey(token string) (id []byte, name string) {
	hash := sha256.Sum256([]byte(token))
	return hash[:], vault.LoginName(hash[:])
}
