package simulation

import (
	"errors"
	"fmt"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// clusterSteps gives some windows a step before a cluster's nodes and one after them, such as Ceph's noout.
var clusterSteps = feature{
	shape: func(w *world, spec *maintenance.WindowSpec) {
		if spec.ChangeType.WorksOnNodes() && w.chance(0.2) {
			spec.Steps = append(spec.Steps, maintenance.Step{Phase: maintenance.PhaseBeforeNodes, Action: stepHook},
				maintenance.Step{Phase: maintenance.PhaseAfterNodes, Action: stepHook})
		}
	},
	attend: func(w *world, r *record) {
		for _, task := range r.allTasks() {
			if task.Kind == maintenance.ClusterStepsTask && task.State() == maintenance.TaskFailed {
				pick(w, w.retry, w.retry, w.skip)(task)
			}
		}
	},
}

// stepsSurroundNodes is that no node starts before its cluster is set up, and that no cluster is torn down
// under the nodes of any window that has set it up.
func stepsSurroundNodes(k *checker, m moment) error {
	commit, ok := m.(committing)
	if !ok {
		return nil
	}
	stepsOf := func(window string) *maintenance.Task {
		return k.w.store.find(window).task(commit.c.id,
			maintenance.NewClusterTask(window, commit.c.id, maintenance.ClusterStepsTask).ID)
	}
	return k.eachChange(commit, func(w *maintenance.Window, before, after *maintenance.Task) error {
		steps := stepsOf(w.ID)
		if after.Node != "" && startsDrain(before, after) && len(w.Spec.StepsIn(maintenance.PhaseBeforeNodes)) > 0 {
			if steps == nil || steps.Stage != maintenance.SetUp && steps.Standing() != maintenance.TaskSkipped {
				return errors.New("it starts before its cluster is set up")
			}
		}
		if before.Stage == after.Stage || after.Stage != maintenance.TearingDown {
			return nil
		}
		for _, task := range holdersAfter(commit) {
			atWork := task.Stage.BeforeAction() || task.Stage.InMaintenance()
			steps := stepsOf(task.Window)
			if atWork && task.Node != "" && steps != nil && steps.Stage == maintenance.SetUp {
				return fmt.Errorf("the cluster is torn down under %s", task.Name())
			}
		}
		return nil
	})
}
