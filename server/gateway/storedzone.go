package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/restinput"
)

var (
	zonedPath  = regexp.MustCompile(`^/v1/((windows|exclusions|schedules)/[^/:]+)$`)
	zoneInMask = regexp.MustCompile(`(?i)time_?zone|\*`)
)

type zoned interface {
	proto.Message
	GetTimeZone() string
}

// lendStoredZone lets a PATCH give a time without an offset, if the resource has a timeZone. Times
// are decoded before the service sees the request, so the zone has to be put into the body.
func lendStoredZone(gateway http.Handler, conn grpc.ClientConnInterface) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// A mask that covers the zone clears it, unless the body has one.
		path, query := zonedPath.FindStringSubmatch(r.URL.Path), r.URL.Query()
		if r.Method != http.MethodPatch || path == nil ||
			zoneInMask.MatchString(query.Get("updateMask")+query.Get("update_mask")) {
			gateway.ServeHTTP(w, r)
			return
		}
		body, err := io.ReadAll(io.LimitReader(r.Body, restinput.MaxBodyBytes+1))
		if err != nil {
			// The gateway meets the same error, and words it.
			r.Body = io.NopCloser(io.MultiReader(bytes.NewReader(body), failingReader{err}))
			gateway.ServeHTTP(w, r)
			return
		}
		blank, get := zonedResource(conn, path[2], path[1])
		if restinput.Body(body, blank) != nil && restinput.Body(withZone(body, "UTC"), blank) == nil {
			stored, err := get(metadata.AppendToOutgoingContext(r.Context(), "authorization",
				r.Header.Get("Authorization")))
			if err != nil {
				apierror.Write(w, apierror.Status(err), 0)
				return
			}
			if stored.GetTimeZone() != "" {
				body = withZone(body, stored.GetTimeZone())
			}
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		gateway.ServeHTTP(w, r)
	})
}

func zonedResource(
	conn grpc.ClientConnInterface, collection, name string,
) (blank zoned, get func(context.Context) (zoned, error)) {
	switch collection {
	case "windows":
		return &v1.Window{}, func(ctx context.Context) (zoned, error) {
			return v1.NewWindowServiceClient(conn).GetWindow(ctx, &v1.GetWindowRequest{Name: name})
		}
	case "exclusions":
		return &v1.Exclusion{}, func(ctx context.Context) (zoned, error) {
			return v1.NewExclusionServiceClient(conn).GetExclusion(ctx, &v1.GetExclusionRequest{Name: name})
		}
	default:
		return &v1.Schedule{}, func(ctx context.Context) (zoned, error) {
			return v1.NewScheduleServiceClient(conn).GetSchedule(ctx, &v1.GetScheduleRequest{Name: name})
		}
	}
}

// withZone gives a body that has a zone already two of them, which does not decode.
func withZone(body []byte, zone string) []byte {
	quoted, _ := json.Marshal(zone) // A string always encodes.
	return []byte(strings.Replace(string(body), "{", `{"timeZone":`+string(quoted)+",", 1))
}

type failingReader struct{ err error }

func (f failingReader) Read([]byte) (int, error) { return 0, f.err }
