package lifecycle

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/steps"
)

// setUpPatience is how long a cluster stays set up for a next node that does not start.
const setUpPatience = time.Minute

// setUp reports whether the steps before the window's nodes are in effect, and otherwise has them run. They run again
// whenever work resumes after the steps that follow the nodes.
func (d *Driver) setUp(w *pass.Window) bool {
	if len(w.Booked().StepsIn(maintenance.PhaseBeforeNodes, maintenance.PhaseAfterNodes)) == 0 {
		return true
	}
	switch t, other := w.ClusterSteps, d.sameClusterSteps(w, maintenance.TearingDown); {
	case t != nil && t.Standing() == maintenance.TaskSkipped:
		return true
	case t != nil && t.State() == maintenance.TaskFailed:
		w.Block(d.Blocker(maintenance.TaskHasFailed, t.Name(),
			"%s No node starts until :retry, or :skip to go on without the cluster's steps.", t.Message))
		return false
	case t != nil && t.Stage != maintenance.Done:
		return t.Stage == maintenance.SetUp
	case other != nil:
		w.Block(d.Blocker(maintenance.WaitingForTurn, other.Name(),
			"Window %s is running the same steps after its nodes. This one follows.", other.Window.ID))
		return false
	case t == nil:
		w.Add(maintenance.NewClusterTask(w.ID, d.Cluster.ID, maintenance.ClusterStepsTask))
	}
	d.move(maintenance.SettingUp, w.ClusterSteps)
	w.Begin()
	return false
}

// sameClusterSteps finds another window's task, in one of the stages, that has the same steps after its nodes.
func (d *Driver) sameClusterSteps(w *pass.Window, stages ...maintenance.Stage) *pass.Task {
	ours := w.Booked().StepsIn(maintenance.PhaseAfterNodes)
	for _, other := range d.Windows {
		if t := other.ClusterSteps; t != nil && other != w && slices.Contains(stages, t.Stage) &&
			len(ours) > 0 && reflect.DeepEqual(t.Steps(maintenance.PhaseAfterNodes), ours) {
			return t
		}
	}
	return nil
}

// RunClusterSteps comes after the window's nodes have had their chance to start in this pass.
func (d *Driver) RunClusterSteps(w *pass.Window) {
	t := w.ClusterSteps
	if t == nil || t.Stored == nil {
		return
	}
	switch u := (pass.Unit{t}); {
	case t.Waiting() && t.SkippedBy != "":
		t.SetOutcome(skipped(t))
		d.move(maintenance.Releasing, t)
		d.move(maintenance.Done, t)
	// A retry first undoes what the failed try may have left.
	case t.Waiting(),
		t.Stage == maintenance.SettingUp && !steps.Busy(u) && !d.mayGoOn(w),
		t.Stage == maintenance.SetUp && d.nodesOver(w):
		d.tearDown(t)
	case t.Stage == maintenance.SettingUp:
		if done, failed := d.steps.Run(u, maintenance.PhaseBeforeNodes); failed != nil {
			t.SetOutcome(failed)
			d.tearDown(t)
		} else if done {
			d.move(maintenance.SetUp, t)
		}
	}
	for t.Stage == maintenance.TearingDown {
		switch done, failed := d.steps.Run(pass.Unit{t}, maintenance.PhaseAfterNodes); {
		case failed != nil:
			failed.Message = strings.TrimSpace(t.Message + " " + failed.Message)
			t.SetOutcome(failed)
		case done:
			d.move(maintenance.Done, t)
		default:
			return
		}
	}
}

// tearDown leaves the steps to another window that has the same ones and may still have nodes out.
func (d *Driver) tearDown(t *pass.Task) {
	steps.Abandon(t)
	d.move(maintenance.TearingDown, t)
	if other := d.sameClusterSteps(t.Window, maintenance.SettingUp, maintenance.SetUp); other != nil {
		t.Message = strings.TrimSpace(t.Message + " The steps after the nodes are left to window " + other.Window.ID +
			", which is still at work.")
		d.move(maintenance.Done, t)
	}
}

// mayGoOn reports whether the window has a node left that nothing but budgets and gates keeps from starting.
func (d *Driver) mayGoOn(w *pass.Window) bool {
	return w.Has(func(t *pass.Task) bool {
		return t.OnNode() && !t.Stage.Settled() && (t.Sight == pass.Unseen || d.judge.Stopped(t) == nil)
	})
}

// nodesOver reports whether the window has no node at work, and none that is about to start.
func (d *Driver) nodesOver(w *pass.Window) bool {
	since := w.ClusterSteps.StageTime
	for _, t := range w.Tasks {
		if t.OnNode() && t.InFlight() || t.Next || t.Examining() {
			return false
		}
		since = recurrence.Later(since, t.Times.End)
	}
	return !d.mayGoOn(w) || d.Reached(since.Add(setUpPatience))
}
