// Package planner makes every choice that Drydock makes, and says why it waits when it does.
//
// Plan is a pure function of a snapshot and the time. It keeps nothing between calls: a plan says what to store and
// what to do, the scheduler stores and does it, and the results come back in the next snapshot. Planning again from the
// same snapshot gives the same plan.
//
// A plan's effects follow only from state that is already stored. When a pass moves a task on, that task's effects wait
// for the next pass, which is how intent is always stored first.
package planner

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/drain"
	"github.com/drydock-k8s/drydock/scheduler/planner/lifecycle"
	"github.com/drydock-k8s/drydock/scheduler/planner/marks"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rollout"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
)

type (
	// Snapshot is all that is known about one cluster.
	Snapshot = pass.Snapshot
	// Result is the plan that one pass makes.
	Result = pass.Result
)

// planning is one pass, and the parts that work on it. Each part knows only those above it.
type planning struct {
	*pass.Pass
	drainer *drain.Drainer
	marks   *marks.Marker
	judge   *rules.Judge
	driver  *lifecycle.Driver
	rollout *rollout.Rollout
}

func begin(s *Snapshot, now time.Time) *planning {
	p := &planning{Pass: pass.New(s, now)}
	pods := drain.NewPods(p.Pass)
	p.drainer, p.marks = &drain.Drainer{Pods: pods}, marks.New(pods)
	p.judge = rules.New(pods, p.marks)
	p.driver = lifecycle.New(p.judge, p.drainer, p.marks)
	p.rollout = rollout.New(p.judge, p.driver, pods, p.marks)
	return p
}

// Plan decides what happens next in one cluster.
func Plan(s *Snapshot, now time.Time) *Result {
	p := begin(s, now)
	if !s.Rules.RestoreTime.IsZero() {
		return p.afterRestore()
	}
	for _, w := range p.Windows {
		p.rollout.JoinWave(w)
		resolve(p.Pass, w)
		p.rollout.TurnBack(w)
		p.driver.EndWaiting(w)
		p.rollout.Steer(w)
	}
	for _, w := range p.Windows {
		for _, u := range w.Units() {
			p.driver.Advance(u)
		}
	}
	p.drainer.Evict(p.marks.SteeringPending)
	p.driver.BreakDeadlock()
	p.rollout.Admit()
	for _, w := range p.Windows {
		p.rollout.Tend(w)
		p.driver.RunClusterSteps(w)
	}
	p.marks.Write()
	p.drainer.DropHeadcounts()
	p.drainer.SettleDelays()
	p.conclude()
	return p.Result
}

// withTrial adds a window that has not begun, and has tasks for the nodes that it matches now.
func withTrial(s Snapshot, others []*maintenance.Work, w *maintenance.Window) *Snapshot {
	share, tasks := &maintenance.Share{Cluster: s.Cluster.ID}, Resolve(w, s.Cluster.ID, s.Inventory)
	s.Sleep = pass.Sleep{}
	s.Work = append(slices.Clip(others), &maintenance.Work{Window: w, Share: share, Tasks: tasks})
	return &s
}

// NeedsApproval reports whether a policy asks for approval of the window in this cluster. Without an inventory, a
// policy for some nodes is taken not to; the scheduler looks again when it has one.
func NeedsApproval(all *maintenance.Rules, w *maintenance.Window, cluster string, inv *inventory.Inventory) bool {
	if all.Clusters[cluster] == nil {
		return false
	}
	p := pass.New(withTrial(Snapshot{Cluster: all.Clusters[cluster], Rules: all, Inventory: inv}, nil, w), time.Time{})
	return rules.Approver(p, p.Windows[0]) != nil
}

// Stranded lists, for each node that the cluster could not do without, the pods that would fit nowhere else.
func Stranded(s *Snapshot, now time.Time) map[string][]maintenance.Blocker {
	w := &maintenance.Window{Spec: maintenance.WindowSpec{AllNodes: true, ChangeType: maintenance.Maintenance}}
	pods, stranded := drain.NewPods(pass.New(withTrial(*s, nil, w), now)), map[string][]maintenance.Blocker{}
	for _, t := range pods.Windows[0].Tasks {
		for _, blocker := range pods.Homeless(pass.Unit{t}, nil) {
			stranded[t.Node] = append(stranded[t.Node], *blocker)
		}
	}
	return stranded
}
