package harness

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// Observer records what happens to nodes and pods, from watches of its own. A failed test shows
// the end of the record.
type Observer struct {
	t     testing.TB
	nodes *recorder[*corev1.Node]
	pods  *recorder[*corev1.Pod]
}

// Observe starts recording the pool's nodes and the pods of its namespace.
func (p *Pool) Observe() *Observer {
	p.t.Helper()
	return p.Cluster.observe(p.t, p.Selector, p.Name)
}

// Observe starts recording all nodes and pods.
func (c *Cluster) Observe(t testing.TB) *Observer {
	t.Helper()
	return c.observe(t, "", metav1.NamespaceAll)
}

func (c *Cluster) observe(t testing.TB, nodeSelector, namespace string) *Observer {
	t.Helper()
	api := c.Client.CoreV1().RESTClient()
	o := &Observer{
		t: t,
		nodes: newRecorder(cache.NewFilteredListWatchFromClient(api, "nodes", "", func(opts *metav1.ListOptions) {
			opts.LabelSelector = nodeSelector
		}), nodeEvents),
		pods: newRecorder(cache.NewFilteredListWatchFromClient(api, "pods", namespace, func(*metav1.ListOptions) {}),
			podEvents),
	}
	patiently(t, o.nodes.relist)
	patiently(t, o.pods.relist)

	ctx, cancel := context.WithCancel(context.Background())
	var wg sync.WaitGroup
	wg.Go(func() { o.nodes.follow(ctx) })
	wg.Go(func() { o.pods.follow(ctx) })
	t.Cleanup(func() {
		cancel()
		wg.Wait()
		if t.Failed() {
			changes := o.recorded().Changes()
			t.Logf("the history of cluster %s ends:\n%s", c.Name, changes[max(0, len(changes)-200):])
		}
	})
	return o
}

// History returns all that happened before the call, having waited for both watches to catch up.
func (o *Observer) History() History {
	o.t.Helper()
	// The pods are listed second, so both records reach the revision of the nodes' list.
	revision := o.nodes.catchUp(o.t)
	o.pods.catchUp(o.t)
	return o.recorded().Until(revision)
}

// Await waits until changes that match the patterns have happened in this order on a node, or
// anywhere if node is empty, and returns the whole history.
func (o *Observer) Await(node string, patterns ...string) History {
	o.t.Helper()
	Eventually(o.t, func() error {
		return o.recorded().Where(func(e Event) bool {
			return node == "" || e.NodeName == node
		}).CheckOrder(patterns...)
	})
	return o.History()
}

func (o *Observer) recorded() History {
	events := slices.Concat(o.nodes.recorded(), o.pods.recorded())
	slices.SortStableFunc(events, func(a, b Event) int { return cmp.Compare(a.Revision, b.Revision) })
	return events
}
