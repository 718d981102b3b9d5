package pass

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// Snapshot is all that is known about one cluster. Planning changes none of it.
type Snapshot struct {
	Installation string
	// Cluster carries its status.
	Cluster *maintenance.Cluster
	Rules   *maintenance.Rules
	// Inventory is nil while the cluster cannot be seen. Unseen then says why, unless it is still being read.
	Inventory *inventory.Inventory
	Unseen    string
	// Work is the cluster's open windows, sorted by ID.
	Work []*maintenance.Work
	// Disruptions is, for each policy with a minimum interval, the time of its latest disruption here.
	Disruptions map[string]time.Time
	// Headcounts has the workloads without a budget that drains have lately taken pods from.
	Headcounts maintenance.Headcounts
	// OwnerDelays has the nodes that owners' wishes have held.
	OwnerDelays maintenance.OwnerDelays
	// Busy lists the clusters in which tasks hold anything. It matters only under a policy with maxClusters.
	Busy []string
	// Shutdowns has the recent reports of shutdowns, by node.
	Shutdowns map[string]*maintenance.ShutdownReport
	// Outcomes holds what became of recent effects. Losing them in a crash costs only a repeat.
	Outcomes map[effect.Key]effect.Outcome
	// Sleep is that of the last plan.
	Sleep Sleep
}

// Result is one planning pass.
type Result struct {
	// Change is nil if there is nothing to store.
	Change *maintenance.Change
	// Urgent means that work waits for the change. Otherwise it only reports, and can be put off briefly.
	Urgent bool
	// Effects are to be started now, whether or not the change is stored.
	Effects []effect.Effect
	// Afterwards are to be tried once, after the change has been stored.
	Afterwards []effect.Effect
	// Running holds the keys of the actions that should still be at work. Others are to be stopped.
	Running map[effect.Key]bool

	// Wake is when time alone could change the plan, or zero.
	Wake     time.Time
	Interest Interest
	Sleep    Sleep
	// UnexplainedClaims names the nodes that carry our claim although no task holds them.
	UnexplainedClaims []string
	// Faults are moves that the transition table refused. They are bugs in the planner.
	Faults []error
}

// Interest says what, besides nodes and the database, could change the plan.
type Interest struct {
	// Nodes are those whose pods matter, and Namespaces those whose pods and budgets do.
	Nodes      map[string]bool
	Namespaces map[string]bool
	// AllWorkloads means that any pod, budget or volume could.
	AllWorkloads bool
	// Fleet means that a window waits for other clusters.
	Fleet bool
	// Probe means that one waits for RBAC, or for the API server's version.
	Probe bool
}
