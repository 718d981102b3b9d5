package kinds

import (
	"context"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/action"
)

func TestWebhookOutputs(t *testing.T) {
	for _, c := range []struct {
		status             int
		body, value, cause string
	}{
		{200, `{"outputs": {"a": "$(x)"}}`, "$(x)", ""},
		{200, `no "outputs" here`, "", ""},
		{409, `{"outputs": {"a": "1"}}`, "1", "409"},
		{200, `{"outputs": {"a": true}}`, "", "every value a string"},
		{200, `{"outputs": {"a": "1"`, "", "is not like"},
		{200, `{"outputs": {"a": "1", "B": "1"}}`, "", `name "B"`},
		{200, `{"outputs": {"a": "` + strings.Repeat("x", 4<<20) + `"}}`, "", "too long"},
		{202, `{"outputs": {"a": "1"}}`, "", ":complete"},
	} {
		got := start(t, newHook(t, answer(c.status, c.body)).call).result()
		if got.Outputs["a"] != c.value || (got.Error == "") != (c.cause == "") ||
			!strings.Contains(got.Error, c.cause) {
			t.Errorf("%.40s gives %q and %q, want %q and %q", c.body, got.Outputs, got.Error, c.value, c.cause)
		}
	}
}

func TestATailIsBoundedText(t *testing.T) {
	var tail string
	printer := action.Kind{Name: "printer", Run: func(_ context.Context, _ action.Call, p *action.Progress) {
		p.Output(strings.Repeat("\x00é\xff", action.TailLimit) + "the end")
		p.Accept()
		p.Fail("it failed")
	}}
	action.NewRunner(testConfig, printer).Run(t.Context(), newCall(patchAction("printer", nil, nil), "n"),
		func(report action.Report) { tail = report.Tail })
	if len(tail) > action.TailLimit || !utf8.ValidString(tail) || strings.Contains(tail, "\x00") ||
		!strings.HasSuffix(tail, "the end") {
		t.Errorf("the tail has %d bytes, and begins with %.20q", len(tail), tail)
	}
}

func (c testCluster) testJobOutputs(t *testing.T) {
	for _, tc := range []struct {
		exit                  int32
		message, value, cause string
	}{
		{0, "a=1\n", "1", ""},
		{0, "all done", "", ""},
		{1, "a=1\n", "", "status 1"},
		{0, "a=1\nall done", "", "line 2"},
		{0, strings.Repeat("a=1\n", 1024), "", "4096 bytes"},
	} {
		call := c.jobCall(t, puppetNode, `{"spec": {"containers": [{"name": "patch", "image": "patch:1"}]}}`)
		call.Task.Outputs = map[string]string{"to_do": "$(HOME)"}
		run := start(t, call)
		given := corev1.EnvVar{Name: "DRYDOCK_OUTPUT_TO_DO", Value: "$$(HOME)"}
		if env := c.pod(t, call).Spec.Containers[0].Env; !slices.Contains(env, given) {
			t.Errorf("%v is missing from %v", given, env)
		}
		c.setStatus(t, call, exited("patch", corev1.ContainerStateTerminated{ExitCode: tc.exit, Message: tc.message}))
		got := run.result()
		if got.Outputs["a"] != tc.value || (got.Error == "") != (tc.cause == "") ||
			!strings.Contains(got.Error, tc.cause) {
			t.Errorf("%.20q gives %q and %q, want %q and %q", tc.message, got.Outputs, got.Error, tc.value, tc.cause)
		}
	}
}

func (c testCluster) testLiveLogs(t *testing.T) {
	call := c.jobCall(t, puppetNode, `{"spec": {"containers": [{"name": "patch", "image": "patch:1"}]}}`)
	run := start(t, call)
	c.setStatus(t, call, corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{
		Name: "patch", ContainerID: "cri://1", State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}},
	}}})
	for report := range run.reports {
		if report.Result == nil && strings.Contains(report.Tail, "lines of /containerLogs/") {
			return
		}
	}
	t.Error("the running pod's logs were never reported")
}
