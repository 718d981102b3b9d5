package planner

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// usage is how much of one policy's budgets is taken in this cluster.
type usage struct {
	limit int
	// out has the nodes that are held, cordoned or not Ready, and zones the topology values of the held ones.
	out   map[string]bool
	zones map[string]bool
	// started means that this pass has picked a node under the policy.
	started bool
	fleet   maintenance.FleetLimit
	// full is the blocker for when fullAt nodes are out. It is kept because thousands of tasks may ask.
	full   *maintenance.Blocker
	fullAt int
}

func (p *pass) usageOf(rule *policy) *usage {
	if rule.usage != nil {
		return rule.usage
	}
	u := &usage{out: map[string]bool{}, zones: map[string]bool{}, fleet: maintenance.FleetLimit{Max: rule.MaxClusters}}
	size := 0
	if rule.MaxUnavailable != "" {
		for _, node := range p.Inventory.Nodes {
			if rule.includes(node) {
				size++
				if node.Unschedulable || !node.Ready {
					u.out[node.Name] = true
				}
			}
		}
	}
	for _, it := range p.holders {
		switch {
		case it.Kind != maintenance.NodeTask || !rule.binds(it) && (it.node != nil || it.Hold.Labels != nil):
		case p.offset(it):
			delete(u.out, it.Node)
		default:
			u.add(rule, it)
		}
	}
	u.limit = rule.MaxUnavailable.Of(size)
	if rule.MaxClusters > 0 {
		for _, id := range slices.Sorted(maps.Keys(p.Rules.Clusters)) {
			if rule.Covers(p.Rules.Clusters[id]) {
				u.fleet.Clusters = append(u.fleet.Clusters, id)
			}
		}
	}
	rule.usage = u
	return u
}

func (u *usage) add(rule *policy, it *item) {
	u.out[it.Node] = true
	if it.node != nil {
		u.zones[zoneOf(rule, it.node)] = true
	} else if zone, known := it.Hold.Topology[cmp.Or(rule.TopologyKey, maintenance.DefaultTopologyKey)]; known {
		u.zones[zone] = true
	} else {
		u.zones["that of node "+it.Node] = true
	}
}

// topology keeps a node's zones, which still have work while it is away being reimaged.
func (p *pass) topology(node *inventory.Node) map[string]string {
	zones := map[string]string{maintenance.DefaultTopologyKey: node.Labels[maintenance.DefaultTopologyKey]}
	for _, rule := range p.policies {
		if rule.TopologyKey != "" {
			zones[rule.TopologyKey] = zoneOf(rule, node)
		}
	}
	return zones
}

func zoneOf(rule *policy, node *inventory.Node) string {
	return node.Labels[cmp.Or(rule.TopologyKey, maintenance.DefaultTopologyKey)]
}

// take counts a task that is starting against every budget.
func (p *pass) take(q *queue, it *item) {
	if !it.Holds() && !p.inherits(it) {
		q.slots--
	}
	q.busy++
	q.served = p.now
	p.starting = append(p.starting, it)
	p.countInCluster(it)
	for _, rule := range p.policies {
		if !rule.binds(it) {
			continue
		}
		u := p.usageOf(rule)
		// A node that is out and has a successor frees its place only once the hold on it is stored.
		if u.started = true; it.Kind == maintenance.NodeTask && !p.offset(it) {
			u.add(rule, it)
		}
		if rule.MaxClusters > 0 && !slices.ContainsFunc(p.change.FleetLimits, func(limit maintenance.FleetLimit) bool {
			return limit.Max == u.fleet.Max && slices.Equal(limit.Clusters, u.fleet.Clusters)
		}) {
			p.change.FleetLimits = append(p.change.FleetLimits, u.fleet)
		}
	}
}

// overCapacity names a budget that starting the unit would exceed, or is nil.
func (p *pass) overCapacity(q *queue, u unit) *maintenance.Blocker {
	if lead := u[0]; lead.Kind == maintenance.NodeTask && !lead.Holds() && !p.inherits(lead) && q.slots <= 0 {
		return q.full(p)
	}
	if blocker := p.controlPlaneBusy(u); blocker != nil {
		return blocker
	}
	for _, rule := range p.policies {
		bound := u
		if !rule.selector.Empty() {
			bound = slices.DeleteFunc(slices.Clone(u), func(it *item) bool { return !rule.binds(it) })
		}
		if len(bound) == 0 {
			continue
		}
		if blocker := cmp.Or(p.overNodes(rule, bound), p.overZones(rule, bound), p.overFleet(rule), p.tooSoon(rule, bound)); blocker != nil {
			return blocker
		}
	}
	return p.overCluster(u)
}

