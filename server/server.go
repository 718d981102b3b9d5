// Package server wires one replica's API together: the gRPC services, the REST gateway and the pages on one
// port, behind authentication and limits. It shares nothing with the scheduler's loop but Postgres.
//
// It is part of the service's insides, and carries no compatibility promise.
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
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/server/api"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/eventlog"
	"github.com/drydock-k8s/drydock/server/gateway"
	"github.com/drydock-k8s/drydock/server/limit"
	"github.com/drydock-k8s/drydock/server/notify"
	"github.com/drydock-k8s/drydock/server/restinput"
	"github.com/drydock-k8s/drydock/server/web"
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
	OIDC          auth.OIDC
	// ExternalURL is where others reach the server, without a slash at the end.
	ExternalURL string
	// TLS is nil for plain HTTP/1 and HTTP/2.
	TLS *tls.Config
	// Limits bound the requests that bookings and probes send to each cluster.
	Limits kube.Limits
	// Capacity bounds what callers may have under way.
	Capacity  limit.Capacity
	Retention Retention
}

// Server serves the API of one replica.
type Server struct {
	config     Config
	store      *store.Store
	forecaster *forecaster.Forecaster
	log        *slog.Logger
	auth       *auth.Authenticator
	ready      readiness
}

// New returns a Server that answers /readyz with 503 until SetReady is called.
func New(config Config) *Server {
	db, log := config.Store, cmp.Or(config.Log, slog.Default())
	return &Server{
		config: config, store: db, log: log, forecaster: forecaster.New(db, log),
		auth: auth.New(db, log, config.AdminToken, config.OIDC), ready: readiness{store: db, log: log},
	}
}

// Forecaster is the replica's one, which its scheduler shares.
func (s *Server) Forecaster() *forecaster.Forecaster { return s.forecaster }

// SetReady says that start-up is complete.
func (s *Server) SetReady() { s.ready.started.Store(true) }

// Serve answers gRPC and REST on the listener until ctx ends. Then it ends the streams, lets other
// calls finish, and closes the listener. It may be called once.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	c, stopping := s.config, make(chan struct{})
	booker := booking.New(s.store, s.forecaster, c.Limits)
	tail, limiter := eventlog.NewTail(s.store, s.log), limit.New(c.Capacity)
	notifier := notify.New(s.store, s.log, notify.Config{
		ExternalURL: c.ExternalURL, AdvanceNotice: c.AdvanceNotice, Forecaster: s.forecaster,
	})
	services := api.Services(api.Config{
		Store: s.store, Booker: booker, Forecaster: s.forecaster, Notifier: notifier, Tail: tail,
		Limits: c.Limits, ExternalURL: c.ExternalURL, Stopping: stopping,
	})

	intercept := interceptor{store: s.store, log: s.log, auth: s.auth, limiter: limiter}
	rpc := grpc.NewServer(
		grpc.UnaryInterceptor(intercept.unary), grpc.StreamInterceptor(intercept.stream),
		grpc.MaxRecvMsgSize(restinput.MaxBodyBytes),
	)
	for _, service := range services {
		rpc.RegisterService(service.Description, service.Handler)
	}
	grpc_health_v1.RegisterHealthServer(rpc, &healthService{ready: &s.ready, services: services, stopping: stopping})
	reflection.Register(rpc)

	var background sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	defer booker.Close()
	defer background.Wait()
	defer cancel()
	// GracefulStop is not supported for calls that came through ServeHTTP, so net/http does the waiting.
	defer rpc.Stop()

	conn, err := gateway.Dial(rpc)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer conn.Close()
	rest, err := gateway.New(ctx, conn, services)
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	background.Go(func() { tail.Run(ctx) })
	background.Go(func() { booker.RunSchedules(ctx, s.log) })
	background.Go(func() { booker.RunChannels(ctx, s.log) })
	background.Go(func() { c.Retention.run(ctx, s.store, s.log) })
	background.Go(func() { notifier.Run(ctx) })

	site := s.newSite(conn)
	server := s.newHTTPServer(limiter.Guard(s.route(rpc, rest, site), newCallers(s.auth, s.store, site).of))
	failed := make(chan error, 1)
	go func() {
		if c.TLS != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err = <-failed:
		err = fmt.Errorf("serve the API: %w", err)
	case <-ctx.Done():
	}
	close(stopping)
	grace, endGrace := context.WithTimeout(context.WithoutCancel(ctx), shutdownTimeout)
	defer endGrace()
	if server.Shutdown(grace) != nil {
		_ = server.Close()
	}
	return err
}

func (s *Server) newHTTPServer(handler http.Handler) *http.Server {
	var protocols http.Protocols
	protocols.SetHTTP1(true)
	protocols.SetHTTP2(true)
	protocols.SetUnencryptedHTTP2(true)
	return &http.Server{
		Handler: handler, TLSConfig: s.config.TLS, Protocols: &protocols,
		HTTP2:             &http.HTTP2Config{MaxConcurrentStreams: maxStreams, SendPingTimeout: time.Minute},
		ReadHeaderTimeout: headerTimeout, IdleTimeout: idleTimeout, MaxHeaderBytes: maxHeaderBytes,
		ErrorLog: slog.NewLogLogger(s.log.Handler(), slog.LevelDebug),
	}
}

// newSite gives the pages the gateway's way in, so that they pass the same interceptors.
func (s *Server) newSite(conn grpc.ClientConnInterface) *web.Site {
	return web.New(web.Config{
		API: conn, Sessions: s.store.Sessions, Provider: s.auth.Provider(), Logins: s.auth.Logins(),
		ExternalURL: s.config.ExternalURL, Log: s.log, Permissions: api.Permissions(s.store, s.auth),
	})
}
