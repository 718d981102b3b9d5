package kubelet_test

import (
	"context"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/drydock-k8s/drydock/internal/sandbox"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

func TestFleet(t *testing.T) {
	c, err := sandbox.StartCluster(t.Context(),
		controlplane.Options{NoControllers: true, NoScheduler: true}, kubelet.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, c.Stop()) })
	must(t, c.Kubelets.Register(t.Context(), kubelet.Node{Name: "steady"}, kubelet.Node{Name: "flaky", Zone: "a"}))
	pods := c.Client.CoreV1().Pods(metav1.NamespaceDefault)

	run := func(t *testing.T, name, node string, annotations map[string]string) {
		t.Helper()
		must(t, workload.Create(t.Context(), c.Client, workload.Spec{Name: name, Annotations: annotations}.Pod(node)))
	}
	// With no condition, await waits for the pod to be gone.
	await := func(t *testing.T, name string, holds func(*corev1.Pod) bool) {
		t.Helper()
		var pod *corev1.Pod
		err := wait.PollUntilContextTimeout(t.Context(), 50*time.Millisecond, 2*time.Minute, true,
			func(ctx context.Context) (done bool, err error) {
				if pod, err = pods.Get(ctx, name, metav1.GetOptions{}); apierrors.IsNotFound(err) {
					return holds == nil, nil
				}
				return err == nil && holds != nil && holds(pod), err
			})
		if err != nil {
			t.Fatalf("%v; pod: %v", err, pod)
		}
	}
	waiting := func(text string) func(*corev1.Pod) bool {
		return func(pod *corev1.Pod) bool {
			statuses := pod.Status.ContainerStatuses
			return !workload.Ready(pod) && len(statuses) == 1 &&
				strings.Contains(statuses[0].State.Waiting.String(), text)
		}
	}
	inPhase := func(phase corev1.PodPhase) func(*corev1.Pod) bool {
		return func(pod *corev1.Pod) bool { return pod.Status.Phase == phase && !workload.Ready(pod) }
	}

	for name, tc := range map[string]struct {
		annotations map[string]string
		want        func(*corev1.Pod) bool
	}{
		"plain":       {nil, workload.Ready},
		"never-ready": {map[string]string{kubelet.NeverReadyAnnotation: "true"}, inPhase(corev1.PodRunning)},
		"crashing":    {map[string]string{kubelet.CrashLoopAnnotation: "true"}, waiting("CrashLoopBackOff")},
		"succeeds":    {map[string]string{kubelet.FinishAfterAnnotation: "50ms"}, inPhase(corev1.PodSucceeded)},
		"fails":       {map[string]string{kubelet.FinishAsAnnotation: "Failed"}, inPhase(corev1.PodFailed)},
		"mistyped":    {map[string]string{kubelet.StartDelayAnnotation: "soon"}, waiting(kubelet.StartDelayAnnotation)},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, name, "steady", tc.annotations)
			await(t, name, tc.want)
		})
	}

	t.Run("delays are kept, and cut short by the grace period", func(t *testing.T) {
		began := time.Now()
		run(t, "slow", "steady",
			map[string]string{kubelet.StartDelayAnnotation: "500ms", kubelet.StopDelayAnnotation: "1h"})
		await(t, "slow", workload.Ready)
		if took := time.Since(began); took < 500*time.Millisecond {
			t.Errorf("started in %s", took)
		}
		began = time.Now()
		must(t, pods.Delete(t.Context(), "slow", *metav1.NewDeleteOptions(3600)))
		must(t, pods.Delete(t.Context(), "slow", *metav1.NewDeleteOptions(1)))
		await(t, "slow", nil)
		if took := time.Since(began); took < time.Second {
			t.Errorf("stopped in %s", took)
		}
	})

	t.Run("a node that loses power goes on looking well, and its Lease shows its return", func(t *testing.T) {
		renewal := func() time.Time {
			lease, err := c.Client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(t.Context(),
				"flaky", metav1.GetOptions{})
			must(t, err)
			return lease.Spec.RenewTime.Time
		}
		run(t, "stale", "flaky", nil)
		await(t, "stale", workload.Ready)
		must(t, c.Kubelets.PowerOff("flaky"))
		last := renewal()
		run(t, "meanwhile", "steady", nil)
		await(t, "meanwhile", workload.Ready)
		await(t, "stale", workload.Ready)

		must(t, c.Kubelets.Boot(t.Context(), "flaky", kubelet.Versions{}))
		if !renewal().After(last) {
			t.Error("the Lease is not renewed at the boot")
		}
		await(t, "stale", func(pod *corev1.Pod) bool {
			return workload.Ready(pod) &&
				pod.Status.ContainerStatuses[0].State.Running.StartedAt.After(pod.Status.StartTime.Time)
		})
	})

	t.Run("a dead node holds its pods until it boots", func(t *testing.T) {
		node := func() *corev1.Node {
			node, err := c.Client.CoreV1().Nodes().Get(t.Context(), "flaky", metav1.GetOptions{})
			must(t, err)
			return node
		}
		before := node()
		run(t, "stays", "flaky", nil)
		run(t, "leaves", "flaky", nil)
		await(t, "stays", workload.Ready)
		await(t, "leaves", workload.Ready)

		must(t, c.Kubelets.Kill(t.Context(), "flaky"))
		must(t, pods.Delete(t.Context(), "leaves", metav1.DeleteOptions{}))
		await(t, "stays", inPhase(corev1.PodRunning))
		// The watch is ordered, so once this runs the fleet has seen the deletion.
		run(t, "later", "steady", nil)
		await(t, "later", workload.Ready)
		await(t, "leaves", inPhase(corev1.PodRunning))
		ready := node().Status.Conditions[3]
		if ready.Type != corev1.NodeReady || ready.Status != corev1.ConditionUnknown {
			t.Errorf("a dead node has %v", ready)
		}

		must(t, c.Kubelets.Boot(t.Context(), "flaky", kubelet.Versions{Kernel: "6.12.0"}))
		await(t, "leaves", nil)
		await(t, "stays", workload.Ready)
		info := node().Status.NodeInfo
		if info.BootID == before.Status.NodeInfo.BootID || info.KernelVersion != "6.12.0" {
			t.Errorf("after a boot: %v", info)
		}

		must(t, c.Kubelets.Reregister(t.Context(), "flaky"))
		if after := node(); after.UID == before.UID || after.Labels[corev1.LabelTopologyZone] != "a" {
			t.Errorf("after registering again: %v", after.ObjectMeta)
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
