package bench

import (
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

const (
	fleetNodes = 30
	fleetSlots = 5
	namespace  = metav1.NamespaceDefault
)

// fleet is the busy cluster that is rolled.
type fleet struct {
	*harness.Cluster
	nodes   []string
	objects []metav1.Object
	// guarded has the size of each workload that is under a budget.
	guarded map[string]int
	// stateful has the workloads that are StatefulSets.
	stateful map[string]bool
	// placement has the nodes of each workload's pods, as the scheduler first placed them.
	placement map[string][]string
	pods      int
}

func newFleet(tb testing.TB, p profile) *fleet {
	tb.Helper()
	f := &fleet{
		Cluster: harness.NewCluster(tb,
			harness.ClusterOptions{Pods: kubelet.Options{StartDelay: p.start, StopDelay: p.stop}}),
		guarded: map[string]int{}, stateful: map[string]bool{}, placement: map[string][]string{},
	}
	for i := range fleetNodes {
		f.nodes = append(f.nodes, fmt.Sprintf("node-%02d", i))
		harness.Must(tb,
			f.Kubelets.Register(tb.Context(), kubelet.Node{Name: f.nodes[i], Zone: fmt.Sprintf("zone-%d", i%3)}))
	}
	for _, kind := range []struct {
		name            string
		count, replicas int
	}{{"web", 12, 6}, {"api", 12, 3}, {"db", 6, 3}, {"batch", 6, 9}} {
		for i := range kind.count {
			spec := workload.Spec{Name: fmt.Sprintf("%s-%02d", kind.name,
				i), Replicas: int32(kind.replicas), CPU: resource.MustParse("1"), Memory: resource.MustParse("2Gi")}
			if kind.name == "db" {
				f.objects, f.stateful[spec.Name] = append(f.objects, spec.StatefulSet()), true
			} else {
				f.objects = append(f.objects, spec.Deployment())
			}
			if kind.name != "batch" {
				f.objects, f.guarded[spec.Name] = append(f.objects, spec.MaxUnavailable("1")), kind.replicas
			}
		}
	}
	f.objects = append(f.objects, workload.Spec{Namespace: metav1.NamespaceSystem, Name: "agent"}.DaemonSet())
	harness.Must(tb, workload.Deploy(tb.Context(), f.Client, f.objects...))
	for _, pod := range f.list(tb, "") {
		app := pod.Labels[workload.AppLabel]
		f.placement[app] = append(f.placement[app], pod.Spec.NodeName)
		f.pods++
	}
	return f
}

func (f *fleet) list(tb testing.TB, fields string) []corev1.Pod {
	tb.Helper()
	pods, err := f.Client.CoreV1().Pods(namespace).List(tb.Context(), metav1.ListOptions{FieldSelector: fields})
	harness.Must(tb, err)
	return pods.Items
}

// restore puts every workload's pods back where they first were. The cordons keep the scheduler from
// placing the new pods, and do not stop a binding.
func (f *fleet) restore(tb testing.TB) {
	tb.Helper()
	ctx, pods := tb.Context(), f.Client.CoreV1().Pods(namespace)
	cordon(tb, f.Cluster, true, f.nodes...)
	old := f.list(tb, "")
	harness.Must(tb, inParallel(len(old), func(i int) error {
		return pods.Delete(ctx, old[i].Name, metav1.DeleteOptions{GracePeriodSeconds: new(int64)})
	}))
	var unbound []corev1.Pod
	harness.Eventually(tb, func() error {
		if unbound = f.list(tb, "spec.nodeName="); len(unbound) != f.pods {
			return fmt.Errorf("%d of %d pods have been created again", len(unbound), f.pods)
		}
		return nil
	})
	bindings, bound := make([]*corev1.Binding, len(unbound)), map[string]int{}
	for i := range unbound {
		app := unbound[i].Labels[workload.AppLabel]
		bindings[i] = &corev1.Binding{
			// A binding's annotations go on its pod alone, so only the set-up is spared the start-up time.
			ObjectMeta: metav1.ObjectMeta{
				Name: unbound[i].Name, Annotations: map[string]string{kubelet.StartDelayAnnotation: "0s"},
			},
			Target: corev1.ObjectReference{Name: f.placement[app][bound[app]]},
		}
		bound[app]++
	}
	harness.Must(tb, inParallel(len(bindings), func(i int) error {
		return pods.Bind(ctx, bindings[i], metav1.CreateOptions{})
	}))
	cordon(tb, f.Cluster, false, f.nodes...)
	harness.Eventually(tb, func() error {
		if running := len(f.list(tb, "status.phase=Running")); running != f.pods {
			return fmt.Errorf("%d of %d pods run", running, f.pods)
		}
		return nil
	})
	harness.Must(tb, workload.AwaitReady(ctx, f.Client, f.objects...))
}

func cordon(tb testing.TB, cluster *harness.Cluster, on bool, nodes ...string) {
	tb.Helper()
	patch := fmt.Appendf(nil, `{"spec":{"unschedulable":%t}}`, on)
	harness.Must(tb, inParallel(len(nodes), func(i int) error {
		_, err := cluster.Client.CoreV1().Nodes().Patch(tb.Context(),
			nodes[i], types.MergePatchType, patch, metav1.PatchOptions{})
		return err
	}))
}

func inParallel(n int, do func(i int) error) error { return withWorkers(16, n, do) }

func withWorkers(workers, n int, do func(i int) error) error {
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range n {
		group.Go(func() error { return do(i) })
	}
	return group.Wait()
}
