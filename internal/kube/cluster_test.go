package kube

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
)

const us = "test"

// cluster has no controllers and no kubelets, so an object changes only when a test changes it.
type cluster struct {
	*controlplane.ControlPlane
	// admin may do anything, and limited has what the latest Grant gave.
	admin, limited *Client
}

func TestOnACluster(t *testing.T) {
	plane, err := controlplane.Start(t.Context(), controlplane.Options{NoControllers: true, NoScheduler: true})
	must(t, err)
	t.Cleanup(func() { must(t, plane.Stop()) })
	c := &cluster{ControlPlane: plane}
	c.admin, c.limited = c.connect(t, plane.Tokens.Admin), c.connect(t, plane.Tokens.Drydock)

	t.Run("a patch needs the node as it was read", c.testPatchIsGuarded)
	t.Run("conditions keep their writers apart", c.testConditions)
	t.Run("the guard stops writes and not reads", c.testGuard)
	t.Run("a node is given back as it was found", c.testGiveBack)
	t.Run("evictions", c.testEvictions)
	t.Run("a late eviction misses a pod that has become ready", c.testLateEvictions)
	t.Run("a replacement is made once and undone", c.testReplacement)
	t.Run("the probe names what is missing", c.testProbe)
	t.Run("what may not be read is unknown", c.testOptionalSources)
	t.Run("the cache follows nodes and pods", c.testCacheFollows)
	t.Run("the cache follows what it keeps by UID", c.testSourcesByUID)
	t.Run("the cache is stale during an outage", c.testOutage)
}

func (c *cluster) connect(t *testing.T, token string) *Client {
	kubeconfig, err := controlplane.Kubeconfig(c.Context(token))
	must(t, err)
	client, err := Connect(string(kubeconfig), Limits{})
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// grantRequired gives the limited client what Drydock cannot work without.
func (c *cluster) grantRequired(t *testing.T) {
	rule := func(group, resource string, verbs ...string) rbacv1.PolicyRule {
		return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
	}
	must(t, c.Grant(t.Context(),
		rule("", "nodes", "get", "list", "watch", "patch"), rule("", "nodes/status", "patch"),
		rule("", "pods", "list", "watch"), rule("", "pods/eviction", "create"),
		rule("policy", "poddisruptionbudgets", "list", "watch")))
}

func (c *cluster) addNode(t *testing.T, name string) *inventory.Node {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"pool": "blue"}}}
	_, err := c.Client.CoreV1().Nodes().Create(t.Context(), node, metav1.CreateOptions{})
	must(t, err)
	return c.look(t, name).Node
}

func (c *cluster) look(t *testing.T, node string) *inventory.Look {
	look, err := c.admin.Look(t.Context(), us, node)
	must(t, err)
	return look
}

// addPod returns a pod that is running and ready.
func (c *cluster) addPod(t *testing.T, name, node string, labels map[string]string) *inventory.Pod {
	pods := c.Client.CoreV1().Pods(metav1.NamespaceDefault)
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Spec: podSpec()}
	pod.Spec.NodeName = node
	pod, err := pods.Create(t.Context(), pod, metav1.CreateOptions{})
	must(t, err)
	pod.Status.Phase = corev1.PodRunning
	pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}
	pod, err = pods.UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
	must(t, err)
	return trimPod(pod)
}

func podSpec() corev1.PodSpec {
	return corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "app:1"}}}
}

// followed is a running cache.
type followed struct {
	*Cache
	changes chan Change
}

func follow(t *testing.T, client *Client) *followed {
	f := &followed{changes: make(chan Change, 10000)}
	f.Cache = client.NewCache(us, func(change Change) { f.changes <- change })
	done := make(chan struct{})
	go func() { defer close(done); f.Run(t.Context()) }()
	t.Cleanup(func() { <-done })
	f.await(t, "the cache is filled", func(*inventory.Inventory) bool { return true })
	return f
}

// await looks again only when the cache announces a change, and returns the changes since the last call.
func (f *followed) await(t *testing.T, what string, holds func(*inventory.Inventory) bool) []Change {
	t.Helper()
	return f.awaitState(t, what, func(inv *inventory.Inventory, stale error) bool { return stale == nil && holds(inv) })
}

func (f *followed) awaitState(t *testing.T, what string, holds func(*inventory.Inventory, error) bool) (all []Change) {
	t.Helper()
	// The limit only ends a test that has hung.
	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	for done := false; !done; {
		select {
		case change := <-f.changes:
			all = append(all, change)
		case <-ctx.Done():
			t.Fatalf("gave up waiting until %s", what)
		}
		f.Read(func(inv *inventory.Inventory, stale error) { done = len(f.changes) == 0 && holds(inv, stale) })
	}
	return all
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
