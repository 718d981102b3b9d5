package forecast

import (
	"fmt"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// routine are the waits that the forecast weighs, or that are part of the times that it goes by. Any other blocker is
// an unknown.
var routine = []maintenance.Reason{
	maintenance.OutsideHours, maintenance.Excluded, maintenance.NotEnoughTime, maintenance.WindowBudgetFull,
	maintenance.PolicyBudgetFull, maintenance.ClusterBudgetFull, maintenance.ZoneBudgetFull,
	maintenance.FleetBudgetFull, maintenance.MinIntervalPending, maintenance.WaitingForWave,
	maintenance.WaitingForCanary, maintenance.WaitingForCheck, maintenance.Soaking, maintenance.WaitingForTurn,
	maintenance.WorkloadUnhealthy, maintenance.NodeBusy, maintenance.ControlPlaneBusy, maintenance.NodeMissing,
	maintenance.NodeNotReady, maintenance.AwaitingHeartbeat, maintenance.CheckNotMet, maintenance.WaitingForGroup,
	maintenance.ManualAction, maintenance.ActionPending, maintenance.SuccessorNotReady, maintenance.VolumeAttached,
	maintenance.DisruptionBudget, maintenance.EvictionOrder, maintenance.PodTerminating,
	maintenance.EvictionThrottled, maintenance.ReplacementPending, maintenance.OwnerWish,
}

// unknowns lists what may take time that the forecast has not counted.
func (w *window) unknowns() []maintenance.Blocker {
	var found []maintenance.Blocker
	add := func(reason maintenance.Reason, subject, cluster, format string, args ...any) {
		found = append(found, maintenance.Blocker{
			Reason: reason, Subject: subject, Cluster: cluster, Message: fmt.Sprintf(format, args...),
		})
	}
	for _, b := range w.Status.Blockers {
		if !slices.Contains(routine, b.Reason) {
			found = append(found, b)
		}
	}
	// The clusters' schedulers have yet to speak of a window that has only just been booked or paused.
	lacks := func(reason maintenance.Reason) bool {
		return !slices.ContainsFunc(found, func(b maintenance.Blocker) bool { return b.Reason == reason })
	}
	if w.State == maintenance.WindowPendingApproval && lacks(maintenance.ApprovalRequired) {
		add(maintenance.ApprovalRequired, w.Name(), "", "The window waits for approval.")
	}
	if w.Control.Paused && lacks(maintenance.WindowIsPaused) {
		add(maintenance.WindowIsPaused, w.Name(), "", "The window is paused.")
	}
	for index, wave := range w.spec.Waves {
		if wave.RequireApproval && !w.Control.WaveApprovals[index].Made() && !w.undoing() {
			add(maintenance.ApprovalRequired, w.Name(), "", "Wave %d needs an approval when its turn comes.", index+1)
		}
	}
	if w.has(func(*job) bool { return true }) {
		w.actionUnknowns(add)
	}
	for _, s := range w.shares {
		if s.stored.BeginTime.IsZero() {
			for _, f := range w.preflight(s.cluster.ID).Findings {
				stalls := f.Blocking || f.Reason == maintenance.UnsatisfiableBudget ||
					f.Reason == maintenance.WaitingForPod || f.Reason == maintenance.AwaitingCompletion
				if stalls && !slices.Contains(routine, f.Reason) && lacks(f.Reason) {
					add(f.Reason, f.Subject, s.cluster.ID, "%s", f.Message)
				}
			}
		}
		s.nodeUnknowns(add)
	}
	return maintenance.Distinct(found, maxCauses)
}

type addUnknown func(reason maintenance.Reason, subject, cluster, format string, args ...any)

func (w *window) has(match func(*job) bool) bool {
	return slices.ContainsFunc(w.shares, func(s *share) bool { return slices.ContainsFunc(s.jobs, match) })
}

func (w *window) actionUnknowns(add addUnknown) {
	untimed := w.has(func(j *job) bool { return !j.pace.timed })
	for _, step := range w.Spec.AllSteps() {
		subject := "actions/" + step.Action
		switch {
		case step.Phase == maintenance.PhaseRollback && !w.undoing():
		case step.Phase == maintenance.PhaseMain && w.undoing():
		case maintenance.WaitsForPerson(step.Action):
			add(maintenance.ManualAction, subject, "", "A person does a part of each task, and takes their own time.")
		case untimed && step.Action != maintenance.ActionNone:
			add(maintenance.NotTimed, subject, "", "The action %s has not been timed yet.", step.Action)
		}
	}
	checks := w.spec.StepsIn(maintenance.PhaseCheck)
	if len(checks) > 0 && w.has(func(j *job) bool { return j.CheckTime.IsZero() && !j.Holds() && !j.Undoes() }) {
		add(maintenance.WaitingForCheck, "actions/"+checks[0].Action, "",
			"Every node is counted, and the check may find that some need nothing.")
	}
}

// nodeUnknowns finds the nodes that are out and do not come back by themselves.
func (s *share) nodeUnknowns(add addUnknown) {
	spec := s.window.spec
	for _, j := range s.jobs {
		if t := j.node.failed; t != nil && t.Window != s.window.ID && !spec.ChangeType.Urgent() {
			add(maintenance.TaskHasFailed, t.Name(), s.cluster.ID,
				"A failed task of window %s keeps node %s until someone retries or releases it.", t.Window, t.Node)
		}
	}
	for _, policy := range s.cluster.budgets.policies {
		needs := func(j *job) bool { return policy.binds(j) && s.costs(j) && !j.node.down && !j.Holds() }
		if policy.MaxUnavailable != "" && slices.ContainsFunc(s.jobs, needs) &&
			s.cluster.budgets.room(policy, spec) < 1 {
			add(maintenance.PolicyBudgetFull, maintenance.NameOf(policy), s.cluster.ID,
				"Nodes that are cordoned or not Ready use up the budget of policy %s until they are back.", policy.ID)
		}
	}
}
