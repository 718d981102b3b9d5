package rules

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// WindowDue reports whether the window may start tasks in this cluster, as far as that does not depend on which.
func (j *Judge) WindowDue(w *pass.Window) (due bool, blockers []*maintenance.Blocker) {
	if blockers = j.Standstill(w); len(blockers) > 0 || !j.Reached(w.Spec.StartTime) || !w.Resolved || j.Blind {
		return false, blockers
	}
	if blocker := awaitsWave(w); blocker != nil {
		return false, []*maintenance.Blocker{blocker}
	}
	return true, nil
}

// Standstill lists what keeps a whole window from starting anything, whatever the time.
func (j *Judge) Standstill(w *pass.Window) []*maintenance.Blocker {
	if w.Control.Cancelled || w.Spec.Ended(j.Now) || w.Turning() {
		return nil
	}
	blockers := slices.Clip(j.stops(w))
	if earlier := w.Control.Origin.After; earlier != "" && !w.Control.StartNow.Made() && j.Reached(w.Spec.StartTime) {
		blockers = append(blockers, pass.SharedBlocker(maintenance.EarlierOccurrence, "windows/"+earlier,
			"Window %s of the same schedule has not finished, or still holds a failed node. This one follows once "+
				"that window has ended and :retry or :release has freed its nodes.", earlier))
	}
	if blocker := j.BlindBlocker(); blocker != nil {
		blockers = append(blockers, blocker)
	}
	return blockers
}

// Halted is the blocker of the waiting tasks of a window that has had too many failures.
func (j *Judge) Halted(w *pass.Window) *maintenance.Blocker {
	known := &j.windows[w.Index]
	if known.halted == nil {
		known.halted = j.Blocker(maintenance.WindowIsHalted, w.Name(), "More tasks have failed than maxFailures (%d) "+
			"tolerates. Use :retry on them, or :resume the window to go on regardless.", w.Spec.MaxFailures)
	}
	return known.halted
}

// Stopped says why a task that has started may not take its next big step now, or is nil.
func (j *Judge) Stopped(t *pass.Task) *maintenance.Blocker {
	switch w := t.Window; {
	case len(j.stops(w)) > 0:
		return j.stops(w)[0]
	case !t.Strike && w.Halted():
		return j.Blocker(maintenance.WindowIsHalted, w.Name(),
			"The window has halted. Use :retry on its failed tasks, :resume or :rollback.")
	default:
		return j.Calendar.Closed(t)
	}
}

// Restored is the blocker of all work once the database has gone back in time.
func Restored() *maintenance.Blocker {
	return pass.SharedBlocker(maintenance.DatabaseRestored, "restore",
		"The database has gone back in time, so all work is held. `drydock restore show` lists what the nodes say "+
			"has happened since, and an admin goes on with `drydock restore resume`.")
}

// stops lists what a person has to lift before the window starts a task, or takes a started one into its next big step.
func (j *Judge) stops(w *pass.Window) []*maintenance.Blocker {
	known := &j.windows[w.Index]
	if known.stopsRead {
		return known.stops
	}
	var stops []*maintenance.Blocker
	if !j.Rules.RestoreTime.IsZero() {
		stops = append(stops, Restored())
	}
	if w.Control.Paused {
		stops = append(stops,
			pass.SharedBlocker(maintenance.WindowIsPaused, w.Name(), "The window is paused. Use :resume to go on."))
	}
	if blocker := j.unapproved(w); blocker != nil {
		stops = append(stops, blocker)
	}
	if missing := j.missingPermissions(w); len(missing) > 0 {
		stops = append(stops, j.Lacking(missing))
	}
	if j.Cluster.Paused && j.Reached(w.Spec.StartTime) {
		stops = append(stops, j.Blocker(maintenance.ClusterPaused, j.Cluster.Name(),
			"Cluster %s is paused. An admin can set its paused field to false.", j.Cluster.ID))
	}
	for _, step := range w.Booked().AllSteps() {
		problem := "does not exist"
		if action := j.Rules.Actions[step.Action]; action != nil {
			problem = action.Objection(w.Booked(), step.Phase)
		}
		if problem != "" {
			stops = append(stops, pass.SharedBlocker(maintenance.ActionUnavailable, "actions/"+step.Action,
				"The action %s %s. Change the action or the window.", step.Action, problem))
		}
	}
	known.stops, known.stopsRead = stops, true
	return stops
}

