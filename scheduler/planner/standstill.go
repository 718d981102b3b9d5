package planner

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// standstill lists what keeps a whole lane from starting anything.
func (p *pass) standstill(l *lane) []maintenance.Blocker {
	w := l.window
	if w.Control.Cancelled || l.spec.Ended(p.now) || l.turning() {
		return nil
	}
	blockers := slices.Clone(p.stoppages(l))
	if earlier := w.Control.Origin.After; earlier != "" && !w.Control.StartNow.Made() && p.reached(l.spec.StartTime) {
		blockers = append(blockers, windowBlocker(maintenance.EarlierOccurrence, "windows/"+earlier, "Window %s of the same schedule has not finished, or still holds a failed node. This one follows once that window has ended and :retry or :release has freed its nodes.", earlier))
	}
	if p.Inventory == nil {
		blockers = append(blockers, p.unseen()...)
	}
	if blocker := p.yielding(l); blocker != nil {
		blockers = append(blockers, *blocker)
	}
	return blockers
}

// heldUp says why a task that has started may not take its next big step now, or is nil.
func (p *pass) heldUp(it *item) *maintenance.Blocker {
	switch l := it.lane; {
	case len(p.stoppages(l)) > 0:
		return &l.stops[0]
	case !it.Strike && l.halted():
		return new(p.blocker(maintenance.WindowIsHalted, l.window.Name(), "The window has halted. Use :retry on its failed tasks, :resume or :rollback."))
	default:
		return p.forbidden(it)
	}
}

// stoppages lists what a person has to lift before the lane starts a task, or takes a started one
// into its next big step.
func (p *pass) stoppages(l *lane) []maintenance.Blocker {
	if l.stopsRead {
		return l.stops
	}
	w := l.window
	var stops []maintenance.Blocker
	if !p.Rules.RestoreTime.IsZero() {
		stops = append(stops, restoredBlocker())
	}
	if w.Control.Paused {
		stops = append(stops, windowBlocker(maintenance.WindowIsPaused, w.Name(), "The window is paused. Use :resume to go on."))
	}
	rule := p.approver(l)
	if p.Inventory != nil || rule != nil || !slices.ContainsFunc(p.policies, func(rule *policy) bool { return rule.RequireApproval }) {
		l.share.NeedsApproval = rule != nil
	}
	if rule != nil && !w.Control.Approval.Made() {
		stops = append(stops, windowBlocker(maintenance.ApprovalRequired, rule.subject(), "Policy %s requires approval. An operator who did not ask for the window can give it with :approve.", titled(rule.ID, rule.Title)))
	} else if w.Status.NeedsApproval && !w.Control.Approval.Made() {
		stops = append(stops, windowBlocker(maintenance.ApprovalRequired, w.Name(), "A policy requires approval in another of the window's clusters. An operator who did not ask for the window can give it with :approve."))
	}
	if missing := p.missingPermissions(l); len(missing) > 0 {
		stops = append(stops, p.lacking(missing))
	}
	if p.Cluster.Paused && p.reached(l.spec.StartTime) {
		stops = append(stops, p.blocker(maintenance.ClusterPaused, p.clusterSubject(), "Cluster %s is paused. An admin can set its paused field to false.", p.Cluster.ID))
	}
	for _, step := range w.Spec.AllSteps() {
		problem := "does not exist"
		if action := p.Rules.Actions[step.Action]; action != nil {
			problem = action.Objection(&w.Spec, step.Phase)
		}
		if problem != "" {
			stops = append(stops, windowBlocker(maintenance.ActionUnavailable, "actions/"+step.Action, "The action %s %s. Change the action or the window.", step.Action, problem))
		}
	}
	l.stops, l.stopsRead = stops, true
	return stops
}

// missingPermissions lists what the lane would need and the credentials lack. For a cluster that
// cannot be seen, unseen says that.
func (p *pass) missingPermissions(l *lane) []maintenance.Permission {
	status, spec := &p.Cluster.Status, l.spec.Drain
	if p.Inventory == nil || !l.spec.ChangeType.WorksOnNodes() || len(status.MissingPermissions)+len(status.MissingOptional) == 0 {
		return nil
	}
	if !l.spec.Drains() {
		return slices.DeleteFunc(slices.Clone(status.MissingPermissions), func(missing maintenance.Permission) bool { return missing == maintenance.MayEvict })
	}
	for _, rule := range p.policies {
		if rule.bindsAny(l) {
			spec = spec.Plus(rule.Drain)
		}
	}
	needed := map[maintenance.Permission]bool{
		maintenance.MayDeletePods:     spec.DeleteAfterTimeout,
		maintenance.MayGetDeployments: spec.ReplaceFirst,
		maintenance.MayPatchPods:      spec.ReplaceFirst,
		maintenance.MayWatchVolumes:   spec.WaitForVolumes > 0,
	}
	optional := slices.DeleteFunc(slices.Clone(status.MissingOptional), func(missing maintenance.Permission) bool { return !needed[missing] })
	return slices.Concat(status.MissingPermissions, optional)
}
