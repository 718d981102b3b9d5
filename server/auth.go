package server

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"log/slog"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/server/identity"
	"github.com/drydock-k8s/drydock/store"
)

const (
	adminName = "admin"
	// callbackName is the actor when an action reports its own result. No resource ID looks like it.
	callbackName   = "action:callback"
	callbackScheme = "Callback"
)

var errInvalidToken = unauthenticated("TOKEN_INVALID", "the token is not valid, or has been revoked")

// authenticator finds out who a credential belongs to.
type authenticator struct {
	store     *store.Store
	log       *slog.Logger
	adminHash [sha256.Size]byte
	watch     *tokenWatch
	// provider is nil without OIDC.
	provider *identity.Provider
	grants   []Grant
}

func newAuthenticator(config Config) authenticator {
	a := authenticator{
		store: config.Store, log: cmp.Or(config.Log, slog.Default()), grants: config.OIDC.Grants,
		adminHash: sha256.Sum256([]byte(config.AdminToken)),
		watch:     &tokenWatch{bySecret: map[string]*watchedToken{}},
	}
	if config.OIDC.Issuer != "" {
		a.provider = &identity.Provider{Config: config.OIDC.Config}
	}
	return a
}

// authenticate takes the value of an Authorization header.
func (a *authenticator) authenticate(ctx context.Context, header string) (Principal, error) {
	scheme, token, _ := strings.Cut(strings.TrimSpace(header), " ")
	token = strings.TrimSpace(token)
	switch {
	case strings.EqualFold(scheme, "Basic"):
		pair, _ := base64.StdEncoding.DecodeString(token)
		_, token, _ = strings.Cut(string(pair), ":")
	case scheme == callbackScheme:
		// It came in a URL, where no other credential belongs.
		return a.callback(ctx, token)
	case !strings.EqualFold(scheme, "Bearer"):
		token = ""
	}
	return a.identify(ctx, token)
}

// identify takes the bare text of any kind of credential.
func (a *authenticator) identify(ctx context.Context, token string) (Principal, error) {
	if token == "" {
		return Principal{}, unauthenticated("TOKEN_MISSING", "the call needs a token; send the header Authorization: Bearer TOKEN")
	}
	// Hashing first keeps the token's length out of the timing.
	if hash := sha256.Sum256([]byte(token)); subtle.ConstantTimeCompare(hash[:], a.adminHash[:]) == 1 {
		return Principal{Name: adminName, Role: Admin}, nil
	}
	if strings.HasPrefix(token, tokenPrefix) {
		return a.namedToken(ctx, token)
	}
	if a.provider != nil && strings.Count(token, ".") == 2 {
		return a.oidcUser(ctx, token)
	}
	return a.callback(ctx, token)
}

// namedToken asks the database every time, so that a revocation holds at once on every replica.
func (a *authenticator) namedToken(ctx context.Context, secret string) (Principal, error) {
	id, _, _ := strings.Cut(strings.TrimPrefix(secret, tokenPrefix), "_")
	if !maintenance.ValidID(id) {
		return Principal{}, errInvalidToken
	}
	token, err := store.GetDefinition[maintenance.Token](ctx, a.store, id)
	if refusal := (*maintenance.Error)(nil); errors.As(err, &refusal) {
		return Principal{}, errInvalidToken
	}
	if err != nil {
		return Principal{}, err
	}
	if hash := sha256.Sum256([]byte(secret)); subtle.ConstantTimeCompare(hash[:], token.Hash) != 1 {
		return Principal{}, errInvalidToken
	}
	if token.Expired(time.Now()) {
		return Principal{}, errExpired
	}
	return Principal{
		Name: token.Actor(), Role: roleNamed(token.Role), ClusterSelector: token.ClusterSelector,
		Expiry: token.ExpireTime, secret: secret, since: token.CreateTime,
	}, nil
}

func unauthenticated(reason, message string) error {
	return newStatus(codes.Unauthenticated, reason, message, "").Err()
}
