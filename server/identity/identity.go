// Package identity checks the tokens of an OpenID Connect provider, and signs people in with it.
package identity

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
)

const (
	requestTimeout = 10 * time.Second
	// retryPause keeps a crowd of callers from each waiting on an issuer that is down.
	retryPause = 2 * time.Second
)

var httpClient = &http.Client{Timeout: requestTimeout}

// ErrUnavailable means that a token cannot be judged, since the issuer has given no usable answer.
var ErrUnavailable = errors.New("the OIDC issuer cannot be reached")

// Config names an issuer, and says how to read its tokens.
type Config struct {
	Issuer string
	// ClientID must be among a token's audiences.
	ClientID string
	// ClientSecret is for signing people in, and is empty for a public client.
	ClientSecret string
	// UsernameClaim is "sub" by default, and GroupsClaim "groups".
	UsernameClaim string
	GroupsClaim   string
	// Scopes, if set, are asked for beside "openid", in place of those that the issuer seems to offer.
	Scopes []string
}

// Provider is one issuer. It is first asked when a token comes, so that its outage stops no replica
// from starting.
type Provider struct {
	Config

	mu         sync.Mutex
	discovered *oidc.Provider
	failure    error
	failTime   time.Time
}

// Discover returns the issuer's endpoints and keys.
func (p *Provider) Discover(ctx context.Context) (*oidc.Provider, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.discovered != nil || time.Since(p.failTime) < retryPause {
		return p.discovered, p.failure
	}
	// The result is shared, so one caller's giving up must not spoil it.
	ctx = oidc.ClientContext(context.WithoutCancel(ctx), httpClient)
	if p.discovered, p.failure = oidc.NewProvider(ctx, p.Issuer); p.failure != nil {
		p.failure, p.failTime = fmt.Errorf("%w: %w", ErrUnavailable, p.failure), time.Now()
	}
	return p.discovered, p.failure
}

// Verify checks the signature, issuer, audience and times of an ID token that a caller has sent.
func (p *Provider) Verify(ctx context.Context, text string) (User, error) {
	token, said, err := p.verify(ctx, text)
	if err != nil {
		return User{}, err
	}
	return p.userOf(said, token.Expiry)
}

func (p *Provider) verify(ctx context.Context, text string) (token *oidc.IDToken, said claims, err error) {
	issuer, err := p.Discover(ctx)
	if err == nil {
		token, err = issuer.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, text)
	}
	if err == nil {
		err = token.Claims(&said)
	}
	return token, said, err
}
