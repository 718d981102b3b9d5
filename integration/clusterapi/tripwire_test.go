//go:build realnode

package clusterapi_test

import (
	"bytes"
	"context"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path"
	"strings"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
)

// tripwire stands between Drydock and the management cluster. Once it trips on a write to Cluster API's objects, that
// write has gone through, its answer is lost, and so is every later request until it is armed again.
type tripwire struct {
	context controlplane.Context

	mu      sync.Mutex
	trips   func(write string) bool
	tripped string
	harms   []error
}

func newTripwire(t *testing.T, mgmt *harness.Cluster) *tripwire {
	t.Helper()
	target, err := url.Parse(mgmt.URL())
	harness.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.Transport, err = rest.TransportFor(mgmt.ConfigFor(""))
	harness.Must(t, err)
	proxy.FlushInterval, proxy.ErrorLog = -1, log.New(io.Discard, "", 0)
	w := &tripwire{context: mgmt.Shipped()}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(answer http.ResponseWriter, request *http.Request) {
		if request.Method == http.MethodGet || !strings.HasPrefix(request.URL.Path, "/apis/cluster.x-k8s.io/") {
			proxy.ServeHTTP(answer, request)
		} else {
			w.write(proxy, answer, request)
		}
	}))
	server.Config.ErrorLog = proxy.ErrorLog
	server.StartTLS()
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	w.context.URL = server.URL
	w.context.CA = pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	return w
}

func (w *tripwire) write(proxy http.Handler, answer http.ResponseWriter, request *http.Request) {
	w.mu.Lock()
	defer w.mu.Unlock()
	body, err := io.ReadAll(request.Body)
	if err != nil || w.tripped != "" {
		panic(http.ErrAbortHandler)
	}
	if request.Method == http.MethodDelete {
		w.harms = append(w.harms, undrained(request.Context(), path.Base(request.URL.Path)))
	}
	request.Body = io.NopCloser(bytes.NewReader(body))
	recorded := httptest.NewRecorder()
	// A write counts even if Drydock has stopped waiting for it.
	proxy.ServeHTTP(recorded, request.WithContext(context.WithoutCancel(request.Context())))
	write := fmt.Sprintf("%s %s %s", request.Method, path.Base(path.Dir(request.URL.Path)), body)
	if recorded.Code < http.StatusMultipleChoices && w.trips != nil && w.trips(write) {
		w.tripped = write
		panic(http.ErrAbortHandler)
	}
	answer.Header().Set("Content-Type", "application/json")
	answer.Header().Set("Content-Encoding", recorded.Header().Get("Content-Encoding"))
	answer.WriteHeader(recorded.Code)
	_, _ = recorded.Body.WriteTo(answer)
}

// undrained says that a Machine of east, which has its node's name, still runs a pod.
func undrained(ctx context.Context, machine string) error {
	pods, err := shared.east.Client.CoreV1().Pods("").List(context.WithoutCancel(ctx),
		metav1.ListOptions{FieldSelector: "spec.nodeName=" + machine})
	if err == nil && len(pods.Items) > 0 {
		return fmt.Errorf("Machine %s was deleted under pod %s", machine, pods.Items[0].Name)
	}
	return err
}

// arm takes a test of writes such as `PATCH machinesets {"spec": …}`, or nil.
func (w *tripwire) arm(trips func(write string) bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.trips, w.tripped = trips, ""
}

// trippedOn returns the write that has tripped it, or "".
func (w *tripwire) trippedOn() string {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.tripped
}

func (w *tripwire) harm() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return errors.Join(w.harms...)
}
