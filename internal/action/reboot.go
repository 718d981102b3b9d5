package action

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// What an empty RebootConfig stands for. The image needs sh, sleep and nsenter, and the namespace
// must admit privileged pods.
const (
	DefaultRebootImage     = "busybox:1.37.0"
	DefaultRebootNamespace = metav1.NamespaceSystem
)

// BootIDVariable holds, in a pod that restarts its node, the only boot that the pod may end.
const BootIDVariable = "DRYDOCK_BOOT_ID"

// exitNotRebooting is how reboot.sh says that it could not ask, or was refused.
const exitNotRebooting = 64

//go:embed reboot.sh
var rebootScript string

var rebootKind = kind{
	handles: func(a *maintenance.Action) bool { return a.ID == maintenance.ActionReboot },
	run:     (*Runner).runReboot,
	finish: func(r *Runner, ctx context.Context, call Call) error {
		return r.deleteJob(ctx, call, r.config.Reboot.Namespace)
	},
}

func (c RebootConfig) withDefaults() RebootConfig {
	return RebootConfig{Image: cmp.Or(c.Image, DefaultRebootImage), Namespace: cmp.Or(c.Namespace, DefaultRebootNamespace)}
}

func (c RebootConfig) template() *corev1.PodTemplateSpec {
	pod := corev1.PodSpec{
		HostPID: true,
		// A node that needs a reboot may have lost its pod network.
		HostNetwork:                  true,
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		Tolerations:                  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Containers: []corev1.Container{{
			Name: "reboot", Image: c.Image, Command: []string{"sh", "-c", rebootScript},
			SecurityContext: &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))},
		}},
	}
	// A kubelet under pressure admits only critical pods. Some clusters allow those in no other namespace.
	if c.Namespace == metav1.NamespaceSystem {
		pod.PriorityClassName = "system-node-critical"
	}
	return &corev1.PodTemplateSpec{Spec: pod}
}

func (r *Runner) runReboot(ctx context.Context, call Call, p *progress) {
	bootID := call.Task.Run.BootID
	if bootID == "" {
		p.fail("node %s reports no boot ID, so a second reboot could not be ruled out", call.Task.Node)
		return
	}
	config := r.config.Reboot
	want := r.jobFor(call, config.Namespace, config.template(), append(facts(call), literal(BootIDVariable, bootID)))
	(&jobRun{Call: call, progress: p, want: want, judge: judgeReboot}).run(ctx)
}

// judgeReboot never reports success, which only a new boot ID shows. A reboot can leave its own pod in
// any state, or lose it, so most ends say nothing.
func judgeReboot(ctx context.Context, j *jobRun) error {
	if j.job != nil && finished(j.pod) && couldNotAsk(j.pod) {
		rebooted, err := j.rebooted(ctx)
		if err != nil {
			return err
		}
		if !rebooted {
			result := j.podResult(ctx)
			result.Error = fmt.Sprintf("node %s was not rebooted: %s", j.Task.Node, result.Error)
			j.progress.end(result)
			return nil
		}
	}
	if j.job != nil && verdictOf(j.job) == nil && (j.pod == nil || j.pod.Status.Phase == corev1.PodPending) {
		j.progress.wait("%s", j.whyNotDone(ctx))
	} else {
		j.awaitBoot()
	}
	return nil
}

func couldNotAsk(pod *corev1.Pod) bool {
	if pod.Status.Phase != corev1.PodFailed {
		return false
	}
	_, end := tellingContainer(pod)
	if end == nil {
		// The kubelet did not admit the pod, for want of room or under pressure.
		return strings.HasPrefix(pod.Status.Reason, "OutOf") || pod.Status.Reason == "Evicted"
	}
	// containerd and Docker each have a name for a command that could not be started.
	return end.ExitCode == exitNotRebooting || end.Reason == "StartError" || end.Reason == "ContainerCannotRun"
}
