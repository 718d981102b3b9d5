package server

import (
	"context"
	"crypto/sha256"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/singleflight"
	"k8s.io/apimachinery/pkg/util/cache"

	"github.com/drydock-k8s/drydock/server/web"
)

const (
	// stranger stands for everyone who has shown no credential that works.
	stranger = ""

	rememberedCallers = 10_000
	callerMemory      = time.Minute
	lookupTimeout     = 2 * time.Second
)

// callers says whose load a request is. It remembers, so that refusing a flood costs no query. That is
// safe because it grants nothing: every request is authenticated afresh further in.
type callers struct {
	server  *Server
	site    *web.Site
	known   *cache.LRUExpireCache
	lookups singleflight.Group
}

func newCallers(server *Server, site *web.Site) *callers {
	return &callers{server: server, site: site, known: cache.NewLRUExpireCache(rememberedCallers)}
}

func (c *callers) of(r *http.Request) string {
	credential, lookUp := c.credentialOf(r)
	if credential == "" {
		return stranger
	}
	key := sha256.Sum256([]byte(credential))
	name, known := c.known.Get(key)
	if !known {
		name, _, _ = c.lookups.Do(string(key[:]), func() (any, error) {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), lookupTimeout)
			defer cancel()
			name, err := lookUp(ctx)
			if err != nil {
				return stranger, err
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
	s, header := c.server, withCallbackToken(r).Header.Get("Authorization")
	byHeader := func(ctx context.Context) (string, error) {
		principal, err := s.auth.authenticate(ctx, header)
		return principal.Name, err
	}
	if strings.HasPrefix(r.URL.Path, feedPath) {
		// Whoever has got hold of a feed's URL must not use up its creator's own share.
		return "feed " + r.URL.Path, func(ctx context.Context) (string, error) {
			feed, err := s.feedAt(ctx, r.URL.Path)
			return "feeds of " + feed.Creator, err
		}
	}
	if session := c.site.SessionSecret(r); session != "" && !isGRPC(r) && c.site.Serves(r) && !strings.HasPrefix(r.URL.Path, "/v1/") {
		return "session " + session + " " + header, func(ctx context.Context) (string, error) {
			token, err := s.store.SessionCredential(ctx, session)
			if token == "" || err != nil {
				return byHeader(ctx)
			}
			principal, err := s.auth.identify(ctx, token)
			return principal.Name, err
		}
	}
	if header == "" {
		return "", nil
	}
	return "header " + header, byHeader
}
