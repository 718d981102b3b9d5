// Package web serves the calendar: pages that are drawn on the server, and a little JavaScript that
// keeps them live. It is a client of the API. Every page calls it with the viewer's own token, so
// roles and cluster selectors apply here without being repeated.
//
// A new page needs a function that returns a [page], a template, and a line in routes.
package web

import (
	"context"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc"

	"github.com/drydock-k8s/drydock/server/identity"
)

// LivePath is the stream that tells open pages of changes.
const LivePath = "/live"

const (
	maxFormBytes       = 1 << 20
	strangersFormBytes = 64 << 10
	securityPolicy     = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; " +
		"connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)

// Sessions keeps the tokens of signed-in browsers where every replica finds them.
type Sessions interface {
	Open(ctx context.Context, credential string, until time.Time) (secret string, err error)
	// Credential returns "" for a session that is over.
	Credential(ctx context.Context, secret string) (string, error)
	Close(ctx context.Context, secret string) error
}

// Permissions answers for one viewer, during one request.
type Permissions interface {
	// Allows takes a method of the API, and the name of what it would act on, if that exists.
	Allows(ctx context.Context, method, name string) bool
	// Spans reports whether the viewer sees all of a window.
	Spans(ctx context.Context, window string) bool
}

// Config is what a Site needs.
type Config struct {
	API      grpc.ClientConnInterface
	Sessions Sessions
	// Permissions takes an Authorization header. With it, a page offers only what the API would allow.
	Permissions func(ctx context.Context, authorization string) (Permissions, error)
	// Provider and Logins are nil without OIDC.
	Provider *identity.Provider
	Logins   *identity.Logins
	// ExternalURL says whether a proxy in front speaks https.
	ExternalURL string
	Log         *slog.Logger
}

// Site is the calendar's HTTP handler.
type Site struct {
	config  Config
	api     clients
	mux     *http.ServeMux
	origins http.CrossOriginProtection
}

// New returns the calendar.
func New(config Config) *Site {
	s := &Site{config: config, api: newClients(config.API), mux: http.NewServeMux()}
	for pattern, handler := range s.routes() {
		s.mux.Handle(pattern, handler)
	}
	return s
}

func (s *Site) routes() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"GET /static/{version}/{file}": serveAsset,
		"GET " + LivePath:              s.serveLive,

		"GET /signin":         s.public(signInPage),
		"POST /signin":        s.public(signInWithToken),
		"GET /signin/oidc":    s.public(leaveForProvider),
		"GET " + callbackPath: s.public(returnFromProvider),
		"POST /signout":       s.private(signOut),

		"GET " + AuthorizePath: s.public(authorizeCommand),
		"POST " + TokenPath:    s.forCommand(issueToken),
		"POST " + RevokePath:   s.forCommand(revokeToken),

		"GET /{$}":   s.private(homePage),
		"GET /inbox": s.private(inboxPage),
		"GET /book":  s.private(bookingPage),
		"POST /book": s.private(submitBooking),

		"GET /windows/{window}":                      s.private(windowPage),
		"GET /windows/{window}/report/{format}":      s.private(downloadReport),
		"GET /windows/{window}/{verb}":               s.private(windowVerbPage),
		"POST /windows/{window}/{verb}":              s.private(windowVerbPage),
		"GET /windows/{window}/tasks/{task}/logs":    s.private(logsPage),
		"GET /windows/{window}/tasks/{task}/{verb}":  s.private(taskVerbPage),
		"POST /windows/{window}/tasks/{task}/{verb}": s.private(taskVerbPage),

		"GET /freeze":                s.private(newFreezePage),
		"POST /freeze":               s.private(submitFreeze),
		"GET /freezes/{freeze}":      s.private(freezePage),
		"POST /freezes/{freeze}":     s.private(freezePage),
		"GET /schedules/{schedule}":  s.private(occurrencePage),
		"POST /schedules/{schedule}": s.private(occurrencePage),

		"GET /namespaces":             s.private(namespacesPage),
		"GET /namespaces/{namespace}": s.private(namespacePage),
		"GET /fleet":                  s.private(fleetPage),

		"GET /clusters":                           s.private(clustersPage),
		"GET /clusters/{cluster}":                 s.private(clusterPage),
		"GET /clusters/{cluster}/nodes/{node}":    s.private(nodePage),
		"GET /clusters/{cluster}/recommendations": s.private(recommendationsPage),
	}
}

// Patterns lists the routes of the pages.
func Patterns() []string { return slices.Sorted(maps.Keys((&Site{}).routes())) }

// Serves reports whether a request is for a page, or is a browser's for one that does not exist.
func (s *Site) Serves(r *http.Request) bool {
	_, pattern := s.mux.Handler(r)
	return pattern != "" || r.Method == http.MethodGet && strings.Contains(r.Header.Get("Accept"), "text/html")
}

func (s *Site) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Security-Policy", securityPolicy)
	w.Header().Set("Referrer-Policy", "same-origin")
	w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if _, pattern := s.mux.Handler(r); pattern == "" {
		s.public(func(*visit) (page, error) { return page{}, errNoSuchPage })(w, r)
		return
	}
	s.mux.ServeHTTP(w, r)
}
