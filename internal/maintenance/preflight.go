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
	// Budgets are those that guard the pods, for the forecast.
	Budgets []PreflightBudget `json:"budgets,omitempty"`
	// Estimate is for how long the window would have nodes at work. The forecast fills it in.
	Estimate time.Duration `json:"estimate,omitzero"`
}

// PreflightBudget is how fast one disruption budget lets pods go.
type PreflightBudget struct {
	// Width is how many pods may be out at once, and StartUp how long a replacement takes to be ready.
	Width   int           `json:"width"`
	StartUp time.Duration `json:"startUp"`
	// Serial means that a replacement is made only once the old pod has stopped.
	Serial bool `json:"serial,omitzero"`
}

// PreflightNode is one node of a preflight.
type PreflightNode struct {
	Name     string `json:"name"`
	PodCount int    `json:"podCount,omitzero"`
	// Pods are "{namespace}/{name}".
	Pods []string `json:"pods,omitempty"`
	// Budgets has an index into the preflight's for each pod that is under one.
	Budgets []int `json:"budgets,omitempty"`
	// Replacing is how long the replacements take that drain.replaceFirst waits for.
	Replacing time.Duration `json:"replacing,omitzero"`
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
	NoCommonHour  Reason = "NoCommonHour"
)
