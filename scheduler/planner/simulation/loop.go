package simulation

import (
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// fleetInterval is longer than the scheduler's, since nothing but the cost of a history depends on it.
const fleetInterval = 20 * time.Second

// Each kind of object has a watch of its own, so one kind can run ahead of another.
type stream int

const (
	nodeStream stream = iota
	podStream
	budgetStream
	streams
)

// touch says what a change to the cache was about.
type touch struct {
	nodes bool
	node  string
}

// loop is one replica's work on one cluster, until it crashes. It has no slow tick, so a wake-up that
// the planner forgets to ask for shows as a history that does not end.
type loop struct {
	c *cluster
	// cache is nil while the cluster cannot be watched. arrival is when each stream will have caught up.
	cache   *inventory.Inventory
	arrival [streams]time.Time

	rules    *maintenance.Rules
	work     []*maintenance.Work
	outdated bool
	// wakeUps counts those that are on their way.
	wakeUps  int
	outcomes map[effect.Key]effect.Outcome
	running  map[effect.Key]bool
	interest pass.Interest
	sleep    pass.Sleep
	// engaged means that a turn is due or under way, and again that there has been news since it began.
	engaged, again bool
	alarm          time.Time
}

func (c *cluster) startLoop() {
	c.loop = &loop{c: c, outdated: true, outcomes: map[effect.Key]effect.Outcome{}}
	if c.trouble == 0 {
		c.loop.relist()
		return
	}
	// The database answers long before the caches have filled.
	c.loop.ring()
	c.loop.later(c.upTo(10*time.Second), c.loop.relist)
}

// later runs something unless the loop has crashed by then.
func (l *loop) later(delay time.Duration, do func()) {
	l.c.after(delay, func() {
		if l.c.loop == l {
			do()
		}
	})
}

func (l *loop) relist() {
	if l.cache, l.arrival = nil, [streams]time.Time{}; !l.c.down {
		l.cache = l.c.truth.Clone()
	}
	l.ring()
}

func (c *cluster) publish(s stream, about touch, change func(*inventory.Inventory)) {
	l := c.loop
	if l == nil || l.cache == nil {
		return
	}
	cache, delay := l.cache, max(c.latency(), l.arrival[s].Sub(c.now))
	l.arrival[s] = c.now.Add(delay)
	l.later(delay, func() {
		change(cache)
		if about.nodes || l.engaged || l.interest.AllWorkloads || l.interest.Namespaces[namespace] ||
			about.node != "" && l.interest.Nodes[about.node] {
			l.ring()
		}
	})
}

// learn takes in a node from a direct answer, ahead of the watch.
func (l *loop) learn(node *inventory.Node) {
	if l.cache != nil && node != nil {
		if old := l.cache.Nodes[node.Name]; old != nil && old.UID == node.UID && old.Version < node.Version {
			l.cache.PutNode(node)
		}
	}
}

// wakeUp tells the cluster's loop that the database has changed.
func (c *cluster) wakeUp() {
	if l := c.loop; l != nil {
		l.wakeUps++
		l.later(c.latency(), func() {
			l.wakeUps--
			l.outdated = true
			l.ring()
		})
	}
}

func (l *loop) ring() {
	if l.again = true; !l.engaged {
		l.engaged = true
		l.later(l.c.latency(), l.turn)
	}
}

func (l *loop) snapshot() *planner.Snapshot {
	c := l.c
	if l.outdated {
		l.rules, l.work, l.outdated = c.store.rules, c.store.work(c.id), false
	}
	snapshot := &planner.Snapshot{
		Installation: installation, Cluster: l.rules.Clusters[c.id], Rules: l.rules, Inventory: l.cache, Work: l.work,
		Disruptions: c.store.disruptions[c.id], Headcounts: c.store.headcounts[c.id], Busy: c.store.busy(),
		OwnerDelays: c.store.ownerDelays[c.id], Outcomes: l.outcomes, Sleep: l.sleep,
	}
	if l.cache == nil {
		snapshot.Unseen = "connection refused"
	}
	return snapshot
}

func (l *loop) turn() {
	c := l.c
	l.again = false
	maps.DeleteFunc(l.outcomes, func(_ effect.Key, outcome effect.Outcome) bool { return outcome.Spent(c.now) })
	snapshot := l.snapshot()
	result := c.plan(snapshot, c.now)
	c.passes++
	pass := &planned{c: c, at: c.now, snapshot: snapshot, result: result}
	c.checker.see(pass)
	l.interest, l.running, l.sleep = result.Interest, result.Running, result.Sleep
	for _, e := range result.Effects {
		l.start(e)
	}
	l.setAlarm(result)
	if result.Change == nil {
		if l.engaged = false; l.resting(result) {
			c.checker.see(rested{c})
		}
		return
	}
	pass.unavailable = unavailable(l.cache)
	// A commit that has been sent goes through even if its sender dies, unless the lease has moved by then.
	c.after(c.latency(), func() {
		if c.loop == l || c.loop == nil {
			l.commit(pass)
		}
	})
}

func (l *loop) commit(pass *planned) {
	c, change := l.c, pass.result.Change
	if c.chance(c.trouble/2) || c.store.stale(c.id, change) {
		c.detail("%s: the commit is refused", c.id)
		l.outdated = true
	} else {
		c.checker.see(committing{pass})
		c.store.commit(c.id, change)
		l.work = slices.Clone(l.work)
		for _, part := range change.Windows {
			l.work[slices.Index(l.work, part.From)] = c.store.find(part.From.Window.ID).work(c.id)
		}
		l.work = slices.DeleteFunc(l.work, func(work *maintenance.Work) bool { return work == nil })
	}
	l.later(0, l.turn)
}

func (l *loop) setAlarm(result *planner.Result) {
	at := result.Wake
	if poll := l.c.now.Add(fleetInterval); result.Interest.Fleet && (at.IsZero() || poll.Before(at)) {
		at = poll
	}
	if !at.Equal(l.alarm) && !at.IsZero() && at.Sub(epoch) <= horizon {
		l.later(at.Sub(l.c.now), func() {
			if l.alarm.Equal(at) {
				l.ring()
			}
		})
	}
	l.alarm = at
}

// resting reports whether the loop knows all there is to know, and has nothing to do for longer than
// any pause between retries.
func (l *loop) resting(result *planner.Result) bool {
	now := l.c.now
	if l.cache == nil || l.wakeUps > 0 || !result.Wake.IsZero() && result.Wake.Sub(now) <= 10*time.Second {
		return false
	}
	for _, outcome := range l.outcomes {
		if _, isRun := outcome.Pending.(effect.RunAction); outcome.Pending != nil && !isRun {
			return false
		}
	}
	return !slices.ContainsFunc(l.arrival[:], func(at time.Time) bool { return !at.Before(now) })
}

// unavailable names the nodes that are known to be cordoned or not Ready.
func unavailable(cache *inventory.Inventory) (names []string) {
	if cache != nil {
		for name, node := range cache.Nodes {
			if node.Unschedulable || !node.Ready {
				names = append(names, name)
			}
		}
	}
	return names
}
