package kinds

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/action/job"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func (c testCluster) restartingCall(t *testing.T, bootID string) action.Call {
	call := c.jobCall(t, puppetNode, endlessPod)
	call.Action.RestartsNode, call.Task.Run.BootID = maintenance.RestartsAlways, bootID
	return call
}

func (c testCluster) testPodKilledByItsRestart(t *testing.T) {
	shutDown := exited("patch", corev1.ContainerStateTerminated{ExitCode: 1, Reason: "Error"})
	shutDown.Reason = "Terminated"
	for _, tc := range []struct {
		bootID string
		status corev1.PodStatus
	}{
		{puppetBootID, shutDown},
		{puppetBootID, exited("patch", corev1.ContainerStateTerminated{ExitCode: 143, Reason: "Error"})},
		{
			puppetBootID,
			exited("patch", corev1.ContainerStateTerminated{ExitCode: 137, Reason: "ContainerStatusUnknown"}),
		},
		{puppetBootID, exited("patch", corev1.ContainerStateTerminated{ExitCode: 255, Reason: "Unknown"})},
		{"the boot before", corev1.PodStatus{Phase: corev1.PodFailed, Reason: "UnexpectedAdmissionError"}},
	} {
		call := c.restartingCall(t, tc.bootID)
		run := start(t, call)
		c.setStatus(t, call, tc.status)
		run.waiting(awaitingBoot)
		eventually(t, "the Job has ended", func() bool { return job.VerdictOf(&c.jobs(t, call)[0]) != nil })
		reports := run.stop()

		run = start(t, call)
		run.waiting(awaitingBoot)
		if reports = append(reports, run.stop()...); slices.ContainsFunc(reports,
			func(r action.Report) bool { return r.Result != nil }) {
			t.Errorf("%v gave the reports %+v", tc.status, reports)
		}
	}
}

func (c testCluster) testPodThatEndsBeforeItsRestart(t *testing.T) {
	for cause, status := range map[string]corev1.PodStatus{
		"":             exited("patch", corev1.ContainerStateTerminated{}),
		"status 3":     exited("patch", corev1.ContainerStateTerminated{ExitCode: 3, Reason: "Error"}),
		"status 255":   exited("patch", corev1.ContainerStateTerminated{ExitCode: 255, Reason: "Error"}),
		"OOMKilled":    exited("patch", corev1.ContainerStateTerminated{ExitCode: 137, Reason: "OOMKilled"}),
		"NodeShutdown": {Phase: corev1.PodFailed, Reason: "NodeShutdown"},
	} {
		call := c.restartingCall(t, puppetBootID)
		run := start(t, call)
		if env := c.pod(t, call).Spec.Containers[0].Env; !slices.Contains(env, corev1.EnvVar{
			Name: action.BootIDVariable, Value: puppetBootID,
		}) {
			t.Errorf("the boot ID is missing from %v", env)
		}
		c.setStatus(t, call, status)
		result := run.result()
		if (result.Error == "") != (cause == "") || result.Unknown {
			t.Errorf("got %+v, want the error %q", result, cause)
		}
		wantText(t, result.Error, cause)
	}
}
