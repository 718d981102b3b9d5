package planner

import (
	"maps"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// defaultShare is how many of a cluster's nodes its windows may hold together where no policy says.
const defaultShare maintenance.Amount = "20%"

// clusterUsage is how much of that default budget is taken.
type clusterUsage struct {
	held map[string]bool
	// limit is the default, or the largest maxUnavailable of the windows that hold those nodes.
	limit int
	// full is the last blocker, and fullFor the numbers in it. Thousands of tasks may ask.
	full    *maintenance.Blocker
	fullFor [2]int
}

// unbounded reports whether the task takes a node out of service that no policy's maxUnavailable counts.
func (p *pass) unbounded(it *item) bool {
	return it.Kind == maintenance.NodeTask && !p.offset(it) &&
		!slices.ContainsFunc(p.policies, func(rule *policy) bool { return rule.MaxUnavailable != "" && rule.binds(it) })
}

func (p *pass) clusterUsage() *clusterUsage {
	if p.usage == nil {
		p.usage = &clusterUsage{held: map[string]bool{}, limit: defaultShare.Of(len(p.Inventory.Nodes))}
		for _, it := range p.holders {
			p.countInCluster(it)
		}
	}
	return p.usage
}

func (p *pass) countInCluster(it *item) {
	if p.unbounded(it) {
		used := p.clusterUsage()
		used.held[it.Node], used.limit = true, max(used.limit, it.lane.mostAtOnce())
	}
}

// mostAtOnce is the window's maxUnavailable as a number of nodes.
func (l *lane) mostAtOnce() int {
	if l.most == 0 {
		nodes := 0
		for _, it := range l.items {
			if it.Kind == maintenance.NodeTask && !it.Undoes() {
				nodes++
			}
		}
		if l.most = l.spec.MaxUnavailable.Of(nodes); l.spec.Together {
			l.most = nodes
		}
	}
	return l.most
}

// overCluster keeps many small windows from taking out what no one window was allowed to.
func (p *pass) overCluster(u unit) *maintenance.Blocker {
	used, more := p.clusterUsage(), 0
	for _, it := range u {
		if !used.held[it.Node] && p.unbounded(it) {
			more++
		}
	}
	limit := max(used.limit, u[0].lane.mostAtOnce())
	if more == 0 || len(used.held)+more <= limit+u[0].lane.spec.ExtraSlots {
		return nil
	}
	if numbers := [2]int{limit, len(used.held)}; used.fullFor != numbers {
		used.fullFor, used.full = numbers, new(p.blocker(maintenance.ClusterBudgetFull, p.clusterSubject(),
			"The windows of cluster %s may together hold %d of its nodes, and hold %s. Work goes on when enough are back. "+
				"To allow more, set maxUnavailable in a policy for the cluster, or raise this window's.",
			p.Cluster.ID, limit, maintenance.Some(slices.Sorted(maps.Keys(used.held)))))
	}
	return used.full
}
