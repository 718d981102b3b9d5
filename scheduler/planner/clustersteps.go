package planner

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// setUpPatience is how long a cluster stays set up for a next node that does not start.
const setUpPatience = time.Minute

// setUp reports whether the steps before the lane's nodes are in effect, and otherwise has them run. They
// run again whenever work resumes after the steps that follow the nodes.
func (p *pass) setUp(l *lane) bool {
	it := l.clusterSteps
	if len(l.window.Spec.StepsIn(maintenance.PhaseBeforeNodes, maintenance.PhaseAfterNodes)) == 0 {
		return true
	}
	switch other := p.sameClusterSteps(l, maintenance.TearingDown); {
	case it != nil && it.Standing() == maintenance.TaskSkipped:
		return true
	case it != nil && it.State() == maintenance.TaskFailed:
		l.block(p.blocker(maintenance.TaskHasFailed, it.Name(), "%s No node starts until :retry, or :skip to go on without the cluster's steps.", it.Message))
		return false
	case it != nil && it.Stage != maintenance.Done:
		return it.Stage == maintenance.SetUp
	case other != nil:
		l.block(p.blocker(maintenance.WaitingForTurn, other.Name(), "Window %s is running the same steps after its nodes. This one follows.", other.Window))
		return false
	case it == nil:
		it = &item{Task: maintenance.NewClusterTask(l.window.ID, p.Cluster.ID, maintenance.ClusterStepsTask), lane: l}
		l.clusterSteps = it
	}
	p.move(it, maintenance.SettingUp)
	p.change.RulesRevision = p.Rules.Revision
	if l.share.BeginTime.IsZero() {
		l.share.BeginTime = p.now
	}
	return false
}

// sameClusterSteps finds another window's task, in one of the stages, that has the same steps after its nodes.
func (p *pass) sameClusterSteps(l *lane, stages ...maintenance.Stage) *item {
	steps := l.window.Spec.StepsIn(maintenance.PhaseAfterNodes)
	for _, other := range p.lanes {
		if it := other.clusterSteps; it != nil && other != l && slices.Contains(stages, it.Stage) && len(steps) > 0 && reflect.DeepEqual(it.steps(maintenance.PhaseAfterNodes), steps) {
			return it
		}
	}
	return nil
}

// runClusterSteps comes after the lane's nodes have had their chance to start in this pass.
func (p *pass) runClusterSteps(l *lane) {
	it := l.clusterSteps
	if it == nil || it.stored == nil {
		return
	}
	switch {
	case it.Stage == maintenance.Waiting && it.SkippedBy != "":
		p.setOutcome(it, &ending{outcome: maintenance.TaskSkipped, message: "Skipped by " + it.SkippedBy + "."})
		p.move(it, maintenance.Releasing)
		p.move(it, maintenance.Done)
	case it.Stage == maintenance.Waiting:
		// A retry first undoes what the failed try may have left.
		p.tearDown(it)
	case it.Stage == maintenance.SettingUp:
		p.runSetUp(it)
	case it.Stage == maintenance.SetUp && p.nodesOver(l):
		p.tearDown(it)
	}
	for it.Stage == maintenance.TearingDown {
		switch done, failed := p.runSteps(unit{it}, maintenance.PhaseAfterNodes); {
		case failed != nil:
			failed.message = strings.TrimSpace(it.Message + " " + failed.message)
			p.setOutcome(it, failed)
		case done:
			p.move(it, maintenance.Done)
		default:
			return
		}
	}
}

func (p *pass) runSetUp(it *item) {
	// A step that is running finishes first, unless it waits for a person.
	stepping := it.Run.Open()
	if (!stepping || it.Run.Action == maintenance.ActionManual && it.Run.Result == nil) && !p.mayGoOn(it.lane) {
		it.edit().Run.State = maintenance.RunClosed
		p.tearDown(it)
		return
	}
	if done, failed := p.runSteps(unit{it}, maintenance.PhaseBeforeNodes); failed != nil {
		p.setOutcome(it, failed)
		p.tearDown(it)
	} else if done {
		p.move(it, maintenance.SetUp)
	}
}

// tearDown leaves the steps to another window that has the same ones and may still have nodes out.
func (p *pass) tearDown(it *item) {
	p.move(it, maintenance.TearingDown)
	if other := p.sameClusterSteps(it.lane, maintenance.SettingUp, maintenance.SetUp); other != nil {
		it.Message = strings.TrimSpace(it.Message + " The steps after the nodes are left to window " + other.Window + ", which is still at work.")
		p.move(it, maintenance.Done)
	}
}

// mayGoOn reports whether the lane has a node left that nothing but budgets and gates keeps from starting.
func (p *pass) mayGoOn(l *lane) bool {
	return l.has(func(it *item) bool {
		return it.Kind == maintenance.NodeTask && !it.Stage.Settled() && (it.node == nil && p.Inventory == nil || p.heldUp(it) == nil)
	})
}

// nodesOver reports whether the lane has no node at work, and none that is about to start.
func (p *pass) nodesOver(l *lane) bool {
	since := l.clusterSteps.StageTime
	for _, it := range l.items {
		if it.Kind == maintenance.NodeTask && it.inFlight() || it.next {
			return false
		}
		since = recurrence.Later(since, it.Times.End)
	}
	return !p.mayGoOn(l) || p.reached(since.Add(setUpPatience))
}
