package kubelet

import (
	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
)

// Node describes a node to register. Only Name is required.
type Node struct {
	Name string
	// Zone becomes the label topology.kubernetes.io/zone.
	Zone        string
	Labels      map[string]string
	Annotations map[string]string
	Taints      []corev1.Taint
	// Capacity is laid over 16 CPUs, 64 GiB and 110 pods.
	Capacity corev1.ResourceList
	Versions Versions
	// NoLease makes a virtual node, which costs nothing while it is idle.
	NoLease bool
	// NoGracefulShutdown makes it go down without a word, as a kubelet with default settings does.
	NoGracefulShutdown bool
}

// Versions are what a node says it runs. An empty one is left at its default, or as it was.
type Versions struct {
	// Kubelet defaults to the API server's version.
	Kubelet          string
	Kernel           string
	OSImage          string
	ContainerRuntime string
}

func (v Versions) applyTo(info *corev1.NodeSystemInfo) {
	info.KubeletVersion = cmp.Or(v.Kubelet, info.KubeletVersion)
	info.KernelVersion = cmp.Or(v.Kernel, info.KernelVersion)
	info.OSImage = cmp.Or(v.OSImage, info.OSImage)
	info.ContainerRuntimeVersion = cmp.Or(v.ContainerRuntime, info.ContainerRuntimeVersion)
}

func (n Node) object(clusterVersion string) *corev1.Node {
	labels := map[string]string{
		corev1.LabelHostname: n.Name, corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		// Without these the node controller would write them, at some unpredictable moment.
		"beta.kubernetes.io/os": "linux", "beta.kubernetes.io/arch": "amd64",
	}
	if n.Zone != "" {
		labels[corev1.LabelTopologyZone] = n.Zone
	}
	maps.Copy(labels, n.Labels)
	capacity := corev1.ResourceList{
		corev1.ResourceCPU:              resource.MustParse("16"),
		corev1.ResourceMemory:           resource.MustParse("64Gi"),
		corev1.ResourceEphemeralStorage: resource.MustParse("100Gi"),
		corev1.ResourcePods:             resource.MustParse("110"),
	}
	maps.Copy(capacity, n.Capacity)
	info := corev1.NodeSystemInfo{
		MachineID: newID(), SystemUUID: newID(), BootID: newID(),
		KubeletVersion: clusterVersion, KernelVersion: "6.8.0", OSImage: "Simulated Linux",
		ContainerRuntimeVersion: "containerd://2.1.0",
		OperatingSystem:         labels[corev1.LabelOSStable], Architecture: "amd64",
	}
	n.Versions.applyTo(&info)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: n.Name, Labels: labels, Annotations: n.Annotations},
		Spec:       corev1.NodeSpec{Taints: n.Taints},
		Status: corev1.NodeStatus{
			Capacity: capacity, Allocatable: capacity, NodeInfo: info,
			Addresses: []corev1.NodeAddress{{Type: corev1.NodeHostName, Address: n.Name}},
			Conditions: []corev1.NodeCondition{
				condition(corev1.NodeMemoryPressure, corev1.ConditionFalse, "KubeletHasSufficientMemory"),
				condition(corev1.NodeDiskPressure, corev1.ConditionFalse, "KubeletHasNoDiskPressure"),
				condition(corev1.NodePIDPressure, corev1.ConditionFalse, "KubeletHasSufficientPID"),
				readyCondition(true),
			},
		},
	}
}

func notReady(message string) corev1.NodeCondition {
	ready := condition(corev1.NodeReady, corev1.ConditionFalse, "KubeletNotReady")
	ready.Message = message
	return ready
}

func readyCondition(alive bool) corev1.NodeCondition {
	if alive {
		return condition(corev1.NodeReady, corev1.ConditionTrue, "KubeletReady")
	}
	return condition(corev1.NodeReady, corev1.ConditionUnknown, "NodeStatusUnknown")
}

func condition(kind corev1.NodeConditionType, status corev1.ConditionStatus, reason string) corev1.NodeCondition {
	now := metav1.Now()
	return corev1.NodeCondition{
		Type: kind, Status: status, Reason: reason, LastHeartbeatTime: now, LastTransitionTime: now,
	}
}

func newID() string { return string(uuid.NewUUID()) }
