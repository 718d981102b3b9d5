package server

import (
	"context"
	"errors"
	"log/slog"
	"path"
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/api"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/limit"
	"github.com/drydock-k8s/drydock/store"
)

var (
	callCount = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "drydock_api_requests_total", Help: "API calls that have ended, by method and gRPC code.",
	}, []string{"method", "code"})
	callDuration = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "drydock_api_request_duration_seconds", Help: "How long API calls took, streams aside.",
	}, []string{"method"})
)

// bookingMethods are those whose dry run is a preflight.
var bookingMethods = []string{
	v1.WindowService_CreateWindow_FullMethodName, v1.WindowService_UpdateWindow_FullMethodName,
}

// interceptor is what every gRPC call passes, whether it came as gRPC, as REST or from a page.
type interceptor struct {
	store   *store.Store
	log     *slog.Logger
	auth    *auth.Authenticator
	limiter *limit.Limiter
}

func (i interceptor) unary(
	ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler,
) (reply any, err error) {
	ctx, cancel := context.WithTimeout(ctx, limit.CallTimeout)
	defer cancel()
	c := call{method: info.FullMethod, start: time.Now()}
	defer func() {
		if cause := recover(); cause != nil {
			err = apierror.Panic(cause)
		}
		callDuration.WithLabelValues(path.Base(c.method)).Observe(time.Since(c.start).Seconds())
		err = i.finish(ctx, &c, err)
	}()
	if c.principal, err = i.auth.Admit(ctx, c.method, req); err != nil {
		return nil, err
	}
	reach, err := c.principal.Reach(ctx, i.store)
	if err != nil {
		return nil, err
	}
	ctx = store.WithReach(auth.WithPrincipal(ctx, c.principal), reach)
	defer func() { auth.NarrowReply(reach, reply) }()
	if message, ok := req.(proto.Message); ok {
		if err := api.CheckRequest(message); err != nil {
			return nil, err
		}
		if err := api.NameClusters(ctx, i.store, message); err != nil {
			return nil, err
		}
	}
	change, ok := req.(api.ChangeRequest)
	if !ok {
		return handle(ctx, req)
	}
	c.changes = true
	if change.GetValidateOnly() && slices.Contains(bookingMethods, c.method) {
		handle = i.limiter.Preflight(c.principal.Name, handle)
	}
	return api.HandleChange(ctx, i.store, c.method, change, handle)
}

func (i interceptor) stream(
	service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler,
) (err error) {
	ctx := stream.Context()
	c := call{method: info.FullMethod, start: time.Now()}
	defer func() {
		if cause := recover(); cause != nil {
			err = apierror.Panic(cause)
		}
		err = i.finish(ctx, &c, err)
	}()
	if c.principal, err = i.auth.Admit(ctx, c.method, nil); err != nil {
		return err
	}
	valid, leave := i.auth.WhileValid(auth.WithPrincipal(ctx, c.principal), c.principal)
	defer leave()
	err = handle(service, &admittedStream{ServerStream: stream, ctx: valid})
	if err != nil && valid.Err() != nil && ctx.Err() == nil {
		return context.Cause(valid)
	}
	return err
}

type admittedStream struct {
	grpc.ServerStream
	ctx context.Context //nolint:containedctx // A stream is how gRPC passes it.
}

func (s *admittedStream) Context() context.Context { return s.ctx }

// call is what the log says of a call. It holds nothing of the request, which may have secrets.
type call struct {
	method    string
	start     time.Time
	principal auth.Principal
	changes   bool
}

// finish logs and counts a call, and returns the error that the caller is to see.
func (i interceptor) finish(ctx context.Context, c *call, err error) error {
	code, level, answer := codes.OK, slog.LevelDebug, error(nil)
	if c.changes {
		level = slog.LevelInfo
	}
	attributes := []any{"method", path.Base(c.method), "actor", c.principal.Name, "duration", time.Since(c.start)}
	if err != nil {
		st := apierror.Status(c.principal.Redact(err))
		code, answer = st.Code(), st.Err()
		switch {
		case code == codes.Internal, code == codes.Unavailable && !errors.Is(err, apierror.ErrStopping):
			level, attributes = slog.LevelError, append(attributes, "error", err)
		case code == codes.Unauthenticated, code == codes.PermissionDenied:
			level = slog.LevelInfo
		}
	}
	callCount.WithLabelValues(path.Base(c.method), code.String()).Inc()
	i.log.Log(ctx, level, "request", append(attributes, "code", code.String())...)
	return answer
}
