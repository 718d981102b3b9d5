package kubelet

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
)

const (
	// actionLabel marks the pods of Drydock's Jobs. Unless annotated otherwise, they succeed after actionTime.
	actionLabel    = "drydock.dev/action"
	actionTime     = time.Second
	bootIDVariable = "DRYDOCK_BOOT_ID"
	// rebootPhase is how long a node takes to shut down, and then to come back.
	rebootPhase = time.Second
)

// host is what outlasts a node's reboots.
type host struct {
	// changing is locked through each change of the machine, and through each heartbeat.
	changing sync.Mutex
	// asked has the reboot pods that have run, and whether each found the boot that it was meant for.
	asked   map[types.UID]bool
	reboots int
	// gate, while it is open, keeps a reboot at the point where the node is shutting down.
	gate chan struct{}
}

// hostOf needs the fleet's lock.
func (f *Fleet) hostOf(name string) *host {
	if f.hosts[name] == nil {
		f.hosts[name] = &host{asked: map[types.UID]bool{}}
	}
	return f.hosts[name]
}

func (f *Fleet) host(name string) *host {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hostOf(name)
}

// Reboots counts how often a node has been told to reboot, and how many pods have asked it to.
func (f *Fleet) Reboots(name string) (reboots, pods int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.hostOf(name).reboots, len(f.hostOf(name).asked)
}

// HoldReboot keeps the node's next reboot from getting past its shutdown, until release is called.
func (f *Fleet) HoldReboot(name string) (release func()) {
	gate := make(chan struct{})
	f.mu.Lock()
	defer f.mu.Unlock()
	f.hostOf(name).gate = gate
	return sync.OnceFunc(func() { close(gate) })
}

func isReboot(pod *corev1.Pod) bool { return pod.Labels[actionLabel] == "reboot" }

// runReboot does what the pod's script would: nothing, unless the node is still on the boot that it names.
func (f *Fleet) runReboot(ctx context.Context, pod *corev1.Pod) error {
	name := pod.Spec.NodeName
	node, err := f.client.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	meant := false
	for _, variable := range pod.Spec.Containers[0].Env {
		meant = meant || variable.Name == bootIDVariable && variable.Value == node.Status.NodeInfo.BootID
	}
	f.mu.Lock()
	h := f.hostOf(name)
	rebooting := h.asked[pod.UID]
	h.asked[pod.UID] = rebooting || meant
	f.mu.Unlock()
	switch {
	case rebooting:
	case meant:
		f.Reboot(name)
	default:
		return f.updateStatus(ctx, pod, func(pod *corev1.Pod) { setFinished(pod, corev1.PodSucceeded) })
	}
	return nil
}

// Reboot returns at once, as systemctl reboot does. The node then goes down and comes back.
func (f *Fleet) Reboot(name string) {
	f.mu.Lock()
	h := f.hostOf(name)
	h.reboots++
	gate := h.gate
	f.mu.Unlock()
	f.wg.Go(func() {
		if err := f.reboot(f.running, name, gate); err != nil && f.running.Err() == nil && !apierrors.IsNotFound(err) {
			slog.WarnContext(f.running, "a simulated reboot failed", "node", name, "error", err)
		}
	})
}

func (f *Fleet) reboot(ctx context.Context, name string, gate <-chan struct{}) error {
	m, err := f.machine(name)
	if err != nil {
		return err
	}
	await(ctx, time.After(rebootPhase/2))
	if !m.node.NoGracefulShutdown {
		err = f.ShutDown(ctx, name)
	}
	// A kubelet may well renew its Lease on its way down.
	if err = errors.Join(err, f.beat(ctx, name)); err != nil {
		return err
	}
	if gate != nil {
		await(ctx, gate)
	}
	await(ctx, time.After(rebootPhase/2))
	if !m.node.NoGracefulShutdown {
		err = f.terminatePods(ctx, name)
	}
	if err = errors.Join(err, f.PowerOff(name)); err != nil {
		return err
	}
	await(ctx, time.After(rebootPhase))
	return f.Boot(ctx, name, Versions{})
}

// terminatePods ends a node's pods for good, as a graceful shutdown does.
func (f *Fleet) terminatePods(ctx context.Context, name string) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		pods, err := f.client.CoreV1().Pods("").List(ctx,
			metav1.ListOptions{FieldSelector: "status.phase=Running,spec.nodeName=" + name})
		if err != nil {
			return err
		}
		for i := range pods.Items {
			err := f.updateStatus(ctx, &pods.Items[i], func(pod *corev1.Pod) {
				setFinished(pod, corev1.PodFailed)
				pod.Status.Reason, pod.Status.Message = "Terminated", "The node shut down."
			})
			if err != nil && !apierrors.IsNotFound(err) {
				return err
			}
		}
		return nil
	})
}

func await[T any](ctx context.Context, signal <-chan T) {
	select {
	case <-ctx.Done():
	case <-signal:
	}
}
