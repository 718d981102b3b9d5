package faults_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

func TestAReplacementThatArrivesAfterItsUndoIsRefused(t *testing.T) {
	t.Parallel()
	pool := harness.NewPool(t, 2)
	solo := pool.WorkloadOn(pool.Nodes[0], "solo", 1)
	pool.Deploy(solo.Deployment())
	api, late := newAPIProxy(t, pool.Cluster), make(chan func() int, 1)
	api.mischief.Store(new(mischief(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPatch {
			return false
		}
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(strings.NewReader(string(body)))
		if !strings.Contains(string(body), `"pod-template-hash":null`) {
			return false
		}
		held := r.Clone(t.Context())
		select {
		case late <- func() int { return api.forward(held, string(body)).Code }:
		default:
		}
		refuse(w, http.StatusGatewayTimeout, "Timeout")
		return true
	})))
	server := harness.StartServer(t,
		harness.ServerOptions{Kubeconfig: harness.Kubeconfig(t, api.context(pool.Cluster.Shipped().Token))})

	server.Post("/v1/windows?windowId=w",
		object{"clusters": []string{pool.Cluster.Name}, "nodes": pool.Nodes[:1], "drain": object{"replaceFirst": true}})
	server.Await("/v1/windows/w", "blockers.#.reason", "ReplacementPending")
	server.Post("/v1/windows/w:cancel", object{})
	server.Await("/v1/windows/w", "state", "CANCELLED")

	if code := (<-late)(); code != http.StatusConflict {
		t.Errorf("the late detachment is answered with %d, and nothing would undo it", code)
	}
}
