package order

import (
	"math/rand/v2"
	"slices"
	"time"
)

const (
	// tick is the simulation's step, and stands in for the time that anything takes to be noticed.
	tick = 50 * time.Millisecond
	// capacity is how many pods fit on a node.
	capacity = 16
)

// shape is a cluster to roll.
type shape struct {
	nodes, slots int
	stop, work   time.Duration
	apps         []app
}

// app is one workload. A width of zero means that it has no budget.
type app struct {
	replicas, width int
	start           time.Duration
	stateful        bool
}

type machine struct {
	// pods has an index into shape.apps for each pod.
	pods        []int
	started     bool
	free        time.Duration
	emptied, up bool
}

// cluster is a roll under way. It knows what Solve cannot: that start-ups vary, and where evicted pods land.
type cluster struct {
	shape
	random   *rand.Rand
	now      time.Duration
	machines []*machine
	// out are the machines that hold a slot, oldest first.
	out []*machine
	// evicted and ready have, for each app, the times of the pods that are being replaced.
	evicted, ready [][]time.Duration
	// seen is each app's start-up as the planner would read it, to the second.
	seen     []time.Duration
	finished int
}

// chooser orders the nodes of a problem.
type chooser func(*Problem) []int

func byName(problem *Problem) []int {
	sequence := make([]int, len(problem.Nodes))
	for i := range sequence {
		sequence[i] = i
	}
	return sequence
}

// roll returns how long it takes to maintain every node. A seed gives the same placement to every chooser.
func roll(s shape, seed uint64, choose chooser) time.Duration {
	c := &cluster{shape: s, random: rand.New(rand.NewPCG(seed, 1))}
	c.evicted, c.ready = make([][]time.Duration, len(s.apps)), make([][]time.Duration, len(s.apps))
	for range s.nodes {
		c.machines = append(c.machines, &machine{})
	}
	for a, app := range s.apps {
		c.seen = append(c.seen,
			max((app.start+time.Duration(c.random.Int64N(int64(time.Second)))).Truncate(time.Second), time.Second))
		for range app.replicas {
			c.place(a)
		}
	}
	for ; c.finished < s.nodes; c.now += tick {
		c.out = slices.DeleteFunc(c.out, func(m *machine) bool {
			if m.up = m.emptied && m.free <= c.now; m.up {
				c.finished++
			}
			return m.up
		})
		c.admit(choose)
		c.evict()
	}
	return c.now
}

// place does as the Kubernetes scheduler: away from steered nodes first, then from siblings, then from load.
func (c *cluster) place(a int) {
	var best *machine
	least := 0.0
	for _, m := range c.machines {
		if m.started && !m.up {
			continue
		}
		cost := float64(len(m.pods)) + 1.5*c.random.Float64()
		if len(m.pods) >= capacity {
			cost += 1000
		}
		if !m.up {
			cost += 100
		}
		if slices.Contains(m.pods, a) {
			cost += 10
		}
		if best == nil || cost < least {
			best, least = m, cost
		}
	}
	best.pods = append(best.pods, a)
}

func (c *cluster) admit(choose chooser) {
	if len(c.out) == c.slots || len(c.out)+c.finished == c.nodes {
		return
	}
	waiting := slices.DeleteFunc(slices.Clone(c.machines), func(m *machine) bool { return m.started })
	problem := c.problem(waiting)
	for _, at := range choose(problem)[:problem.Free] {
		waiting[at].started, c.out = true, append(c.out, waiting[at])
	}
}

func (c *cluster) evict() {
	for a := range c.apps {
		for len(c.ready[a]) > 0 && c.ready[a][0] <= c.now {
			c.evicted[a], c.ready[a] = c.evicted[a][1:], c.ready[a][1:]
		}
	}
	for _, m := range c.out {
		m.pods = slices.DeleteFunc(m.pods, func(a int) bool {
			if app := c.apps[a]; app.width > 0 && len(c.ready[a]) >= app.width {
				return false
			}
			took := c.recovery(a, c.apps[a].start) + tick +
				time.Duration(c.random.Float64()*float64(c.apps[a].start)/10)
			c.evicted[a], c.ready[a] = append(c.evicted[a], c.now), append(c.ready[a], c.now+took)
			c.place(a)
			return true
		})
		if len(m.pods) == 0 && !m.emptied {
			m.emptied, m.free = true, c.now+c.service()
		}
	}
}

func (c *cluster) service() time.Duration { return c.stop + c.work + 4*tick }

func (c *cluster) recovery(a int, start time.Duration) time.Duration {
	if c.apps[a].stateful {
		return start + c.stop
	}
	return start
}

// problem is what the planner would make of the cluster.
func (c *cluster) problem(waiting []*machine) *Problem {
	problem := &Problem{Free: min(c.slots-len(c.out), len(waiting)), Service: c.service(), Refilling: c.finished == 0}
	if c.finished == 0 {
		problem.Service = 2 * time.Second
	}
	for a, app := range c.apps {
		budget := Budget{Recovery: c.recovery(a, c.seen[a]), Width: max(app.width, 1)}
		for _, evicted := range c.evicted[a][:min(len(c.evicted[a]), app.width)] {
			budget.Waits = append(budget.Waits, max(evicted+budget.Recovery-c.now, 0))
		}
		problem.Budgets = append(problem.Budgets, budget)
	}
	describe := func(m *machine) Node {
		guarded := slices.DeleteFunc(slices.Clone(m.pods), func(a int) bool { return c.apps[a].width == 0 })
		return Node{Pods: len(m.pods), Budgets: guarded}
	}
	for _, m := range waiting {
		problem.Nodes = append(problem.Nodes, describe(m))
	}
	for _, m := range c.out {
		problem.Busy = append(problem.Busy, Busy{Node: describe(m), Left: max(m.free-c.now, 0), Ours: true})
	}
	return problem
}

// randomShape draws a cluster of 12 to 48 nodes, each with 3 to 9 pods.
func randomShape(seed uint64) shape {
	random := rand.New(rand.NewPCG(seed, 2))
	between := func(least, most int) int { return least + random.IntN(most-least+1) }
	millis := func(least, most int) time.Duration { return time.Duration(between(least, most)) * time.Millisecond }
	s := shape{nodes: between(12, 48), stop: millis(500, 5000), work: millis(1000, 15000)}
	s.slots = between(2, s.nodes/4)
	slowest := between(2000, 25000)
	for pods := s.nodes * between(3, 9); pods > 0; {
		a := app{replicas: between(2, 9), start: millis(1000, slowest), stateful: random.IntN(5) == 0}
		a.width = []int{0, 1, 1, 1, max(a.replicas/3, 1)}[random.IntN(5)]
		s.apps, pods = append(s.apps, a), pods-a.replicas
	}
	return s
}
