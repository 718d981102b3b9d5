// Package workload builds the objects that populate a simulated cluster, and waits for them to run.
// Builders return plain API objects, which the caller may edit before creating them.
package workload

import (
	"cmp"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// AppLabel carries a workload's name on each of its pods.
const AppLabel = "app"

// Spec describes a workload. Only Name is required.
type Spec struct {
	Name string
	// Namespace defaults to "default".
	Namespace string
	// Replicas defaults to 1.
	Replicas int32
	// Labels and Annotations go on the pods. Package kubelet names the annotations that it obeys.
	Labels, Annotations map[string]string
	NodeSelector        map[string]string
	// PreferNode is where the pods go while it is schedulable. Once it is cordoned they go elsewhere.
	PreferNode string
	// Spread prefers an even number of pods on each node.
	Spread bool
	// CPU and Memory are each pod's requests, and default to 100m and 128Mi.
	CPU, Memory resource.Quantity
	// Edit makes any other change to the pods.
	Edit func(*corev1.PodSpec)
}

// Deployment builds a Deployment.
func (s Spec) Deployment() *appsv1.Deployment {
	return &appsv1.Deployment{
		ObjectMeta: s.meta(),
		Spec: appsv1.DeploymentSpec{
			Replicas: new(cmp.Or(s.Replicas, 1)), Selector: s.selector(), Template: s.template(),
		},
	}
}

// StatefulSet builds a StatefulSet whose pods start side by side.
func (s Spec) StatefulSet() *appsv1.StatefulSet {
	return &appsv1.StatefulSet{
		ObjectMeta: s.meta(),
		Spec: appsv1.StatefulSetSpec{
			Replicas: new(cmp.Or(s.Replicas, 1)), Selector: s.selector(), Template: s.template(),
			ServiceName: s.Name, PodManagementPolicy: appsv1.ParallelPodManagement,
		},
	}
}

// DaemonSet builds a DaemonSet.
func (s Spec) DaemonSet() *appsv1.DaemonSet {
	return &appsv1.DaemonSet{
		ObjectMeta: s.meta(), Spec: appsv1.DaemonSetSpec{Selector: s.selector(), Template: s.template()},
	}
}

// Job builds a Job of one pod, which runs until its annotations make it finish.
func (s Spec) Job() *batchv1.Job {
	template := s.template()
	template.Spec.RestartPolicy = corev1.RestartPolicyNever
	return &batchv1.Job{ObjectMeta: s.meta(), Spec: batchv1.JobSpec{Template: template}}
}

// Pod builds a pod with no controller, bound to node. With an empty node the scheduler places it.
func (s Spec) Pod(node string) *corev1.Pod {
	template := s.template()
	pod := &corev1.Pod{ObjectMeta: s.meta(), Spec: template.Spec}
	pod.Labels, pod.Annotations = template.Labels, template.Annotations
	pod.Spec.NodeName = cmp.Or(node, pod.Spec.NodeName)
	return pod
}

// MaxUnavailable builds a PodDisruptionBudget over the workload's pods, from "1" or "25%".
func (s Spec) MaxUnavailable(value string) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: s.meta(),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: s.selector(), MaxUnavailable: new(intstr.Parse(value))},
	}
}

// MinAvailable builds a PodDisruptionBudget over the workload's pods, from "2" or "75%".
func (s Spec) MinAvailable(value string) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: s.meta(),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: s.selector(), MinAvailable: new(intstr.Parse(value))},
	}
}

func (s Spec) meta() metav1.ObjectMeta {
	return metav1.ObjectMeta{Name: s.Name, Namespace: cmp.Or(s.Namespace, metav1.NamespaceDefault)}
}

func (s Spec) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{AppLabel: s.Name}}
}

func (s Spec) template() corev1.PodTemplateSpec {
	labels := map[string]string{AppLabel: s.Name}
	maps.Copy(labels, s.Labels)
	pod := corev1.PodSpec{
		NodeSelector: maps.Clone(s.NodeSelector),
		Containers: []corev1.Container{{
			Name: "main", Image: "example.invalid/" + s.Name,
			Resources: corev1.ResourceRequirements{Requests: corev1.ResourceList{
				corev1.ResourceCPU:    cmp.Or(s.CPU, resource.MustParse("100m")),
				corev1.ResourceMemory: cmp.Or(s.Memory, resource.MustParse("128Mi")),
			}},
		}},
	}
	if s.PreferNode != "" {
		pod.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			PreferredDuringSchedulingIgnoredDuringExecution: []corev1.PreferredSchedulingTerm{{
				Weight: 100,
				Preference: corev1.NodeSelectorTerm{MatchExpressions: []corev1.NodeSelectorRequirement{
					{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{s.PreferNode}},
				}},
			}},
		}}
		// The scheduler's default spreading weighs as much as the preference. Any constraint of the
		// pod's own turns it off, and this one sees every node alike.
		pod.TopologySpreadConstraints = s.spreadOver(corev1.LabelOSStable)
	}
	if s.Spread {
		pod.TopologySpreadConstraints = s.spreadOver(corev1.LabelHostname)
	}
	if s.Edit != nil {
		s.Edit(&pod)
	}
	return corev1.PodTemplateSpec{
		ObjectMeta: metav1.ObjectMeta{Labels: labels, Annotations: maps.Clone(s.Annotations)}, Spec: pod,
	}
}

func (s Spec) spreadOver(label string) []corev1.TopologySpreadConstraint {
	return []corev1.TopologySpreadConstraint{
		{MaxSkew: 1, TopologyKey: label, WhenUnsatisfiable: corev1.ScheduleAnyway, LabelSelector: s.selector()},
	}
}
