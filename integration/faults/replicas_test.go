package faults_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
)

// unreachableClusters makes a kubeconfig of clusters that are down, which are leased like any other.
func unreachableClusters(t testing.TB, n int) string {
	down := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		refuse(w, http.StatusServiceUnavailable, "ServiceUnavailable")
	}))
	t.Cleanup(down.Close)
	var contexts []controlplane.Context
	for i := range n {
		contexts = append(contexts, contextOf(down, fmt.Sprintf("c%d", i), "token"))
	}
	return harness.Kubeconfig(t, contexts...)
}

// awaitShares waits until the servers own these numbers of clusters, in any order.
func awaitShares(t testing.TB, servers []*harness.Server, want ...int) {
	t.Helper()
	harness.Eventually(t, func() error {
		var got []int
		for _, server := range servers {
			got = append(got, clustersOwned(t.Context(), server))
		}
		if slices.Sort(got); !slices.Equal(got, want) {
			return fmt.Errorf("the replicas own %v clusters, want %v", got, want)
		}
		return nil
	})
}

// A lease of an hour cannot have run out, so the clusters move because they are handed over.
func TestClustersAreSharedEvenlyAndHandedOver(t *testing.T) {
	t.Parallel()
	first := harness.StartServer(t,
		harness.ServerOptions{Kubeconfig: unreachableClusters(t, 7), Args: []string{"--lease-duration", "1h"}})
	awaitShares(t, []*harness.Server{first}, 7)
	servers := []*harness.Server{first, first.Replica(), first.Replica()}
	awaitShares(t, servers, 2, 2, 3)
	first.Stop()
	awaitShares(t, servers[1:], 3, 4)
}

func TestASurvivorFinishesAKilledReplicasWindow(t *testing.T) {
	t.Parallel()
	pool := harness.NewPool(t, 1)
	hook := pool.NewReceiver()
	hook.Script(harness.Reply{After: make(chan struct{})})
	victim := harness.StartServer(t, harness.ServerOptions{
		Kubeconfig: pool.Cluster.KubeconfigPath(), Args: []string{"--lease-duration", "5s"},
	})
	bookOn(victim, pool, hook)
	hook.Await(1)
	victim.Kill()

	victim.Replica().Await("/v1/windows/w", "state", "SUCCEEDED")
	calls := hook.Calls()
	if len(calls) < 2 || calls[0].Header.Get("Webhook-Id") != calls[len(calls)-1].Header.Get("Webhook-Id") {
		t.Errorf("want the call repeated under its webhook-id, got %v", calls)
	}
}

// Two replicas migrate at once. Notifications are left on in one case, where PgBouncer loses them.
func TestWindowsRunThroughPgBouncer(t *testing.T) {
	t.Parallel()
	for name, args := range map[string][]string{
		"notifications off": {"--no-notifications"}, "notifications lost": nil,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pool := harness.NewPool(t, 2)
			first := harness.NewServer(t, harness.ServerOptions{
				Kubeconfig: pool.Cluster.KubeconfigPath(), DatabaseURL: startPgBouncer(t, pgtest.URL(t)), Args: args,
			})
			servers := []*harness.Server{first, harness.NewServer(t, first.Options)}
			var starting sync.WaitGroup
			errs := make([]error, len(servers))
			for i, server := range servers {
				starting.Go(func() { errs[i] = server.TryStart() })
			}
			starting.Wait()
			harness.Must(t, errs[0])
			harness.Must(t, errs[1])
			awaitShares(t, servers, 0, 1)

			hook := pool.NewReceiver()
			bookOn(first, pool, hook)
			servers[1].Await("/v1/windows/w", "state", "SUCCEEDED")
			hook.Await(len(pool.Nodes))
		})
	}
}

func bookOn(server *harness.Server, pool *harness.Pool, hook *harness.Receiver) {
	server.Post("/v1/actions?actionId=hook", object{"restartsNode": "NEVER", "webhook": object{"url": hook.URL}})
	server.Post("/v1/windows?windowId=w",
		object{"clusters": []string{pool.Cluster.Name}, "nodeSelector": pool.Selector, "action": "hook"})
}

// BenchmarkHandOver times, at the default lease, from a signal until the other replica has all the clusters.
func BenchmarkHandOver(b *testing.B) {
	for _, way := range []struct {
		name string
		end  func(*harness.Server)
	}{{"SIGKILL", (*harness.Server).Kill}, {"SIGTERM", (*harness.Server).Stop}} {
		b.Run(way.name, func(b *testing.B) {
			survivor := harness.StartServer(b, harness.ServerOptions{Kubeconfig: unreachableClusters(b, 10)})
			victim := harness.NewServer(b, survivor.Options)
			for b.Loop() {
				b.StopTimer()
				victim.Start()
				awaitShares(b, []*harness.Server{survivor, victim}, 5, 5)
				b.StartTimer()
				way.end(victim)
				awaitShares(b, []*harness.Server{survivor}, 10)
			}
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/hand-over")
			b.ReportMetric(0, "ns/op")
		})
	}
}
