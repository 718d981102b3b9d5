package integration_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	kubeversion "k8s.io/apimachinery/pkg/util/version"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

func TestGoodReleaseReachesProductionAndBadOneStopsInStaging(t *testing.T) {
	t.Parallel()
	staging, production := harness.NewPool(t, 0), harness.SharedCluster(t, "west").NewPool(t, 0)
	pools := map[string]*harness.Pool{"east": staging, "west": production}
	s := sceneOn(t, staging, harness.ServerOptions{Kubeconfig: harness.Kubeconfig(t,
		staging.Cluster.Admin(), production.Cluster.Admin()), Args: []string{"--lease-duration=8s"}})
	api := s.server
	// A real API server cannot change its version, so the good release is the one that it runs.
	version := api.Await("/v1/clusters/east", "reachable", "true").Get("version").String()
	running := kubeversion.MustParseGeneric(version)
	previous := "v" + running.WithMinor(running.Minor()-1).String()
	outdated := kubelet.Node{Versions: kubelet.Versions{Kubelet: previous}}
	want := []string{staging.AddNode(outdated), production.AddNode(outdated)}
	staging.AddNode(kubelet.Node{})

	killed := make(chan struct{})
	s.hook.Respond(func(call harness.Call) harness.Reply {
		if call.Get("parameters.version").String() != version {
			return harness.Reply{Status: http.StatusUnprocessableEntity}
		}
		if err := pools[call.Get("cluster").String()].Cluster.Kubelets.Boot(t.Context(),
			call.Get("node").String(), kubelet.Versions{Kubelet: version}); err != nil {
			return harness.Reply{Status: http.StatusServiceUnavailable}
		}
		return harness.Reply{After: killed}
	})
	supportEnd := time.Now().AddDate(0, 0, 20).UTC().Format(time.RFC3339)
	api.Post("/v1/gates?gateId=healthy", object{"webhook": object{"url": harness.NewReceiver(t).URL}})
	api.Post("/v1/channels?channelId=production", object{"nodeSelector": production.Selector})
	api.Post("/v1/channels?channelId=staging", object{
		"next": "production", "soak": "1d", "gates": []string{"healthy"},
		"nodeSelector": staging.Selector, "maxUnavailable": 2,
	})
	api.Patch("/v1/clusters/east", object{"channel": "staging"})
	const inStaging, inProduction = "/v1/channels/staging/releases", "/v1/channels/production/releases"

	api.Post(inStaging+"?releaseId=good", object{"version": version, "action": "hook", "controlPlaneAction": "hook"})
	s.hook.Await(1)
	api.Kill()
	close(killed)
	api.Start()
	api.Replica()
	window := "/v1/windows/" + api.Await(inStaging+"/good", "state", "SOAKING").Get("windows.0").String()
	api.Expect(http.StatusNotFound, http.MethodGet, inProduction+"/good", nil)
	api.Patch("/v1/channels/staging", object{"endOfSupport": []object{{"version": previous, "time": supportEnd}}})
	api.Await(window, "deadline", supportEnd)
	api.Post(window+":complete", object{})
	api.Await(inStaging+"/good", "state", "PROMOTED")
	api.Await(inProduction+"/good", "state", "COMPLETE")

	// Production subscribes late, on a version whose support is about to end.
	api.Patch("/v1/clusters/west", object{"channel": "production", "paused": true})
	api.Patch("/v1/channels/production", object{"endOfSupport": []object{{"version": previous, "time": supportEnd}}})
	api.Await("/v1/events?pageSize=1000",
		`events.#(subject=="channels/production")#|#(type=="channel.support_ending").cluster`, "west")
	api.Await(inProduction+"/good", "state", "ROLLING_OUT")
	api.Patch("/v1/clusters/west", object{"paused": false})
	api.Await(inProduction+"/good", "state", "COMPLETE")
	var called []string
	for _, call := range s.hook.Calls() {
		called = append(called, call.Get("node").String())
	}
	if !slices.Equal(slices.Compact(called), want) {
		t.Errorf("the action ran on %q, want %q", called, want)
	}

	api.Post(inStaging+"?releaseId=bad", object{"version": "6.12.1", "component": "KERNEL", "action": "hook"})
	s.hook.Await(len(called) + 1)
	api.Kill()
	api.Start()
	api.Await(inStaging+"/bad", "state", "HALTED")
	api.Expect(http.StatusNotFound, http.MethodGet, inProduction+"/bad", nil)
	booked := api.Get("/v1/windows").Strings("windows.#.clusters.0")
	if !slices.Equal(booked, []string{"west", "east", "east"}) {
		t.Errorf("windows were booked in %q, want one for each release and channel that it reached", booked)
	}

	// Promoted by hand and then withdrawn, it loses its window in production too.
	api.Patch("/v1/clusters/west", object{"paused": true})
	api.Post(inStaging+"/bad:promote", object{})
	api.Await(inProduction+"/bad", "state", "ROLLING_OUT")
	id := api.Await(inProduction+"/bad", "windows.#", "1").Get("windows.0").String()
	api.Post(inStaging+"/bad:withdraw", object{})
	api.Await(inProduction+"/bad", "state", "WITHDRAWN")
	s.awaitWindow(id, "CANCELLED")
	for _, call := range s.hook.Calls()[len(called):] {
		if call.Get("cluster").String() != "east" {
			t.Errorf("the bad release reached production: %s", call.Body)
		}
	}

	// A control plane whose action changes nothing keeps its nodes waiting.
	patch := running.WithPatch(999).String()
	api.Post(inStaging+"?releaseId=idle", object{"version": patch, "action": "hook", "controlPlaneAction": "none"})
	api.AwaitFunc(inStaging+"/idle", "a wait for the control plane", func(r harness.Response) bool {
		return strings.Contains(r.Get("statusMessage").String(), "reports "+version+", not "+patch) &&
			r.Get("windows.#").Int() == 1
	})
}
