package sandbox

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

// TeamNamespace belongs to a team that makes wishes.
const TeamNamespace = "training"

// AddTeam runs the team's workloads on the cluster's GPU nodes. They ask to be spared in their nightly run, and one has
// a mistake in its annotations.
func (c *Cluster) AddTeam(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, populateTimeout)
	defer cancel()
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: TeamNamespace, Annotations: map[string]string{"drydock.dev/avoid-hours": "0 22 * * * 4h UTC"},
	}}
	if _, err := c.Client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
		return err
	}
	onGPUs := func(name string, replicas int32, annotations map[string]string) workload.Spec {
		return workload.Spec{
			Namespace: TeamNamespace, Name: name, Replicas: replicas, Annotations: annotations, Spread: true,
			NodeSelector: map[string]string{"pool": "gpu"},
			Edit: func(pod *corev1.PodSpec) {
				pod.Tolerations = []corev1.Toleration{{Key: gpu, Operator: corev1.TolerationOpExists}}
			},
		}
	}
	return workload.Deploy(ctx, c.Client,
		onGPUs("trainer", 2, nil).StatefulSet(),
		onGPUs("inference", 1, map[string]string{"drydock.dev/replace-first": "true"}).Deployment(),
		onGPUs("notebook", 1, map[string]string{"drydock.dev/postpone-until": "next week"}).Deployment(),
	)
}
