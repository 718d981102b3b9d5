// Package planner makes every choice that Drydock makes, and says why it waits when it does.
//
// Plan is a pure function of a snapshot and the time. It keeps nothing between calls: a plan says what
// to store and what to do, the scheduler stores and does it, and the results come back in the next
// snapshot. Planning again from the same snapshot gives the same plan.
//
// A plan's effects follow only from state that is already stored. When a pass moves a task on, that
// task's effects wait for the next pass, which is how intent is always stored first.
package planner

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Snapshot is all that is known about one cluster. Plan changes none of it.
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
	// Busy lists the clusters in which tasks hold anything. It matters only under a policy with maxClusters.
	Busy []string
	// Shutdowns has the recent reports of shutdowns, by node.
	Shutdowns map[string]*maintenance.ShutdownReport
	// Outcomes holds what became of recent effects. Losing them in a crash costs only a repeat.
	Outcomes map[Key]Outcome
}

// Result is one planning pass.
type Result struct {
	// Change is nil if there is nothing to store.
	Change *maintenance.Change
	// Urgent means that work waits for the change. Otherwise it only reports, and can be put off briefly.
	Urgent bool
	// Effects are to be started now, whether or not the change is stored.
	Effects []Effect
	// Afterwards are to be tried once, after the change has been stored.
	Afterwards []Effect
	// Running holds the keys of the actions that should still be at work. Others are to be stopped.
	Running map[Key]bool

	// Wake is when time alone could change the plan, or zero.
	Wake     time.Time
	Interest Interest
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
	// Fleet means that a window waits for other clusters, and Probe that it waits for RBAC or for the API server's version.
	Fleet bool
	Probe bool
}

// Plan decides what happens next in one cluster.
func Plan(s *Snapshot, now time.Time) *Result {
	p := newPass(s, now)
	if !s.Rules.RestoreTime.IsZero() {
		return p.holdAll()
	}
	for _, l := range p.lanes {
		p.joinWave(l)
		p.resolve(l)
		p.turnBack(l)
		p.endWaiting(l)
		l.steering = p.atWork(l)
	}
	for _, l := range p.lanes {
		for _, u := range l.units() {
			p.advance(u)
		}
	}
	p.evict()
	p.breakDeadlock()
	p.admit()
	for _, l := range p.lanes {
		p.pace(l)
		p.runClusterSteps(l)
	}
	p.markNodes()
	p.dropHeadcounts()
	p.conclude()
	return p.result
}
