package gateway

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/proto/schema"
	"github.com/drydock-k8s/drydock/server/api"
	"github.com/drydock-k8s/drydock/server/apierror"
)

// guard refuses the requests that the gateway would misread.
func guard(gateway http.Handler, services []protoreflect.ServiceDescriptor) http.Handler {
	methods := verbMethods(services)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// Under another HTTP method, the gateway takes a custom verb for part of a name.
		allowed := methods[verbOf(r.URL.Path)]
		// It would drop a key that gRPC cannot carry, and a repeat would then act twice.
		badKey := api.CheckRequestID("Idempotency-Key", r.Header.Get(api.IdempotencyHeader))
		switch {
		case !utf8.ValidString(r.URL.Path):
			apierror.WriteRouting(w, r, http.StatusBadRequest)
		case allowed != nil && !slices.Contains(allowed, r.Method):
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			apierror.WriteRouting(w, r, http.StatusMethodNotAllowed)
		case badKey != nil:
			apierror.Write(w, apierror.Status(badKey), 0)
		default:
			gateway.ServeHTTP(w, r)
		}
	})
}

// verbMethods lists the HTTP methods of each custom verb.
func verbMethods(services []protoreflect.ServiceDescriptor) map[string][]string {
	methods := map[string][]string{}
	for _, service := range services {
		for i := range service.Methods().Len() {
			rule := schema.Route(service.Methods().Get(i))
			for method, path := range map[string]string{
				http.MethodGet: rule.GetGet(), http.MethodPost: rule.GetPost(),
			} {
				if verb := verbOf(path); verb != "" && !slices.Contains(methods[verb], method) {
					methods[verb] = append(methods[verb], method)
				}
			}
		}
	}
	return methods
}

func verbOf(path string) string {
	_, verb, _ := strings.Cut(path, ":")
	return verb
}

// refuseEarly makes a stream that is refused before it starts answer like any other call, and not
// with an error wrapped as a line of the stream.
func refuseEarly(
	ctx context.Context, description *grpc.StreamDesc, conn *grpc.ClientConn, method string,
	open grpc.Streamer, options ...grpc.CallOption,
) (grpc.ClientStream, error) {
	stream, err := open(ctx, description, conn, method, options...)
	return refusableStream{stream}, err
}

type refusableStream struct{ grpc.ClientStream }

// Header gets no metadata from a stream that has ended without any, and RecvMsg then has its status.
func (s refusableStream) Header() (metadata.MD, error) {
	header, err := s.ClientStream.Header()
	if header == nil && err == nil {
		err = s.RecvMsg(&emptypb.Empty{})
	}
	return header, err
}

// openStream sends the headers of a watch at once, and not with its first event.
func openStream(_ context.Context, w http.ResponseWriter, message proto.Message) error {
	if message != nil || w.Header().Get(api.CursorHeader) == "" {
		return nil
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Accel-Buffering", "no")
	return http.NewResponseController(w).Flush()
}
