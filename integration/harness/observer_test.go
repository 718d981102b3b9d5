package harness_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// The test plays a careless drain, and the history must show each fault.
func TestHistoryShowsPlantedFaults(t *testing.T) {
	t.Parallel()
	pool, neighbour := harness.NewPool(t, 3), harness.NewPool(t, 1)
	node := pool.Nodes[0]
	web := pool.WorkloadOn(node, "web", 4)
	pool.Deploy(web.Deployment(), web.MaxUnavailable("1"))
	observer, hook := pool.Observe(), pool.NewReceiver()
	pods := pool.Pods("app=web")

	pool.PatchNode(node, `{"metadata": {"annotations": {"claim": "me"}}, "spec": {"unschedulable": true}}`)
	pool.PatchNode(pool.Nodes[1], `{"spec": {"unschedulable": true}}`)
	neighbour.PatchNode(neighbour.Nodes[0], `{"spec": {"unschedulable": true}}`)
	post(t, hook.URL)
	api := pool.Cluster.Client.CoreV1().Pods(pool.Name)
	harness.Must(t, api.EvictV1(t.Context(), &policyv1.Eviction{
		ObjectMeta: metav1.ObjectMeta{Namespace: pool.Name, Name: pods[0].Name},
	}))
	observer.Await(node, "PodEvicted "+pods[0].Name, "PodGone "+pods[0].Name)
	for _, pod := range pods[1:] {
		harness.Must(t, api.Delete(t.Context(), pod.Name, *metav1.NewDeleteOptions(0)))
	}
	pool.PatchNode(node, `{"spec": {"unschedulable": false}}`)
	harness.Must(t, pool.Cluster.Kubelets.Kill(t.Context(), pool.Nodes[1]))

	history := observer.History()
	history.OnNode(node).RequireOrder(t, "Cordoned", "PodEvicted", "PodTerminating", "PodGone", "Uncordoned")
	history.RequireOrder(t, "Annotated claim=me", "Condition Ready=Unknown")
	for _, wrong := range [][]string{{"Uncordoned", "Cordoned"}, {"Cordoned", "Annotated claim"}, {"NodeAdded"}} {
		if history.CheckOrder(wrong...) == nil {
			t.Errorf("the order %q was accepted", wrong)
		}
	}
	if got := len(history.Until(hook.Calls()[0].Revision).PodsOn(node)); got != 4 {
		t.Errorf("the hook was called under %d pods, want 4", got)
	}
	if got := history.MostCordoned(); got != 2 {
		t.Errorf("%d nodes were cordoned at once, want 2", got)
	}
	if got := len(history.Matching("PodEvicted")); got != 1 {
		t.Errorf("%d evictions, want 1", got)
	}
	evicted := history.Until(history.Matching("PodTerminating")[0].Revision)
	if got := evicted.FewestReady("web"); got != 3 {
		t.Errorf("the eviction left %d ready, want 3", got)
	}
	for _, pod := range history.PodsOn(node) {
		if slices.ContainsFunc(evicted.PodsOn(node), func(old *corev1.Pod) bool { return old.UID == pod.UID }) {
			t.Errorf("%s is still said to be on the node", pod.Name)
		}
	}
}

func TestPoolsAreApartAndRemoved(t *testing.T) {
	t.Parallel()
	var pool *harness.Pool
	t.Run("pool", func(t *testing.T) {
		harness.NewPool(t, 1)
		pool = harness.NewPool(t, 2)
		pool.Deploy(pool.Workload("agent", 0).DaemonSet(),
			pool.Workload("db", 2).StatefulSet(), pool.Workload("batch", 1).Job())
		pods := pool.Pods("")
		if len(pods) != 5 {
			t.Errorf("%d pods, want 5", len(pods))
		}
		for _, pod := range pods {
			if !slices.Contains(pool.Nodes, pod.Spec.NodeName) {
				t.Errorf("%s strayed to %s", pod.Name, pod.Spec.NodeName)
			}
		}
	})
	nodes, err := pool.Cluster.Client.CoreV1().Nodes().List(t.Context(),
		metav1.ListOptions{LabelSelector: pool.Selector})
	harness.Must(t, err)
	if len(nodes.Items) != 0 {
		t.Errorf("%d nodes are left", len(nodes.Items))
	}
}

func TestObserverOutlastsTheAPIServer(t *testing.T) {
	t.Parallel()
	var opts harness.ClusterOptions
	opts.NoControllers, opts.NoScheduler = true, true
	cluster := harness.NewCluster(t, opts)
	pool := cluster.NewPool(t, 1)
	observer := cluster.Observe(t)

	cluster.StopAPIServer()
	harness.Must(t, cluster.StartAPIServer(t.Context()))
	pool.PatchNode(pool.Nodes[0], `{"spec": {"unschedulable": true}}`)

	if got := observer.History().Changes().OnNode(pool.Nodes[0]).Strings(); !slices.Equal(got, []string{"Cordoned"}) {
		t.Errorf("got %q", got)
	}
}

func TestReceiverFollowsItsScript(t *testing.T) {
	t.Parallel()
	hook := harness.NewReceiver(t)
	hook.Script(harness.Reply{Status: http.StatusBadGateway}, harness.Reply{})
	hook.Always(http.StatusAccepted)
	got := []int{post(t, hook.URL), post(t, hook.URL), post(t, hook.URL+"/last")}
	if !slices.Equal(got, []int{502, 200, 202}) {
		t.Errorf("got %v", got)
	}
	if last := hook.Await(3)[2]; last.Path != "/last" || last.Get("node").String() != "n" {
		t.Errorf("got %+v", last)
	}
}

func post(t *testing.T, url string) (status int) {
	t.Helper()
	req, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, strings.NewReader(`{"node": "n"}`))
	harness.Must(t, err)
	// Any test server that closes ends the default transport's connections, even under an empty answer.
	resp, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(req)
	harness.Must(t, err)
	defer resp.Body.Close()
	return resp.StatusCode
}
