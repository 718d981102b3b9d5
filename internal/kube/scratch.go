package kube

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var (
	// scratchFolders hold, by convention, nothing that must outlive a process.
	scratchFolders = []string{"/tmp/", "/run/", "/var/run/", "/dev/shm/"}
	// meshContainers and meshVolumes are what Istio and Linkerd inject.
	meshContainers = []string{"istio-proxy", "istio-init", "istio-validation", "linkerd-proxy", "linkerd-init"}
	meshVolumes    = []string{"istio-envoy", "istio-data", "linkerd-identity-end-entity", "linkerd-proxy-init-xtables-lock"}
)

// isScratch reports whether nothing is lost with an emptyDir volume.
func isScratch(pod *corev1.Pod, volume *corev1.Volume) bool {
	if volume.EmptyDir.Medium != corev1.StorageMediumDefault || pod.Annotations[safeToEvictAnnotation] == "true" || slices.Contains(meshVolumes, volume.Name) {
		return true
	}
	for name := range strings.SplitSeq(pod.Annotations[safeToEvictAnnotation+"-local-volumes"], ",") {
		if strings.TrimSpace(name) == volume.Name {
			return true
		}
	}
	mesh, other := false, false
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, mount := range container.VolumeMounts {
			switch {
			case mount.Name != volume.Name:
			case inScratchFolder(mount.MountPath):
				// One such mount is enough: CloudNativePG mounts one volume at both /run and /controller.
				return true
			case slices.Contains(meshContainers, container.Name):
				mesh = true
			default:
				other = true
			}
		}
	}
	return mesh && !other
}

func inScratchFolder(mountPath string) bool {
	folder := path.Join("/", mountPath) + "/"
	return slices.ContainsFunc(scratchFolders, func(scratch string) bool { return strings.HasPrefix(folder, scratch) })
}
