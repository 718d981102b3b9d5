package bench

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

const (
	podsPerApp       = 10
	appsPerNamespace = 20
)

// population describes a large cluster that has no controllers. Pod i is on node i modulo nodes.
type population struct {
	nodes, pods int
}

func nodeName(i int) string { return fmt.Sprintf("node-%04d", i) }

func uid(kind, i int) types.UID { return types.UID(fmt.Sprintf("%08x-0000-4000-8000-%012x", kind, i)) }

func (p population) apps() int { return p.pods / podsPerApp }

func (population) app(i int) workload.Spec {
	return workload.Spec{
		Name: fmt.Sprintf("app-%05d", i), Namespace: fmt.Sprintf("team-%03d", i/appsPerNamespace), Replicas: podsPerApp,
		Labels: map[string]string{
			"pod-template-hash": "7c5ddbdf54", "app.kubernetes.io/component": "server",
			"app.kubernetes.io/version": "1.4.2",
		},
	}
}

func (p population) pod(i int) *corev1.Pod {
	app := p.app(i / podsPerApp)
	pod, owner := app.Pod(nodeName(i%p.nodes)), app.Name+"-7c5ddbdf54"
	pod.Name = fmt.Sprintf("%s-%06d", owner, i)
	pod.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: owner, UID: uid(1, i/podsPerApp), Controller: new(true)},
	}
	return pod
}

// budget lets all of its pods go, since no controller would open it again.
func (p population) budget(i int) *policyv1.PodDisruptionBudget {
	budget := p.app(i).MaxUnavailable("100%")
	budget.Status = policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: 1, DisruptionsAllowed: podsPerApp, CurrentHealthy: podsPerApp, ExpectedPods: podsPerApp,
	}
	return budget
}

func tomorrow() string { return time.Now().Add(24 * time.Hour).UTC().Format(time.RFC3339) }
