//go:build realnode

package realnode_test

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/integration/realnode/guest"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

// idle is a pod's script that ends on SIGTERM. The first process of a container ignores it unless told.
const idle = "trap 'exit 0' TERM; sleep 365d & wait"

// busybox describes a workload that runs a script, with the host's /var/lib/POOL at /notes.
func (s *scene) busybox(name, script string) workload.Spec {
	spec := s.Workload(name, 1)
	spec.Edit = func(pod *corev1.PodSpec) {
		pod.Volumes = []corev1.Volume{{Name: "notes", VolumeSource: corev1.VolumeSource{
			HostPath: &corev1.HostPathVolumeSource{
				Path: "/var/lib/" + s.Name, Type: new(corev1.HostPathDirectoryOrCreate),
			},
		}}}
		main := &pod.Containers[0]
		main.Image, main.Command = guest.Busybox, []string{"sh", "-c", script}
		main.VolumeMounts = []corev1.VolumeMount{{Name: "notes", MountPath: "/notes"}}
	}
	return spec
}

// defineJob defines an action whose pod runs a script with root's rights on the host.
func (s *scene) defineJob(id, restartsNode, script string) {
	s.t.Helper()
	pod := s.busybox(id, script).Pod("").Spec
	pod.NodeSelector, pod.TopologySpreadConstraints = nil, nil
	pod.HostPID, pod.Containers[0].SecurityContext = true, &corev1.SecurityContext{Privileged: new(true)}
	s.server.Post("/v1/actions?actionId="+id, object{
		"restartsNode": restartsNode, "job": object{"namespace": s.Name, "template": object{"spec": pod}},
	})
}

// agent is a DaemonSet whose pod turns ready well after its node does.
func (s *scene) agent() *appsv1.DaemonSet {
	set := s.busybox("agent", idle).DaemonSet()
	set.Spec.Template.Spec.Containers[0].ReadinessProbe = &corev1.Probe{
		ProbeHandler:        corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"test", "-d", "/notes"}}},
		InitialDelaySeconds: 5, PeriodSeconds: 5, TimeoutSeconds: 60,
	}
	return set
}
