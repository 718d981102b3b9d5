package kube

import (
	"context"
	"math"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// Evict asks once for this very pod to leave. A grace of zero keeps the pod's own.
func (c *Client) Evict(ctx context.Context, pod *inventory.Pod, grace time.Duration) inventory.EvictionAnswer {
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: deleteOptions(pod, grace),
	}
	if pod.LeavesOnlyAsSeen() {
		eviction.DeleteOptions.Preconditions.ResourceVersion = new(strconv.FormatUint(pod.Version, 10))
	}
	// Left to itself, client-go would sleep through ten Retry-After answers.
	return evictionAnswer(c.clientset.PolicyV1().RESTClient().Post().AbsPath("/api/v1").
		Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("eviction").
		MaxRetries(0).Body(eviction).Do(ctx).Error())
}

// Delete removes this very pod whatever its budget says. It still gets its grace period.
func (c *Client) Delete(ctx context.Context, pod *inventory.Pod, grace time.Duration) inventory.EvictionAnswer {
	return evictionAnswer(c.clientset.CoreV1().Pods(pod.Namespace).Delete(ctx, pod.Name, *deleteOptions(pod, grace)))
}

func deleteOptions(pod *inventory.Pod, grace time.Duration) *metav1.DeleteOptions {
	options := metav1.NewPreconditionDeleteOptions(pod.UID)
	if grace > 0 {
		// Rounded up, because zero seconds would remove the pod without waiting for it to stop.
		options.GracePeriodSeconds = new(int64(math.Ceil(grace.Seconds())))
	}
	return options
}

func evictionAnswer(err error) inventory.EvictionAnswer {
	if err == nil {
		return inventory.EvictionAnswer{Verdict: inventory.EvictionAccepted}
	}
	answer := inventory.EvictionAnswer{Verdict: inventory.EvictionFailed, Message: Describe(err)}
	if seconds, asked := apierrors.SuggestsClientDelay(err); asked {
		answer.RetryAfter = time.Duration(seconds) * time.Second
	}
	switch {
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		answer.Verdict = inventory.EvictionMissed
	case apierrors.HasStatusCause(err, policyv1.DisruptionBudgetCause):
		answer.Verdict = inventory.EvictionOverBudget
	case apierrors.IsTooManyRequests(err):
		answer.Verdict = inventory.EvictionThrottled
	case apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause):
		answer.Verdict = inventory.EvictionMoot
	case apierrors.IsForbidden(err), apierrors.IsBadRequest(err), apierrors.IsInvalid(err):
		answer.Verdict = inventory.EvictionRefused
	}
	return answer
}
