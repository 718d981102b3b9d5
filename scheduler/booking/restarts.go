package booking

import (
	"fmt"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/steps"
)

// checkRestarts warns of the nodes that the window's actions cannot restart, and refuses a window that has no other.
func (s *survey) checkRestarts(w *maintenance.Window, rules *maintenance.Rules) (warnings []string, err error) {
	if w.Spec.Strategy.Replaces() {
		return nil, nil
	}
	restarting := w.Spec.StepsIn(maintenance.PhaseMain, maintenance.PhaseAfterAction)
	var unfit []string
	first, others := "", false
	for _, seen := range s.clusters {
		others = others || seen.inventory == nil
		for _, task := range planner.Resolve(w, seen.cluster.ID, seen.inventory) {
			if task.Kind != maintenance.NodeTask {
				continue
			}
			why := steps.CannotRestart(rules, restarting, seen.inventory.Nodes[task.Node])
			if others = others || why == ""; why == "" {
				continue
			}
			if unfit = append(unfit, task.Node); first == "" {
				first = why
			}
		}
	}
	switch {
	case len(unfit) == 0:
		return nil, nil
	case !others:
		return nil, maintenance.WrongField("action",
			"suits none of the nodes: "+first+"; use a webhook or a Job that does")
	default:
		return []string{fmt.Sprintf("These nodes will wait and not be drained: %s. For example, %s.",
			maintenance.Some(unfit), first)}, nil
	}
}
