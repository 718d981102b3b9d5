package server

import (
	"io"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc/codes"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/web"
)

// route shares the port out between gRPC, the gateway, the calendar and the few plain pages.
func (s *Server) route(rpc, gateway http.Handler, calendar *web.Site) http.Handler {
	pages := map[string]http.Handler{
		"/healthz":      constant("text/plain; charset=utf-8", "ok\n"),
		icalPath:        s.needsToken(http.HandlerFunc(s.serveICal), viewerOnly),
		"/readyz":       http.HandlerFunc(s.serveReadiness),
		"/openapi.json": s.needsToken(constant("application/json", string(v1.OpenAPI)), viewerOnly),
		"/metrics": s.needsToken(promhttp.HandlerFor(s.withCensus(prometheus.DefaultGatherer), promhttp.HandlerOpts{}), func(p Principal) error {
			return maintenance.FirstError(viewerOnly(p), p.requireFleet("/metrics"))
		}),
	}
	var origins http.CrossOriginProtection
	api := s.needsToken(gateway, anyCredential)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if isGRPC(r) {
			rpc.ServeHTTP(w, r)
			return
		}
		defer s.recoverHTTP(w, r)
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		switch page := pages[r.URL.Path]; {
		case strings.HasPrefix(r.URL.Path, feedPath):
			s.serveFeed(w, r)
		// A proxy that adds the token would otherwise lend it to any page that its user visits.
		case strings.HasPrefix(r.URL.Path, "/v1/") && origins.Check(r) != nil:
			writeError(w, newStatus(codes.PermissionDenied, "CROSS_ORIGIN", "the API takes no changes from a page of another origin", ""), 0)
		case page == nil && strings.HasPrefix(r.URL.Path, "/v1/"):
			api.ServeHTTP(w, withCallbackToken(r))
		case page == nil && calendar.Serves(r):
			calendar.ServeHTTP(w, r)
		case page == nil:
			writeRoutingError(w, r, http.StatusNotFound)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			writeRoutingError(w, r, http.StatusMethodNotAllowed)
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

func viewerOnly(p Principal) error { return p.require(Viewer, "this page") }

func anyCredential(Principal) error { return nil }

// needsToken turns strangers away before any of their request is read. For the API, the
// interceptors still decide what the caller may do.
func (s *Server) needsToken(next http.Handler, allow func(Principal) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		principal, err := s.auth.authenticate(r.Context(), r.Header.Get("Authorization"))
		if err == nil {
			err = allow(principal)
		}
		if err != nil {
			s.log.InfoContext(r.Context(), "request refused", "method", r.Method, "from", r.RemoteAddr, "error", statusOf(err).Message())
			writeError(w, statusOf(err), 0)
			return
		}
		next.ServeHTTP(w, r.WithContext(withPrincipal(r.Context(), principal)))
	})
}

// withCallbackToken moves the token of a completeUrl into the header, where it counts as a callback
// token alone: no other token is to be put in a URL.
func withCallbackToken(r *http.Request) *http.Request {
	if r.Method != http.MethodPost || !strings.HasSuffix(r.URL.Path, ":complete") && !strings.HasSuffix(r.URL.Path, ":reportShutdown") {
		return r
	}
	query := r.URL.Query()
	if !query.Has("token") {
		return r
	}
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", callbackScheme+" "+query.Get("token"))
	query.Del("token")
	r.URL.RawQuery = query.Encode()
	return r
}

func (s *Server) recoverHTTP(w http.ResponseWriter, r *http.Request) {
	cause := recover()
	if cause == http.ErrAbortHandler { //nolint:errorlint // net/http compares the value itself too.
		panic(cause)
	}
	if cause != nil {
		s.log.ErrorContext(r.Context(), "request failed", "error", panicError(cause))
		writeError(w, newStatus(codes.Internal, "INTERNAL", internalMessage, ""), 0)
	}
}
