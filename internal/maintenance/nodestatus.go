package maintenance

import "time"

// NodeState is what a node is doing, whichever tool is at work on it.
type NodeState string

// The node states.
const (
	NodeHealthy          NodeState = "HEALTHY"
	NodePlanned          NodeState = "PLANNED"
	NodeDraining         NodeState = "DRAINING"
	NodeDrained          NodeState = "DRAINED"
	NodeInMaintenance    NodeState = "IN_MAINTENANCE"
	NodeShuttingDown     NodeState = "SHUTTING_DOWN"
	NodeCordoned         NodeState = "CORDONED"
	NodeUnexpectedlyDown NodeState = "UNEXPECTEDLY_DOWN"
)

// NodeStates lists them from the one that most needs attention to the one that least does.
var NodeStates = []NodeState{
	NodeUnexpectedlyDown, NodeShuttingDown, NodeInMaintenance, NodeDraining, NodeDrained,
	NodeCordoned, NodePlanned, NodeHealthy,
}

// NodeStatus is what a cluster's owner sees of one node.
type NodeStatus struct {
	Cluster string `json:"-"`
	Node    string `json:"-"`
	// Since is kept by the store.
	Since time.Time `json:"-"`
	// MaintainTime is when a task last succeeded on it. Only lists and single reads have it.
	MaintainTime time.Time `json:"-"`

	State NodeState `json:"state"`
	// Owner is a window's resource name, or another tool's field manager.
	Owner   string `json:"owner,omitzero"`
	Message string `json:"message,omitzero"`
	// Task is the resource name of the task that holds the node, or else of the next one planned.
	Task string `json:"task,omitzero"`

	Labels map[string]string `json:"labels,omitempty"`

	Zone           string          `json:"zone,omitzero"`
	Ready          bool            `json:"ready,omitzero"`
	Unschedulable  bool            `json:"unschedulable,omitzero"`
	Conditions     []NodeCondition `json:"conditions,omitempty"`
	KubeletVersion string          `json:"kubeletVersion,omitzero"`
	KernelVersion  string          `json:"kernelVersion,omitzero"`
	OSImage        string          `json:"osImage,omitzero"`
	Addresses      Addresses       `json:"addresses,omitzero"`
	BootID         string          `json:"bootId,omitzero"`
	// OtherConditions are True, and neither Ready nor of the lifecycle.
	OtherConditions []NodeCondition `json:"otherConditions,omitempty"`
}

// Name is the node's resource name.
func (n *NodeStatus) Name() string { return NodeName(n.Cluster, n.Node) }

// NodeName is the resource name of a cluster's node.
func NodeName(cluster, node string) string { return "clusters/" + cluster + "/nodes/" + node }

// NodeCondition is one condition of a node. Writer is empty for this installation's own.
type NodeCondition struct {
	Type    string    `json:"type"`
	Status  string    `json:"status"`
	Reason  string    `json:"reason,omitzero"`
	Message string    `json:"message,omitzero"`
	Since   time.Time `json:"since,omitzero"`
	Writer  string    `json:"writer,omitzero"`
}

// ShutdownReportLife is how long a report is believed of a node that stays Ready on the same boot.
const ShutdownReportLife = 15 * time.Minute

// ShutdownReport is someone's word that one boot of a node is ending.
type ShutdownReport struct {
	BootID   string
	Reporter string
	Time     time.Time
}

// The event types about nodes.
const (
	NodeShutdownReported  EventType = "node.shutdown_reported"
	NodeShutdownCancelled EventType = "node.shutdown_cancelled"
	NodeNoticeBooked      EventType = "node.notice_booked"
	NodeNoticeRefused     EventType = "node.notice_refused"
)

// NodeEvent starts an event about a node.
func NodeEvent(kind EventType, cluster, node, message string) Event {
	return Event{Type: kind, Subject: NodeName(cluster, node), Cluster: cluster, Node: node, Message: message}
}
