package forecast

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

// budgets counts what a cluster's tasks have taken, as rules.Budgets does in a pass.
type budgets struct {
	cluster  *cluster
	policies []*policyBudget
	// busy counts all tasks at work, and controlPlane those on such nodes.
	busy, controlPlane int
	// shared counts the nodes out that no policy counts, of which there may be sharedLimit.
	shared, sharedLimit int
}

type policyBudget struct {
	*maintenance.Policy
	// size and down count the policy's nodes, and are zero until counted.
	size, down, out int
	zones           map[string]int
	disrupted       time.Time
	fleet           []string
}

func newBudgets(c *cluster) budgets {
	b, fleet := budgets{cluster: c}, c.run.fleet
	for _, policy := range fleet.Rules.Policies {
		if policy.Covers(c.Cluster) {
			b.policies = append(b.policies, &policyBudget{
				Policy: policy, zones: map[string]int{}, disrupted: fleet.Disruptions[c.ID][policy.ID],
			})
		}
	}
	return b
}

func (b *policyBudget) zone(p *pool) string {
	if b.MaxZones == 0 {
		return ""
	}
	return p.labels[cmp.Or(b.TopologyKey, maintenance.DefaultTopologyKey)]
}

// room is how many nodes the policy lets a window take, beside those that are down. It may be none, or less.
func (b *budgets) room(policy *policyBudget, spec *maintenance.WindowSpec) int {
	if policy.size == 0 {
		for _, n := range b.cluster.nodes {
			if slices.Contains(b.cluster.poolOf(n).policies, policy) {
				if policy.size++; n.down {
					policy.down++
				}
			}
		}
	}
	return policy.MaxUnavailable.Of(policy.size) + spec.ExtraSlots - policy.down
}

func (b *budgets) findWidest(active []*share) {
	b.sharedLimit = rules.DefaultShare.Of(len(b.cluster.nodes))
	for _, s := range active {
		if s.sharing > 0 {
			b.sharedLimit = max(b.sharedLimit, s.shape.Width)
		}
	}
}

// refusal names the budget that starting the unit would exceed. It is empty if there is none.
func (b *budgets) refusal(s *share, unit []*job) cause {
	c, first := b.cluster, unit[0].node
	switch {
	case c.whole.holder != nil:
		return cause{maintenance.ControlPlaneBusy, c.whole.holder.window}
	case first == c.whole && b.busy > 0, first.pool.controlPlane && b.controlPlane > 0:
		return cause{reason: maintenance.ControlPlaneBusy}
	}
	for _, policy := range b.policies {
		if slices.ContainsFunc(unit, policy.binds) {
			if reason := b.overPolicy(policy, s, unit); reason != "" {
				return cause{reason, policy.Policy}
			}
		}
	}
	more := count(unit, func(j *job) bool { return s.costs(j) && j.node.pool.shares })
	if limit := max(b.sharedLimit, s.shape.Width) + s.window.spec.ExtraSlots; exceeds(b.shared, more, limit) {
		return cause{reason: maintenance.ClusterBudgetFull}
	}
	return cause{}
}

// exceeds lets anything go when nothing is out. What could not even then waits for a person, which is an unknown.
func exceeds(out, more, limit int) bool { return more > 0 && out > 0 && out+more > limit }

func count(unit []*job, match func(*job) bool) (n int) {
	for _, j := range unit {
		if match(j) {
			n++
		}
	}
	return n
}

func (b *policyBudget) binds(j *job) bool { return slices.Contains(j.node.pool.policies, b) }

func (b *budgets) overPolicy(policy *policyBudget, s *share, unit []*job) maintenance.Reason {
	c := b.cluster
	more := count(unit, func(j *job) bool { return policy.binds(j) && s.costs(j) && !j.node.down })
	opensZone := func(j *job) bool {
		return policy.binds(j) && s.costs(j) && policy.zones[policy.zone(j.node.pool)] == 0
	}
	switch next := policy.disrupted.Add(policy.MinInterval); {
	case policy.MaxUnavailable != "" && exceeds(policy.out, more, b.room(policy, s.window.spec)):
		return maintenance.PolicyBudgetFull
	case policy.MaxZones > 0 && len(policy.zones) >= policy.MaxZones && slices.ContainsFunc(unit, opensZone):
		return maintenance.ZoneBudgetFull
	case policy.MaxClusters > 0 && b.busy == 0 && b.busyClusters(policy) >= policy.MaxClusters:
		if !c.queued {
			c.queued, c.run.queued = true, append(c.run.queued, c)
		}
		return maintenance.FleetBudgetFull
	case policy.MinInterval > 0 && next.After(c.run.now):
		c.wake(next)
		return maintenance.MinIntervalPending
	default:
		return ""
	}
}

func (b *budgets) busyClusters(policy *policyBudget) (busy int) {
	r := b.cluster.run
	if policy.fleet == nil {
		policy.fleet = r.fleet.Rules.Covered(&policy.Scope)
	}
	for _, id := range policy.fleet {
		if other := r.clusters[id]; other != nil && !other.idle() {
			busy++
		}
	}
	return busy
}

// change counts a job that starts with weight 1, and one that ends with -1.
func (b *budgets) change(s *share, j *job, weight int, at time.Time) {
	p := j.node.pool
	if b.busy += weight; p.controlPlane {
		b.controlPlane += weight
	}
	if s.costs(j) && p.shares {
		b.shared, s.sharing, b.sharedLimit = b.shared+weight, s.sharing+weight, max(b.sharedLimit, s.shape.Width)
	}
	for _, policy := range p.policies {
		if at.After(policy.disrupted) {
			policy.disrupted = at
		}
		if !s.costs(j) {
			continue
		}
		if !p.down {
			policy.out += weight
		}
		if policy.zones[policy.zone(p)] += weight; policy.zones[policy.zone(p)] == 0 {
			delete(policy.zones, policy.zone(p))
		}
	}
}
