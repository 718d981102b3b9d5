package job

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// WhyNotDone describes a Job that exists and has no result.
func (j *Run) WhyNotDone(ctx context.Context) string {
	switch {
	case j.Pod == nil:
		if refusal := j.podRefusal(ctx); refusal != "" {
			return fmt.Sprintf("%v cannot create its pod: %s", j, refusal)
		}
		return fmt.Sprintf("%v has no pod yet", j)
	case j.Pod.DeletionTimestamp != nil:
		return fmt.Sprintf("the pod of %v is being deleted", j)
	}
	if trouble := containerTrouble(j.Pod); trouble != "" {
		return fmt.Sprintf("the pod of %v cannot start: %s", j, trouble)
	}
	if j.Pod.Status.Phase == corev1.PodPending {
		return fmt.Sprintf("the pod of %v is pending on node %s", j, j.Task.Node)
	}
	return fmt.Sprintf("%v is running", j)
}

func containerTrouble(pod *corev1.Pod) string {
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		waiting := status.State.Waiting
		if waiting == nil {
			continue
		}
		switch waiting.Reason {
		case "", "ContainerCreating", "PodInitializing":
		case "ErrImagePull", "ImagePullBackOff":
			// The kubelet alternates between the two for one fault.
			return "ImagePullBackOff: cannot pull " + status.Image
		case "CrashLoopBackOff":
			// Its message counts the seconds.
			return "CrashLoopBackOff in container " + status.Name
		default:
			return maintenance.WithDetail(waiting.Reason, waiting.Message)
		}
	}
	return ""
}

// refusalNoise is what the Job controller puts before the cause, with a new pod name on each try.
var refusalNoise = regexp.MustCompile(
	`^(\(combined from similar events\): )?(Error creating: )?((pods|Pod) "[^"]*" is )?`)

// podRefusal finds why pod security, a quota or another admission check refused the pod. Only an
// event records that. Without the right to list events, the cause stays unknown.
func (j *Run) podRefusal(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	events, err := j.Kube.CoreV1().Events(j.Job.Namespace).List(ctx, metav1.ListOptions{
		FieldSelector: "reason=FailedCreate,involvedObject.uid=" + string(j.Job.UID),
	})
	if err != nil || len(events.Items) == 0 {
		return ""
	}
	latest := slices.MaxFunc(events.Items, func(a, b corev1.Event) int {
		return a.LastTimestamp.Compare(b.LastTimestamp.Time)
	})
	return refusalNoise.ReplaceAllString(latest.Message, "")
}
