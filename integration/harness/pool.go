package harness

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"sync/atomic"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

// PoolLabel carries a pool's name on its nodes.
const PoolLabel = "pool"

var poolCount atomic.Int64

// Pool is one test's part of a cluster: a namespace, and nodes that only its workloads run on.
// A server sees the other pools too, so windows and policies must name Selector or Nodes.
type Pool struct {
	Cluster *Cluster
	// Name is the name of the namespace, the value of [PoolLabel] and the prefix of the nodes' names.
	Name string
	// Selector is a label selector for the nodes.
	Selector string
	// Nodes are the nodes' names, sorted.
	Nodes []string

	t testing.TB
}

// NewPool makes a pool of so many nodes in the shared cluster "east".
func NewPool(t testing.TB, nodes int) *Pool {
	t.Helper()
	return SharedCluster(t, "east").NewPool(t, nodes)
}

// NewPool makes a pool of so many nodes, in the zones a, b and c by turns. It is removed after the test.
func (c *Cluster) NewPool(t testing.TB, nodes int) *Pool {
	t.Helper()
	name := fmt.Sprintf("p%d", poolCount.Add(1))
	p := &Pool{Cluster: c, Name: name, Selector: PoolLabel + "=" + name, t: t}
	patiently(t, func(ctx context.Context) error {
		_, err := c.Client.CoreV1().Namespaces().Create(ctx,
			&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
		return err
	})
	t.Cleanup(p.remove)
	c.AllowJobs(t, name)
	for i := range nodes {
		p.AddNode(kubelet.Node{Zone: string("abc"[i%3])})
	}
	return p
}

// AddNode adds a node under a name of the pool's choosing, and returns the name.
func (p *Pool) AddNode(node kubelet.Node) string {
	p.t.Helper()
	if node.Name != "" {
		p.t.Fatalf("the pool names its nodes, but %q was given", node.Name)
	}
	node.Name = fmt.Sprintf("%s-node-%03d", p.Name, len(p.Nodes)+1)
	labels := map[string]string{PoolLabel: p.Name}
	maps.Copy(labels, node.Labels)
	node.Labels = labels
	patiently(p.t, func(ctx context.Context) error { return p.Cluster.Kubelets.Register(ctx, node) })
	p.Nodes = append(p.Nodes, node.Name)
	return node.Name
}

// Workload describes a workload that lives in the pool, spread over its nodes.
func (p *Pool) Workload(name string, replicas int32) workload.Spec {
	return workload.Spec{
		Namespace: p.Name, Name: name, Replicas: replicas,
		NodeSelector: map[string]string{PoolLabel: p.Name}, Spread: true,
	}
}

// WorkloadOn describes a workload whose pods go to one node for as long as it is schedulable.
func (p *Pool) WorkloadOn(node, name string, replicas int32) workload.Spec {
	spec := p.Workload(name, replicas)
	spec.Spread, spec.PreferNode = false, node
	return spec
}

// Deploy creates workloads and budgets, and waits until they are ready.
func (p *Pool) Deploy(objects ...metav1.Object) {
	p.t.Helper()
	patiently(p.t, func(ctx context.Context) error { return workload.Deploy(ctx, p.Cluster.Client, objects...) })
}

// Create creates workloads and budgets without waiting, for those that will never be ready.
func (p *Pool) Create(objects ...metav1.Object) {
	p.t.Helper()
	patiently(p.t, func(ctx context.Context) error { return workload.Create(ctx, p.Cluster.Client, objects...) })
}

// Node reads a node from the API server.
func (p *Pool) Node(name string) (node *corev1.Node) {
	p.t.Helper()
	patiently(p.t, func(ctx context.Context) (err error) {
		node, err = p.Cluster.Client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
		return err
	})
	return node
}

// Pods reads the pool's pods that match a label selector, such as "app=web", from the API server.
func (p *Pool) Pods(selector string) []corev1.Pod {
	p.t.Helper()
	var list *corev1.PodList
	patiently(p.t, func(ctx context.Context) (err error) {
		list, err = p.Cluster.Client.CoreV1().Pods(p.Name).List(ctx, metav1.ListOptions{LabelSelector: selector})
		return err
	})
	return list.Items
}

// PatchNode applies a JSON merge patch, as a person would: {"spec": {"unschedulable": true}}.
func (p *Pool) PatchNode(name, patch string) {
	p.t.Helper()
	patiently(p.t, func(ctx context.Context) error {
		_, err := p.Cluster.Client.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType,
			[]byte(patch), metav1.PatchOptions{FieldManager: "person"})
		return err
	})
}

// AnnotatePod sets an annotation on a pod, which is how to change its behaviour while it runs.
func (p *Pool) AnnotatePod(name, key, value string) {
	p.t.Helper()
	patch, err := encode(Object{"metadata": Object{"annotations": Object{key: value}}})
	Must(p.t, err)
	patiently(p.t, func(ctx context.Context) error {
		_, err := p.Cluster.Client.CoreV1().Pods(p.Name).Patch(ctx,
			name, types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	})
}

// NewReceiver starts a receiver that notes the cluster's revision at each call.
func (p *Pool) NewReceiver() *Receiver { return p.Cluster.NewReceiver(p.t) }

// remove empties the namespace rather than deleting it, which would cost the API server a request
// for every kind that there is. Nodes go last, so that no controller replaces their pods.
func (p *Pool) remove() {
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	client, all := p.Cluster.Client, metav1.ListOptions{}
	now := metav1.DeleteOptions{
		GracePeriodSeconds: new(int64), PropagationPolicy: new(metav1.DeletePropagationBackground),
	}
	err := errors.Join(
		client.PolicyV1().PodDisruptionBudgets(p.Name).DeleteCollection(ctx, now, all),
		client.AppsV1().Deployments(p.Name).DeleteCollection(ctx, now, all),
		client.AppsV1().ReplicaSets(p.Name).DeleteCollection(ctx, now, all),
		client.AppsV1().StatefulSets(p.Name).DeleteCollection(ctx, now, all),
		client.AppsV1().DaemonSets(p.Name).DeleteCollection(ctx, now, all),
		client.BatchV1().Jobs(p.Name).DeleteCollection(ctx, now, all),
		client.CoreV1().Pods(p.Name).DeleteCollection(ctx, now, all),
		client.CoreV1().Nodes().DeleteCollection(ctx, now, metav1.ListOptions{LabelSelector: p.Selector}),
	)
	// Not a failure: the test may have stopped its own API server.
	if err != nil {
		p.t.Logf("pool %s was not removed in full: %v", p.Name, err)
	}
}
