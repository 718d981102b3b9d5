package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

const (
	// maxBlockers bounds the list of a task, and each of a share's two.
	maxBlockers = 20
	// blockedTooLong is how long an unexpected blocker lasts before it is reported as an event.
	blockedTooLong = 10 * time.Minute
)

// storeBlockers dates the blockers that this pass found, and puts them in the tasks and the share.
func (p *planning) storeBlockers(w *pass.Window) {
	if p.Loading() && !w.Share.Finished && !w.Has(func(t *pass.Task) bool { return t.Moved }) {
		// What was known stands until there is news.
		return
	}
	same := func(a, b []maintenance.Blocker) bool { return slices.EqualFunc(a, b, maintenance.Blocker.Equal) }
	var sample []maintenance.Blocker
	for _, t := range w.AllTasks() {
		if len(t.Blocked)+len(t.Blockers) == 0 {
			continue
		}
		found := foremost(t.Blocked)
		if maintenance.KeepSince(found, t.Blockers, p.Now); !same(found, t.Blockers) {
			t.Edit().Blockers = found
		}
		sample = append(sample, found...)
	}
	if sample = foremost(sample); !same(sample, w.Share.TaskBlockers) {
		w.Share.TaskBlockers = sample
	}
	general := maintenance.Distinct(w.Blocked, maxBlockers)
	if maintenance.KeepSince(general, w.Share.Blockers, p.Now); !same(general, w.Share.Blockers) {
		w.Share.Blockers = general
	}
	p.reportLongWaits(w)
}

// foremost puts the blockers that need a person before those that pass by themselves, and keeps the first.
func foremost(blockers []maintenance.Blocker) []maintenance.Blocker {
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
	slices.SortStableFunc(blockers, func(a, b maintenance.Blocker) int { return cmp.Compare(routine(a), routine(b)) })
	return maintenance.Distinct(blockers, maxBlockers)
}

// foreseen are the blockers that someone asked for, or that another event has already reported.
var foreseen = []maintenance.Reason{
	maintenance.WindowIsPaused, maintenance.WindowIsHalted, maintenance.ApprovalRequired, maintenance.ClusterPaused,
	maintenance.OutsideHours, maintenance.Excluded, maintenance.WindowBudgetFull, maintenance.MinIntervalPending,
	maintenance.ManualAction, maintenance.ActionPending, maintenance.TaskHasFailed, maintenance.WaitingForPod,
	maintenance.EvictionOrder, maintenance.WaitingForGroup, maintenance.PodTerminating, maintenance.WaitingForWave,
	maintenance.WaitingForCanary, maintenance.Soaking, maintenance.WaitingForCheck, maintenance.OwnerWish,
	maintenance.AwaitingCompletion,
}

// reportLongWaits records one event for the blockers that have lasted too long since the last such event.
func (p *planning) reportLongWaits(w *pass.Window) {
	var long []maintenance.Blocker
	for _, blocker := range slices.Concat(w.Share.TaskBlockers, w.Share.Blockers) {
		due := recurrence.Later(blocker.Since, w.Spec.StartTime).Add(blockedTooLong)
		if !slices.Contains(foreseen, blocker.Reason) && due.After(w.Share.BlockedReported) && p.Reached(due) {
			long = append(long, blocker)
		}
	}
	if len(long) > 0 {
		event := w.Event(maintenance.WindowBlocked,
			"Blocked for over "+timetext.FormatDuration(blockedTooLong)+". "+pass.Summarize(long))
		event.Cluster, event.Node, w.Share.BlockedReported = p.Cluster.ID, long[0].Node, p.Now
		p.Record(event)
	}
}
