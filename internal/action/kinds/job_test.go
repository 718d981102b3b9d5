package kinds

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/action/job"
	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

const (
	podSpec      = `"spec": {"containers": [{"name": "patch", "image": "patch:1"}]}`
	endlessPod   = `{"metadata": {"annotations": {"` + kubelet.FinishAfterAnnotation + `": "24h"}}, ` + podSpec + `}`
	finishingPod = `{"metadata": {"annotations": {"` + kubelet.FinishAfterAnnotation + `": "10ms"}}, ` + podSpec + `}`
)

func (c testCluster) testJobShape(t *testing.T) {
	call := c.jobCall(t, puppetNode, `{"metadata": {"labels": {"team": "ops"}}, "spec": {
		"tolerations": [{"key": "node.kubernetes.io/unreachable", "operator": "Exists",
			"effect": "NoExecute", "tolerationSeconds": 1}],
		"initContainers": [{"name": "fetch", "image": "patch:1"}],
		"containers": [{"name": "patch", "image": "patch:1",
			"env": [{"name": "DRYDOCK_PARAM_MIRROR", "value": "ours"}]}]}}`)
	call.Action.ID = strings.Repeat("long-name-", 6) + "end"
	call.Window.Spec.Ticket = "$(TOKEN)"
	call.Task.Run.Parameters = map[string]string{
		"PATH": "/tmp", "kernel-version": "6.12 $(TOKEN) $$", "mirror": "theirs",
	}
	start(t, call).waiting("is pending on node puppet")

	pod, job := c.pod(t, call), c.jobs(t, call)[0]
	if diff := cmp.Diff([]corev1.EnvVar{
		{Name: "DRYDOCK_WINDOW", Value: "windows/kernel"},
		{Name: "DRYDOCK_TASK", Value: "windows/kernel/tasks/east.puppet"},
		{Name: "DRYDOCK_CLUSTER", Value: "east"},
		{Name: "DRYDOCK_NODE", Value: "puppet"},
		{Name: "DRYDOCK_ATTEMPT", Value: "1"},
		{Name: "DRYDOCK_PHASE", Value: "MAIN"},
		{Name: "DRYDOCK_CHANGE_TYPE", Value: "MAINTENANCE"},
		{Name: "DRYDOCK_TICKET", Value: "$$(TOKEN)"},
		{Name: "DRYDOCK_PARAM_PATH", Value: "/tmp"},
		{Name: "DRYDOCK_PARAM_KERNEL_VERSION", Value: "6.12 $$(TOKEN) $$$$"},
		{Name: "DRYDOCK_PARAM_MIRROR", Value: "ours"},
	}, pod.Spec.Containers[0].Env); diff != "" {
		t.Error(diff)
	}
	if !slices.Contains(pod.Spec.InitContainers[0].Env, corev1.EnvVar{Name: "DRYDOCK_PARAM_MIRROR", Value: "theirs"}) {
		t.Errorf("the init container has %v", pod.Spec.InitContainers[0].Env)
	}
	for _, taint := range []string{
		corev1.TaintNodeUnschedulable, corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable,
	} {
		i := slices.IndexFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == taint })
		if i < 0 || pod.Spec.Tolerations[i] != (corev1.Toleration{Key: taint, Operator: corev1.TolerationOpExists}) {
			t.Errorf("%s is not tolerated for good: %v", taint, pod.Spec.Tolerations)
		}
	}
	if pod.Spec.NodeName != puppetNode || pod.Spec.RestartPolicy != corev1.RestartPolicyNever ||
		*job.Spec.BackoffLimit != 0 {
		t.Errorf("the pod may run elsewhere, or twice: %v", job.Spec)
	}
	if pod.Labels[inventory.ActionLabel] != call.Action.ID || job.Labels[inventory.ActionLabel] != call.Action.ID ||
		pod.Labels["team"] != "ops" {
		t.Errorf("labels: %v and %v", job.Labels, pod.Labels)
	}
	active := time.Duration(*job.Spec.ActiveDeadlineSeconds) * time.Second
	kept := time.Duration(*job.Spec.TTLSecondsAfterFinished) * time.Second
	if active < time.Until(call.Task.Run.Deadline) || active > time.Hour || kept <= active {
		t.Errorf("a run of an hour may be active for %v and is kept for %v", active, kept)
	}
}

