package bench

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

// BenchmarkFullNode empties a node of 110 pods that are under no budget.
func BenchmarkFullNode(b *testing.B) {
	const node, size = "full", 110
	ctx := b.Context()
	cluster := harness.NewCluster(b, harness.ClusterOptions{Pods: kubelet.Options{StopDelay: time.Second}})
	pods := cluster.Client.CoreV1().Pods(namespace)
	harness.Must(b, cluster.Kubelets.Register(ctx, kubelet.Node{Name: node}))
	harness.Must(b, workload.Deploy(ctx, cluster.Client, workload.Spec{Name: "web", Replicas: size}.Deployment()))
	server := serve(b, cluster.KubeconfigPath())
	server.Await("/v1/clusters/"+cluster.Name, "reachable", "true")

	// timed runs a drain of the full node, which returns when it knew the node to be empty.
	timed := func(drain func(*harness.Observer, []corev1.Pod) time.Time) (seconds float64) {
		var running *corev1.PodList
		harness.Eventually(b, func() (err error) {
			running, err = pods.List(ctx, metav1.ListOptions{FieldSelector: "status.phase=Running"})
			if err == nil && len(running.Items) != size {
				err = fmt.Errorf("%d pods run", len(running.Items))
			}
			return err
		})
		// The controllers go on writing for a moment after the last pod has started.
		time.Sleep(time.Second)
		scoped(b, func(tb testing.TB) {
			observer, began := cluster.Observe(tb), time.Now()
			seconds = drain(observer, running.Items).Sub(began).Seconds()
			if gone := len(observer.History().Changes().Matching("PodGone")); gone != size {
				b.Fatalf("%d of %d pods left", gone, size)
			}
		})
		cordon(b, cluster, false, node)
		return seconds
	}

	results := newTable(b,
		fmt.Sprintf("A node of 110 pods that stop in 1 s, %d runs (real control plane)", *runs)).column("Result")
	for run := range *runs {
		drydock := timed(func(observer *harness.Observer, _ []corev1.Pod) time.Time {
			id := fmt.Sprintf("full-%d", run)
			server.Post("/v1/windows?windowId="+id,
				object{"clusters": []string{cluster.Name}, "allNodes": true, "action": "none"})
			server.Await("/v1/windows/"+id, "state", "SUCCEEDED")
			return observer.History().Changes().Matching("Condition Drained=True")[0].Time
		})
		unthrottled := timed(func(observer *harness.Observer, running []corev1.Pod) time.Time {
			cordon(b, cluster, true, node)
			harness.Must(b, withWorkers(size, size, func(i int) error {
				return pods.EvictV1(ctx,
					&policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Name: running[i].Name, Namespace: namespace}})
			}))
			var gone harness.History
			harness.Eventually(b, func() error {
				if gone = observer.History().Changes().Matching("PodGone"); len(gone) < size {
					return fmt.Errorf("%d pods have gone", len(gone))
				}
				return nil
			})
			return gone[size-1].Time
		})
		drain := timed(func(*harness.Observer, []corev1.Pod) time.Time {
			harness.Must(b, kubectl(ctx, cluster, "drain", "--ignore-daemonsets", node))
			return time.Now()
		})
		results.add("Drydock", "%.2f s", drydock, "")
		results.add("kubectl drain", "%.2f s", drain, "")
		results.add("Unthrottled parallel evictions", "%.2f s", unthrottled, "")
		results.add("Speed-up over kubectl", "%.1fx", drain/drydock, "5x")
		results.add("Time against unthrottled", "%.2fx", drydock/unthrottled, "aim 1.5x")
	}
}
