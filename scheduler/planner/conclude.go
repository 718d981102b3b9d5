package planner

import (
	"cmp"
	"reflect"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

const (
	maxTaskBlockers  = 20
	maxShareBlockers = 20
	// blockedTooLong is how long an unexpected wait lasts before it is reported as an event.
	blockedTooLong = 10 * time.Minute
)

// conclude turns the pass's working state into the change to store.
func (p *pass) conclude() {
	for _, l := range p.lanes {
		p.finishShare(l)
		l.share.SoakEnd = l.soakEnd
		p.storeBlockers(l)
		if l.has((*item).inFlight) || len(l.blockers) > 0 {
			p.watchGates(l)
		}
		change := maintenance.WindowChange{From: l.work, Share: &l.share}
		for _, task := range l.dropped {
			change.Tasks = append(change.Tasks, maintenance.TaskChange{Before: task})
		}
		for _, it := range l.tasks() {
			if it.Task != it.stored && !reflect.DeepEqual(it.Task, it.stored) {
				change.Tasks = append(change.Tasks, maintenance.TaskChange{Before: it.stored, After: it.Task})
				p.result.Urgent = p.result.Urgent || it.pressing()
			}
		}
		if len(change.Tasks) > 0 || !reflect.DeepEqual(&l.share, l.work.Share) {
			p.change.Windows = append(p.change.Windows, change)
			p.result.Urgent = p.result.Urgent || len(l.dropped) > 0 || l.share.Finished != l.work.Share.Finished || l.rolledOn()
		}
	}
	if len(p.change.Windows)+len(p.change.Headcounts) > 0 {
		p.result.Change = &p.change
		p.result.Urgent = p.result.Urgent || len(p.change.Events)+len(p.change.Headcounts) > 0
	}
}

// pressing reports whether anything but the task's blockers and its list of moved pods has changed.
func (it *item) pressing() bool {
	if it.stored == nil {
		return true
	}
	rest := *it.Task
	rest.Blockers, rest.Drain.Moved = it.stored.Blockers, it.stored.Drain.Moved
	return !reflect.DeepEqual(&rest, it.stored)
}

// finishShare decides whether the window has anything left to do in this cluster.
func (p *pass) finishShare(l *lane) {
	over := l.window.Control.Cancelled || !l.spec.EndTime.IsZero() && p.reached(l.spec.EndTime)
	idle := !slices.ContainsFunc(l.tasks(), func(it *item) bool { return !it.Stage.Settled() && it.Hold.ReleasedBy == "" })
	// A share that has not begun waits for its time, because nodes may yet come to match.
	due := !l.share.BeginTime.IsZero() || l.resolved && len(l.blockers) == 0 && p.reached(l.spec.StartTime)
	if l.window.Control.Rollback.Made() {
		over, due = l.window.Control.Cancelled, l.share.Reversed
	}
	if l.share.Finished || !idle || !over && (!due || !p.waveOver(l)) {
		return
	}
	if over && !l.resolved && len(l.items) == 0 && p.Inventory == nil && p.Unseen == "" && p.Cluster.Status.DuplicateOf == "" && !l.window.Control.Cancelled {
		return
	}
	l.share.Finished, l.blockers = true, nil
	l.share.Unreached = !l.resolved && len(l.items) == 0
}

// storeBlockers dates the blockers that this pass found, and puts them in the tasks and the share.
func (p *pass) storeBlockers(l *lane) {
	if p.Inventory == nil && p.Unseen == "" && p.Cluster.Status.DuplicateOf == "" && !l.share.Finished && !l.has(func(it *item) bool { return it.moved }) {
		// The cluster is being read, and what was known stands until there is news.
		return
	}
	var sample []maintenance.Blocker
	for _, it := range l.tasks() {
		if len(it.waits)+len(it.Blockers) == 0 {
			continue
		}
		slices.SortStableFunc(it.waits, compareBlockers)
		waits := maintenance.Distinct(it.waits, maxTaskBlockers)
		maintenance.KeepSince(waits, it.Blockers, p.now)
		if !slices.EqualFunc(waits, it.Blockers, maintenance.Blocker.Equal) {
			it.edit().Blockers = waits
		}
		sample = append(sample, waits...)
	}
	slices.SortStableFunc(sample, compareBlockers)
	if sample = maintenance.Distinct(sample, maxShareBlockers); !slices.EqualFunc(sample, l.share.TaskBlockers, maintenance.Blocker.Equal) {
		l.share.TaskBlockers = sample
	}
	general := maintenance.Distinct(l.blockers, maxShareBlockers)
	maintenance.KeepSince(general, l.share.Blockers, p.now)
	if !slices.EqualFunc(general, l.share.Blockers, maintenance.Blocker.Equal) {
		l.share.Blockers = general
	}
	p.reportLongWaits(l)
}

// compareBlockers puts the waits that need a person before those that pass by themselves.
func compareBlockers(a, b maintenance.Blocker) int {
	routine := func(blocker maintenance.Blocker) int {
		switch blocker.Reason {
		case maintenance.PodTerminating, maintenance.WaitingForGroup, maintenance.NodeBusy, maintenance.EvictionOrder:
			return 2
		case maintenance.DisruptionBudget, maintenance.ActionPending, maintenance.AwaitingHeartbeat:
			return 1
		default:
			return 0
		}
	}
	return cmp.Compare(routine(a), routine(b))
}

// foreseen are the waits that someone asked for, or that another event has already reported.
var foreseen = []maintenance.Reason{
	maintenance.WindowIsPaused, maintenance.WindowIsHalted, maintenance.ApprovalRequired, maintenance.ClusterPaused,
	maintenance.OutsideHours, maintenance.Excluded, maintenance.WindowBudgetFull, maintenance.MinIntervalPending,
	maintenance.ManualAction, maintenance.ActionPending, maintenance.TaskHasFailed, maintenance.WaitingForPod, maintenance.EvictionOrder,
	maintenance.WaitingForGroup, maintenance.PodTerminating, maintenance.WaitingForWave, maintenance.WaitingForCanary, maintenance.Soaking,
}

// reportLongWaits records one event for the blockers that have lasted too long since the last such event.
func (p *pass) reportLongWaits(l *lane) {
	var long []maintenance.Blocker
	for _, blocker := range slices.Concat(l.share.TaskBlockers, l.share.Blockers) {
		due := recurrence.Later(blocker.Since, l.spec.StartTime).Add(blockedTooLong)
		if !slices.Contains(foreseen, blocker.Reason) && due.After(l.share.BlockedReported) && p.reached(due) {
			long = append(long, blocker)
		}
	}
	if len(long) > 0 {
		l.share.BlockedReported = p.now
		event := l.window.Event(maintenance.WindowBlocked, "Blocked for over "+blockedTooLong.String()+". "+summarize(long))
		event.Cluster, event.Node = p.Cluster.ID, long[0].Node
		p.record(event)
	}
}
