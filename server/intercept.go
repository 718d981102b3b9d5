package server

import (
	"context"
	"log/slog"
	"path"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"

	"github.com/drydock-k8s/drydock/store"
)

// callTimeout bounds a call that is not a stream, so that a silent database cannot hold it for ever.
const callTimeout = time.Minute

var (
	callCount = promauto.NewCounterVec(prometheus.CounterOpts{
		Name: "drydock_api_requests_total", Help: "API calls that have ended, by method and gRPC code.",
	}, []string{"method", "code"})
	callDuration = promauto.NewHistogramVec(prometheus.HistogramOpts{
		Name: "drydock_api_request_duration_seconds", Help: "How long API calls took, streams aside.",
	}, []string{"method"})
)

func (s *Server) interceptUnary(ctx context.Context, req any, info *grpc.UnaryServerInfo, handle grpc.UnaryHandler) (reply any, err error) {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	c := call{method: info.FullMethod, start: time.Now()}
	defer func() {
		if cause := recover(); cause != nil {
			err = panicError(cause)
		}
		callDuration.WithLabelValues(path.Base(c.method)).Observe(time.Since(c.start).Seconds())
		err = s.finish(ctx, &c, err)
	}()
	if c.principal, err = s.admit(ctx, c.method, req); err != nil {
		return nil, err
	}
	if ctx, err = s.As(ctx, c.principal); err != nil {
		return nil, err
	}
	defer func() { narrowReply(store.ReachOf(ctx), reply) }()
	if message, ok := req.(proto.Message); ok {
		if err := checkWire(message); err != nil {
			return nil, err
		}
	}
	change, ok := req.(changeRequest)
	if !ok {
		return handle(ctx, req)
	}
	c.changes = true
	return s.handleChange(ctx, c.method, change, s.flood.limitPreflights(info.FullMethod, change, handle))
}

func (s *Server) interceptStream(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handle grpc.StreamHandler) (err error) {
	ctx := stream.Context()
	c := call{method: info.FullMethod, start: time.Now()}
	defer func() {
		if cause := recover(); cause != nil {
			err = panicError(cause)
		}
		err = s.finish(ctx, &c, err)
	}()
	if c.principal, err = s.admit(ctx, c.method, nil); err != nil {
		return err
	}
	valid, leave := s.auth.whileValid(withPrincipal(ctx, c.principal), c.principal)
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
	principal Principal
	changes   bool
}

// finish logs and counts a call, and returns the error that the caller is to see.
func (s *Server) finish(ctx context.Context, c *call, err error) error {
	code, level, answer := codes.OK, slog.LevelDebug, error(nil)
	if c.changes {
		level = slog.LevelInfo
	}
	attributes := []any{"method", path.Base(c.method), "actor", c.principal.Name, "duration", time.Since(c.start)}
	if err != nil {
		st := statusOf(c.principal.discreet(err))
		code, answer = st.Code(), st.Err()
		switch {
		case code == codes.Internal, code == codes.Unavailable && err != errStopping: //nolint:errorlint // It is never wrapped.
			level, attributes = slog.LevelError, append(attributes, "error", err)
		case code == codes.Unauthenticated, code == codes.PermissionDenied:
			level = slog.LevelInfo
		}
	}
	callCount.WithLabelValues(path.Base(c.method), code.String()).Inc()
	s.log.Log(ctx, level, "request", append(attributes, "code", code.String())...)
	return answer
}
