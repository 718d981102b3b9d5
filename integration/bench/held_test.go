package bench

import (
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// BenchmarkHeld times an emergency beside windows that are due and that a freeze holds back.
func BenchmarkHeld(b *testing.B) {
	bothSizes(b, "2,000 windows under a freeze (simulated API server)", func(tb testing.TB, tenths int, c *column) {
		const nodes, spared = 200, 9
		_, kubeconfig := simulate(tb, 1, population{nodes: nodes + spared, pods: nodes})
		server, clusters := serve(tb, kubeconfig), []string{simulatedName(0)}
		server.Post("/v1/exclusions?exclusionId=freeze",
			object{"clusters": clusters, "startTime": time.Now(), "endTime": tomorrow()})
		harness.Must(tb, withWorkers(bookers, 200*tenths, func(i int) error {
			answer, err := server.Try(tb.Context(), http.MethodPost, fmt.Sprint("/v1/windows?windowId=held-", i),
				object{"clusters": clusters, "nodes": []string{nodeName(i % nodes)}, "action": "none"})
			if err == nil && answer.Status != http.StatusOK {
				err = fmt.Errorf("booking %d: %s", i, answer)
			}
			return err
		}))
		last := fmt.Sprint("held-", 200*tenths-1)
		server.Await("/v1/windows/"+last, "blockers.#.reason", "Exclusion")
		awaitPreflight(server, last)

		var took []time.Duration
		before := metricsOf(tb, server)
		for i := range spared {
			id, began := fmt.Sprint("urgent-", i), time.Now()
			server.Post("/v1/windows?windowId="+id, object{
				"clusters": clusters, "nodes": []string{nodeName(nodes + i)},
				"action": "none", "changeType": "EMERGENCY",
			})
			took = append(took,
				server.Await("/v1/windows/"+id, "state", "SUCCEEDED").Get("finishTime").Time().Sub(began))
			// Each emergency is to meet a loop at rest.
			time.Sleep(time.Second)
		}
		slices.Sort(took)
		c.addMillis("An emergency on another node, median", took[spared/2], "")
		addPasses(tb, c, before, metricsOf(tb, server), "")
	})
}
