package steps

import (
	"cmp"
	"fmt"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// leaveOut passes over the unit's next step if the outputs do not call for it, and reports whether it has.
func (r *Runner) leaveOut(u pass.Unit, step maintenance.Step) bool {
	why := step.Unmet(u[0].Outputs)
	if why == "" || r.owed(u, step) {
		return false
	}
	for _, t := range u {
		task := t.Edit()
		if task.Stage == maintenance.Acting {
			task.LeftOut = append(task.LeftOut, task.StepsDone)
		}
		task.StepsDone++
		t.Report(maintenance.TaskStepLeftOut, "StepLeftOut", fmt.Sprintf(
			"The step %q is left out: it runs when %s, and %s.", cmp.Or(step.Name, step.Action), step.When, why))
	}
	return true
}

// owed reports whether the step is a restart that an earlier attempt called for, and that has not been seen to happen.
func (r *Runner) owed(u pass.Unit, step maintenance.Step) bool {
	return restarts(u[0], r.Rules.Actions[step.Action]) && u.Any(func(t *pass.Task) bool {
		return t.Owed.When == step.When && t.Owed.Attempt < t.Attempt && t.Owed.BootID == bootOf(t)
	})
}

// noteOwed remembers the first conditional restart among the steps to come that the outputs call for.
func (r *Runner) noteOwed(u pass.Unit, toCome []maintenance.Step) {
	for _, step := range toCome {
		if step.When == "" || !restarts(u[0], r.Rules.Actions[step.Action]) || step.Unmet(u[0].Outputs) != "" {
			continue
		}
		if !r.owed(u, step) {
			for _, t := range u {
				t.Edit().Owed = maintenance.OwedRestart{When: step.When, BootID: bootOf(t), Attempt: t.Attempt}
			}
		}
		return
	}
}

// bootOf is the latest boot that the task's node is known to have had.
func bootOf(t *pass.Task) string {
	if t.Sight == pass.Seen {
		return t.Observed.BootID
	}
	return cmp.Or(t.Run.BootID, t.Hold.BootID)
}
