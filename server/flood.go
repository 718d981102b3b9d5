package server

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
	"github.com/drydock-k8s/drydock/server/web"
)

// The defaults of Capacity.
const (
	DefaultMaxRequests   = 512
	DefaultMaxPreflights = 8
	DefaultClientTimeout = 30 * time.Second
)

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

// Capacity bounds what callers can make one replica hold. The zero value of each is its default.
type Capacity struct {
	Requests int
	// Preflights are counted apart because each holds a copy of its clusters' pods.
	Preflights int
	// ClientTimeout is how long a caller may take to send a body, or to take one piece of an answer.
	ClientTimeout time.Duration
}

// floodgate refuses what a replica has no room for, before any of it is read.
type floodgate struct {
	turns                                                                          *turns
	requests, stops, watches, healthChecks, healthWatches, largeBodies, preflights *lane
	timeout                                                                        time.Duration
}

func newFloodgate(c Capacity) *floodgate {
	return &floodgate{
		requests:      newLane("requests", cmp.Or(c.Requests, DefaultMaxRequests)),
		turns:         newTurns(),
		stops:         newPrivateLane("calls that stop work", maxStops),
		watches:       newLane("streams", maxWatches),
		healthChecks:  newLane("health checks", maxHealthCalls),
		healthWatches: newLane("health watches", maxHealthCalls),
		largeBodies:   newLane("large bodies", maxLargeBodies),
		preflights:    newLane("preflights", cmp.Or(c.Preflights, DefaultMaxPreflights)),
		timeout:       cmp.Or(c.ClientTimeout, DefaultClientTimeout),
	}
}

// laneOf returns nil for the probes, which are always answered. Health is nobody's in particular, and
// must not wait for the database.
func (g *floodgate) laneOf(r *http.Request, callerOf func(*http.Request) string) (_ *lane, caller string) {
	switch r.URL.Path {
	case "/healthz", "/readyz":
		return nil, stranger
	case health.Health_Check_FullMethodName:
		return g.healthChecks, stranger
	case health.Health_Watch_FullMethodName:
		return g.healthWatches, stranger
	}
	switch path, caller := r.URL.Path, callerOf(r); {
	case path == v1.EventService_WatchEvents_FullMethodName, path == "/v1/events:watch", path == web.LivePath, isReflection(r):
		return g.watches, caller
	case caller != stranger && stopsWork(r):
		return g.stops, caller
	default:
		return g.requests, caller
	}
}

func isGRPC(r *http.Request) bool {
	return r.ProtoMajor == 2 && strings.HasPrefix(r.Header.Get("Content-Type"), "application/grpc")
}

func isReflection(r *http.Request) bool {
	return r.ProtoMajor == 2 && strings.HasPrefix(r.URL.Path, "/grpc.reflection.")
}

func (g *floodgate) guard(next http.Handler, callerOf func(*http.Request) string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		paced := pace(w, r, g.timeout)
		defer paced.startClock()
		own, caller := g.laneOf(r, callerOf)
		lanes := []*lane{own}
		if r.ContentLength > smallBody && own != nil {
			lanes = append(lanes, g.largeBodies)
		}
		for _, l := range lanes {
			if l == nil {
				continue
			}
			if refusal := l.enter(caller); refusal != nil {
				writeRefusal(paced, r, refusal)
				return
			}
			defer l.leave(caller)
		}
		// A stranger is turned away before any work is done. A turn lasts until the answer has been written.
		if own == g.requests && caller != stranger {
			patience, cancel := context.WithTimeout(r.Context(), g.timeout)
			done, refusal := g.turns.take(patience, caller, costOf(r))
			if cancel(); refusal != nil {
				writeRefusal(paced, r, refusal)
				return
			}
			defer done()
		}
		if r.ContentLength < 0 {
			body := g.meter(r, caller)
			defer body.release()
			r = r.WithContext(r.Context())
			r.Body = body
		}
		next.ServeHTTP(paced, r)
	})
}

func writeRefusal(w http.ResponseWriter, r *http.Request, refusal *status.Status) {
	if !isGRPC(r) {
		if r.ProtoMajor == 1 && r.ContentLength != 0 {
			// net/http would otherwise wait for the body before it sent the answer.
			w.Header().Set("Connection", "close")
		}
		writeError(w, refusal, 0)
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

// limitPreflights comes after authentication, so that strangers take no slot.
func (g *floodgate) limitPreflights(method string, change changeRequest, handle grpc.UnaryHandler) grpc.UnaryHandler {
	books := method == v1.WindowService_CreateWindow_FullMethodName || method == v1.WindowService_UpdateWindow_FullMethodName
	if !books || !change.GetValidateOnly() {
		return handle
	}
	return func(ctx context.Context, req any) (any, error) {
		caller := principalOf(ctx).Name
		if refusal := g.preflights.enter(caller); refusal != nil {
			return nil, refusal.Err()
		}
		defer g.preflights.leave(caller)
		return handle(ctx, req)
	}
}
