package owners

import (
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	maxBlockers = 5
	// patience is how long a wait that mostly ends by itself may take before it counts against the workload.
	patience = 5 * time.Minute
	// OtherWorkload stands for any blocker that is about someone else's pod.
	OtherWorkload maintenance.Reason = "OtherWorkload"
)

// own has the blockers that are a workload's doing, and how soon each counts. Their messages name nothing outside its
// namespace.
var own = map[maintenance.Reason]time.Duration{
	maintenance.OwnerWish: 0, maintenance.AwaitingCompletion: 0, maintenance.UnmanagedPod: 0, maintenance.LocalData: 0,
	maintenance.UnsatisfiableBudget: 0, maintenance.OverlappingBudgets: 0, maintenance.UnhealthyPod: 0,
	maintenance.PodKeepsReturning: 0, maintenance.WaitingForPod: 0, maintenance.ReplacementDeclined: 0,
	maintenance.DisruptionBudget: patience, maintenance.PodStuckTerminating: patience,
	maintenance.WaitingForOperator: patience, maintenance.EvictionRefused: patience,
	maintenance.ReplacementPending: patience,
}

// told words the platform's blockers for a workload's owners. The messages that operators see can name anyone.
var told = map[maintenance.Reason]string{
	maintenance.ApprovalRequired: "The window waits for approval.",
	maintenance.WindowIsPaused:   "The window is paused.",
	maintenance.WindowIsHalted:   "The window has halted, and waits for an operator.",
	maintenance.ClusterPaused:    "All maintenance in the cluster is paused.",
	maintenance.OutsideHours:     "The cluster's permitted hours are closed.",
	maintenance.Excluded:         "A freeze stops the work.",
	maintenance.GateClosed:       "One of the platform's health checks stops the work.",
	maintenance.NoRoom:           "No other node has room for one of its pods.",
	maintenance.WaitingForTurn:   "Its nodes wait for their turn.",
	OtherWorkload:                "Another workload holds up one of its nodes.",
}

// setBlockers says what holds the move up, and keeps count of the time for which that is the workload itself.
func (v *survey) setBlockers(w *workload, m *maintenance.Move, work *maintenance.Work, tasks []*maintenance.Task) {
	var mine, others []maintenance.Blocker
	add := func(b maintenance.Blocker, reason maintenance.Reason) {
		if told[reason] == "" {
			reason = maintenance.WaitingForTurn
		}
		if !slices.ContainsFunc(others, func(other maintenance.Blocker) bool { return other.Reason == reason }) {
			others = append(others, maintenance.Blocker{Reason: reason, Message: told[reason], Since: b.Since})
		}
	}
	for _, t := range tasks {
		for _, b := range t.Blockers {
			_, counts := own[b.Reason]
			switch about := v.about(b); {
			case b.Reason == maintenance.PodTerminating:
			case about == "" || about == w.Key() && !counts:
				add(b, b.Reason)
			case about == w.Key():
				mine = append(mine, b)
			default:
				add(b, OtherWorkload)
			}
		}
	}
	if slices.ContainsFunc(tasks, func(t *maintenance.Task) bool { return !t.Holds() && len(t.Blockers) == 0 }) {
		for _, b := range work.Share.Blockers {
			add(b, b.Reason)
		}
	}
	slices.SortStableFunc(mine, func(a, b maintenance.Blocker) int { return a.Since.Compare(b.Since) })
	if at := slices.IndexFunc(mine, func(b maintenance.Blocker) bool { return blocks(b, v.Now) }); at < 0 {
		v.endDelay(m)
	} else if m.DelaySince.IsZero() {
		m.DelaySince = mine[at].Since
	}
	m.Blockers = append(maintenance.Distinct(mine, maxBlockers), others...)
}

// about is the key of the workload whose pod a blocker names, or "".
func (v *survey) about(b maintenance.Blocker) string {
	key, isPod := strings.CutPrefix(b.Subject, "pods/")
	namespace, name, _ := strings.Cut(key, "/")
	if pod := v.Inventory.Pod(namespace, name); isPod && pod != nil {
		return v.keyOf(pod)
	}
	return ""
}

// blocks reports whether a move's blocker counts against its workload.
func blocks(b maintenance.Blocker, now time.Time) bool {
	wait, counts := own[b.Reason]
	return counts && now.Sub(b.Since) >= wait
}

func (v *survey) endDelay(m *maintenance.Move) {
	if !m.DelaySince.IsZero() {
		m.Delay, m.DelaySince = m.Delay+v.Now.Sub(m.DelaySince).Round(time.Second), never
	}
}
