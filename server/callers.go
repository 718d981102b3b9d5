package server

import (
	"context"
	"crypto/sha256"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/limit"
	"github.com/drydock-k8s/drydock/server/web"
	"github.com/drydock-k8s/drydock/store"
)

const (
	rememberedCallers = 10_000
	callerMemory      = time.Minute
	lookupTimeout     = 2 * time.Second
)

// callers says whose load a request is. It remembers, so that refusing a flood costs no query. That is
// safe because it grants nothing: every request is authenticated afresh further in.
type callers struct {
	auth    *auth.Authenticator
	store   *store.Store
	site    *web.Site
	known   *cache.LRUExpireCache
	lookups singleflight.Group
}

func newCallers(a *auth.Authenticator, db *store.Store, site *web.Site) *callers {
	return &callers{auth: a, store: db, site: site, known: cache.NewLRUExpireCache(rememberedCallers)}
}

func (c *callers) of(r *http.Request) string {
	credential, lookUp := c.credentialOf(r)
	if credential == "" {
		return limit.Stranger
	}
	key := sha256.Sum256([]byte(credential))
	name, known := c.known.Get(key)
	if !known {
		name, _, _ = c.lookups.Do(string(key[:]), func() (any, error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), lookupTimeout)
			defer cancel()
			name, err := lookUp(ctx)
			if err != nil {
				return limit.Stranger, err
			}
			c.known.Add(key, name, callerMemory)
			return name, nil
		})
	}
	caller, _ := name.(string)
	return caller
}

// credentialOf picks the credential that the request's handler will go by.
func (c *callers) credentialOf(r *http.Request) (credential string, lookUp func(context.Context) (string, error)) {
	header := auth.WithCallbackToken(r).Header.Get("Authorization")
	byHeader := func(ctx context.Context) (string, error) {
		principal, err := c.auth.Authenticate(ctx, header)
		return principal.Name, err
	}
	if strings.HasPrefix(r.URL.Path, auth.FeedPath) {
		// Whoever has come by a feed's URL must not use up its creator's own share.
		return "feed " + r.URL.Path, func(ctx context.Context) (string, error) {
			feed, err := c.auth.FeedAt(ctx, r.URL.Path)
			return "feeds of " + feed.Creator, err
		}
	}
	session := c.site.SessionSecret(r)
	if session != "" && !limit.IsGRPC(r) && c.site.Serves(r) && !strings.HasPrefix(r.URL.Path, "/v1/") {
		return "session " + session + " " + header, func(ctx context.Context) (string, error) {
			token, err := c.store.Sessions.Credential(ctx, session)
			if token == "" || err != nil {
				return byHeader(ctx)
			}
			principal, err := c.auth.Identify(ctx, token)
			return principal.Name, err
		}
	}
	if header == "" {
		return "", nil
	}
	return "header " + header, byHeader
}