func (c testCluster) testJobResults(t *testing.T) {
	failedInit := corev1.PodStatus{
		Phase:                 corev1.PodFailed,
		InitContainerStatuses: exited("fetch", corev1.ContainerStateTerminated{ExitCode: 2}).ContainerStatuses,
	}
	for _, tc := range []struct {
		status        corev1.PodStatus
		cause, output string
	}{
		{
			exited("patch", corev1.ContainerStateTerminated{ContainerID: "cri://1"}), "",
			"last 200 lines of /containerLogs/default/drydock-patch-",
		},
		{
			exited("patch", corev1.ContainerStateTerminated{ContainerID: "cri://1", ExitCode: 3, Reason: "Error"}),
			"container patch exited with status 3", "/patch",
		},
		{exited("patch", corev1.ContainerStateTerminated{
			ExitCode: 137, Reason: "OOMKilled", Message: strings.Repeat("é", 5000) + "the end",
		}), "status 137 (OOMKilled)", "éthe end"},
		{failedInit, "container fetch exited with status 2", ""},
		{
			corev1.PodStatus{Phase: corev1.PodFailed, Reason: "OutOfcpu", Message: "no room"},
			"failed: OutOfcpu: no room", "",
		},
	} {
		call := c.jobCall(t, puppetNode, `{"spec": {"initContainers": [{"name": "fetch", "image": "patch:1"}],
			"containers": [{"name": "patch", "image": "patch:1"}]}}`)
		run := start(t, call)
		c.setStatus(t, call, tc.status)
		result := run.result()
		if (result.Error == "") != (tc.cause == "") || result.Unknown ||
			len([]rune(result.Output)) > action.OutputLimit {
			t.Errorf("got %+v, want the error %q", result, tc.cause)
		}
		wantText(t, result.Error, tc.cause)
		wantText(t, result.Output, tc.output)
	}
}

func (c testCluster) testOncePerRun(t *testing.T) {
	call, lossy := c.jobCall(t, simulatedNode, finishingPod), &wire{loseAnswers: true}
	call.Kube = c.connect(t, lossy)
	// Two replicas overlap, a third comes after a crash, and none has stored that the Job exists.
	first, second := start(t, call), start(t, call)
	results := []maintenance.Result{first.result(), second.result(), start(t, call).result()}
	if diff := cmp.Diff(make([]maintenance.Result, 3), results); diff != "" {
		t.Error(diff)
	}
	if jobs, pods := lossy.created.Load(), len(c.pods(t, call)); jobs != 1 || pods != 1 {
		t.Errorf("%d Jobs and %d pods", jobs, pods)
	}
	c.finish(t, call)
	eventually(t, "the pod is gone", func() bool { return len(c.pods(t, call)) == 0 })

	call.Task.Run.Number++
	if start(t, call).result(); lossy.created.Load() != 2 {
		t.Error("the next run got no Job of its own")
	}
}

func (c testCluster) testDeletedJob(t *testing.T) {
	call := c.jobCall(t, simulatedNode, endlessPod)
	run := start(t, call)
	if !run.waiting("is running").Accepted {
		t.Error("a running Job is not reported as accepted")
	}
	c.finish(t, call)
	watching := run.result()
	call.Task.Run.State = maintenance.RunAccepted
	for _, result := range []maintenance.Result{watching, start(t, call).result()} {
		if !result.Unknown || !strings.Contains(result.Error, "was deleted") {
			t.Errorf("got %+v", result)
		}
	}
	if len(c.jobs(t, call)) > 0 {
		t.Error("the Job was created again")
	}
}

func (c testCluster) testDeletedPod(t *testing.T) {
	call := c.jobCall(t, simulatedNode, endlessPod)
	run := start(t, call)
	run.waiting("is running")
	pod := c.pod(t, call)
	must(t, c.Client.CoreV1().Pods(pod.Namespace).Delete(t.Context(), pod.Name, metav1.DeleteOptions{}))
	if result := run.result(); !result.Unknown || !strings.Contains(result.Error, "pod was deleted") {
		t.Errorf("got %+v", result)
	}
	if pods := c.pods(t, call); slices.ContainsFunc(pods, func(p corev1.Pod) bool { return p.UID != pod.UID }) {
		t.Error("the pod was replaced")
	}
}

