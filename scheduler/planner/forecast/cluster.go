package forecast

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// cluster is one cluster's nodes, and the windows that take turns on them.
type cluster struct {
	*maintenance.Cluster
	run     *run
	nodes   map[string]*node
	budgets budgets
	// selectors are those of the rules for some of its nodes.
	selectors []selector
	pools     map[string]*pool
	// whole stands in for a node in work on the cluster as a whole.
	whole *node

	// active are the shares whose turn has come.
	active          []*share
	stirred, queued bool
	alarms          map[time.Time]bool
}

type selector struct {
	text string
	labels.Selector
}

type node struct {
	name   string
	labels map[string]string
	// down means cordoned or not Ready, though no task is at work on it. failed is the task that has left it so.
	down   bool
	failed *maintenance.Task
	holder *share
	pool   *pool

	wishes  []*wishes
	wishKey string
}

// pool is the nodes of a cluster that all rules treat alike.
type pool struct {
	labels map[string]string
	// matches has the node selectors that pick it.
	matches            []string
	policies           []*policyBudget
	controlPlane, down bool
	// shares means that no policy's maxUnavailable counts it.
	shares    bool
	calendars map[maintenance.ChangeType]*calendar
}

// cluster is nil for one that has been deleted.
func (r *run) cluster(id string) *cluster {
	rules := r.fleet.Rules
	if c := r.clusters[id]; c != nil || rules.Clusters[id] == nil {
		return c
	}
	c := &cluster{
		Cluster: rules.Clusters[id], run: r, nodes: make(map[string]*node, len(r.fleet.Nodes[id])),
		pools: map[string]*pool{}, alarms: map[time.Time]bool{}, whole: &node{},
	}
	for _, status := range r.fleet.Nodes[id] {
		c.nodes[status.Node] = &node{
			name: status.Node, labels: status.Labels, down: status.Unschedulable || !status.Ready,
		}
	}
	c.addWishes(r.fleet.Wishes[id])
	note := func(scope *maintenance.Scope) {
		known := slices.ContainsFunc(c.selectors, func(s selector) bool { return s.text == scope.NodeSelector })
		if scope.NodeSelector != "" && !known && scope.Covers(c.Cluster) {
			c.selectors = append(c.selectors, selector{scope.NodeSelector, maintenance.Selector(scope.NodeSelector)})
		}
	}
	for _, policy := range rules.Policies {
		note(&policy.Scope)
	}
	for _, exclusion := range rules.Exclusions {
		if exclusion.MayLast(r.origin) {
			note(&exclusion.Scope)
		}
	}
	c.budgets, r.clusters[id] = newBudgets(c), c
	return c
}

// node makes one up for a name that the cluster does not have.
func (c *cluster) node(name string) *node {
	if name == "" {
		return c.whole
	}
	if c.nodes[name] == nil {
		c.nodes[name] = &node{name: name}
	}
	return c.nodes[name]
}

// noteFailures finds the nodes that are out for the window's sake. Those at work come back, and failed ones do not.
func (r *run) noteFailures(booked *maintenance.Booked) {
	for _, t := range booked.Tasks {
		if c := r.cluster(t.Cluster); c != nil && t.Holds() {
			n := c.node(t.Node)
			if n.down = t.Stage == maintenance.Stuck; n.down {
				n.failed = t
			}
		}
	}
}

func (c *cluster) poolOf(n *node) *pool {
	if n.pool != nil {
		return n.pool
	}
	p := &pool{labels: n.labels, down: n.down, controlPlane: (&inventory.Node{Labels: n.labels}).ControlPlane()}
	key := []string{n.labels[maintenance.DefaultTopologyKey], flag(p.down), flag(p.controlPlane), flag(n == c.whole)}
	for _, s := range c.selectors {
		if n != c.whole && s.Matches(labels.Set(n.labels)) {
			p.matches = append(p.matches, s.text)
		}
	}
	for _, policy := range c.budgets.policies {
		if policy.NodeSelector == "" || slices.Contains(p.matches, policy.NodeSelector) {
			p.policies, key = append(p.policies, policy), append(key, policy.zone(p))
		}
	}
	p.shares = !slices.ContainsFunc(p.policies, func(b *policyBudget) bool { return b.MaxUnavailable != "" })
	id := strings.Join(append(key, p.matches...), "\x00")
	n.pool = cmp.Or(c.pools[id], p)
	c.pools[id] = n.pool
	return n.pool
}

func flag(set bool) string {
	if set {
		return "y"
	}
	return "n"
}

func (c *cluster) calendar(p *pool, change maintenance.ChangeType) *calendar {
	if p.calendars[change] == nil {
		if p.calendars == nil {
			p.calendars = map[maintenance.ChangeType]*calendar{}
		}
		rules := c.run.fleet.Rules.Restrictions(c.Cluster, change, func(nodeSelector string) bool {
			return slices.Contains(p.matches, nodeSelector)
		})
		p.calendars[change] = c.run.hours.calendar(rules)
	}
	return p.calendars[change]
}

func (c *cluster) stir() {
	if !c.stirred {
		c.stirred, c.run.stirred = true, append(c.run.stirred, c)
	}
}

// wake stirs the cluster at a time, if that is still to come.
func (c *cluster) wake(t time.Time) {
	if t.After(c.run.now) && !c.alarms[t] {
		c.alarms[t] = true
		c.run.at(t, c.stir)
	}
}

func (c *cluster) idle() bool { return c.budgets.busy == 0 }

// demand is what the budgets see of a share whose jobs are all alike.
type demand struct {
	pool         *pool
	width, extra int
	standIns     bool
}

// admit serves the windows in the planner's turn, until none can start anything.
func (c *cluster) admit() {
	c.active = slices.DeleteFunc(c.active, func(s *share) bool { return s.done })
	c.budgets.findWidest(c.active)
	for _, s := range c.active {
		s.urgency = s.window.urgency()
	}
	slices.SortFunc(c.active, compareTurns)
	// Budgets only fill up from here on, and thousands of windows may wait for the same one.
	refused := map[demand]cause{}
	// again has the shares that have started something, in their turn.
	for rest, again := c.active, []*share(nil); len(rest)+len(again) > 0; {
		var s *share
		if len(again) > 0 && (len(rest) == 0 || compareTurns(again[0], rest[0]) < 0) {
			s, again = again[0], again[1:]
		} else {
			s, rest = rest[0], rest[1:]
		}
		var asks demand
		if len(s.queues) == 1 && !s.shape.Waits() {
			asks = demand{s.queues[0].pool, s.shape.Width, s.window.spec.ExtraSlots, s.shape.StandIns}
			if why := refused[asks]; !why.none() && why == s.queues[0].waits.current {
				continue
			}
		}
		switch unit, reserves := s.next(); {
		case reserves:
			for _, behind := range slices.Concat(rest, again) {
				behind.waitBehind(s)
			}
			return
		case unit != nil:
			s.start(unit)
			at, _ := slices.BinarySearchFunc(again, s, compareTurns)
			again = slices.Insert(again, at, s)
		case asks.pool != nil && s.queues[0].waits.current.budget():
			refused[asks] = s.queues[0].waits.current
		}
	}
}

// compareTurns is the planner's order, but that a window which waits for a person takes nothing from the others.
func compareTurns(a, b *share) int {
	if order := cmp.Or(b.urgency-a.urgency, a.busy-b.busy, a.served.Compare(b.served)); order != 0 {
		return order
	}
	return strings.Compare(a.window.ID, b.window.ID)
}
