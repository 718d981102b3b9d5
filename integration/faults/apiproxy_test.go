package faults_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
)

// apiProxy stands between Drydock and an API server.
type apiProxy struct {
	*httptest.Server
	cluster  *harness.Cluster
	upstream http.Handler
	// mischief, if set, gets each request first, and reports whether it has answered.
	mischief atomic.Pointer[mischief]
	// The API server caches a token for seconds after its revocation, so the proxy revokes.
	// seen is the one last presented.
	revoked, seen atomic.Value
	// changes are the requests so far that would store something, whatever became of them.
	changes      []string
	changesMutex sync.Mutex
}

type mischief func(http.ResponseWriter, *http.Request) bool

func newAPIProxy(t testing.TB, cluster *harness.Cluster) *apiProxy {
	target, err := url.Parse(cluster.URL())
	harness.Must(t, err)
	quiet := log.New(io.Discard, "", 0)
	upstream := httputil.NewSingleHostReverseProxy(target)
	upstream.FlushInterval, upstream.ErrorLog = -1, quiet
	upstream.Transport, err = rest.TransportFor(cluster.ConfigFor(""))
	harness.Must(t, err)
	p := &apiProxy{cluster: cluster, upstream: upstream}
	p.Server = httptest.NewUnstartedServer(p)
	p.EnableHTTP2, p.Config.ErrorLog = true, quiet
	p.StartTLS()
	t.Cleanup(func() {
		p.CloseClientConnections()
		p.Close()
	})
	return p
}

func (p *apiProxy) context(token string) controlplane.Context {
	return contextOf(p.Server, p.cluster.Name, token)
}

func contextOf(server *httptest.Server, name, token string) controlplane.Context {
	return controlplane.Context{Name: name, URL: server.URL, Token: token, CA: pem.EncodeToMemory(&pem.Block{
		Type: "CERTIFICATE", Bytes: server.Certificate().Raw,
	})}
}

func (p *apiProxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "reviews") {
		p.changesMutex.Lock()
		p.changes = append(p.changes, r.Method+" "+r.URL.RequestURI())
		p.changesMutex.Unlock()
	}
	token := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
	if p.seen.Store(token); p.revoked.Load() == token {
		refuse(w, http.StatusUnauthorized, "Unauthorized")
	} else if m := p.mischief.Load(); m == nil || !(*m)(w, r) {
		p.upstream.ServeHTTP(w, r)
	}
}

// takeChanges returns the changes since it was last called.
func (p *apiProxy) takeChanges() (changes []string) {
	p.changesMutex.Lock()
	defer p.changesMutex.Unlock()
	changes, p.changes = p.changes, nil
	return changes
}

// forward delivers a request whether or not its sender still waits, and returns the answer.
func (p *apiProxy) forward(r *http.Request, body string) *httptest.ResponseRecorder {
	ctx, cancel := context.WithTimeout(context.Background(), harness.Patience)
	defer cancel()
	answer, copied := httptest.NewRecorder(), r.Clone(ctx)
	copied.Body = io.NopCloser(strings.NewReader(body))
	p.upstream.ServeHTTP(answer, copied)
	return answer
}

func status(code int, reason string) string {
	return fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","status":"Failure","reason":%q,"message":%[1]q,"code":%d}`,
		reason, code)
}

func refuse(w http.ResponseWriter, code int, reason string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(code)
	_, _ = io.WriteString(w, status(code, reason))
}

func isWatch(r *http.Request) bool { return r.URL.Query().Get("watch") == "true" }

// isWrite leaves out Kubernetes Events and access reviews, which nothing depends on.
func isWrite(r *http.Request) bool {
	return r.Method == http.MethodPatch || strings.HasSuffix(r.URL.Path, "/eviction")
}
