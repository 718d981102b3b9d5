package job

import (
	"context"
	"slices"
	"syscall"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// judgeRestartingJob judges a Job whose action always restarts its node. Only an end of the pod's own
// making is a result. After any other, the planner ends the run on a new boot ID or at its deadline.
func judgeRestartingJob(ctx context.Context, j *Run) error {
	switch {
	case j.Job == nil, !Finished(j.Pod) && VerdictOf(j.Job) == nil && j.Job.Status.Failed == 0:
		return judgeJob(ctx, j)
	case Finished(j.Pod) && j.Pod.DeletionTimestamp == nil && !stoppedByHost(j.Pod):
		rebooted, err := j.Rebooted(ctx)
		if err != nil {
			return err
		}
		if !rebooted || j.Pod.Status.Phase == corev1.PodSucceeded {
			return judgeJob(ctx, j)
		}
	}
	j.AwaitBoot()
	return nil
}

// stoppedByHost reports whether a pod has failed in one of the ways in which a reboot ends it.
func stoppedByHost(pod *corev1.Pod) bool {
	if pod.Status.Phase != corev1.PodFailed {
		return false
	}
	// This is a kubelet's graceful shutdown, whatever the containers made of it.
	if pod.Status.Reason == "Terminated" {
		return true
	}
	_, end := TellingContainer(pod)
	if end == nil || pod.Status.Reason != "" || end.Reason == "OOMKilled" {
		return false
	}
	// systemd signals what still runs, and a runtime that has just booted does not know how it ended.
	signals := []syscall.Signal{syscall.SIGHUP, syscall.SIGKILL, syscall.SIGTERM}
	return slices.Contains(signals, syscall.Signal(end.ExitCode-128)) || end.Reason == "Unknown"
}

// Rebooted reports whether the node has left the boot on which the run began. A kubelet that has just
// booted may turn the old pod away, in the same words as one that never ran it.
func (j *Run) Rebooted(ctx context.Context) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	node, err := j.Kube.CoreV1().Nodes().Get(ctx, j.Task.Node, metav1.GetOptions{})
	if err != nil {
		return false, j.cannot("read the node of", err)
	}
	return node.Status.NodeInfo.BootID != j.Task.Run.BootID, nil
}

// AwaitBoot says that only a new boot ID is missing.
func (j *Run) AwaitBoot() {
	j.Progress.Wait("node %s has not yet come back with a new boot ID", j.Task.Node)
}
