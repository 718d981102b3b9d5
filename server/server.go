// Package server is Drydock's API: the gRPC services, the REST gateway in front of them,
// authentication and the mapping of errors. It shares nothing with the scheduler but Postgres.
//
// It is part of the service's insides, and carries no compatibility promise.
//
// A new resource needs a proto file, a service (see gates.go for one that is stored as written), a
// line in services and its methods in leastRole.
package server

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"golang.org/x/sync/singleflight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/drydock-k8s/drydock/internal/kube"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/server/notify"
	"github.com/drydock-k8s/drydock/server/restinput"
	"github.com/drydock-k8s/drydock/store"
)

const (
	headerTimeout   = 10 * time.Second
	idleTimeout     = 2 * time.Minute
	shutdownTimeout = 5 * time.Second
	maxHeaderBytes  = 64 << 10
	maxStreams      = 2000
)

// Config is what a Server needs.
type Config struct {
	Store      *store.Store
	Log        *slog.Logger
	AdminToken string
	// AdvanceNotice is how long before its start a window is announced. Zero announces none.
	AdvanceNotice time.Duration
	OIDC          OIDC
	// ExternalURL is where others reach the server, without a slash at the end.
	ExternalURL string
	// TLS is nil for plain HTTP/1 and HTTP/2.
	TLS *tls.Config
	// Limits bound the requests that bookings and probes send to each cluster.
	Limits kube.Limits
	// Capacity bounds what callers may have under way.
	Capacity  Capacity
	Retention Retention
}

// Server serves the API of one replica.
type Server struct {
	store  *store.Store
	log    *slog.Logger
	tls    *tls.Config
	limits kube.Limits
	auth   authenticator
	desk   *booking.Desk
	tail   *tail
	ready  atomic.Bool

	externalURL string

	notifier  *notify.Notifier
	flood     *floodgate
	retention Retention
	// probes shares one look at the database among the readiness checks of a moment.
	probes singleflight.Group
	// stopping is closed when shutdown begins, which ends the streams.
	stopping chan struct{}
}

// New returns a Server that answers /readyz with 503 until SetReady is called.
func New(config Config) *Server {
	log := cmp.Or(config.Log, slog.Default())
	return &Server{
		store: config.Store, log: log, tls: config.TLS, limits: config.Limits, externalURL: config.ExternalURL,
		auth:      newAuthenticator(config),
		desk:      booking.NewDesk(config.Store, config.Limits),
		tail:      newTail(config.Store, log),
		notifier:  notify.New(config.Store, log, notify.Config{ExternalURL: config.ExternalURL, AdvanceNotice: config.AdvanceNotice}),
		flood:     newFloodgate(config.Capacity),
		retention: config.Retention,
		stopping:  make(chan struct{}),
	}
}

// SetReady says that start-up is complete.
func (s *Server) SetReady() { s.ready.Store(true) }

// service is one gRPC service, and the function that adds its REST routes.
type service struct {
	description *grpc.ServiceDesc
	handler     any
	routes      addRoutes
}

type addRoutes func(context.Context, *runtime.ServeMux, grpc.ClientConnInterface) error

func routes[C any](register func(context.Context, *runtime.ServeMux, C) error, client func(grpc.ClientConnInterface) C) addRoutes {
	return func(ctx context.Context, mux *runtime.ServeMux, conn grpc.ClientConnInterface) error {
		return register(ctx, mux, client(conn))
	}
}

