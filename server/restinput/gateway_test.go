package restinput

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/grpc-ecosystem/grpc-gateway/v2/runtime"
	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/genproto/googleapis/rpc/errdetails"
)

// patchHandler reads a request in the steps that a generated PATCH handler takes.
func patchHandler(mux *runtime.ServeMux) runtime.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request, _ map[string]string) {
		check := func(err error) bool {
			if err != nil {
				http.Error(w, err.Error(), http.StatusBadRequest)
			}
			return err == nil
		}
		in, _ := runtime.MarshalerForRequest(mux, r)
		window := blank("Window")
		body, err := utilities.IOReaderFactory(r.Body)
		if !check(err) || !check(in.NewDecoder(body()).Decode(window)) {
			return
		}
		mask, err := runtime.FieldMaskFromRequestBody(body(), window)
		if check(err) && check(r.ParseForm()) &&
			check(runtime.PopulateQueryParameters(blank("Update"), r.Form, utilities.NewDoubleArray(nil))) {
			_, _ = fmt.Fprint(w, mask.GetPaths())
		}
	}
}

func TestGatewayDropsNoInput(t *testing.T) {
	mux := runtime.NewServeMux(ServeMuxOption(testSchema().Services().Get(0)))
	reached := func(w http.ResponseWriter, _ *http.Request, _ map[string]string) { _, _ = fmt.Fprint(w, "reached") }
	for pattern, handler := range map[string]runtime.HandlerFunc{
		"GET /v1/{name=windows/*}":               reached,
		"DELETE /v1/plain/{name}":                reached,
		"POST /v1/{window.name=windows/*}:pause": reached,
		"GET /v1/own":                            reached,
		"PATCH /v1/{window.name=windows/*}":      patchHandler(mux),
	} {
		method, path, _ := strings.Cut(pattern, " ")
		if err := mux.HandlePath(method, path, handler); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		request, body string
		code          int
		want          string
	}{
		{"GET /v1/windows/a", "", 200, "reached"},
		{"GET /v1/windows/a?view=full", "", 400, "view is not a known query parameter"},
		{"GET /v1/own?anything=1", "", 200, "reached"},
		{"POST /v1/own", "", 501, "Method Not Allowed"},
		{"POST /v1/windows/a:pause", "{}", 200, "reached"},
		{"POST /v1/windows/a:pause?validateOnly=true", "{}", 400, "reads its fields from the JSON body"},
		{"POST /v1/windows/a:pause?a=1;b=2", "{}", 400, "the query string is malformed"},
		{"POST /v1/windows/a:pause", strings.Repeat(" ", MaxBodyBytes+1), 400, "4 MiB"},
		{"DELETE /v1/plain/a", "{}", 200, "reached"},
		{"DELETE /v1/plain/a?force=true", "", 400, "force is not a known query parameter"},
		{"DELETE /v1/plain/a", `{"validateOnly": true}`, 400, "is not read by this method"},
		{
			"PATCH /v1/windows/a?validateOnly=true",
			"\ufeff{\r\n\"max_unavailable\": 5, \"endTime\": null, \"first\": {\"soak\": \"2d\"}}",
			200, "[end_time first.soak max_unavailable]",
		},
		{"PATCH /v1/windows/a", "\ufeff", 200, "[]"},
		{"PATCH /v1/windows/a?validateOnyl=true", "{}", 400, "did you mean validateOnly?"},
		{"PATCH /v1/windows/a", `{"endTime": "2027-01-09 06:00"}`, 400, "send timeZone"},
	} {
		method, target, _ := strings.Cut(c.request, " ")
		request := httptest.NewRequestWithContext(t.Context(), method, target, strings.NewReader(c.body))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded") // as curl -d sends
		response := httptest.NewRecorder()
		mux.ServeHTTP(response, request)
		if response.Code != c.code || !strings.Contains(response.Body.String(), c.want) {
			t.Errorf("%s: got %d %s, want %d with %q", c.request, response.Code, response.Body, c.code, c.want)
		}
	}
}

func TestMarshalerFillsANilBodyField(t *testing.T) {
	for body, want := range map[string]string{"": "", `{"reason": "R"}`: "R"} {
		var field *errdetails.ErrorInfo
		err := NewMarshaler().NewDecoder(strings.NewReader(body)).Decode(&field)
		if err != nil || field == nil || field.GetReason() != want {
			t.Errorf("%q: got %v, %v", body, field, err)
		}
	}
}

func TestMarshalerShowsEmptyListsButNotUnsetTimes(t *testing.T) {
	data, err := NewMarshaler().Marshal(blank("Window"))
	text := string(data)
	if err != nil || !strings.Contains(text, `"waves":[]`) || strings.Contains(text, "startTime") {
		t.Errorf("got %s, %v", text, err)
	}
}
