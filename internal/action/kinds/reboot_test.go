package kinds

import (
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/action/job"
	"github.com/drydock-k8s/drydock/internal/action/reboot"
	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// No test may run reboot.sh: it would reboot the machine. The pods here are only API objects.

const awaitingBoot = "has not yet come back with a new boot ID"

func (c testCluster) rebootCall(t *testing.T, bootID string) action.Call {
	call := newCall(builtIn(maintenance.ActionReboot), puppetNode)
	call.Task.Run.BootID = bootID
	call.Kube = c.connect(t, &wire{})
	return call
}

func (c testCluster) testRebootShape(t *testing.T) {
	call := c.rebootCall(t, puppetBootID)
	run := start(t, call)
	pod := c.pod(t, call)
	container := pod.Spec.Containers[0]
	if pod.Labels[inventory.ActionLabel] != "reboot" || pod.Namespace != reboot.DefaultNamespace ||
		pod.Spec.NodeName != puppetNode ||
		!pod.Spec.HostPID || !*container.SecurityContext.Privileged || container.Image != reboot.DefaultImage ||
		!slices.Contains(container.Env, corev1.EnvVar{Name: action.BootIDVariable, Value: puppetBootID}) {
		t.Errorf("got %v", pod)
	}
	c.setStatus(t, call, stuck("reboot", "ImagePullBackOff", ""))
	run.waiting("ImagePullBackOff")
}

func (c testCluster) testRebootUnderWay(t *testing.T) {
	for _, tc := range []struct {
		bootID string
		status corev1.PodStatus
	}{
		{puppetBootID, exited("reboot", corev1.ContainerStateTerminated{})},
		{
			puppetBootID,
			exited("reboot", corev1.ContainerStateTerminated{ExitCode: 137, Reason: "ContainerStatusUnknown"}),
		},
		{puppetBootID, exited("reboot", corev1.ContainerStateTerminated{ExitCode: 255, Reason: "Unknown"})},
		{puppetBootID, corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Terminated"}},
		{"the boot before", exited("reboot", corev1.ContainerStateTerminated{ExitCode: 128, Reason: "StartError"})},
		{"the boot before", corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfpods"}},
	} {
		call, counted := c.rebootCall(t, tc.bootID), &wire{}
		call.Kube = c.connect(t, counted)
		run := start(t, call)
		c.setStatus(t, call, tc.status)
		run.waiting(awaitingBoot)
		eventually(t, "the Job has ended", func() bool { return job.VerdictOf(&c.jobs(t, call)[0]) != nil })
		reports := run.stop()

		// Drydock is killed and comes back, first to the finished Job and then to none.
		run = start(t, call)
		run.waiting(awaitingBoot)
		reports = append(reports, run.stop()...)
		c.finish(t, call)
		call.Task.Run.State = maintenance.RunAccepted
		run = start(t, call)
		run.waiting(awaitingBoot)
		reports = append(reports, run.stop()...)

		if slices.ContainsFunc(reports, func(r action.Report) bool { return r.Result != nil }) ||
			counted.created.Load() != 1 {
			t.Errorf("%v: %d Jobs, and the reports %+v", tc.status, counted.created.Load(), reports)
		}
	}
}

func (c testCluster) testRebootImpossible(t *testing.T) {
	for cause, status := range map[string]corev1.PodStatus{
		"status 64":  exited("reboot", corev1.ContainerStateTerminated{ExitCode: 64}),
		"StartError": exited("reboot", corev1.ContainerStateTerminated{ExitCode: 128, Reason: "StartError"}),
		"OutOfpods":  {Phase: corev1.PodFailed, Reason: "OutOfpods"},
	} {
		call := c.rebootCall(t, puppetBootID)
		run := start(t, call)
		c.setStatus(t, call, status)
		wantText(t, run.result().Error, "node puppet was not rebooted", cause)
	}
}