func (s *Server) services() []service {
	return []service{
		{&v1.ActionService_ServiceDesc, newActionService(s), routes(v1.RegisterActionServiceHandlerClient, v1.NewActionServiceClient)},
		{&v1.ChannelService_ServiceDesc, newChannelService(s), routes(v1.RegisterChannelServiceHandlerClient, v1.NewChannelServiceClient)},
		{&v1.ReleaseService_ServiceDesc, &releaseService{Server: s}, routes(v1.RegisterReleaseServiceHandlerClient, v1.NewReleaseServiceClient)},
		{&v1.ClusterService_ServiceDesc, &clusterService{Server: s}, routes(v1.RegisterClusterServiceHandlerClient, v1.NewClusterServiceClient)},
		{&v1.EventService_ServiceDesc, &eventService{Server: s}, routes(v1.RegisterEventServiceHandlerClient, v1.NewEventServiceClient)},
		{&v1.GateService_ServiceDesc, newGateService(s), routes(v1.RegisterGateServiceHandlerClient, v1.NewGateServiceClient)},
		{&v1.NodeService_ServiceDesc, &nodeService{Server: s}, routes(v1.RegisterNodeServiceHandlerClient, v1.NewNodeServiceClient)},
		{&v1.CalendarService_ServiceDesc, &calendarService{Server: s}, routes(v1.RegisterCalendarServiceHandlerClient, v1.NewCalendarServiceClient)},
		{&v1.ExclusionService_ServiceDesc, &exclusionService{Server: s}, routes(v1.RegisterExclusionServiceHandlerClient, v1.NewExclusionServiceClient)},
		{&v1.FeedService_ServiceDesc, &feedService{Server: s}, routes(v1.RegisterFeedServiceHandlerClient, v1.NewFeedServiceClient)},
		{&v1.PolicyService_ServiceDesc, &policyService{Server: s}, routes(v1.RegisterPolicyServiceHandlerClient, v1.NewPolicyServiceClient)},
		{&v1.ScheduleService_ServiceDesc, &scheduleService{Server: s}, routes(v1.RegisterScheduleServiceHandlerClient, v1.NewScheduleServiceClient)},
		{&v1.RestoreService_ServiceDesc, &restoreService{Server: s}, routes(v1.RegisterRestoreServiceHandlerClient, v1.NewRestoreServiceClient)},
		{&v1.TaskService_ServiceDesc, &taskService{Server: s}, routes(v1.RegisterTaskServiceHandlerClient, v1.NewTaskServiceClient)},
		{&v1.SubscriptionService_ServiceDesc, newSubscriptionService(s), routes(v1.RegisterSubscriptionServiceHandlerClient, v1.NewSubscriptionServiceClient)},
		{&v1.TicketService_ServiceDesc, &ticketService{Server: s}, routes(v1.RegisterTicketServiceHandlerClient, v1.NewTicketServiceClient)},
		{&v1.TokenService_ServiceDesc, newTokenService(s), routes(v1.RegisterTokenServiceHandlerClient, v1.NewTokenServiceClient)},
		{&v1.WindowService_ServiceDesc, &windowService{Server: s}, routes(v1.RegisterWindowServiceHandlerClient, v1.NewWindowServiceClient)},
		// The gateway tries the latest route first, and GetWindow's would take ":report" for part of the ID.
		{&v1.ReportService_ServiceDesc, &reportService{Server: s}, routes(v1.RegisterReportServiceHandlerClient, v1.NewReportServiceClient)},
	}
}

// Serve answers gRPC and REST on the listener until ctx ends. Then it ends the streams, lets other
// calls finish, and closes the listener. It may be called once.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	rpc := grpc.NewServer(
		grpc.UnaryInterceptor(s.interceptUnary), grpc.StreamInterceptor(s.interceptStream),
		grpc.MaxRecvMsgSize(restinput.MaxBodyBytes),
		// Workers keep their grown stacks. A call that finds none free gets a goroutine as usual.
		grpc.NumStreamWorkers(16),
	)
	services := s.services()
	for _, service := range services {
		rpc.RegisterService(service.description, service.handler)
	}
	grpc_health_v1.RegisterHealthServer(rpc, &healthService{Server: s})
	reflection.Register(rpc)

	var background sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	defer s.desk.Close()
	defer background.Wait()
	defer cancel()
	// GracefulStop is not supported for calls that came through ServeHTTP, so net/http does the waiting.
	defer rpc.Stop()

	pipe, err := dialInMemory(rpc)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer pipe.Close()
	conn := newShortcut(pipe, services, s.interceptUnary)
	gateway, err := newGateway(ctx, conn, services)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	background.Go(func() { s.tail.run(ctx) })
	background.Go(func() { s.forgetRequests(ctx) })
	background.Go(func() { s.desk.RunSchedules(ctx, s.log) })
	background.Go(func() { s.desk.RunChannels(ctx, s.log) })
	background.Go(func() { s.retain(ctx) })
	background.Go(func() { s.notifier.Run(ctx) })

	site := s.newCalendar(conn)
	web := s.newHTTPServer(s.flood.guard(s.route(rpc, gateway, site), newCallers(s, site).of))
	failed := make(chan error, 1)
	go func() {
		if s.tls != nil {
			failed <- web.ServeTLS(listener, "", "")
		} else {
			failed <- web.Serve(listener)
		}
	}()
	select {
	case err = <-failed:
		err = fmt.Errorf("serve the API: %w", err)
	case <-ctx.Done():
	}
	close(s.stopping)
	grace, endGrace := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer endGrace()
	if web.Shutdown(grace) != nil {
		_ = web.Close()
	}
	return err
}

func (s *Server) newHTTPServer(handler http.Handler) *http.Server {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	return &http.Server{
		Handler: handler, TLSConfig: s.tls, Protocols: &protocols,
		HTTP2:             &http.HTTP2Config{MaxConcurrentStreams: maxStreams, SendPingTimeout: time.Minute},
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
}