const howToApprove = " An operator who did not ask for the window can give it with :approve."

// Approver returns a policy that asks for approval of the window's remaining work in this cluster, or nil.
func Approver(p *pass.Pass, w *pass.Window) *pass.Policy {
	for _, policy := range p.Policies {
		if policy.RequireApproval && policy.BindsAny(w) && (w.BegunHere() || w.Spec.Covers(p.Cluster)) {
			return policy
		}
	}
	return nil
}

// unapproved also tells the window's other clusters whether this one needs an approval, where that can be known.
func (j *Judge) unapproved(w *pass.Window) *maintenance.Blocker {
	policy := Approver(j.Pass, w)
	if !j.Blind || policy != nil ||
		!slices.ContainsFunc(j.Policies, func(p *pass.Policy) bool { return p.RequireApproval }) {
		w.Share.NeedsApproval = policy != nil
	}
	switch {
	case w.Control.Approval.Made():
	case policy != nil:
		return pass.SharedBlocker(maintenance.ApprovalRequired, "policies/"+policy.ID,
			"Policy %s requires approval."+howToApprove, pass.Titled(policy.ID, policy.Title))
	case w.Status.NeedsApproval:
		return pass.SharedBlocker(maintenance.ApprovalRequired, w.Name(),
			"A policy requires approval in another of the window's clusters."+howToApprove)
	}
	return nil
}

// missingPermissions lists what the window would need and the credentials lack. For a cluster that cannot be seen,
// BlindBlocker says that.
func (j *Judge) missingPermissions(w *pass.Window) []maintenance.Permission {
	status := &j.Cluster.Status
	if j.Blind || !w.Spec.ChangeType.WorksOnNodes() || len(status.MissingPermissions)+len(status.MissingOptional) == 0 {
		return nil
	}
	missing, spec := slices.Clone(status.MissingPermissions), w.Spec.Drain
	if !w.Spec.Drains() {
		return slices.DeleteFunc(missing, func(right maintenance.Permission) bool {
			return right == maintenance.MayEvict
		})
	}
	for _, policy := range j.Policies {
		if policy.BindsAny(w) {
			spec = spec.Plus(policy.Drain)
		}
	}
	needed := map[maintenance.Permission]bool{
		maintenance.MayDeletePods:     spec.DeleteAfterTimeout,
		maintenance.MayGetDeployments: spec.ReplaceFirst,
		maintenance.MayPatchPods:      spec.ReplaceFirst,
		maintenance.MayWatchVolumes:   spec.WaitForVolumes > 0,
	}
	for _, right := range status.MissingOptional {
		if needed[right] {
			missing = append(missing, right)
		}
	}
	return missing
}

// awaitsWave says why it is not this cluster's turn, or is nil.
func awaitsWave(w *pass.Window) *maintenance.Blocker {
	switch r, ours := w.Status.Rollout, w.Share.Wave; {
	case len(w.Spec.Waves) == 0:
	case w.Control.Rollback.Made():
		if ours < r.Wave {
			return pass.SharedBlocker(maintenance.WaitingForWave, w.Name(),
				"The rollback goes newest first, so this wave waits for wave %d.", r.Wave+1)
		}
	case ours > r.Wave && r.Halt != "":
		return pass.SharedBlocker(maintenance.WindowIsHalted, w.Name(), "%s", r.Halt)
	case ours > r.Wave:
		return pass.SharedBlocker(maintenance.WaitingForWave, w.Name(),
			"Later waves wait until wave %d is done and has soaked.", r.Wave+1)
	case ours == r.Wave && r.NeedsApproval:
		return pass.SharedBlocker(maintenance.ApprovalRequired, w.Name(),
			"Wave %d requires approval."+howToApprove, r.Wave+1)
	}
	return nil
}
