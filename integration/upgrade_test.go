package integration_test

import (
	"encoding/json"
	"encoding/pem"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

// reporting returns a kubeconfig for a cluster whose API server seems to run the given version. A real
// one cannot be upgraded under other tests, so a proxy answers for /version, and for nothing else.
func reporting(t *testing.T, cluster *harness.Cluster, version *atomic.Value) string {
	t.Helper()
	target, err := url.Parse(cluster.URL())
	harness.Must(t, err)
	quiet, upstream := log.New(io.Discard, "", 0), httputil.NewSingleHostReverseProxy(target)
	upstream.FlushInterval, upstream.ErrorLog = -1, quiet
	upstream.Transport, err = rest.TransportFor(cluster.ConfigFor(""))
	harness.Must(t, err)
	routes := http.NewServeMux()
	routes.Handle("/", upstream)
	routes.HandleFunc("/version", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"gitVersion": version.Load()})
	})
	proxy := httptest.NewUnstartedServer(routes)
	proxy.EnableHTTP2, proxy.Config.ErrorLog = true, quiet
	proxy.StartTLS()
	t.Cleanup(func() {
		proxy.CloseClientConnections()
		proxy.Close()
	})
	entry := cluster.Admin()
	entry.URL, entry.CA = proxy.URL, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: proxy.Certificate().Raw})
	return harness.Kubeconfig(t, entry)
}

func TestReleaseUpgradesTheControlPlaneAndThenSurgesItsNodes(t *testing.T) {
	t.Parallel()
	var version atomic.Value
	version.Store("v1.34.100")
	pool := harness.NewPool(t, 0)
	for range 2 {
		pool.AddNode(kubelet.Node{Versions: kubelet.Versions{Kubelet: "v1.34.100"}})
	}
	s := cloudSceneOn(sceneOn(t, pool, harness.ServerOptions{Kubeconfig: reporting(t, pool.Cluster, &version)}))
	s.observer = s.Observe()
	s.hook.Always(http.StatusAccepted)
	api := s.server
	api.Post("/v1/channels?channelId=rapid", object{"nodeSelector": s.Selector})
	api.Patch("/v1/clusters/"+s.Cluster.Name, object{"channel": "rapid"})
	const releases = "/v1/channels/rapid/releases"
	publish := func(id, version string) {
		api.Post(releases+"?releaseId="+id, object{
			"version": version, "controlPlaneAction": "hook",
			"strategy": object{"surge": object{"provision": "provision", "retire": "retire"}},
		})
	}
	upgrading := func(to string) (finish func()) {
		var task string
		api.AwaitFunc(releases, "a call for "+to, func(harness.Response) bool {
			calls := s.hook.Calls()
			at := slices.IndexFunc(calls, func(call harness.Call) bool {
				return call.Get("parameters.version").String() == to
			})
			if at >= 0 {
				task = calls[at].Get("task").String()
			}
			return at >= 0
		})
		return func() {
			version.Store(to)
			api.Post("/v1/"+task+":complete", object{})
		}
	}

	// The action of a withdrawn release runs to its end, and the next release reads the cluster only then.
	publish("first", "v1.34.101")
	finish := upgrading("v1.34.101")
	api.Post(releases+"/first:withdraw", object{})
	publish("second", "v1.34.102")
	api.AwaitFunc(releases+"/second", "a wait for the withdrawn release", func(r harness.Response) bool {
		return strings.Contains(r.Get("statusMessage").String(), "withdrawn") && r.Get("windows.#").Int() == 0
	})
	finish()

	finish = upgrading("v1.34.102")
	if made := s.cloud.Made(); len(made) > 0 {
		t.Errorf("%v were made ahead of their control plane", made)
	}
	finish()
	s.killAtFirstOrder()
	var changes []string
	for _, id := range api.Await(releases+"/second", "state", "COMPLETE").Strings("windows") {
		changes = append(changes, api.Get("/v1/windows/"+id).Get("changeType").String())
	}
	if want := []string{"CONTROL_PLANE_PATCH", "PATCH_UPGRADE"}; !slices.Equal(changes, want) {
		t.Errorf("the release booked %q, want %q", changes, want)
	}
	s.requireNodes(s.cloud.Made())
	for _, name := range s.cloud.Made() {
		if have := s.Node(name).Status.NodeInfo.KubeletVersion; have != "v1.34.102" {
			t.Errorf("node %s runs %s", name, have)
		}
	}
	if fewest, most := capacity(s.observer.History()); fewest != 2 || most != 3 {
		t.Errorf("the pool had at least %d serving nodes and at most %d in all, want 2 and 3", fewest, most)
	}
}
