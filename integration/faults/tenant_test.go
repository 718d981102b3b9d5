package faults_test

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/faults/checker"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

// tenant is one annotated pod that moves between two nodes of the round's pool. They have no other pods and a
// policy of their own. Only one stream of windows takes them, so it is known which window moved the pod.
type tenant struct {
	*round
	name string
}

func (r *round) newTenant(name string, annotations map[string]string, rules object) tenant {
	for range 2 {
		r.pool.AddNode(kubelet.Node{
			Labels: map[string]string{"tenant": name},
			Taints: []corev1.Taint{{Key: "tenant", Effect: corev1.TaintEffectNoSchedule}},
		})
	}
	spec := r.pool.Workload(name, 1)
	spec.NodeSelector["tenant"], spec.Annotations = name, annotations
	spec.Edit = func(pod *corev1.PodSpec) {
		pod.Tolerations = append(pod.Tolerations, corev1.Toleration{Key: "tenant", Operator: corev1.TolerationOpExists})
	}
	r.pool.Deploy(spec.Deployment())
	r.evidence.Workloads[name] = checker.Workload{Replicas: 1}
	policy := object{"clusters": []string{r.pool.Cluster.Name}, "nodeSelector": r.pool.Selector + ",tenant=" + name}
	maps.Copy(policy, rules)
	r.replicas[0].Post("/v1/policies?policyId="+name, policy)
	return tenant{r, name}
}

// pod waits until the pod has settled.
func (t tenant) pod() (pod corev1.Pod) {
	t.await("the pod of "+t.name, func() bool {
		list, err := t.pool.Cluster.Client.CoreV1().Pods(t.pool.Name).List(t.ctx,
			metav1.ListOptions{LabelSelector: workload.AppLabel + "=" + t.name})
		if t.check(err); err != nil || len(list.Items) != 1 {
			return false
		}
		pod = list.Items[0]
		return workload.Ready(&pod) && pod.DeletionTimestamp == nil
	})
	return pod
}

// move books the pod's node, with a drain that evicts the pod and does not replace it first.
func (t tenant) move(id string, pod *corev1.Pod, w *checker.Window) {
	t.book(id, []string{pod.Spec.NodeName}, w, object{"drain": object{}})
}
