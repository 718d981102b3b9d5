package apierror

import (
	"fmt"
	"net/http"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protojson"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Write uses the HTTP code that goes with the status, unless it is given another.
func Write(w http.ResponseWriter, st *status.Status, code int) {
	if code == 0 {
		code = runtime.HTTPStatusFromCode(st.Code())
	}
	if st.Code() == codes.Unauthenticated {
		w.Header().Set("WWW-Authenticate", `Bearer realm="drydock"`)
	}
	body, _ := protojson.Marshal(st.Proto()) // New has made its text valid.
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = w.Write(append(body, '\n')) //nolint:gosec // It is JSON, served with nosniff.
}

// WriteRouting answers a request whose path or method no handler takes.
func WriteRouting(w http.ResponseWriter, r *http.Request, code int) {
	path := maintenance.Shorten(r.URL.Path, 200)
	switch code {
	case http.StatusMethodNotAllowed:
		message := fmt.Sprintf("%q does not take %s; /openapi.json lists the methods",
			path, maintenance.Shorten(r.Method, 20))
		Write(w, New(codes.Unimplemented, "METHOD_NOT_ALLOWED", message, ""), code)
	case http.StatusNotFound:
		message := fmt.Sprintf("%q is not a path of this API; /openapi.json lists them", path)
		Write(w, New(codes.NotFound, "UNKNOWN_PATH", message, ""), code)
	default:
		Write(w, New(codes.InvalidArgument, "INVALID_ARGUMENT", fmt.Sprintf("%q is not a valid path", path), ""), code)
	}
}
