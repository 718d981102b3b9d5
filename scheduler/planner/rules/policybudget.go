package rules

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// policyBudget is how much of one policy's budgets is taken in this cluster.
type policyBudget struct {
	*pass.Policy
	pass *pass.Pass
	// out has the nodes that are held, cordoned or not Ready, and zones the topology values of the held ones.
	nodeBudget
	zones map[string]bool
	fleet maintenance.FleetLimit
	// started means that this pass has picked a node under the policy.
	started bool
}

// count fills in the budget when it is first needed.
func (b *policyBudget) count() *policyBudget {
	if b.out != nil {
		return b
	}
	b.out, b.zones, b.fleet.Max = map[string]bool{}, map[string]bool{}, b.MaxClusters
	size := 0
	for _, node := range b.pass.Inventory.Nodes {
		if b.MaxUnavailable != "" && b.Includes(node) {
			if size++; node.Unschedulable || !node.Ready {
				b.out[node.Name] = true
			}
		}
	}
	b.limit = b.MaxUnavailable.Of(size)
	for _, t := range b.pass.Holders {
		switch {
		case !t.OnNode() || !b.Binds(t) && t.Labels() != nil:
		case t.HasStandIn():
			delete(b.out, t.Node)
		default:
			b.out[t.Node], b.zones[b.zone(t)] = true, true
		}
	}
	if b.MaxClusters > 0 {
		b.fleet.Clusters = b.pass.Rules.Covered(&b.Scope)
	}
	return b
}

func (b *policyBudget) topologyKey() string {
	return cmp.Or(b.TopologyKey, maintenance.DefaultTopologyKey)
}

// zone is still that of a node which is away being reimaged.
func (b *policyBudget) zone(t *pass.Task) string {
	if t.Labels() == nil {
		return "that of node " + t.Node
	}
	return t.Labels()[b.topologyKey()]
}

func (b *policyBudget) take(t *pass.Task) {
	// A node that is out and has a successor frees its place only once the hold on it is stored.
	if b.count().started = true; costs(t) {
		b.out[t.Node], b.zones[b.zone(t)] = true, true
	}
	same := func(limit maintenance.FleetLimit) bool { return reflect.DeepEqual(limit, b.fleet) }
	if change := b.pass.Change; b.MaxClusters > 0 && !slices.ContainsFunc(change.FleetLimits, same) {
		change.FleetLimits = append(change.FleetLimits, b.fleet)
	}
}

func (b *policyBudget) block(reason maintenance.Reason, format string, args ...any) *maintenance.Blocker {
	return b.pass.Blocker(reason, "policies/"+b.ID, "Policy %s %s", pass.Titled(b.ID, b.Title),
		fmt.Sprintf(format, args...))
}

// exceeded is told whether the cluster is busy already.
func (b *policyBudget) exceeded(u pass.Unit, busy bool) *maintenance.Blocker {
	if !u.Any(b.Binds) {
		return nil
	}
	b.count()
	return cmp.Or(b.overNodes(u), b.overZones(u), b.overFleet(busy), b.tooSoon(u))
}

func (b *policyBudget) counts(t *pass.Task) bool { return b.Binds(t) && costs(t) }

func (b *policyBudget) overNodes(u pass.Unit) *maintenance.Blocker {
	if b.MaxUnavailable == "" {
		return nil
	}
	return b.nodeBudget.exceeded(u, b.limit, b.counts, func(out string) *maintenance.Blocker {
		return b.block(maintenance.PolicyBudgetFull, "allows %d unavailable nodes, and %d are held, cordoned or not "+
			"Ready (%s). Work goes on when enough are back; an admin can grant extraSlots.",
			b.limit, len(b.out), cmp.Or(out, "none"))
	})
}

func (b *policyBudget) overZones(u pass.Unit) *maintenance.Blocker {
	var more []string
	for _, t := range u {
		if b.MaxZones > 0 && t.Sight == pass.Seen && b.counts(t) && !b.zones[b.zone(t)] &&
			!slices.Contains(more, b.zone(t)) {
			more = append(more, b.zone(t))
		}
	}
	if len(more) == 0 || len(b.zones)+len(more) <= b.MaxZones {
		return nil
	}
	return b.block(maintenance.ZoneBudgetFull,
		"allows work in %d values of %s at once, and these have work: %q. The others follow.",
		b.MaxZones, b.topologyKey(), slices.Sorted(maps.Keys(b.zones)))
}

func (b *policyBudget) overFleet(busy bool) *maintenance.Blocker {
	// The snapshot's list is read now and then, but what this cluster holds is known exactly.
	if b.MaxClusters == 0 || busy {
		return nil
	}
	others := b.fleet.Others(b.pass.Cluster.ID, b.pass.Busy)
	if len(others) < b.MaxClusters {
		return nil
	}
	b.pass.Result.Interest.Fleet = true
	slices.Sort(others)
	return b.block(maintenance.FleetBudgetFull,
		"allows work in %d clusters at once, and these have work: %s. This cluster follows.",
		b.MaxClusters, maintenance.Some(others))
}

func (b *policyBudget) tooSoon(u pass.Unit) *maintenance.Blocker {
	// For a node that parks, the disruption is its drain and not its cordon.
	disrupts := func(t *pass.Task) bool {
		return b.Binds(t) && (t.Stage == maintenance.Parked || !t.Parks() && !t.Holds())
	}
	if b.MinInterval == 0 || !u.Any(disrupts) {
		return nil
	}
	last := cmp.Or(b.pass.Change.Disruptions[b.ID], b.pass.Disruptions[b.ID])
	if b.started {
		last = b.pass.Now
	}
	if next := last.Add(b.MinInterval); !b.pass.Reached(next) {
		return b.block(maintenance.MinIntervalPending,
			"keeps %s between disruptions, so the next may start at %s.",
			timetext.FormatDuration(b.MinInterval), maintenance.Stamp(next))
	}
	return nil
}
