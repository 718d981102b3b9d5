package bench

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

// idleTime is how long a server with nothing to do is watched.
const idleTime = 10 * time.Second

// BenchmarkLarge books a window on all of a large cluster, drains a node beside it, and then starts it.
func BenchmarkLarge(b *testing.B) {
	bothSizes(b, "2,000 nodes and 20,000 pods (real API server)", func(tb testing.TB, tenths int, c *column) {
		size := population{nodes: 200 * tenths, pods: 2000 * tenths}
		cluster := populate(tb, size)
		server := serve(tb, cluster.KubeconfigPath())
		// The first drain waits for the cluster to be read, and so is not timed.
		drainOne(server, cluster, 0)
		c.addMillis("Maintaining one node, alone", drainOne(server, cluster, 1), "")
		c.addMillis("The API server's time for one live list of a node's pods", listTime(tb, cluster), "")

		before, booked := metricsOf(tb, server), time.Now()
		server.Post("/v1/windows?windowId=all", object{
			"clusters": []string{cluster.Name}, "allNodes": true,
			"maxUnavailable": 2, "action": "none", "startTime": tomorrow(),
		})
		c.addMillis("Booking a window on all nodes", time.Since(booked), "")
		c.addMillis("Maintaining one node, while all are marked", drainOne(server, cluster, 2), "not starved")
		harness.Eventually(tb, func() error {
			last, err := cluster.Client.CoreV1().Nodes().Get(tb.Context(), nodeName(size.nodes-1), metav1.GetOptions{})
			if err == nil && !planned(last) {
				err = fmt.Errorf("%s is not marked", last.Name)
			}
			return err
		})
		c.add("Marking all nodes", "%.1f s", time.Since(booked).Seconds(), "")
		// Preflights follow the cluster with a rest in between, so the last drain has one more to come.
		server.AwaitFunc("/v1/windows/all", "a preflight of the drained node", func(r harness.Response) bool {
			return r.Get(`preflight.0.nodes.#(name=="`+nodeName(2)+`")`).Exists() &&
				r.Get(`preflight.0.nodes.#(name=="`+nodeName(2)+`").podCount`).Int() == 0
		})
		measureIdleWrites(tb, c, server, cluster)

		server.Post("/v1/windows/all:startNow", object{})
		awaitMaintained(server, "all", 5)
		addPasses(tb, c, before, metricsOf(tb, server), "")
		c.add("Peak memory", "%.0f MiB", peakMiB(tb, server), "200 MiB")
	})
}

func populate(tb testing.TB, size population) *harness.Cluster {
	tb.Helper()
	cluster := harness.NewCluster(tb,
		harness.ClusterOptions{Options: controlplane.Options{NoControllers: true, NoScheduler: true}})
	ctx, core, create := tb.Context(), cluster.Client.CoreV1(), metav1.CreateOptions{}
	harness.Must(tb, inParallel(size.nodes, func(i int) error {
		return cluster.Kubelets.Register(ctx,
			kubelet.Node{Name: nodeName(i), Zone: fmt.Sprintf("zone-%d", i%3), NoLease: true})
	}))
	harness.Must(tb, inParallel(size.apps()/appsPerNamespace, func(i int) error {
		_, err := core.Namespaces().Create(ctx,
			&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: size.app(i * appsPerNamespace).Namespace}}, create)
		return err
	}))
	harness.Must(tb, inParallel(size.apps(), func(i int) error {
		wanted := size.budget(i)
		budgets := cluster.Client.PolicyV1().PodDisruptionBudgets(wanted.Namespace)
		budget, err := budgets.Create(ctx, wanted, create)
		if err == nil {
			budget.Status = wanted.Status
			_, err = budgets.UpdateStatus(ctx, budget, metav1.UpdateOptions{})
		}
		return err
	}))
	harness.Must(tb, inParallel(size.pods, func(i int) error {
		pod := size.pod(i)
		_, err := core.Pods(pod.Namespace).Create(ctx, pod, create)
		return err
	}))
	harness.Eventually(tb, func() error {
		pending, err := core.Pods("").List(ctx,
			metav1.ListOptions{FieldSelector: "status.phase=Pending", ResourceVersion: "0"})
		if err == nil && len(pending.Items) > 0 {
			err = fmt.Errorf("%d pods are pending", len(pending.Items))
		}
		return err
	})
	return cluster
}

