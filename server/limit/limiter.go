// Package limit bounds what callers can have under way on one replica, so that a flood from one of them
// leaves the others alone.
package limit

import (
	"cmp"
	"context"
	"encoding/base64"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc"
	health "google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/web"
)

// The defaults of Capacity.
const (
	DefaultMaxRequests   = 512
	DefaultMaxPreflights = 8
	DefaultClientTimeout = 30 * time.Second
)

// Stranger stands for everyone who has shown no credential that works.
const Stranger = ""

// CallTimeout bounds a call that is not a stream, so that a silent database cannot block it for ever.
const CallTimeout = time.Minute

const (
	maxWatches     = 4096
	maxHealthCalls = 256
	maxLargeBodies = 16
	maxStops       = 64
	retryDelay     = time.Second
)

var refusedCount = promauto.NewCounterVec(prometheus.CounterOpts{
	Name: "drydock_api_refused_total", Help: "Requests refused because too many of their kind were under way.",
}, []string{"limit"})

// Capacity bounds what callers can make one replica keep. The zero value of each is its default.
type Capacity struct {
	Requests int
	// Preflights are counted apart because each has a copy of its clusters' pods.
	Preflights int
	// ClientTimeout is how long a caller may take to send a body, or to take one piece of an answer.
	ClientTimeout time.Duration
}

// Limiter refuses what a replica has no room for, before any of it is read.
type Limiter struct {
	queue   *queue
	timeout time.Duration

	requests, stops, watches, healthChecks, healthWatches, largeBodies, preflights *pool
}

// New returns a Limiter with nothing under way.
func New(c Capacity) *Limiter {
	return &Limiter{
		requests:      newPool("requests", cmp.Or(c.Requests, DefaultMaxRequests)),
		queue:         newQueue(),
		stops:         newPrivatePool("calls that stop work", maxStops),
		watches:       newPool("streams", maxWatches),
		healthChecks:  newPool("health checks", maxHealthCalls),
		healthWatches: newPool("health watches", maxHealthCalls),
		largeBodies:   newPool("large bodies", maxLargeBodies),
		preflights:    newPool("preflights", cmp.Or(c.Preflights, DefaultMaxPreflights)),
		timeout:       cmp.Or(c.ClientTimeout, DefaultClientTimeout),
	}
}

// poolOf returns nil for the probes, which are always answered. Health is nobody's in particular, and
// must not wait for the database.
func (l *Limiter) poolOf(r *http.Request, callerOf func(*http.Request) string) (_ *pool, caller string) {
	switch r.URL.Path {
	case "/healthz", "/readyz":
		return nil, Stranger
	case health.Health_Check_FullMethodName:
		return l.healthChecks, Stranger
	case health.Health_Watch_FullMethodName:
		return l.healthWatches, Stranger
	}
	switch path, caller := r.URL.Path, callerOf(r); {
	case path == v1.EventService_WatchEvents_FullMethodName, path == "/v1/events:watch",
		path == web.LivePath, isReflection(r):
		return l.watches, caller
	case caller != Stranger && stopsWork(r):
		return l.stops, caller
	default:
		return l.requests, caller
	}
}

// IsGRPC tells gRPC from the rest of what shares its port.
func IsGRPC(r *http.Request) bool {
	return r.ProtoMajor == 2 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc")
}

func isReflection(r *http.Request) bool {
	return r.ProtoMajor == 2 && strings.HasPrefix(r.URL.Path, "/grpc.reflection.")
}

// Guard puts the limits in front of a handler. callerOf says whose load a request is.
func (l *Limiter) Guard(next http.Handler, callerOf func(*http.Request) string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		timed := withDeadlines(w, r, l.timeout)
		defer timed.startClock()
		own, caller := l.poolOf(r, callerOf)
		pools := []*pool{own}
		if r.ContentLength > smallBody && own != nil {
			pools = append(pools, l.largeBodies)
		}
		for _, p := range pools {
			if p == nil {
				continue
			}
			if refusal := p.enter(caller); refusal != nil {
				writeRefusal(timed, r, refusal)
				return
			}
			defer p.leave(caller)
		}
		// A stranger is turned away before any work is done. A turn lasts until the answer has been written.
		if own == l.requests && caller != Stranger {
			patience, cancel := context.WithTimeout(r.Context(), l.timeout)
			done, refusal := l.queue.take(patience, caller, costOf(r))
			if cancel(); refusal != nil {
				writeRefusal(timed, r, refusal)
				return
			}
			defer done()
		}
		if r.ContentLength < 0 {
			body := l.meter(r, caller)
			defer body.release()
			r = r.WithContext(r.Context())
			r.Body = body
		}
		next.ServeHTTP(timed, r)
	})
}

func writeRefusal(w http.ResponseWriter, r *http.Request, refusal *status.Status) {
	if !IsGRPC(r) {
		if r.ProtoMajor == 1 && r.ContentLength != 0 {
			// net/http would otherwise wait for the body before it sent the answer.
			w.Header().Set("Connection", "close")
		}
		apierror.Write(w, refusal, 0)
		return
	}
	// This is gRPC's answer of trailers only.
	details, _ := proto.Marshal(refusal.Proto())
	w.Header().Set("Content-Type", "application/grpc")
	w.Header().Set("Grpc-Status", strconv.Itoa(int(refusal.Code())))
	w.Header().Set("Grpc-Message", refusal.Message())
	w.Header().Set("Grpc-Status-Details-Bin", base64.RawStdEncoding.EncodeToString(details))
	w.WriteHeader(http.StatusOK)
}

// Preflight has the dry run of a window take a slot. It comes after authentication, so that strangers take none.
func (l *Limiter) Preflight(caller string, handle grpc.UnaryHandler) grpc.UnaryHandler {
	return func(ctx context.Context, req any) (any, error) {
		if refusal := l.preflights.enter(caller); refusal != nil {
			return nil, refusal.Err()
		}
		defer l.preflights.leave(caller)
		return handle(ctx, req)
	}
}
