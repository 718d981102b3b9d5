package simulation

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

var changeTypes = feature{
	shape: func(w *world, spec *maintenance.WindowSpec) {
		if spec.Together = w.chance(0.15); spec.Together {
			spec.Clusters, spec.MaxUnavailable = spec.Clusters[:1], ""
		}
		if w.chance(0.5) {
			spec.ChangeType = pick(w, maintenance.MinorUpgrade, maintenance.ControlPlanePatch, maintenance.Rotation,
				maintenance.LiveChange, maintenance.Repair, maintenance.Repair, maintenance.Emergency)
		}
		if !spec.ChangeType.WorksOnNodes() {
			spec.Nodes, spec.NodeSelector, spec.AllNodes, spec.MaxUnavailable = nil, "", false, ""
		}
		if !spec.Drains() {
			spec.Drain = maintenance.DrainSpec{}
		}
	},
	attend: func(w *world, r *record) {
		// A group that is larger than a budget can never start.
		if r.window.Spec.Together &&
			r.blockedBy(maintenance.PolicyBudgetFull, maintenance.ZoneBudgetFull, maintenance.ControlPlaneBusy) {
			w.cancel(r)
		}
		// One that faces a deadline drains for a day past it.
		spec := &r.window.Spec
		if spec.Together && !spec.Deadline.IsZero() && w.now.Sub(spec.Deadline) > 15*time.Minute {
			w.cancel(r)
		}
		for _, task := range r.allTasks() {
			inTheWay := slices.ContainsFunc(r.window.Status.Blockers, func(b maintenance.Blocker) bool {
				return b.Reason == maintenance.WaitingForGroup ||
					b.Reason == maintenance.WaitingForTurn && b.Subject == task.Name()
			})
			if inTheWay && (task.State() == maintenance.TaskFailed || task.State() == maintenance.TaskSkipped) &&
				task.Stage == maintenance.Done {
				w.skip(task)
			}
		}
	},
}
