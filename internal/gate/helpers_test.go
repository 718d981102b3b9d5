package gate

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// patience only ends a test that has hung.
const patience = 3 * time.Minute

func serve(t *testing.T, handler http.HandlerFunc) (url, host string) {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL, server.Listener.Addr().String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, got string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			t.Errorf("%q is missing from %q", part, got)
		}
	}
}

func answer(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func wantRefusal(t *testing.T, err error, field, text string) {
	t.Helper()
	refusal, ok := errors.AsType[*maintenance.Error](err)
	if !ok || refusal.Kind != maintenance.Invalid || refusal.Field != field {
		t.Errorf("got %#v, want a refusal of %s", err, field)
		return
	}
	wantText(t, refusal.Message, field, text)
}
