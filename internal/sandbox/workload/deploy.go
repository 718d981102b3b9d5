package workload

import (
	"context"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
)

// Deploy is [Create] and then [AwaitReady].
func Deploy(ctx context.Context, client kubernetes.Interface, objects ...metav1.Object) error {
	if err := Create(ctx, client, objects...); err != nil {
		return err
	}
	return AwaitReady(ctx, client, objects...)
}

// Create creates objects of the kinds that [Spec] builds.
func Create(ctx context.Context, client kubernetes.Interface, objects ...metav1.Object) error {
	for _, object := range objects {
		var err error
		namespace, opts := object.GetNamespace(), metav1.CreateOptions{}
		switch o := object.(type) {
		case *appsv1.Deployment:
			_, err = client.AppsV1().Deployments(namespace).Create(ctx, o, opts)
		case *appsv1.StatefulSet:
			_, err = client.AppsV1().StatefulSets(namespace).Create(ctx, o, opts)
		case *appsv1.DaemonSet:
			_, err = client.AppsV1().DaemonSets(namespace).Create(ctx, o, opts)
		case *batchv1.Job:
			_, err = client.BatchV1().Jobs(namespace).Create(ctx, o, opts)
		case *corev1.Pod:
			_, err = client.CoreV1().Pods(namespace).Create(ctx, o, opts)
		case *policyv1.PodDisruptionBudget:
			_, err = client.PolicyV1().PodDisruptionBudgets(namespace).Create(ctx, o, opts)
		default:
			err = errUnknownKind
		}
		if err != nil {
			return fmt.Errorf("create %s: %w", describe(object), err)
		}
	}
	return nil
}

// AwaitReady waits until every pod of the objects is ready (or, for a Job or a bare pod, has
// finished), and until each budget's status counts all of its ready pods.
func AwaitReady(ctx context.Context, client kubernetes.Interface, objects ...metav1.Object) error {
	// Budgets go last, since they can be up to date only once their pods are.
	rank := func(object metav1.Object) int {
		if _, ok := object.(*policyv1.PodDisruptionBudget); ok {
			return 1
		}
		return 0
	}
	for _, object := range slices.SortedStableFunc(slices.Values(objects), func(a, b metav1.Object) int {
		return rank(a) - rank(b)
	}) {
		for {
			p, err := progressOf(ctx, client, object)
			if err != nil {
				return fmt.Errorf("wait for %s: %w", describe(object), err)
			}
			if p.current && p.ready == p.wanted {
				break
			}
			select {
			case <-ctx.Done():
				return fmt.Errorf("%s has %d of %d pods ready: %w", describe(object), p.ready, p.wanted, ctx.Err())
			case <-time.After(100 * time.Millisecond):
			}
		}
	}
	return nil
}

func describe(object metav1.Object) string {
	return fmt.Sprintf("%T %s/%s", object, object.GetNamespace(), object.GetName())
}
