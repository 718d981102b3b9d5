// Package identity checks the tokens of an OpenID Connect provider, and signs browsers in with it.
package identity

import (
	"cmp"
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

// ErrUnavailable means that the issuer's description could not be read, so no token can be judged.
var ErrUnavailable = errors.New("the OIDC issuer cannot be reached")

// Config names an issuer, and says how to read its tokens.
type Config struct {
	Issuer string
	// ClientID must be among a token's audiences.
	ClientID string
	// ClientSecret is for signing browsers in, and is empty for a public client.
	ClientSecret string
	// UsernameClaim is "sub" by default, and GroupsClaim "groups".
	UsernameClaim string
	GroupsClaim   string
}

// User is who a token stands for.
type User struct {
	Name   string
	Groups []string
	Expiry time.Time
	Nonce  string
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
	ctx = oidc.ClientContext(context.WithoutCancel(ctx), &http.Client{Timeout: requestTimeout})
	if p.discovered, p.failure = oidc.NewProvider(ctx, p.Issuer); p.failure != nil {
		p.failure, p.failTime = fmt.Errorf("%w: %w", ErrUnavailable, p.failure), time.Now()
	}
	return p.discovered, p.failure
}

// Verify checks a token's signature, issuer, audience and times.
func (p *Provider) Verify(ctx context.Context, token string) (User, error) {
	provider, err := p.Discover(ctx)
	if err != nil {
		return User{}, err
	}
	verified, err := provider.Verifier(&oidc.Config{ClientID: p.ClientID}).Verify(ctx, token)
	if err != nil {
		return User{}, err
	}
	var claims map[string]any
	if err := verified.Claims(&claims); err != nil {
		return User{}, err
	}
	user := User{Expiry: verified.Expiry, Nonce: verified.Nonce, Groups: texts(claims[cmp.Or(p.GroupsClaim, "groups")])}
	nameClaim := cmp.Or(p.UsernameClaim, "sub")
	if user.Name, _ = claims[nameClaim].(string); user.Name == "" {
		return User{}, fmt.Errorf("it has no %s claim", nameClaim)
	}
	// Some issuers send the flag as a string.
	if flag, sent := claims["email_verified"]; nameClaim == "email" && sent && flag != true && flag != "true" {
		return User{}, errors.New("its email address is not verified")
	}
	return user, nil
}

// texts reads a claim that is a list, or a bare string where there is one value.
func texts(claim any) []string {
	values, isList := claim.([]any)
	if !isList {
		values = []any{claim}
	}
	var found []string
	for _, value := range values {
		if text, ok := value.(string); ok {
			found = append(found, text)
		}
	}
	return found
}
