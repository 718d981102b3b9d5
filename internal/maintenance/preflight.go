package maintenance

import "time"

// Preflight is what a window would meet in one cluster if it started now.
type Preflight struct {
	Cluster string `json:"cluster"`
	// Nodes are in the order in which they would go.
	Nodes    []PreflightNode `json:"nodes,omitempty"`
	Findings []Finding       `json:"findings,omitempty"`
	// PodsToMove counts all of them; on a large window Nodes names only the first.
	PodsToMove int `json:"podsToMove,omitzero"`
	// Estimate is how long the drains would take, from the start-up times of the pods that are running
	// now. It leaves out the action, whose length is not known yet.
	Estimate time.Duration `json:"estimate,omitzero"`
}

// PreflightNode is one node of a preflight.
type PreflightNode struct {
	Name     string `json:"name"`
	PodCount int    `json:"podCount,omitzero"`
	// Pods are "{namespace}/{name}".
	Pods []string `json:"pods,omitempty"`
	// Blocked means that the node would not be cordoned as things stand.
	Blocked bool `json:"blocked,omitzero"`
}

// Finding is one thing that a preflight wants a person to know.
type Finding struct {
	// Blocking findings keep a node, or the whole cluster, from starting. The others are warnings.
	Blocking bool   `json:"blocking,omitzero"`
	Reason   Reason `json:"reason"`
	Message  string `json:"message"`
	Subject  string `json:"subject,omitzero"`
	Node     string `json:"node,omitzero"`
}

// Reasons that only findings have.
const (
	NoNodesMatch  Reason = "NoNodesMatch"
	MoreFindings  Reason = "MoreFindings"
	LoginsSampled Reason = "LoginsSampled"
)
