package bench

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// BenchmarkLimit works on a cluster of the largest size that Kubernetes supports.
func BenchmarkLimit(b *testing.B) {
	bothSizes(b, "5,000 nodes and 150,000 pods (simulated API server)", func(tb testing.TB, tenths int, c *column) {
		const maintained = 60
		size := population{nodes: 500 * tenths, pods: 15_000 * tenths}
		clusters, kubeconfig := simulate(tb, 1, size)
		// The default rate would only make the same passes take minutes to come by.
		server := serve(tb, kubeconfig, "--cluster-qps", "5000", "--cluster-burst", "5000")
		server.Post("/v1/windows?windowId=all", object{
			"clusters": []string{simulatedName(0)}, "allNodes": true,
			"maxUnavailable": 10, "action": "none", "startTime": tomorrow(),
		})
		harness.Eventually(tb, func() error {
			if marked := clusters[0].count(planned); marked < size.nodes {
				return fmt.Errorf("%d nodes are marked", marked)
			}
			return nil
		})
		awaitPreflight(server, "all")
		c.add("Peak memory, window booked", "%.0f MiB", peakMiB(tb, server), "512 MiB")

		before := metricsOf(tb, server)
		server.Post("/v1/windows/all:startNow", object{})
		awaitMaintained(server, "all", maintained)
		addPasses(tb, c, before, metricsOf(tb, server), "100 ms")
		c.add("Peak memory, window at work", "%.0f MiB", peakMiB(tb, server), "512 MiB")
	})
}

func planned(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeMaintenancePlanned && c.Status == corev1.ConditionTrue
	})
}

func awaitPreflight(server *harness.Server, window string) {
	server.AwaitFunc("/v1/windows/"+window, "a preflight", func(r harness.Response) bool {
		return r.Get("preflight.#").Int() > 0
	})
}

func awaitMaintained(server *harness.Server, window string, nodes int64) {
	server.AwaitFunc("/v1/windows/"+window, fmt.Sprintf("%d maintained nodes", nodes), func(r harness.Response) bool {
		return r.Get("progress.succeeded").Int() >= nodes
	})
}
