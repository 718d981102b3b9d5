package kube

import (
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

var (
	// scratchFolders contain, by convention, nothing that must outlive a process.
	scratchFolders = []string{"/tmp/", "/run/", "/var/run/", "/dev/shm/"}
	// meshContainers are what Istio and Linkerd inject, and injectedVolumes what they and KubeVirt do.
	meshContainers  = []string{"istio-proxy", "istio-init", "istio-validation", "linkerd-proxy", "linkerd-init"}
	injectedVolumes = []string{
		"virt-bin-share-dir", "istio-envoy", "istio-data", "linkerd-identity-end-entity",
		"linkerd-proxy-init-xtables-lock",
	}
)

// isScratch reports whether nothing is lost with an emptyDir volume.
func isScratch(pod *corev1.Pod, volume *corev1.Volume) bool {
	if volume.EmptyDir.Medium != corev1.StorageMediumDefault || pod.Annotations[safeToEvictAnnotation] == "true" ||
		slices.Contains(injectedVolumes, volume.Name) {
		return true
	}
	for name := range strings.SplitSeq(pod.Annotations[safeToEvictAnnotation+"-local-volumes"], ",") {
		if strings.TrimSpace(name) == volume.Name {
			return true
		}
	}
	// An init container may fill a volume under /tmp that the others then use for data, so they decide.
	for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
		if scratch, mounted := mountedAsScratch(containers, volume.Name); mounted {
			return scratch
		}
	}
	return false
}

func mountedAsScratch(containers []corev1.Container, volume string) (scratch, mounted bool) {
	onlyMesh := true
	for i := range containers {
		for _, mount := range containers[i].VolumeMounts {
			if mount.Name != volume {
				continue
			}
			// One such mount is enough: CloudNativePG mounts one volume at both /run and /controller.
			if inScratchFolder(mount.MountPath) {
				return true, true
			}
			mounted, onlyMesh = true, onlyMesh && slices.Contains(meshContainers, containers[i].Name)
		}
	}
	return onlyMesh, mounted
}

func inScratchFolder(mountPath string) bool {
	folder := path.Join("/", mountPath) + "/"
	return slices.ContainsFunc(scratchFolders, func(scratch string) bool { return strings.HasPrefix(folder, scratch) })
}
