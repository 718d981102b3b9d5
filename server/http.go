package server

import (
	"io"
	"net/http"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/api"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/limit"
	"github.com/drydock-k8s/drydock/server/web"
)

// route shares the port out between gRPC, the gateway, the calendar and the few plain pages.
func (s *Server) route(rpc, rest http.Handler, calendar *web.Site) http.Handler {
	ical := api.ICal{Store: s.store, Forecaster: s.forecaster, Auth: s.auth, Log: s.log}
	pages := map[string]http.Handler{
		"/healthz":         constant("text/plain; charset=utf-8", "ok\n"),
		"/v1/calendar.ics": s.needsToken(http.HandlerFunc(ical.ServeCalendar), viewerOnly),
		"/readyz":          &s.ready,
		"/openapi.json":    s.needsToken(constant("application/json", string(v1.OpenAPI)), viewerOnly),
		"/metrics": s.needsToken(metricsHandler(s.store, s.log), func(p auth.Principal) error {
			return maintenance.FirstError(viewerOnly(p), p.RequireFleet("/metrics"), p.RequireAllNamespaces("/metrics"))
		}),
	}
	var origins http.CrossOriginProtection
	rest = s.needsToken(rest, anyCredential)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if limit.IsGRPC(r) {
			rpc.ServeHTTP(w, r)
			return
		}
		defer s.recoverHTTP(w, r)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch page := pages[r.URL.Path]; {
		case strings.HasPrefix(r.URL.Path, auth.FeedPath):
			ical.ServeFeed(w, r)
		// A proxy that adds the token would otherwise lend it to any page that its user visits.
		case strings.HasPrefix(r.URL.Path, "/v1/") && origins.Check(r) != nil:
			const message = "the API takes no changes from a page of another origin"
			apierror.Write(w, apierror.New(codes.PermissionDenied, "CROSS_ORIGIN", message, ""), 0)
		case page == nil && strings.HasPrefix(r.URL.Path, "/v1/"):
			rest.ServeHTTP(w, auth.WithCallbackToken(r))
		case page == nil && calendar.Serves(r):
			calendar.ServeHTTP(w, r)
		case page == nil:
			apierror.WriteRouting(w, r, http.StatusNotFound)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			apierror.WriteRouting(w, r, http.StatusMethodNotAllowed)
		default:
			page.ServeHTTP(w, r)
		}
	})
}

func constant(contentType, body string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		w.Header().Set("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'")
		_, _ = io.WriteString(w, body)
	})
}

func viewerOnly(p auth.Principal) error { return p.Require(auth.Viewer, "this page") }

func anyCredential(auth.Principal) error { return nil }

// needsToken turns strangers away before any of their request is read. For the API, the
// interceptors still decide what the caller may do.
func (s *Server) needsToken(next http.Handler, allow func(auth.Principal) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		principal, err := s.auth.Authenticate(r.Context(), r.Header.Get("Authorization"))
		if err == nil {
			err = allow(principal)
		}
		if err != nil {
			s.log.InfoContext(r.Context(), "request refused", "method", r.Method, "from", r.RemoteAddr, "error",
				apierror.Status(err).Message())
			apierror.Write(w, apierror.Status(err), 0)
			return
		}
		next.ServeHTTP(w, r.WithContext(auth.WithPrincipal(r.Context(), principal)))
	})
}

func (s *Server) recoverHTTP(w http.ResponseWriter, r *http.Request) {
	cause := recover()
	if cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares the value itself too.
		panic(cause)
	}
	if cause != nil {
		err := apierror.Panic(cause)
		s.log.ErrorContext(r.Context(), "request failed", "error", err)
		apierror.Write(w, apierror.Status(err), 0)
	}
}
