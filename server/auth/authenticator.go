// Package auth finds out who is calling, and says what they may do and which clusters they may see.
package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"log/slog"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/identity"
	"github.com/drydock-k8s/drydock/store"
)

const (
	adminName = "admin"
	// A secret is "drydock_{token}_{random}". The prefix lets scanners find one that has leaked.
	tokenPrefix = "drydock_"
	// lookupTimeout bounds a check of a token that no call is waiting for.
	lookupTimeout = 10 * time.Second
	// CallbackActor is the actor when an action reports its own result. No resource ID looks like it.
	CallbackActor  = "action:callback"
	callbackScheme = "Callback"
)

var errInvalidToken = unauthenticated("TOKEN_INVALID", "the token is not valid, or has been revoked")

// Authenticator finds out who a credential belongs to.
type Authenticator struct {
	store     *store.Store
	log       *slog.Logger
	adminHash [sha256.Size]byte
	watch     *tokenWatch
	// provider and logins are nil without OIDC.
	provider *identity.Provider
	logins   *identity.Logins
	grants   []Grant
}

// New returns an Authenticator that takes the admin token, named tokens, callbacks and the users of oidc.
func New(db *store.Store, log *slog.Logger, adminToken string, oidc OIDC) *Authenticator {
	a := &Authenticator{
		store: db, log: log, grants: oidc.Grants,
		adminHash: sha256.Sum256([]byte(adminToken)),
		watch:     &tokenWatch{bySecret: map[string]*watchedToken{}},
	}
	if oidc.Issuer != "" {
		a.provider = &identity.Provider{Config: oidc.Config}
		a.logins = identity.NewLogins(a.provider, db.Logins)
	}
	return a
}

// Provider is nil without OIDC.
func (a *Authenticator) Provider() *identity.Provider { return a.provider }

// Authenticate takes the value of an Authorization header.
func (a *Authenticator) Authenticate(ctx context.Context, header string) (Principal, error) {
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
	return a.Identify(ctx, token)
}

// Identify takes the bare text of any kind of credential.
func (a *Authenticator) Identify(ctx context.Context, token string) (Principal, error) {
	if token == "" {
		return Principal{}, unauthenticated("TOKEN_MISSING",
			"the call needs a token; send the header Authorization: Bearer TOKEN")
	}
	// Hashing first keeps the token's length out of the timing.
	if hash := sha256.Sum256([]byte(token)); subtle.ConstantTimeCompare(hash[:], a.adminHash[:]) == 1 {
		return Principal{Name: adminName, Role: Admin}, nil
	}
	if strings.HasPrefix(token, tokenPrefix) {
		return a.namedToken(ctx, token)
	}
	if a.logins != nil && identity.IsLogin(token) {
		return a.loginUser(ctx, token)
	}
	if a.provider != nil && strings.Count(token, ".") == 2 {
		return a.oidcUser(ctx, token)
	}
	return a.callback(ctx, token)
}

// namedToken asks the database every time, so that a revocation applies at once on every replica.
func (a *Authenticator) namedToken(ctx context.Context, secret string) (Principal, error) {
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
		Name: token.Actor(), Role: RoleNamed(token.Role), ClusterSelector: token.ClusterSelector,
		Namespaces: token.Namespaces, Expiry: token.ExpireTime, secret: secret, since: token.CreateTime,
	}, nil
}

func unauthenticated(reason, message string) error {
	return apierror.New(codes.Unauthenticated, reason, message, "").Err()
}

// NewSecret gives a token the hash of a fresh secret, and returns that secret.
func NewSecret(token *maintenance.Token) string {
	secret := tokenPrefix + token.ID + "_" + rand.Text()
	hash := sha256.Sum256([]byte(secret))
	token.Hash = hash[:]
	return secret
}
