package web

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// patience is how long a routine blocker may last before it is shown in full.
const patience = 5 * time.Minute

// headlines put the reasons into plain words. One that is missing here is spelled out from its code.
var headlines = map[maintenance.Reason]string{
	maintenance.WindowIsPaused:      "The window is paused",
	maintenance.WindowIsHalted:      "The window has halted",
	maintenance.ApprovalRequired:    "Waiting for approval",
	maintenance.DatabaseRestored:    "The database has gone back in time",
	maintenance.ClusterPaused:       "The cluster is paused",
	maintenance.ClusterUnreachable:  "The cluster cannot be reached",
	maintenance.MissingPermission:   "Drydock lacks a permission in the cluster",
	maintenance.Excluded:            "A freeze is in force",
	maintenance.GateClosed:          "A gate is closed",
	maintenance.NotEnoughTime:       "Too little time is left for another node",
	maintenance.WindowBudgetFull:    "Nodes are waiting their turn",
	maintenance.PolicyBudgetFull:    "A policy allows no more nodes out of service",
	maintenance.ZoneBudgetFull:      "A policy allows work in no more zones",
	maintenance.FleetBudgetFull:     "A policy allows work in no more clusters",
	maintenance.MinIntervalPending:  "The last maintenance was too recent",
	maintenance.WaitingForWave:      "Waiting for an earlier wave",
	maintenance.WaitingForTurn:      "Waiting for an earlier window",
	maintenance.NodeBusy:            "Another window has the node",
	maintenance.ForeignClaim:        "Another installation has the node",
	maintenance.ForeignCondition:    "Another tool is working on the node",
	maintenance.CheckNotMet:         "A check has not passed yet",
	maintenance.ManualAction:        "Waiting for a person to do the work",
	maintenance.ActionPending:       "The action is running",
	maintenance.TaskHasFailed:       "A node has failed and is being held",
	maintenance.UnmanagedPod:        "A pod would not be recreated",
	maintenance.LocalData:           "A pod would lose its local data",
	maintenance.NoRoom:              "A pod has nowhere to go",
	maintenance.DisruptionBudget:    "A disruption budget is holding a pod",
	maintenance.UnsatisfiableBudget: "A disruption budget can never be met",
	maintenance.PodTerminating:      "Pods are shutting down",
}

// routine are the blockers of a window that is going well.
var routine = []maintenance.Reason{
	maintenance.WindowBudgetFull, maintenance.WaitingForWave, maintenance.WaitingForCanary,
	maintenance.WaitingForCheck,
	maintenance.Soaking, maintenance.ActionPending, maintenance.PodTerminating,
	maintenance.CheckNotMet, maintenance.WaitingForGroup, maintenance.ReplacementPending,
}

// blockerGroup is the blockers of one reason.
type blockerGroup struct {
	reason   maintenance.Reason
	blockers []*v1.Blocker
}

func (g blockerGroup) headline() string { return cmp.Or(headlines[g.reason], words(g.reason)) }

// urgency is highest for what has gone wrong, and 0 for routine.
func (g blockerGroup) urgency() int {
	switch {
	case g.reason == maintenance.TaskHasFailed || g.reason == maintenance.WindowIsHalted ||
		g.reason == maintenance.ClusterUnreachable:
		return 2
	case slices.Contains(routine, g.reason):
		return 0
	default:
		return 1
	}
}

func (g blockerGroup) look() look {
	return []look{
		{tone: "plain", icon: "hourglass"}, {tone: "amber", icon: "warning"}, {tone: "red", icon: "warning"},
	}[g.urgency()]
}

// groupBlockers groups a window's blockers, the most urgent first.
func groupBlockers(w *v1.Window) (groups []blockerGroup) {
	for _, b := range w.GetBlockers() {
		at := slices.IndexFunc(groups, func(known blockerGroup) bool { return string(known.reason) == b.GetReason() })
		if at < 0 {
			at, groups = len(groups), append(groups, blockerGroup{reason: maintenance.Reason(b.GetReason())})
		}
		groups[at].blockers = append(groups[at].blockers, b)
	}
	slices.SortStableFunc(groups, func(a, b blockerGroup) int { return b.urgency() - a.urgency() })
	return groups
}

// mainBlocker is "" for a window that is going well.
func mainBlocker(w *v1.Window) string {
	if groups := groupBlockers(w); len(groups) > 0 && groups[0].urgency() > 0 {
		return groups[0].headline()
	}
	return ""
}

func placeOf(b interface {
	GetCluster() string
	GetNode() string
}) string {
	if b.GetNode() == "" {
		return b.GetCluster()
	}
	return b.GetCluster() + "/" + b.GetNode()
}

// splitRoutine sets apart the routine blockers that have not yet lasted long enough to wonder about.
func splitRoutine(groups []blockerGroup, now time.Time) (standing, passing []blockerGroup) {
	for _, g := range groups {
		if g.passing(now) {
			passing = append(passing, g)
		} else {
			standing = append(standing, g)
		}
	}
	return standing, passing
}

func (g blockerGroup) passing(now time.Time) bool {
	lingers := func(b *v1.Blocker) bool { return now.Sub(timeOf(b.GetSince())) > patience }
	return g.urgency() == 0 && (g.reason == maintenance.WindowBudgetFull || !slices.ContainsFunc(g.blockers, lingers))
}

// asPlanned reports whether the window is due, and expected to finish.
func asPlanned(w *v1.Window, now time.Time) bool {
	return !timeOf(w.GetStartTime()).After(now) && len(w.GetForecast().GetUnfit()) == 0
}

func summaryOfRoutine(passing []blockerGroup, alone bool) string {
	parts := make([]string, len(passing)+1)
	if alone {
		parts[0] = "Going as planned"
	}
	for i, g := range passing {
		parts[i+1] = g.headline()
	}
	return joined(parts...)
}

// noteOn says why a task failed, was skipped or waits.
func (v *visit) noteOn(t *v1.Task) string {
	switch t.GetState() {
	case v1.Task_FAILED, v1.Task_SKIPPED:
		return v.prose(t.GetMessage())
	case v1.Task_PLANNED:
		// The blockers of a whole cluster are at the top of the page.
		if len(t.GetBlockers()) == 0 || t.GetBlockers()[0].GetNode() == "" {
			return ""
		}
	default:
	}
	for _, b := range t.GetBlockers() {
		if !(blockerGroup{maintenance.Reason(b.GetReason()), []*v1.Blocker{b}}).passing(v.now) {
			return v.prose(b.GetMessage())
		}
	}
	return ""
}

// onTheClock reports whether starting now would lift the blockers.
func (g blockerGroup) onTheClock() bool {
	return g.reason == maintenance.OutsideHours || g.reason == maintenance.Excluded ||
		g.reason == maintenance.NotEnoughTime
}
