package job

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// logLines are read for the tail, and resultLines of them go into the result.
	resultLines     = 20
	logLines        = 200
	logBytes        = 1 << 20
	messageBytes    = 4 << 10
	podMessageBytes = 12 << 10
	// logTimeout is short, since the node stays cordoned while its logs are awaited.
	logTimeout = 5 * time.Second
	// logInterval lies between two readings of a running pod's logs, and failedLogInterval after one that failed.
	logInterval       = 2 * time.Second
	failedLogInterval = time.Minute
)

// PodResult describes a pod that has finished.
func (j *Run) PodResult(ctx context.Context) maintenance.Result {
	name, end := TellingContainer(j.Pod)
	result := maintenance.Result{Output: j.lastLines(ctx, name, end)}
	if status := j.Pod.Status; status.Phase == corev1.PodFailed {
		var causes []string
		if end != nil && end.ExitCode != 0 {
			cause := fmt.Sprintf("container %s exited with status %d", name, end.ExitCode)
			if end.Reason != "" && end.Reason != "Error" {
				cause += " (" + end.Reason + ")"
			}
			causes = append(causes, cause)
		}
		if status.Reason != "" {
			causes = append(causes, maintenance.WithDetail(status.Reason, status.Message))
		}
		result.Error = maintenance.WithDetail(j.String()+" failed", strings.Join(causes, "; "))
	} else {
		result.SetOutputs(outputsOf(j.Pod))
	}
	return result
}

var assignment = regexp.MustCompile(`(?m)^[\w.-]+=`)

// outputsOf reads the termination messages of a pod that has succeeded: those of a failure may be its logs instead.
// A message in which no line assigns anything is only text.
func outputsOf(pod *corev1.Pod) (map[string]string, error) {
	var text strings.Builder
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	// The kubelet keeps so much of each message, and cuts the rest off without a word.
	kept := min(messageBytes, podMessageBytes/max(len(statuses), 1))
	for _, status := range statuses {
		end := status.State.Terminated
		if end == nil || end.ExitCode != 0 || !assignment.MatchString(end.Message) {
			continue
		}
		if len(end.Message) >= kept {
			return nil, fmt.Errorf("the outputs of container %s fill the %d bytes that Kubernetes keeps of its "+
				"termination log, so some may be lost", status.Name, kept)
		}
		text.WriteString(end.Message + "\n")
	}
	return maintenance.ParseOutputs(text.String())
}

// TellingContainer picks the container that failed, or else the first. Init containers come last,
// because a sidecar is one, and is killed even after a success.
func TellingContainer(pod *corev1.Pod) (name string, end *corev1.ContainerStateTerminated) {
	name = pod.Spec.Containers[0].Name
	for _, status := range slices.Concat(pod.Status.ContainerStatuses, pod.Status.InitContainerStatuses) {
		state := status.State.Terminated
		if state != nil && state.ExitCode != 0 && pod.Status.Phase == corev1.PodFailed {
			return status.Name, state
		}
		if status.Name == name {
			end = state
		}
	}
	return name, end
}

// lastLines falls back on the termination message when the logs cannot be had.
func (j *Run) lastLines(ctx context.Context, container string, end *corev1.ContainerStateTerminated) string {
	if end == nil {
		return ""
	}
	text := end.Message
	// Without an ID no container was ever created, so the kubelet has no logs.
	if end.ContainerID != "" {
		if logs, _ := j.readLogs(ctx, container); logs != "" {
			lines := strings.Split(strings.TrimSpace(logs), "\n")
			text = strings.Join(lines[max(0, len(lines)-resultLines):], "\n")
		}
	}
	return action.LastOf(text)
}

// readLogs also passes them on to those who follow the run.
func (j *Run) readLogs(ctx context.Context, container string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	logs, err := j.Kube.CoreV1().Pods(j.Pod.Namespace).GetLogs(j.Pod.Name, &corev1.PodLogOptions{
		Container: container, TailLines: new(int64(logLines)), LimitBytes: new(int64(logBytes)),
	}).DoRaw(ctx)
	if err != nil || len(logs) == 0 {
		return "", err
	}
	j.Progress.Output(string(logs))
	return string(logs), nil
}

// runningContainer names the pod's first container while a runtime has it running, and is otherwise "".
func runningContainer(pod *corev1.Pod) string {
	if pod == nil {
		return ""
	}
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == pod.Spec.Containers[0].Name && status.State.Running != nil && status.ContainerID != "" {
			return status.Name
		}
	}
	return ""
}
