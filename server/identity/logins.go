package identity

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/drydock-k8s/drydock/store"
)

const (
	// The prefix also lets scanners find a token that has leaked.
	loginPrefix  = "drydock-login_"
	longestLogin = 30 * 24 * time.Hour

	renewalTimeout = 2 * requestTimeout
	// claimLease outlasts a renewal and the storing of its result.
	claimLease = renewalTimeout + 2*requestTimeout
	claimPoll  = 100 * time.Millisecond
)

// ErrEnded means that only signing in again can help.
var ErrEnded = errors.New("the login has ended")

// IsLogin tells the token of a login from other credentials.
func IsLogin(token string) bool { return strings.HasPrefix(token, loginPrefix) }

// Logins gives those who sign in a token of Drydock's own. The issuer's tokens never leave the server,
// which asks the issuer again whenever its last word on a user has expired.
type Logins struct {
	provider *Provider
	store    store.Logins
	renewals singleflight.Group
}

// NewLogins returns the logins of one issuer.
func NewLogins(provider *Provider, kept store.Logins) *Logins {
	return &Logins{provider: provider, store: kept}
}

// Open trades the code of an [Attempt] for the token of a new login.
func (l *Logins) Open(ctx context.Context, callback, code, verifier string) (string, error) {
	g, err := l.provider.redeem(ctx, callback, code, verifier)
	if err != nil {
		return "", err
	}
	until := time.Now().Add(longestLogin)
	if g.RefreshToken == "" && g.User.Expiry.Before(until) {
		until = g.User.Expiry
	}
	data, err := json.Marshal(g) //nolint:gosec // The store encrypts it.
	if err != nil {
		return "", err
	}
	token := loginPrefix + rand.Text()
	return token, l.store.Create(ctx, token, data, until)
}

// Close ends a login, and leaves any other credential alone.
func (l *Logins) Close(ctx context.Context, token string) error {
	if !IsLogin(token) {
		return nil
	}
	return l.store.Delete(ctx, token)
}

// User says whose a login is. Its Expiry is the latest that the login can end.
func (l *Logins) User(ctx context.Context, token string) (User, error) {
	g, kept, err := l.read(ctx, token)
	if err != nil {
		return User{}, err
	}
	user := g.User
	if g.lapsed() {
		// A refresh token may work only once, so a caller's giving up must not lose the next one.
		renewal := l.renewals.DoChan(token, func() (any, error) { return l.renew(context.WithoutCancel(ctx), token) })
		select {
		case <-ctx.Done():
			return User{}, ctx.Err()
		case result := <-renewal:
			user, _ = result.Val.(User)
			err = result.Err
		}
	}
	user.Expiry = kept.ExpireTime
	return user, err
}

func (g *grant) lapsed() bool { return !time.Now().Before(g.User.Expiry) }

func (l *Logins) read(ctx context.Context, token string) (*grant, *store.Login, error) {
	kept, err := l.store.Get(ctx, token)
	if err != nil {
		return nil, nil, err
	}
	if kept == nil {
		return nil, nil, ErrEnded
	}
	g := &grant{}
	if err := json.Unmarshal(kept.Data, g); err != nil {
		return nil, nil, fmt.Errorf("read a login: %w", err)
	}
	if g.Issuer != l.provider.Issuer || g.ClientID != l.provider.ClientID || g.RefreshToken == "" && g.lapsed() {
		return nil, nil, ErrEnded
	}
	return g, kept, nil
}

// renew refreshes a login, or waits for the replica that does.
func (l *Logins) renew(ctx context.Context, token string) (User, error) {
	ctx, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	for {
		g, kept, err := l.read(ctx, token)
		if err != nil {
			return User{}, err
		}
		if !g.lapsed() {
			return g.User, nil
		}
		claimed, err := l.store.Claim(ctx, token, kept.Version, claimLease)
		if err != nil {
			return User{}, err
		}
		if claimed {
			err := l.refresh(context.WithoutCancel(ctx), token, g, kept.Version)
			return g.User, err
		}
		select {
		case <-ctx.Done():
			return User{}, fmt.Errorf("%w: another replica is still waiting for it", ErrUnavailable)
		case <-time.After(claimPoll):
		}
	}
}

func (l *Logins) refresh(ctx context.Context, token string, g *grant, version int64) error {
	asking, cancel := context.WithTimeout(ctx, renewalTimeout)
	defer cancel()
	failure := l.provider.refresh(asking, g)
	ctx, cancel = context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	if errors.Is(failure, ErrEnded) {
		return errors.Join(failure, l.store.Delete(ctx, token))
	}
	data, err := json.Marshal(g) //nolint:gosec // The store encrypts it.
	if err == nil {
		err = l.store.Replace(ctx, token, version, data)
	}
	if err == nil && failure != nil {
		return fmt.Errorf("%w: renew a login: %w", ErrUnavailable, failure)
	}
	return err
}