// drainOne times a window on one node, from the request until the server says that it ended.
func drainOne(server *harness.Server, cluster *harness.Cluster, node int) time.Duration {
	id, began := "one-"+nodeName(node), time.Now()
	server.Post("/v1/windows?windowId="+id,
		object{"clusters": []string{cluster.Name}, "nodes": []string{nodeName(node)}, "action": "none"})
	return server.Await("/v1/windows/"+id, "state", "SUCCEEDED").Get("finishTime").Time().Sub(began)
}

// listTime explains much of a drain here: with an etcd too old for consistent reads from the API
// server's cache, such a list reads every pod, and a drain makes two.
func listTime(tb testing.TB, cluster *harness.Cluster) time.Duration {
	tb.Helper()
	began := time.Now()
	_, err := cluster.Client.CoreV1().Pods("").List(tb.Context(),
		metav1.ListOptions{FieldSelector: "spec.nodeName=" + nodeName(0)})
	harness.Must(tb, err)
	return time.Since(began)
}

func measureIdleWrites(tb testing.TB, c *column, server *harness.Server, cluster *harness.Cluster) {
	tb.Helper()
	// Kubernetes Events trail the marks, and a preflight may follow the last of them.
	harness.Eventually(tb, func() error {
		before := clusterWrites(tb, cluster)
		if time.Sleep(2 * time.Second); clusterWrites(tb, cluster) != before {
			return errors.New("the cluster is still written to")
		}
		return nil
	})
	db, err := pgx.Connect(tb.Context(), server.Options.DatabaseURL)
	harness.Must(tb, err)
	defer db.Close(tb.Context())
	var transaction int64
	var rows []string
	harness.Must(tb, db.QueryRow(tb.Context(), "SELECT txid_current()").Scan(&transaction))
	before := clusterWrites(tb, cluster)
	time.Sleep(idleTime)
	c.add("Writes to the cluster in 10 idle seconds", "%.0f", clusterWrites(tb, cluster)-before, "0")
	harness.Must(tb, db.QueryRow(tb.Context(), `
		SELECT array_agg(left(text, 300)) FROM (
			SELECT xmin, r::text AS text FROM windows r UNION ALL SELECT xmin, r::text FROM shares r
				UNION ALL SELECT xmin, r::text FROM tasks r
			UNION ALL SELECT xmin, r::text FROM events r UNION ALL SELECT xmin, r::text FROM clusters r
				UNION ALL SELECT xmin, r::text FROM leases r
		) AS written WHERE written.xmin::text::bigint > $1`, transaction).Scan(&rows))
	c.add("Rows written then, the replica's heartbeat aside", "%.0f", float64(len(rows)), "0")
	for _, row := range rows {
		tb.Log("written while idle:", row)
	}
}

// clusterWrites is the API server's own count of writes, less those that it makes to keep itself going.
func clusterWrites(tb testing.TB, cluster *harness.Cluster) (writes float64) {
	tb.Helper()
	page, err := cluster.Client.Discovery().RESTClient().Get().AbsPath("/metrics").DoRaw(tb.Context())
	harness.Must(tb, err)
	for series, count := range parseMetrics(tb, page) {
		if !strings.HasPrefix(series, "apiserver_request_total{") || strings.Contains(series, `resource="leases"`) {
			continue
		}
		for _, verb := range []string{"POST", "PUT", "PATCH", "APPLY", "DELETE"} {
			if strings.Contains(series, `verb="`+verb+`"`) {
				writes += count
			}
		}
	}
	return writes
}
