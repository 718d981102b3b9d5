package kubelet

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func setRunning(pod *corev1.Pod, b behavior, since time.Time) {
	pod.Status.Phase = corev1.PodRunning
	status := corev1.ContainerStatus{Ready: !b.neverReady && !b.crashLoop, Started: new(!b.crashLoop)}
	if b.crashLoop {
		status.RestartCount = 5
		status.State.Waiting = &corev1.ContainerStateWaiting{
			Reason: "CrashLoopBackOff", Message: "back-off restarting failed container",
		}
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error"}
	} else {
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(since).Rfc3339Copy()}
	}
	setContainers(pod, status)
}

func setFinished(pod *corev1.Pod, phase corev1.PodPhase) {
	pod.Status.Phase = phase
	end := &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: startTime(pod), FinishedAt: metav1.Now()}
	if phase == corev1.PodFailed {
		end.ExitCode, end.Reason = 1, "Error"
	}
	setContainers(pod, corev1.ContainerStatus{State: corev1.ContainerState{Terminated: end}})
}

func setWaiting(pod *corev1.Pod, reason, message string) {
	waiting := &corev1.ContainerStateWaiting{Reason: reason, Message: message}
	setContainers(pod, corev1.ContainerStatus{State: corev1.ContainerState{Waiting: waiting}})
}

func setContainers(pod *corev1.Pod, status corev1.ContainerStatus) {
	pod.Status.StartTime = new(startTime(pod))
	pod.Status.ContainerStatuses = nil
	for _, container := range pod.Spec.Containers {
		status.Name, status.Image = container.Name, container.Image
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
	}
	setCondition(pod, corev1.PodScheduled, true)
	setCondition(pod, corev1.PodInitialized, true)
	setCondition(pod, corev1.ContainersReady, status.Ready)
	setCondition(pod, corev1.PodReady, status.Ready)
}

func startTime(pod *corev1.Pod) metav1.Time {
	if pod.Status.StartTime == nil {
		pod.Status.StartTime = new(metav1.Now())
	}
	return *pod.Status.StartTime
}

func setCondition(pod *corev1.Pod, kind corev1.PodConditionType, met bool) {
	want := corev1.PodCondition{Type: kind, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now()}
	if met {
		want.Status = corev1.ConditionTrue
	}
	switch i := slices.IndexFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind }); {
	case i < 0:
		pod.Status.Conditions = append(pod.Status.Conditions, want)
	case pod.Status.Conditions[i].Status != want.Status:
		pod.Status.Conditions[i] = want
	}
}
