package server

import (
	"context"
	"fmt"
	"math"
	"net"
	"net/http"
	"strings"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/reflect/protoregistry"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/server/restinput"
)

const (
	pipeBuffer = 256 << 10
	// streamWindow is all that a stalled REST watcher can make the gateway buffer.
	streamWindow = 128 << 10
)

// dialInMemory reaches the gRPC server through a pipe, so that what [shortcut] leaves to it passes the same
// interceptors as gRPC.
func dialInMemory(rpc *grpc.Server) (*grpc.ClientConn, error) {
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

// newGateway returns the REST handler.
func newGateway(ctx context.Context, conn grpc.ClientConnInterface, services []service) (http.Handler, error) {
	var described []protoreflect.ServiceDescriptor
	for _, service := range services {
		found, _ := protoregistry.GlobalFiles.FindDescriptorByName(protoreflect.FullName(service.description.ServiceName))
		if descriptor, ok := found.(protoreflect.ServiceDescriptor); ok {
			described = append(described, descriptor)
		}
	}
	mux := runtime.NewServeMux(
		restinput.ServeMuxOption(described...),
		// The gateway passes Authorization on by itself. Grpc-Metadata-* headers must not get through.
		runtime.WithIncomingHeaderMatcher(func(key string) (string, bool) { return key, strings.EqualFold(key, idempotencyHeader) }),
		runtime.WithOutgoingHeaderMatcher(func(key string) (string, bool) { return key, key == cursorHeader }),
		runtime.WithForwardResponseOption(openStream),
		runtime.WithErrorHandler(func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, _ *http.Request, err error) {
			writeError(w, statusOf(err), 0)
		}),
		runtime.WithRoutingErrorHandler(func(_ context.Context, _ *runtime.ServeMux, _ runtime.Marshaler, w http.ResponseWriter, r *http.Request, code int) {
			writeRoutingError(w, r, code)
		}),
		runtime.WithStreamErrorHandler(func(_ context.Context, err error) *status.Status { return statusOf(err) }),
	)
	for _, service := range services {
		if err := service.routes(ctx, mux, conn); err != nil {
			return nil, fmt.Errorf("route %s: %w", service.description.ServiceName, err)
		}
	}
	return guardGateway(lendStoredZone(mux, conn), described), nil
}

func writeRoutingError(w http.ResponseWriter, r *http.Request, code int) {
	path := maintenance.Shorten(r.URL.Path, 200)
	switch code {
	case http.StatusMethodNotAllowed:
		message := fmt.Sprintf("%q does not take %s; /openapi.json lists the methods", path, maintenance.Shorten(r.Method, 20))
		writeError(w, newStatus(codes.Unimplemented, "METHOD_NOT_ALLOWED", message, ""), code)
	case http.StatusNotFound:
		writeError(w, newStatus(codes.NotFound, "UNKNOWN_PATH", fmt.Sprintf("%q is not a path of this API; /openapi.json lists them", path), ""), code)
	default:
		writeError(w, newStatus(codes.InvalidArgument, "INVALID_ARGUMENT", fmt.Sprintf("%q is not a valid path", path), ""), code)
	}
}

// writeError uses the HTTP code that goes with the status, unless it is given another.
func writeError(w http.ResponseWriter, st *status.Status, code int) {
	if code == 0 {
		code = runtime.HTTPStatusFromCode(st.Code())
	}
	if st.Code() == codes.Unauthenticated {
		w.Header().Set("WWW-Authenticate", `Bearer realm="drydock"`)
	}
	body, _ := protojson.Marshal(st.Proto()) // newStatus has made its text valid.
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(append(body, '\n')) //nolint:gosec // It is JSON, served with nosniff.
}
