package simulation

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// roller begins to maintain every node.
type roller func(*cluster, rollShape) error

// withPlanner books one window for the real planner, with every default but that its hook restarts nothing.
func withPlanner(c *cluster, s rollShape) error {
	c.store.changeRules(func(rules *maintenance.Rules) {
		action := hook(mainHook)
		action.Timeout = 2*s.work + time.Minute
		rules.Actions[mainHook] = action
	})
	// The histories' hooks all take workTime, so this one is run here.
	c.plan = func(snapshot *planner.Snapshot, now time.Time) *planner.Result {
		result, l := planner.Plan(snapshot, now), c.loop
		result.Effects = slices.DeleteFunc(result.Effects, func(e effect.Effect) bool {
			_, isRun := e.(effect.RunAction)
			if key := e.Key(); isRun {
				l.outcomes[key] = l.outcomes[key].Started(e, now)
				l.later(s.work+2*c.latency(), func() { l.ended(key, effect.Answer{Result: &maintenance.Result{}}) })
			}
			return isRun
		})
		return result
	}
	c.startLoop()
	return c.store.book("roll", maintenance.WindowSpec{
		Scope: maintenance.Scope{Clusters: []string{c.id}}, AllNodes: true, Action: mainHook,
		MaxUnavailable: maintenance.Amount(strconv.Itoa(s.slots)),
	})
}

// deletionPoll is how often kubectl's library asks whether an evicted pod has gone.
const deletionPoll = time.Second

var (
	likeKubectl = withWorkers(5 * time.Second)
	likeLibrary = withWorkers(100 * time.Millisecond)
)

// withWorkers models kubectl's drain. A worker for each slot takes the next node by name, evicts all its pods at once,
// and asks again after a pause for each that is refused. Its requests take no time.
func withWorkers(retry time.Duration) roller {
	return func(c *cluster, s rollShape) error {
		waiting := slices.Sorted(maps.Keys(c.truth.Nodes))
		var takeNext func()
		takeNext = func() {
			if len(waiting) == 0 {
				return
			}
			name := waiting[0]
			waiting = waiting[1:]
			c.setCordon(name, true)
			c.drainByPolling(name, retry, func() {
				c.after(s.work, func() {
					c.setCordon(name, false)
					takeNext()
				})
			})
		}
		for range s.slots {
			takeNext()
		}
		return nil
	}
}

func (c *cluster) setCordon(name string, on bool) {
	before := c.truth.Nodes[name]
	after := c.editNode(name, func(node *inventory.Node) { node.Unschedulable = on })
	c.checker.see(written{c: c, before: before, after: after})
}

func (c *cluster) drainByPolling(node string, retry time.Duration, then func()) {
	pods := c.tenants(node)
	left := len(pods)
	if left == 0 {
		then()
	}
	for _, pod := range pods {
		accepted := func() bool { return c.evict(pod, false).Verdict != inventory.EvictionOverBudget }
		c.pollUntil(retry, accepted, func() {
			c.pollUntil(deletionPoll, func() bool { return c.current(pod) == nil }, func() {
				if left--; left == 0 {
					then()
				}
			})
		})
	}
}

// pollUntil asks now and then once an interval.
func (w *world) pollUntil(interval time.Duration, done func() bool, then func()) {
	if done() {
		then()
	} else {
		w.after(interval, func() { w.pollUntil(interval, done, then) })
	}
}
