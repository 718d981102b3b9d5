package integration_test

import (
	"maps"
	"net/http"
	"slices"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// fleet is a pool in the cluster west, which stands for staging, and one in east, for production. The
// tasks of west sort after those that undo them, which is the harder order for passing a node on.
type fleet struct {
	*scene
	production *harness.Pool
	watch      *harness.Observer
}

func newFleet(t *testing.T, staging, production int) *fleet {
	t.Helper()
	west, east := harness.SharedCluster(t, "west").NewPool(t, staging), harness.NewPool(t, production)
	kubeconfig := harness.Kubeconfig(t, east.Cluster.Shipped(), west.Cluster.Shipped())
	return &fleet{
		scene: sceneOn(t, west, harness.ServerOptions{Kubeconfig: kubeconfig}), production: east, watch: east.Observe(),
	}
}

func (f *fleet) roll(first, second, fields object) {
	f.t.Helper()
	first["clusters"], second["clusters"] = []string{"west"}, []string{"east"}
	body := object{"clusters": []string{"east", "west"}, "nodes": slices.Concat(f.Nodes,
		f.production.Nodes), "waves": []object{first, second}}
	maps.Copy(body, fields)
	f.book("w", body)
}

func (f *fleet) requireProductionUntouched() {
	f.t.Helper()
	touched := f.watch.History().Matching("Cordoned", "Tainted", "Condition DrainInProgress=True")
	if len(touched) > 0 {
		f.t.Errorf("production was touched: %v", touched)
	}
}

func (f *fleet) hookedNodes(phase string) []string {
	var nodes []string
	for _, call := range f.hook.Calls() {
		if call.Get("phase").String() == phase {
			nodes = append(nodes, call.Get("node").String())
		}
	}
	return slices.Compact(nodes)
}

func TestBadChangeStopsInStagingAndIsRolledBack(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2, 1)
	f.hook.Script(harness.Reply{},
		harness.Reply{Status: http.StatusUnprocessableEntity, Body: "the patch does not apply"})
	f.roll(object{}, object{}, object{"maxFailures": 5, "steps": []object{{"phase": "ROLLBACK", "action": "hook"}}})
	f.awaitWindow("w", "HALTED")
	f.server.Restart()
	f.awaitBlocker("w", "WindowHalted", "wave 1 failed")

	f.server.Post("/v1/windows/w:rollback", object{"reason": "The patch is bad."})
	f.server.Await(`/v1/events?filter=type="window.rolling_back"`, "events.0.message",
		"The window is rolling back. Reason: The patch is bad.")
	f.awaitWindow("w", "ROLLED_BACK")
	changed, undone := f.hookedNodes("MAIN"), f.hookedNodes("ROLLBACK")
	if slices.Reverse(undone); len(changed) != 2 || !slices.Equal(changed, undone) {
		t.Errorf("the nodes %v were changed and, in reverse, %v undone", changed, undone)
	}
	f.requireDrainedAtEachCall()
	f.requireClean()
	f.requireProductionUntouched()
	if most := f.observer.History().MostCordoned(); most != 1 {
		t.Errorf("%d nodes were cordoned at once, want 1", most)
	}
}

func TestWavesSoakAndAskForApproval(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 3, 1)
	f.roll(object{"canary": 1, "canarySoak": "1h", "soak": "1h"}, object{"requireApproval": true},
		object{"maxUnavailable": 3, "steps": []object{{"phase": "ROLLBACK", "action": "hook"}}})

	f.awaitBlocker("w", "Soaking", "canary")
	if calls := len(f.hook.Calls()); calls != 1 {
		t.Errorf("%d nodes were changed before the canary had soaked, want 1", calls)
	}
	f.server.Post("/v1/windows/w:complete", object{})
	f.awaitBlocker("w", "Soaking", "wave")
	f.server.Restart()
	f.server.Post("/v1/windows/w:complete", object{})
	f.awaitWindow("w", "PENDING_APPROVAL")
	f.server.Expect(http.StatusBadRequest, http.MethodPost, "/v1/windows/w:complete", object{})
	f.requireProductionUntouched()

	token := f.server.Post("/v1/tokens?tokenId=second", object{"role": "OPERATOR"}).Get("secret").String()
	f.server.WithToken(token).Post("/v1/windows/w:approve", object{})
	f.awaitWindow("w", "SUCCEEDED")

	f.server.Post("/v1/windows/w:rollback", object{})
	f.awaitWindow("w", "ROLLED_BACK")
	if undone := f.hookedNodes("ROLLBACK"); len(undone) != 4 || undone[0] != f.production.Nodes[0] {
		t.Errorf("the nodes were undone in the order %v, want all four and production first", undone)
	}
}

func TestGateThatClosesInASoakHaltsLaterWaves(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, 1)
	gate := harness.NewReceiver(t)
	f.server.Post("/v1/gates?gateId=errors", object{"webhook": object{"url": gate.URL}, "interval": "1s"})
	f.roll(object{"soak": "1h", "gates": []string{"errors"}}, object{}, nil)
	f.awaitBlocker("w", "Soaking", "wave")
	gate.Always(http.StatusServiceUnavailable)
	f.awaitWindow("w", "HALTED")
	f.awaitBlocker("w", "WindowHalted", "Gate errors closed")
	f.requireProductionUntouched()

	gate.Always(http.StatusOK)
	f.server.Post("/v1/windows/w:resume", object{})
	f.awaitBlocker("w", "Soaking", "wave")
	f.server.Post("/v1/windows/w:complete", object{})
	f.awaitWindow("w", "SUCCEEDED")
}

func TestWaveThatMaintainedNothingWaitsForAPerson(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, 1)
	f.roll(object{}, object{}, object{"nodes": f.production.Nodes})
	f.awaitBlocker("w", "WindowHalted", "proved nothing")
	f.requireProductionUntouched()
	f.server.Post("/v1/windows/w:resume", object{})
	f.awaitWindow("w", "SUCCEEDED")
}
