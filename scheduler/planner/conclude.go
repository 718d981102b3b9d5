package planner

import (
	"reflect"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// conclude turns the pass's working state into the change to store.
func (p *planning) conclude() {
	var unchanged []*pass.Window
	for _, w := range p.Windows {
		if watching := p.driver.ReportPart(w); !watching {
			p.finishShare(w)
		}
		w.Share.SoakEnd = w.SoakEnd
		p.storeBlockers(w)
		if len(w.Blocked) > 0 || w.Has((*pass.Task).InFlight) {
			p.judge.Gates.Watch(w)
		}
		var tasks []maintenance.TaskChange
		for _, task := range w.Dropped {
			tasks = append(tasks, maintenance.TaskChange{Before: task})
		}
		for _, t := range w.AllTasks() {
			if t.Task != t.Stored && !reflect.DeepEqual(t.Task, t.Stored) {
				tasks = append(tasks, maintenance.TaskChange{Before: t.Stored, After: t.Task})
				p.Result.Urgent = p.Result.Urgent || urgentTask(t)
			}
		}
		if len(tasks) > 0 || !reflect.DeepEqual(&w.Share, w.Stored.Share) {
			p.Change.Windows = append(p.Change.Windows,
				maintenance.WindowChange{From: w.Stored, Share: new(w.Share), Tasks: tasks})
			p.Result.Urgent = p.Result.Urgent || len(w.Dropped) > 0 || urgentShare(&w.Share, w.Stored.Share)
		} else {
			unchanged = append(unchanged, w)
		}
	}
	p.PutToSleep(unchanged)
	if remembered := len(p.Change.Headcounts) + len(p.Change.OwnerDelays); len(p.Change.Windows)+remembered > 0 {
		p.Result.Change = p.Change
		p.Result.Urgent = p.Result.Urgent || len(p.Change.Events)+remembered > 0
	}
}

// urgentTask reports whether anything but the task's blockers and its list of moved pods has changed.
func urgentTask(t *pass.Task) bool {
	if t.Stored == nil {
		return true
	}
	rest := *t.Task
	rest.Blockers, rest.Drain.Moved = t.Stored.Blockers, t.Stored.Drain.Moved
	return !reflect.DeepEqual(&rest, t.Stored)
}

// urgentShare reports whether there is news that other clusters, or a person's :complete, wait for.
func urgentShare(now, was *maintenance.Share) bool {
	return now.Finished != was.Finished || now.Reversed != was.Reversed || now.Wave != was.Wave ||
		!now.DoneTime.Equal(was.DoneTime) || !now.SoakEnd.Equal(was.SoakEnd) ||
		!now.GateFailure.Time.Equal(was.GateFailure.Time)
}

// finishShare decides whether the window has anything left to do in this cluster.
func (p *planning) finishShare(w *pass.Window) {
	over := w.Control.Cancelled || w.Over()
	// A share that has not begun waits for its time, because nodes may yet come to match.
	due := w.BegunHere() || w.Resolved && len(w.Blocked) == 0 && p.Reached(w.Spec.StartTime)
	if w.Control.Rollback.Made() {
		over, due = w.Control.Cancelled, w.Share.Reversed
	}
	atWork := func(t *pass.Task) bool { return !t.Stage.Settled() && t.Hold.ReleasedBy == "" }
	if w.Share.Finished || slices.ContainsFunc(w.AllTasks(), atWork) || !over && (!due || !p.rollout.WaveOver(w)) {
		return
	}
	unreached := !w.Resolved && len(w.Tasks) == 0
	if !over || !unreached || !p.Loading() || w.Control.Cancelled {
		w.Share.Finished, w.Share.Unreached, w.Blocked = true, unreached, nil
	}
}
