package forecast

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/order"
)

// pods says how long a share's drains take. Where a preflight has seen the pods, they queue at their budgets as they do
// for the planner's choice of order. Otherwise a drain takes as long as the cluster's have.
type pods struct {
	share  *share
	queues *order.Queues
	// on has the pods that have yet to leave each node.
	on map[string]*order.Node
	// replacing is how long each node's pods wait for the replacements that come first.
	replacing map[string]time.Duration
	// strays is the fraction of a pod that is owed to the waiting nodes, and landed counts those that they have had.
	strays float64
	landed int
}

func newPods(s *share, preflight *maintenance.Preflight) *pods {
	p := &pods{share: s, on: make(map[string]*order.Node, len(preflight.Nodes)), replacing: map[string]time.Duration{}}
	// By the time of a rollback, the pods are elsewhere.
	if len(s.jobs) == 0 || s.window.undoing() {
		return p
	}
	budgets := make([]order.Budget, len(preflight.Budgets))
	for i, budget := range preflight.Budgets {
		if budgets[i] = (order.Budget{Recovery: budget.StartUp, Width: budget.Width}); budget.Serial {
			budgets[i].Recovery += s.jobs[0].pace.of[stop]
		}
	}
	p.queues = order.NewQueues(budgets)
	for i := range preflight.Nodes {
		n := &preflight.Nodes[i]
		p.on[n.Name] = &order.Node{Budgets: n.Budgets[:len(n.Budgets):len(n.Budgets)], Pods: n.PodCount}
		if n.Replacing > 0 {
			p.replacing[n.Name] = n.Replacing
		}
	}
	return p
}

// drain returns when a job's node is empty.
func (p *pods) drain(j *job, from time.Time) time.Time {
	s, took, leaving := p.share, j.pace.of, p.on[j.Node]
	switch {
	case j.Kind != maintenance.NodeTask || !s.window.spec.Drains():
		return from
	case leaving == nil && j.tries == 0:
		return from.Add(took[drain])
	case leaving == nil || leaving.Pods == 0:
		return from.Add(took[lead])
	}
	// The queues count from before anything that is at work began.
	base := s.window.run.origin.Add(-month)
	last, replaced := p.queues.Serve(leaving, from.Add(took[lead]+p.replacing[j.Node]).Sub(base))
	j.replaced = base.Add(replaced)
	p.land(leaving)
	*leaving = order.Node{}
	return base.Add(last + took[stop])
}

// land puts on the waiting nodes those pods that have nowhere better to go, and so will move again.
func (p *pods) land(leaving *order.Node) {
	s := p.share
	clean := len(s.cluster.nodes) - s.waiting - s.cluster.budgets.busy - 1
	if s.waiting == 0 || s.shape.StandIns || clean > 0 && !s.window.spec.Drain.DisableSteering {
		return
	}
	for i := range leaving.Pods {
		if p.strays += float64(s.waiting) / float64(s.waiting+max(clean, 0)); p.strays < 1 {
			continue
		}
		p.strays, p.landed = p.strays-1, p.landed+1
		// The jobs that still wait are about the last in the order.
		if to := p.on[s.jobs[len(s.jobs)-1-p.landed%s.waiting].Node]; to != nil && to != leaving {
			if to.Pods++; i < len(leaving.Budgets) {
				to.Budgets = append(to.Budgets, leaving.Budgets[i])
			}
		}
	}
}