func (c testCluster) testLostPodWithoutVerdict(t *testing.T) {
	call := c.jobCall(t, puppetNode, endlessPod)
	template := &corev1.PodTemplateSpec{}
	must(t, json.Unmarshal([]byte(endlessPod), template))
	job := job.Build(call, metav1.NamespaceDefault, template, nil)
	// This keeps the Job controller away, so that the status stays as it is written here.
	job.Spec.ManagedBy = new("drydock.dev/test")
	jobs := c.Client.BatchV1().Jobs(job.Namespace)
	job, err := jobs.Create(t.Context(), job, metav1.CreateOptions{})
	must(t, err)
	run := start(t, call)
	run.waiting("has no pod yet")
	job.Status.Failed = 1
	_, err = jobs.UpdateStatus(t.Context(), job, metav1.UpdateOptions{})
	must(t, err)
	if result := run.result(); !result.Unknown || !strings.Contains(result.Error, "pod was deleted") {
		t.Errorf("got %+v", result)
	}
}

func (c testCluster) testStuckPod(t *testing.T) {
	call := c.jobCall(t, puppetNode, endlessPod)
	run := start(t, call)
	c.setStatus(t, call, stuck("patch", "ErrImagePull", "try 1"))
	run.waiting("ImagePullBackOff: cannot pull patch:1")
	c.setStatus(t, call, stuck("patch", "ImagePullBackOff", "try 2"))
	c.setStatus(t, call, stuck("patch", "CreateContainerConfigError", `secret "mirror" not found`))
	// The very next report is the new cause.
	wantText(t, (<-run.reports).Waiting, `CreateContainerConfigError: secret "mirror" not found`)
}

func (c testCluster) testRefusals(t *testing.T) {
	call := c.jobCall(t, simulatedNode, finishingPod)
	call.Action.Settings["namespace"] = "strict"
	run := start(t, call)
	if run.waiting(`namespaces "strict" not found`).Accepted {
		t.Error("a refused Job is reported as accepted")
	}
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
		Name: "strict", Labels: map[string]string{"pod-security.kubernetes.io/enforce": "restricted"},
	}}
	_, err := c.Client.CoreV1().Namespaces().Create(t.Context(), namespace, metav1.CreateOptions{})
	must(t, err)
	run.waiting("cannot create its pod: forbidden: violates PodSecurity")
	namespace.Labels = nil
	_, err = c.Client.CoreV1().Namespaces().Update(t.Context(), namespace, metav1.UpdateOptions{})
	must(t, err)
	if result := run.result(); result.Error != "" {
		t.Errorf("once admitted: %+v", result)
	}

	call = c.jobCall(t, simulatedNode, `{"spec": {"containers": [{"name": "a", "image": "b",
		"volumeMounts": [{"name": "host", "mountPath": "/host"}]}]}}`)
	wantText(t, start(t, call).result().Error, "the cluster refuses", "volumeMounts[0].name")

	call = c.jobCall(t, simulatedNode, finishingPod)
	call.Task.Run.Deadline = time.Now()
	if start(t, call).waiting("time has run out"); len(c.jobs(t, call)) > 0 {
		t.Error("a Job was created after its deadline")
	}
}

func (c testCluster) testMissingRights(t *testing.T) {
	call := c.jobCall(t, simulatedNode, finishingPod)
	run := start(t, call)
	run.waiting(`cannot list resource "jobs"`)
	must(t, c.Grant(t.Context(), documentedRights...))
	if result := run.result(); result.Error != "" {
		t.Errorf("once allowed: %+v", result)
	}
}

func (c testCluster) testOutage(t *testing.T) {
	call := c.jobCall(t, puppetNode, endlessPod)
	run := start(t, call)
	run.waiting("is pending")
	c.StopAPIServer()
	run.waiting("the cluster does not answer: connection refused")
	must(t, c.StartAPIServer(t.Context()))
	c.setStatus(t, call, exited("patch", corev1.ContainerStateTerminated{}))
	if result := run.result(); result.Error != "" {
		t.Errorf("after the outage: %+v", result)
	}
}
