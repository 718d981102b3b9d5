package server

import (
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"

	health "google.golang.org/grpc/health/grpc_health_v1"
	reflection "google.golang.org/grpc/reflection/grpc_reflection_v1"

	"github.com/drydock-k8s/drydock/internal/sandbox/postgres"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/api"
	"github.com/drydock-k8s/drydock/server/auth"
)

// http sends a request such as "GET /healthz". Headers are a name, then its value.
func (f *fixture) http(request, body string, headers ...string) (int, string) {
	f.Helper()
	method, path, _ := strings.Cut(request, " ")
	r := got(http.NewRequestWithContext(f.ctx, method, f.url+path, strings.NewReader(body)))(f)
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(r)
	f.must(err)
	defer response.Body.Close()
	return response.StatusCode, string(got(io.ReadAll(response.Body))(f))
}

func TestHTTPAnswers(t *testing.T) {
	f := start(t)
	f.addCluster("east", nil)
	admin := []string{"Authorization", "Bearer " + testToken}
	basic := []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+testToken))}
	// Readiness gives the database only a moment to answer.
	f.waitUntil("readiness", func() bool {
		code, body := f.http("GET /readyz", "")
		return code == 200 && body == "ok\n"
	})
	for _, c := range []struct {
		request, body string
		headers       []string
		code          int
		want          string
	}{
		{"GET /", "", nil, 200, "Drydock"},
		{"GET /healthz", "", nil, 200, "ok"},
		{"GET /metrics", "", nil, 401, "TOKEN_MISSING"},
		{"GET /openapi.json", "", nil, 401, "TOKEN_MISSING"},
		{"POST /v1/windows", "{", nil, 401, "TOKEN_MISSING"},
		{"GET /v1/windows", "", []string{"Grpc-Metadata-Authorization", "Bearer " + testToken}, 401, "TOKEN_MISSING"},
		{"GET /v1/windows", "", []string{"Authorization", "Bearer wrong"}, 401, "TOKEN_INVALID"},
		{"GET /v1/windows", "", basic, 200, `"windows":`},
		{"GET /metrics", "", admin, 200, "drydock_api_requests_total"},
		{"GET /openapi.json", "", admin, 200, "/v1/windows/{window}:cancel"},
		{"POST /healthz", "", nil, 405, "METHOD_NOT_ALLOWED"},
		{"PUT /v1/windows/w", "", admin, 405, "METHOD_NOT_ALLOWED"},
		{"GET /v1/windows/w:cancel", "", admin, 405, "METHOD_NOT_ALLOWED"},
		{"GET /v1/nothing", "", admin, 404, "UNKNOWN_PATH"},
		{"GET /v1/windows/a%00b", "", admin, 400, "NUL"},
		{"GET /v1/windows/a%ffb", "", admin, 400, "ErrorInfo"},
		{"POST /v1/windows?validateOnyl=true", "{" + allOfEast + "}", admin, 400, "ErrorInfo"},
		{"POST /v1/windows", `{"title": "` + strings.Repeat("x", 4<<20) + `"}`, admin, 400, "4 MiB"},
		{
			"POST /v1/windows", "{" + allOfEast + "}",
			append([]string{"Idempotency-Key", "clé"}, admin...), 400, "Idempotency-Key",
		},
		{
			"POST /v1/windows?windowId=w",
			"{" + allOfEast + `, "max_unavailable": 5, "timeZone": "Europe/Berlin", "startTime": "2100-01-09 02:00"}`,
			admin, 200, "2100-01-09T01:00:00Z",
		},
		{"POST /v1/windows?windowId=w", "{" + allOfEast + "}", admin, 409, "ALREADY_EXISTS"},
		{
			"POST /v1/windows/w:cancel", "",
			append([]string{"Sec-Fetch-Site", "cross-site"}, admin...), 403, "CROSS_ORIGIN",
		},
		{
			"POST /signin", "token=" + strings.Repeat("x", 100<<10),
			[]string{"Content-Type", "application/x-www-form-urlencoded"}, 400, "too long",
		},
		{"POST /v1/windows/w:pause", "", admin, 200, "PAUSED"},
	} {
		if code, body := f.http(c.request, c.body, c.headers...); code != c.code || !strings.Contains(body, c.want) {
			t.Errorf("%s: got %d %.300s, want %d with %s", c.request, code, body, c.code, c.want)
		}
	}
	f.equal(f.eventTypes(`type = "window.*"`), "window.created window.paused")
}

func TestEveryMethodHasARule(t *testing.T) {
	f := start(t)
	for _, service := range api.Services(api.Config{}) {
		var names []string
		for _, method := range service.Description.Methods {
			names = append(names, method.MethodName)
		}
		for _, stream := range service.Description.Streams {
			names = append(names, stream.StreamName)
		}
		for _, name := range names {
			method := "/" + service.Description.ServiceName + "/" + name
			if least, _ := auth.LeastRole(method); least == auth.Anyone {
				t.Errorf("%s needs a role in leastRole", method)
			}
		}
	}
	f.waitUntil("SERVING", func() bool {
		answer := got(health.NewHealthClient(f.conn).Check(t.Context(), &health.HealthCheckRequest{}))(f)
		return answer.GetStatus() == health.HealthCheckResponse_SERVING
	})
	stream := got(reflection.NewServerReflectionClient(f.conn).ServerReflectionInfo(f.ctx))(f)
	f.must(stream.Send(&reflection.ServerReflectionRequest{
		MessageRequest: &reflection.ServerReflectionRequest_ListServices{},
	}))
	f.equal(strings.Contains(got(stream.Recv())(f).String(), "drydock.v1.WindowService"), true)
}

func TestADatabaseThatIsDownIsUnavailable(t *testing.T) {
	database, err := postgres.Start(t.Context(), postgres.Options{Dir: t.TempDir(), NoFsync: true})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = database.Stop() })
	f := startOn(t, database.URL())
	f.must(database.Crash())
	for range 3 {
		f.refused(errOf(f.windows.ListWindows(f.ctx, &v1.ListWindowsRequest{})), "DATABASE_UNAVAILABLE")
		f.refused(errOf(f.windows.PauseWindow(f.ctx, &v1.PauseWindowRequest{Name: "w"})), "DATABASE_UNAVAILABLE")
	}
	code, _ := f.http("GET /readyz", "")
	f.equal(code, http.StatusServiceUnavailable)
	f.must(database.Restart(t.Context()))
	got(f.windows.ListWindows(f.ctx, &v1.ListWindowsRequest{}))(f)
}
