package inventory

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// The five Node lifecycle conditions.
const (
	MaintenancePlanned    = corev1.NodeMaintenancePlanned
	DrainInProgress       = corev1.NodeDrainInProgress
	Drained               = corev1.NodeDrained
	MaintenanceInProgress = corev1.NodeMaintenanceInProgress
	ShutdownInProgress    = corev1.NodeGracefulNodeShutdownInProgress
)

// IsLifecycle reports whether the condition type is one of the five.
func IsLifecycle(kind corev1.NodeConditionType) bool {
	return kind == MaintenancePlanned || kind == DrainInProgress || kind == Drained || kind == MaintenanceInProgress ||
		kind == ShutdownInProgress
}

// Node is a trimmed Kubernetes node.
type Node struct {
	Name string
	UID  string
	// Version is the resourceVersion. Every write to the node is guarded by it.
	Version       uint64
	Labels        map[string]string
	Annotations   map[string]string
	Unschedulable bool
	// CordonedBy is the field manager that set Unschedulable.
	CordonedBy string
	Taints     []corev1.Taint
	// Claim is the decoded claim annotation of any installation, or nil.
	Claim *Claim

	Ready bool
	// NotReadyMessage is what the Ready condition says while it is not True.
	NotReadyMessage string
	// Conditions has the lifecycle conditions. Raised names the other types that are True, Ready aside.
	Conditions []Condition
	Raised     []string
	// RaisedSince has when each of those became True.
	RaisedSince map[string]time.Time

	Addresses      maintenance.Addresses
	BootID         string
	KubeletVersion string
	KernelVersion  string
	OSImage        string
	// OS is such as "linux" or "windows".
	OS string
	// Allocatable is in thousandths for CPU, and in whole units for the rest.
	Allocatable map[string]int64
	// Volumes are the unique names of the attached volumes.
	Volumes []string
}

// Condition is one lifecycle condition, and who wrote it.
type Condition struct {
	Type    corev1.NodeConditionType
	Status  corev1.ConditionStatus
	Reason  string
	Message string
	Since   time.Time
	// Stamp ends the message on the node, and is kept apart from it here.
	Stamp Stamp
	// Writer is the other field manager that owns the status. It is empty if the status is ours alone.
	Writer string
	// OurFields names the fields of the condition that our field manager owns.
	OurFields []string
}

// Theirs reports whether another writer asserts something here, which Drydock must not overwrite.
func (c *Condition) Theirs() bool {
	return c != nil && c.Writer != "" && c.Status != corev1.ConditionFalse
}

// True reports whether the condition exists and is True.
func (c *Condition) True() bool { return c != nil && c.Status == corev1.ConditionTrue }

// Condition returns a lifecycle condition, or nil.
func (n *Node) Condition(kind corev1.NodeConditionType) *Condition {
	for i := range n.Conditions {
		if n.Conditions[i].Type == kind {
			return &n.Conditions[i]
		}
	}
	return nil
}

// controlPlaneRoles are the labels of kubeadm, old and new, and of Rancher's distributions. That of etcd is last.
var controlPlaneRoles = []string{
	"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/master", "node-role.kubernetes.io/controlplane",
	"node-role.kubernetes.io/etcd",
}

// ControlPlane reports whether the node runs a part of the control plane.
func (n *Node) ControlPlane() bool { return n.hasRole(controlPlaneRoles) }

// ServesAPI is ControlPlane without the nodes that run etcd alone.
func (n *Node) ServesAPI() bool { return n.hasRole(controlPlaneRoles[:len(controlPlaneRoles)-1]) }

// Host is the node as an action logs in to it.
func (n *Node) Host() maintenance.Host { return maintenance.Host{Node: n.Name, Addresses: n.Addresses} }

func (n *Node) hasRole(roles []string) bool {
	return slices.ContainsFunc(roles, func(role string) bool {
		_, has := n.Labels[role]
		return has
	})
}

// Has reports whether a condition of any type is True.
func (n *Node) Has(kind string) bool {
	return kind == string(corev1.NodeReady) && n.Ready || slices.Contains(n.Raised, kind) ||
		n.Condition(corev1.NodeConditionType(kind)).True()
}

// Volume is a bound PersistentVolume.
type Volume struct {
	Name string
	// Claim is "{namespace}/{name}".
	Claim string
	// AttachedAs is how Node.Volumes names it. It is empty for a volume that is not from a CSI driver.
	AttachedAs string
	// Reach says which nodes can use the volume. Nil means all.
	Reach *corev1.NodeSelector
}

// NodeEvent is a Kubernetes Event to leave on a node.
type NodeEvent struct {
	Node, NodeUID   string
	Reason, Message string
	Warning         bool
	Time            time.Time
}

// Versions is what the node says that it runs.
func (n *Node) Versions() maintenance.NodeVersions {
	return maintenance.NodeVersions{Kubelet: n.KubeletVersion, Kernel: n.KernelVersion, OSImage: n.OSImage}
}
