package job

import (
	"fmt"
	"slices"
	"strings"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/inventory"
)

const (
	runLabel       = "drydock.dev/run"
	taskAnnotation = "drydock.dev/task"
	// keptPastDeadline is how long a finished Job that nobody deletes outlives its run.
	keptPastDeadline = time.Hour
)

// jobName stays within 63 characters, since Kubernetes copies it into a label.
func jobName(call action.Call) string {
	return fmt.Sprintf("drydock-%.27s-%.20s", call.Action.ID, call.RunID())
}

// Build wraps template, which it changes, in the Job that runs it once on the task's node.
func Build(call action.Call, namespace string, template *corev1.PodTemplateSpec, env []action.Variable) *batchv1.Job {
	labels := map[string]string{inventory.ActionLabel: call.Action.ID, runLabel: call.RunID()}
	for key, value := range labels {
		metav1.SetMetaDataLabel(&template.ObjectMeta, key, value)
	}
	metav1.SetMetaDataAnnotation(&template.ObjectMeta, taskAnnotation, call.Task.Name())

	pod := &template.Spec
	pod.NodeName = call.Task.Node
	pod.RestartPolicy = corev1.RestartPolicyNever
	// These go first, because the first toleration that matches a taint sets how long the pod may stay.
	pod.Tolerations = append([]corev1.Toleration{
		{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists},
		{Key: corev1.TaintNodeNotReady, Operator: corev1.TolerationOpExists},
		{Key: corev1.TaintNodeUnreachable, Operator: corev1.TolerationOpExists},
	}, pod.Tolerations...)
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			prepare(&containers[i], env)
		}
	}

	return &batchv1.Job{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: jobName(call),
			Labels: labels, Annotations: map[string]string{taskAnnotation: call.Task.Name()},
		},
		Spec: batchv1.JobSpec{BackoffLimit: new(int32(0)), Template: *template},
	}
}

// setTimeLimits keeps a finished Job until its run's deadline has passed. If it went sooner, a replica
// that recovers a run whose acceptance was never stored would find nothing, and run it again.
func setTimeLimits(job *batchv1.Job, left time.Duration) {
	job.Spec.ActiveDeadlineSeconds = new(int64(left/time.Second) + 1)
	job.Spec.TTLSecondsAfterFinished = new(int32((min(left, 365*24*time.Hour) + keptPastDeadline) / time.Second))
}

// prepare puts Drydock's variables before the template's, which may then refer to them.
func prepare(container *corev1.Container, variables []action.Variable) {
	var env []corev1.EnvVar
	for _, ours := range variables {
		if !slices.ContainsFunc(container.Env, func(theirs corev1.EnvVar) bool { return theirs.Name == ours.Name }) {
			// Doubling each dollar sign stops the kubelet from expanding $(SECRET) in a user's text.
			env = append(env, corev1.EnvVar{Name: ours.Name, Value: strings.ReplaceAll(ours.Value, "$", "$$")})
		}
	}
	container.Env = append(env, container.Env...)
	if container.TerminationMessagePolicy == "" {
		// This brings a failure's last lines even from a kubelet that the API server cannot reach.
		container.TerminationMessagePolicy = corev1.TerminationMessageFallbackToLogsOnError
	}
}
