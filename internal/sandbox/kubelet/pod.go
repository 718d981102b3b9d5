package kubelet

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// bootLag is how long after a boot a kubelet gets round to its pods, whose statuses are stale until then.
const bootLag = time.Second

// podClock records when the kubelet first saw a pod, and first saw it deleted. The timestamps in the
// API are too coarse, being whole seconds.
type podClock struct {
	bound, deleted time.Time
}

func (f *Fleet) syncPod(ctx context.Context, key string) error {
	object, _, err := f.pods.GetStore().GetByKey(key)
	pod, exists := object.(*corev1.Pod)
	if err != nil || !exists {
		return err
	}
	f.mu.Lock()
	node, ours := f.nodes[pod.Spec.NodeName]
	f.mu.Unlock()
	if !ours || node.booting || !node.off.IsZero() && !node.unready {
		return nil
	}
	// The clock starts before anything can return, so that a later boot is seen to come after the pod.
	clock := f.clockOf(pod)
	if node.unready {
		// The node controller would do this, had it been the one to notice.
		return f.updateStatus(ctx, pod, func(pod *corev1.Pod) {
			if pod.Status.Phase == corev1.PodRunning {
				setCondition(pod, corev1.PodReady, false)
			}
		})
	}

	b, invalid := behaviorOf(pod, f.opts)
	due := func(at time.Time) bool {
		left := time.Until(at)
		if left > 0 {
			f.queue.AddAfter(key, left)
		}
		return left <= 0
	}
	began, restarted := clock.bound, clock.bound.Before(node.booted) && pod.Status.Phase == corev1.PodRunning
	if awake := node.booted.Add(bootLag); began.Before(awake) {
		began = awake
	}
	started := began.Add(b.startDelay)
	switch {
	case !due(began):
		return nil
	case pod.DeletionTimestamp != nil:
		if final(pod.Status.Phase) || due(clock.deleted.Add(b.stopDelay)) {
			return f.remove(ctx, pod)
		}
		return nil
	case final(pod.Status.Phase):
		return nil
	case invalid != nil:
		// A mistyped annotation shows where kubectl shows a real kubelet's complaints.
		return f.updateStatus(ctx, pod, func(pod *corev1.Pod) {
			setWaiting(pod, "CreateContainerConfigError", invalid.Error())
		})
	case pod.Status.Phase == corev1.PodPending && !due(started):
		return nil
	case restarted && pod.Spec.RestartPolicy == corev1.RestartPolicyNever:
		return f.updateStatus(ctx, pod, func(pod *corev1.Pod) { setFinished(pod, corev1.PodFailed) })
	case restarted && !due(started):
		return f.updateStatus(ctx, pod, func(pod *corev1.Pod) { setWaiting(pod, "ContainerCreating", "") })
	case isReboot(pod) && pod.Status.Phase == corev1.PodRunning:
		return f.runReboot(ctx, pod)
	case !isReboot(pod) && b.finishAs != "" && due(started.Add(b.finishAfter)):
		return f.updateStatus(ctx, pod, func(pod *corev1.Pod) { setFinished(pod, b.finishAs) })
	default:
		return f.updateStatus(ctx, pod, func(pod *corev1.Pod) { setRunning(pod, b, began) })
	}
}

func (f *Fleet) clockOf(pod *corev1.Pod) podClock {
	f.mu.Lock()
	defer f.mu.Unlock()
	clock := f.clocks[pod.UID]
	if clock.bound.IsZero() {
		clock.bound = time.Now()
	}
	if pod.DeletionTimestamp != nil && clock.deleted.IsZero() {
		clock.deleted = time.Now()
	}
	f.clocks[pod.UID] = clock
	return clock
}

func (f *Fleet) remove(ctx context.Context, pod *corev1.Pod) error {
	// A real kubelet always reports a final phase first. The write is saved unless the pod will linger.
	if len(pod.Finalizers) > 0 && !final(pod.Status.Phase) {
		return f.updateStatus(ctx, pod, func(pod *corev1.Pod) { setFinished(pod, corev1.PodFailed) })
	}
	if grace := pod.DeletionGracePeriodSeconds; grace != nil && *grace == 0 && len(pod.Finalizers) > 0 {
		return nil
	}
	return f.client.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, metav1.DeleteOptions{
		GracePeriodSeconds: new(int64),
		Preconditions:      metav1.NewUIDPreconditions(string(pod.UID)),
	})
}

func (f *Fleet) updateStatus(ctx context.Context, cached *corev1.Pod, change func(*corev1.Pod)) error {
	pod := cached.DeepCopy()
	change(pod)
	if equality.Semantic.DeepEqual(pod.Status, cached.Status) {
		return nil
	}
	_, err := f.client.CoreV1().Pods(pod.Namespace).UpdateStatus(ctx,
		pod, metav1.UpdateOptions{FieldManager: fieldManager})
	return err
}
