package restinput

import (
	"bytes"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// The gateway keeps its query parser in a global, which a second mux must not
// write while the first is serving.
var installParser sync.Once

// ServeMuxOption sets up a gateway for the given services: NewMarshaler for
// every content type, QueryParser, and a check on each request for the input
// that generated handlers pass to neither. Refusals reach the mux's error
// handler as INVALID_ARGUMENT. Routes of no listed service are left alone.
func ServeMuxOption(services ...protoreflect.ServiceDescriptor) runtime.ServeMuxOption {
	routes := routesOf(services)
	return func(mux *runtime.ServeMux) {
		installParser.Do(func() { runtime.SetQueryParameterParser(QueryParser{})(mux) })
		output := NewMarshaler()
		runtime.WithMarshalerOption(runtime.MIMEWildcard, output)(mux)
		// curl -d sends a form's content type, which would turn a POST into a GET.
		runtime.WithDisablePathLengthFallback()(mux)
		runtime.WithMiddlewares(func(next runtime.HandlerFunc) runtime.HandlerFunc {
			return func(w http.ResponseWriter, r *http.Request, params map[string]string) {
				pattern, _ := runtime.HTTPPattern(r.Context())
				if route, ok := routes[r.Method+" "+pattern.String()]; ok {
					if err := route.prepare(r); err != nil {
						runtime.HTTPError(r.Context(), mux, output, w, r,
							status.Error(codes.InvalidArgument, err.Error()))
						return
					}
				}
				next(w, r, params)
			}
		})(mux)
	}
}

func (rt route) prepare(r *http.Request) error {
	if err := rt.checkQuery(r.URL.RawQuery); err != nil {
		return err
	}
	if r.Body == nil {
		return nil
	}
	data, err := readBody(r.Body)
	if err != nil {
		return err
	}
	if rt.body == "" {
		// {"validateOnly": true} on a DELETE must not be dropped unread.
		tree, err := parseJSON(data)
		if members, ok := tree.(object); err != nil || tree != nil && (!ok || len(members) > 0) {
			return place{}.refuse(nil, "is not read by this method; put parameters in the query string", "")
		}
		data = nil
	}
	// A PATCH handler reads the body again for its update mask, with
	// encoding/json, which takes snake_case keys but no byte order mark.
	r.Body = io.NopCloser(bytes.NewReader(trimBOM(data)))
	return nil
}

// checkQuery covers the handlers that never look at the query string.
func (rt route) checkQuery(raw string) error {
	values, err := url.ParseQuery(raw)
	if err != nil {
		return place{path: "the query string"}.refuse(nil, "is malformed: "+err.Error(),
			"pageSize=10&filter=state%3DRUNNING")
	}
	if rt.readsQuery || len(values) == 0 {
		return nil
	}
	key := slices.Min(slices.Collect(maps.Keys(values)))
	problem := "is not a known query parameter; this method takes none"
	if rt.body == "*" {
		problem += ", and reads its fields from the JSON body"
	}
	if key == "" {
		key = "(empty name)"
	}
	return place{}.child(key).refuse(nil, problem, "")
}
