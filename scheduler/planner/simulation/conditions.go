package simulation

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

const (
	checkHook = "look"
	// rebootOutput is what the one conditional step goes by.
	rebootOutput = "reboot"
)

// conditions are checks before the cordon, and a restart that runs only when an output asks for it.
var conditions = feature{
	setUp: func(w *world) {
		w.report = func(run effect.RunAction) map[string]string {
			name := rebootOutput
			if run.Action.ID == checkHook {
				name = maintenance.CurrentOutput
			}
			return pick(w, nil, map[string]string{name: "true"}, map[string]string{name: "false"})
		}
	},
	shape: func(w *world, spec *maintenance.WindowSpec) {
		if spec.Strategy.Replaces() || !spec.ChangeType.WorksOnNodes() {
			return
		}
		for !spec.Together && w.chance(0.3) {
			action := pick(w, checkHook, checkHook, checkHook, maintenance.ActionManual)
			spec.Steps = append(spec.Steps, maintenance.Step{Phase: maintenance.PhaseCheck, Action: action})
		}
		// A restart that nobody has declared could not be told from the conditional one.
		if spec.Action != mayRestartHook && !spec.Verify.BootIDChanged && w.chance(0.3) {
			spec.Steps = append(spec.Steps, maintenance.Step{
				Phase: maintenance.PhaseAfterAction, Action: restartHook,
				When: rebootOutput + pick(w, "=true", "!=false"),
			})
		}
	},
}

// currentNodesStay holds checks to their word, as the hook gave it and not as the task has stored it.
func currentNodesStay(k *checker, m moment) error {
	switch m := m.(type) {
	case called:
		if task := m.effect.Task; task.Run.Phase == maintenance.PhaseCheck {
			if task.Run.Number > k.lastChecks[task.Name()].run {
				k.lastChecks[task.Name()] = examination{task.Run.Number, m.outputs[maintenance.CurrentOutput] == "true"}
			}
		}
	case committing:
		return k.eachChange(m, func(w *maintenance.Window, before, after *maintenance.Task) error {
			checks := w.Spec.StepsIn(maintenance.PhaseCheck)
			switch {
			case after.Stage == maintenance.Examining && after.Holds():
				return errors.New("it holds its node during a check")
			case after.Current && after.State() == maintenance.TaskSkipped && !after.Times.Start.IsZero() &&
				after.Node != "":
				return errors.New("it counts as current, and has taken its node")
			case len(checks) == 0 || after.Node == "" || after.Undoes() || !startsDrain(before, after) ||
				before.Holds() || !before.ChangeTime.IsZero():
				return nil
			case m.at.Sub(after.CheckTime) > 30*time.Minute:
				return errors.New("it is cordoned without a recent check")
			}
			if last := k.lastChecks[after.Name()]; last.current {
				return fmt.Errorf("it is cordoned, and run %d has found its node current", last.run)
			}
			return nil
		})
	}
	return nil
}

// examination is one run of a check, and what its hook reports.
type examination struct {
	run     int
	current bool
}

// restartsAreNotLost has a node that was said to need a restart get one before its task succeeds, in any attempt.
func restartsAreNotLost(k *checker, m moment) error {
	commit, ok := m.(committing)
	if !ok {
		return nil
	}
	conditional := func(step maintenance.Step) bool { return step.When != "" && step.Action == restartHook }
	return k.eachChange(commit, func(w *maintenance.Window, before, after *maintenance.Task) error {
		node := commit.c.truth.Nodes[after.Node]
		if node == nil || after.Undoes() || !slices.ContainsFunc(w.Spec.Steps, conditional) {
			return nil
		}
		if after.Attempt > 1 && after.Outcome == maintenance.TaskSucceeded && k.owedBoots[after.Name()] == node.BootID {
			return errors.New("it succeeds on the boot that an earlier attempt was to end")
		}
		failsInWork := before.Stage == maintenance.Acting && after.Outcome == maintenance.TaskFailed
		if failsInWork && after.Outputs[rebootOutput] == "true" && after.Run.BootID == node.BootID &&
			len(after.LeftOut) == 0 && after.Hold.BootID == node.BootID {
			k.owedBoots[after.Name()] = node.BootID
		}
		return nil
	})
}
