// Package reboot runs the built-in action that restarts a node from a privileged pod.
package reboot

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/action/job"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// What an empty Config stands for. The image needs sh, sleep and nsenter, and the namespace
// must admit privileged pods.
const (
	DefaultImage     = "busybox:1.37.0"
	DefaultNamespace = metav1.NamespaceSystem
)

// exitNotRebooting is how reboot.sh says that it could not ask, or was refused.
const exitNotRebooting = 64

//go:embed reboot.sh
var script string

// Config says how the reboot runs. Empty fields take defaults.
type Config struct{ Image, Namespace string }

// Kind declares it. Its traits come with the built-in action.
func Kind(c Config) action.Kind {
	c = Config{Image: cmp.Or(c.Image, DefaultImage), Namespace: cmp.Or(c.Namespace, DefaultNamespace)}
	return action.Kind{
		Name:   maintenance.ActionReboot,
		Run:    c.run,
		Finish: func(ctx context.Context, call action.Call) error { return job.Delete(ctx, call, c.Namespace) },
	}
}

func (c Config) template() *corev1.PodTemplateSpec {
	pod := corev1.PodSpec{
		HostPID: true,
		// A node that needs a reboot may have lost its pod network.
		HostNetwork:                  true,
		AutomountServiceAccountToken: new(false),
		EnableServiceLinks:           new(false),
		Tolerations:                  []corev1.Toleration{{Operator: corev1.TolerationOpExists}},
		Containers: []corev1.Container{{
			Name: "reboot", Image: c.Image, Command: []string{"sh", "-c", script},
			SecurityContext: &corev1.SecurityContext{Privileged: new(true), RunAsUser: new(int64(0))},
		}},
	}
	// A kubelet under pressure admits only critical pods. Some clusters allow those in no other namespace.
	if c.Namespace == metav1.NamespaceSystem {
		pod.PriorityClassName = "system-node-critical"
	}
	return &corev1.PodTemplateSpec{Spec: pod}
}

func (c Config) run(ctx context.Context, call action.Call, p *action.Progress) {
	bootID := call.Task.Run.BootID
	if bootID == "" {
		p.Fail("node %s reports no boot ID, so a second reboot could not be ruled out", call.Task.Node)
		return
	}
	env := append(call.Facts(), action.Variable{Name: action.BootIDVariable, Value: bootID})
	job.Follow(ctx, call, p, job.Build(call, c.Namespace, c.template(), env), judge)
}

// judge never reports success, which only a new boot ID shows. A reboot can leave its own pod in
// any state, or lose it, so most ends say nothing.
func judge(ctx context.Context, j *job.Run) error {
	if j.Job != nil && job.Finished(j.Pod) && couldNotAsk(j.Pod) {
		rebooted, err := j.Rebooted(ctx)
		if err != nil {
			return err
		}
		if !rebooted {
			result := j.PodResult(ctx)
			result.Error = fmt.Sprintf("node %s was not rebooted: %s", j.Task.Node, result.Error)
			j.Progress.End(result)
			return nil
		}
	}
	if j.Job != nil && job.VerdictOf(j.Job) == nil && (j.Pod == nil || j.Pod.Status.Phase == corev1.PodPending) {
		j.Progress.Wait("%s", j.WhyNotDone(ctx))
	} else {
		j.AwaitBoot()
	}
	return nil
}

func couldNotAsk(pod *corev1.Pod) bool {
	if pod.Status.Phase != corev1.PodFailed {
		return false
	}
	_, end := job.TellingContainer(pod)
	if end == nil {
		// The kubelet did not admit the pod, for want of room or under pressure.
		return strings.HasPrefix(pod.Status.Reason, "OutOf") || pod.Status.Reason == "Evicted"
	}
	// containerd and Docker each have a name for a command that could not be started.
	return end.ExitCode == exitNotRebooting || end.Reason == "StartError" || end.Reason == "ContainerCannotRun"
}
