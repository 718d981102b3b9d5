package workload

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
)

var errUnknownKind = errors.New("not a kind that package workload builds")

type progress struct {
	// current says that the controller has seen the latest spec.
	current       bool
	ready, wanted int32
}

func progressOf(ctx context.Context, client kubernetes.Interface, object metav1.Object) (progress, error) {
	namespace, name, opts := object.GetNamespace(), object.GetName(), metav1.GetOptions{}
	// Typed clients return an empty object along with an error.
	switch object.(type) {
	case *appsv1.Deployment:
		o, err := client.AppsV1().Deployments(namespace).Get(ctx, name, opts)
		return progress{
			o.Status.ObservedGeneration == o.Generation, o.Status.ReadyReplicas, ptr.Deref(o.Spec.Replicas, 1),
		}, err
	case *appsv1.StatefulSet:
		o, err := client.AppsV1().StatefulSets(namespace).Get(ctx, name, opts)
		return progress{
			o.Status.ObservedGeneration == o.Generation, o.Status.ReadyReplicas, ptr.Deref(o.Spec.Replicas, 1),
		}, err
	case *appsv1.DaemonSet:
		o, err := client.AppsV1().DaemonSets(namespace).Get(ctx, name, opts)
		return progress{
			o.Status.ObservedGeneration == o.Generation, o.Status.NumberReady, max(1, o.Status.DesiredNumberScheduled),
		}, err
	case *batchv1.Job:
		o, err := client.BatchV1().Jobs(namespace).Get(ctx, name, opts)
		return progress{true, min(1, ptr.Deref(o.Status.Ready, 0)+o.Status.Succeeded+o.Status.Failed), 1}, err
	case *corev1.Pod:
		o, err := client.CoreV1().Pods(namespace).Get(ctx, name, opts)
		if Ready(o) || Finished(o) {
			return progress{true, 1, 1}, err
		}
		return progress{true, 0, 1}, err
	case *policyv1.PodDisruptionBudget:
		return budgetProgress(ctx, client, namespace, name)
	default:
		return progress{}, errUnknownKind
	}
}

func budgetProgress(ctx context.Context, client kubernetes.Interface, namespace, name string) (progress, error) {
	budget, err := client.PolicyV1().PodDisruptionBudgets(namespace).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return progress{}, err
	}
	selector, err := metav1.LabelSelectorAsSelector(budget.Spec.Selector)
	if err != nil {
		return progress{}, err
	}
	pods, err := client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{LabelSelector: selector.String()})
	if err != nil {
		return progress{}, err
	}
	p := progress{current: budget.Status.ObservedGeneration == budget.Generation, ready: budget.Status.CurrentHealthy}
	for i := range pods.Items {
		if pod := &pods.Items[i]; Ready(pod) && selector.Matches(labels.Set(pod.Labels)) {
			p.wanted++
		}
	}
	return p, nil
}

// Ready reports whether a budget would count pod as healthy.
func Ready(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// Finished reports whether pod has run to its end.
func Finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}
