package server

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc"
	health "google.golang.org/grpc/health/grpc_health_v1"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/server/api"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/store"
)

const (
	readinessTimeout  = 2 * time.Second
	healthWatchPeriod = 5 * time.Second
)

// readiness says whether the replica can take calls.
type readiness struct {
	store   *store.Store
	log     *slog.Logger
	started atomic.Bool
	// probes shares one look at the database among the checks of a moment.
	probes singleflight.Group
}

// check is shown to strangers, so the details go to the log.
func (r *readiness) check(ctx context.Context) error {
	if !r.started.Load() {
		return errors.New("starting")
	}
	_, err, _ := r.probes.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), readinessTimeout)
		defer cancel()
		return nil, r.store.Ready(ctx)
	})
	if err != nil {
		r.log.WarnContext(ctx, "not ready", "error", err)
		return errors.New("the database does not answer, or has another schema")
	}
	return nil
}

func (r *readiness) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	if err := r.check(req.Context()); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

// healthService gives gRPC's health protocol the same answer as /readyz.
type healthService struct {
	health.UnimplementedHealthServer
	ready    *readiness
	services []api.Service
	stopping <-chan struct{}
}

func (s *healthService) Check(
	ctx context.Context, req *health.HealthCheckRequest,
) (*health.HealthCheckResponse, error) {
	state := s.state(ctx, req.GetService())
	if state == health.HealthCheckResponse_SERVICE_UNKNOWN {
		return nil, maintenance.Missing("the service " + req.GetService())
	}
	return &health.HealthCheckResponse{Status: state}, nil
}

func (s *healthService) Watch(
	req *health.HealthCheckRequest, stream grpc.ServerStreamingServer[health.HealthCheckResponse],
) error {
	for sent := health.HealthCheckResponse_UNKNOWN; ; {
		if state := s.state(stream.Context(), req.GetService()); state != sent {
			if err := stream.Send(&health.HealthCheckResponse{Status: state}); err != nil {
				return err
			}
			sent = state
		}
		select {
		case <-time.After(healthWatchPeriod):
		case <-s.stopping:
			return apierror.ErrStopping
		case <-stream.Context().Done():
			return stream.Context().Err()
		}
	}
}

func (s *healthService) state(ctx context.Context, name string) health.HealthCheckResponse_ServingStatus {
	named := func(known api.Service) bool { return known.Description.ServiceName == name }
	switch {
	case name != "" && !slices.ContainsFunc(s.services, named):
		return health.HealthCheckResponse_SERVICE_UNKNOWN
	case s.ready.check(ctx) != nil:
		return health.HealthCheckResponse_NOT_SERVING
	default:
		return health.HealthCheckResponse_SERVING
	}
}
