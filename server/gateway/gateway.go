// Package gateway serves the API as REST, by calling the gRPC server through a pipe in memory.
package gateway

import (
	"context"
	"fmt"
	"math"
	"net"
	"net/http"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/drydock-k8s/drydock/server/api"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/restinput"
)

const (
	pipeBuffer = 256 << 10
	// streamWindow is all that a stalled REST watcher can make the gateway buffer.
	streamWindow = 128 << 10
)

// Dial reaches the gRPC server through a pipe, so that REST and the pages pass the same interceptors as gRPC.
func Dial(rpc *grpc.Server) (*grpc.ClientConn, error) {
	pipe := bufconn.Listen(pipeBuffer)
	go func() { _ = rpc.Serve(pipe) }()
	conn, err := grpc.NewClient("passthrough:///drydock",
		grpc.WithContextDialer(func(ctx context.Context, _ string) (net.Conn, error) { return pipe.DialContext(ctx) }),
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithStaticStreamWindowSize(streamWindow), grpc.WithStaticConnWindowSize(16*streamWindow),
		grpc.WithStreamInterceptor(refuseEarly),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(math.MaxInt32)),
	)
	if err != nil {
		return nil, fmt.Errorf("connect the gateway: %w", err)
	}
	return conn, nil
}

// New returns the REST handler.
func New(ctx context.Context, conn *grpc.ClientConn, services []api.Service) (http.Handler, error) {
	var described []protoreflect.ServiceDescriptor
	for _, service := range services {
		name := protoreflect.FullName(service.Description.ServiceName)
		found, _ := protoregistry.GlobalFiles.FindDescriptorByName(name)
		if descriptor, ok := found.(protoreflect.ServiceDescriptor); ok {
			described = append(described, descriptor)
		}
	}
	mux := runtime.NewServeMux(
		restinput.ServeMuxOption(described...),
		// The gateway passes Authorization on by itself. Grpc-Metadata-* headers must not get through.
		runtime.WithIncomingHeaderMatcher(func(key string) (string, bool) {
			return key, strings.EqualFold(key, api.IdempotencyHeader)
		}),
		runtime.WithOutgoingHeaderMatcher(func(key string) (string, bool) { return key, key == api.CursorHeader }),
		runtime.WithForwardResponseOption(openStream),
		runtime.WithErrorHandler(func(
			_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler,
			w http.ResponseWriter, _ *http.Request, err error,
		) {
			apierror.Write(w, apierror.Status(err), 0)
		}),
		runtime.WithRoutingErrorHandler(func(
			_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler,
			w http.ResponseWriter, r *http.Request, code int,
		) {
			apierror.WriteRouting(w, r, code)
		}),
		runtime.WithStreamErrorHandler(func(_ context.Context, err error) *status.Status {
			return apierror.Status(err)
		}),
	)
	for _, service := range services {
		if err := service.AddRoutes(ctx, mux, conn); err != nil {
			return nil, fmt.Errorf("route %s: %w", service.Description.ServiceName, err)
		}
	}
	return guard(lendStoredZone(mux, conn), described), nil
}