func (q *queue) full(p *pass) *maintenance.Blocker {
	if q.fullBlocker == nil {
		way := "The next node starts when one is back."
		if q.has(func(it *item) bool { return it.Stage == maintenance.Stuck }) {
			way = "A failed task keeps its slot until :retry or :release."
		}
		q.fullBlocker = new(p.blocker(maintenance.WindowBudgetFull, q.window.Name(), "The window's maxUnavailable of %s is in use. %s", q.spec.MaxUnavailable, way))
	}
	return q.fullBlocker
}

// overNodes lets a node that is out already go ahead, even over the cap, since that costs nothing more.
func (p *pass) overNodes(rule *policy, u unit) *maintenance.Blocker {
	if rule.MaxUnavailable == "" || u[0].Kind != maintenance.NodeTask {
		return nil
	}
	used, more := p.usageOf(rule), 0
	for _, it := range u {
		if !used.out[it.Node] && !p.offset(it) {
			more++
		}
	}
	if more == 0 || len(used.out)+more <= used.limit+u[0].lane.spec.ExtraSlots {
		return nil
	}
	if used.full == nil || used.fullAt != len(used.out) {
		used.fullAt = len(used.out)
		used.full = new(p.blocker(maintenance.PolicyBudgetFull, rule.subject(),
			"Policy %s allows %d unavailable nodes, and %d are held, cordoned or not Ready (%s). Work goes on when enough are back; an admin can grant extraSlots.",
			titled(rule.ID, rule.Title), used.limit, len(used.out), cmp.Or(maintenance.Some(slices.Sorted(maps.Keys(used.out))), "none")))
	}
	return used.full
}

func (p *pass) overZones(rule *policy, u unit) *maintenance.Blocker {
	if rule.MaxZones == 0 || u[0].Kind != maintenance.NodeTask {
		return nil
	}
	used := p.usageOf(rule)
	var more []string
	for _, it := range u {
		if it.node != nil && !p.offset(it) {
			if zone := zoneOf(rule, it.node); !used.zones[zone] && !slices.Contains(more, zone) {
				more = append(more, zone)
			}
		}
	}
	if len(more) == 0 || len(used.zones)+len(more) <= rule.MaxZones {
		return nil
	}
	return new(p.blocker(maintenance.ZoneBudgetFull, rule.subject(), "Policy %s allows work in %d values of %s at once, and these have work: %q. The others follow.",
		titled(rule.ID, rule.Title), rule.MaxZones, cmp.Or(rule.TopologyKey, maintenance.DefaultTopologyKey), slices.Sorted(maps.Keys(used.zones))))
}

func (p *pass) overFleet(rule *policy) *maintenance.Blocker {
	if rule.MaxClusters == 0 {
		return nil
	}
	// Busy is read now and then, but what this cluster holds is known exactly.
	limit := p.usageOf(rule).fleet
	others := limit.Others(p.Cluster.ID, p.Busy)
	if p.held || len(others) < limit.Max {
		return nil
	}
	p.result.Interest.Fleet = true
	slices.Sort(others)
	return new(p.blocker(maintenance.FleetBudgetFull, rule.subject(), "Policy %s allows work in %d clusters at once, and these have work: %s. This cluster follows.",
		titled(rule.ID, rule.Title), rule.MaxClusters, maintenance.Some(others)))
}

// disrupts reports whether the task's next step is a new disruption. For a blue node that is the drain
// of its batch, not the cordon.
func (it *item) disrupts() bool {
	if it.blue() {
		return it.Stage == maintenance.Parked
	}
	return !it.Holds()
}

func (p *pass) tooSoon(rule *policy, u unit) *maintenance.Blocker {
	if rule.MinInterval == 0 || !slices.ContainsFunc(u, (*item).disrupts) {
		return nil
	}
	last := p.Disruptions[rule.ID]
	if p.change.Disruptions != nil {
		last = p.change.Disruptions[rule.ID]
	}
	if p.usageOf(rule).started {
		last = p.now
	}
	if p.reached(last.Add(rule.MinInterval)) {
		return nil
	}
	return new(p.blocker(maintenance.MinIntervalPending, rule.subject(), "Policy %s keeps %s between disruptions, so the next may start at %s.",
		titled(rule.ID, rule.Title), rule.MinInterval, maintenance.Stamp(last.Add(rule.MinInterval))))
}

// noteDisruption restarts the minimum intervals that a starting or ending task is under.
func (p *pass) noteDisruption(it *item) {
	for _, rule := range p.policies {
		if rule.MinInterval > 0 && rule.binds(it) {
			if p.change.Disruptions == nil {
				p.change.Disruptions = map[string]time.Time{}
				maps.Copy(p.change.Disruptions, p.Disruptions)
			}
			p.change.Disruptions[rule.ID] = p.now
		}
	}
}
