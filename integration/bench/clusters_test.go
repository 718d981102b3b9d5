package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// BenchmarkClusters shares many idle clusters among three replicas.
func BenchmarkClusters(b *testing.B) {
	bothSizes(b, "500 clusters of 10 nodes over 3 replicas (simulated API servers)",
		func(tb testing.TB, tenths int, c *column) {
			total := 50 * tenths
			_, kubeconfig := simulate(tb, total, population{nodes: 10, pods: 100})
			first := serve(tb, kubeconfig)
			replicas := []*harness.Server{first, first.Replica(), first.Replica()}
			owned := make([]float64, len(replicas))
			harness.Eventually(tb, func() error {
				sum := 0.0
				for i, replica := range replicas {
					owned[i] = metricsOf(tb, replica)["drydock_clusters_owned"]
					sum += owned[i]
				}
				if int(sum) != total || slices.Max(owned)-slices.Min(owned) > 1 {
					return fmt.Errorf("the replicas own %v clusters", owned)
				}
				return nil
			})
			c.add("Clusters of the replica with fewest", "%.0f", slices.Min(owned), "even")
			c.add("Clusters of the replica with most", "%.0f", slices.Max(owned), "even")

			// A loop reads everything again every 45 s on average, and the full size is watched that long.
			time.Sleep(3 * time.Second)
			length := max(idleTime, time.Duration(tenths)*4500*time.Millisecond)
			before := make([]time.Duration, len(replicas))
			for i, replica := range replicas {
				before[i] = cpuTime(tb, replica)
			}
			time.Sleep(length)
			for i, replica := range replicas {
				c.add("Idle CPU of a replica", "%.1f%% of a core",
					100*(cpuTime(tb, replica)-before[i]).Seconds()/length.Seconds(), "5%")
				c.add("Peak memory of a replica", "%.0f MiB", peakMiB(tb, replica), "")
			}
		})
}
