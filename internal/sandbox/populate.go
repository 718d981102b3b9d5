package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

const (
	// NodeSelector selects the nodes that run the workloads.
	NodeSelector = "pool=work"
	// Namespace has the sandbox's applications.
	Namespace = "shop"

	gpu             = "nvidia.com/gpu"
	gpuNodes        = 3
	populateTimeout = 5 * time.Minute
)

// NodeNames returns the nodes that NodeSelector selects in each cluster.
func NodeNames() []string {
	return []string{"node-01", "node-02", "node-03", "node-04", "node-05", "node-06"}
}

func populate(ctx context.Context, c *Cluster) error {
	ctx, cancel := context.WithTimeout(ctx, populateTimeout)
	defer cancel()
	for i, name := range NodeNames() {
		node := kubelet.Node{
			Name: name, Zone: fmt.Sprintf("%s-%c", c.Name, "abc"[i%3]), Labels: map[string]string{"pool": "work"},
		}
		if err := c.Kubelets.Register(ctx, node); err != nil {
			return err
		}
	}
	for i := range gpuNodes {
		err := c.Kubelets.Register(ctx, kubelet.Node{
			Name: fmt.Sprintf("gpu-%02d", i+1), Zone: fmt.Sprintf("%s-%c", c.Name, "abc"[i%3]),
			Labels:   map[string]string{"pool": "gpu"},
			Taints:   []corev1.Taint{{Key: gpu, Effect: corev1.TaintEffectNoSchedule}},
			Capacity: corev1.ResourceList{gpu: resource.MustParse("4")},
		})
		if err != nil {
			return err
		}
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: Namespace}}
	if _, err := c.Client.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
		return err
	}
	var (
		web      = workload.Spec{Namespace: Namespace, Name: "web", Replicas: 6, Spread: true}
		checkout = workload.Spec{Namespace: Namespace, Name: "checkout", Replicas: 3, Spread: true}
		database = workload.Spec{Namespace: Namespace, Name: "database", Replicas: 3, Spread: true}
		mailer   = workload.Spec{Namespace: Namespace, Name: "mailer", Replicas: 2}
		agent    = workload.Spec{Namespace: metav1.NamespaceSystem, Name: "log-agent"}
	)
	err := workload.Deploy(ctx, c.Client,
		web.Deployment(), web.MaxUnavailable("1"),
		checkout.Deployment(), checkout.MinAvailable("2"),
		database.StatefulSet(), database.MaxUnavailable("1"),
		mailer.Deployment(), agent.DaemonSet(),
	)
	return errors.Join(err, c.Err())
}
