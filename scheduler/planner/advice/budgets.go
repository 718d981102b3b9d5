package advice

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func budgetsAllowingNothing(r *review) {
	for _, b := range r.Inventory.Budgets() {
		switch operator := r.Inventory.Operator(b); {
		case b.Stale || b.Allowed > 0 || len(r.Inventory.PodsUnder(b)) == 0:
		case operator != "" && (b.Failure != "" || b.Unsatisfiable()):
			r.add(maintenance.WaitingForOperator, maintenance.SeverityInfo, b.Subject(),
				"Nothing, as long as the operator answers a cordon or an eviction.",
				"PodDisruptionBudget %s (%s) allows nothing, so a drain will be waiting for its operator, that of %s.",
				b.Key(), b.Rule, operator)
		case b.Failure != "":
			r.add(maintenance.UnsatisfiableBudget, maintenance.SeverityBlocking, b.Subject(),
				"Use a whole number for minAvailable, or select only pods whose controller can be scaled.",
				"PodDisruptionBudget %s allows nothing, since Kubernetes cannot work out its numbers: %s", b.Key(),
				b.Failure)
		case b.Unsatisfiable():
			r.add(maintenance.UnsatisfiableBudget, maintenance.SeverityBlocking, b.Subject(),
				"Set maxUnavailable: 1, or run more replicas than the budget needs.",
				"PodDisruptionBudget %s (%s) allows no disruption even when all its %d pods are healthy.", b.Key(),
				b.Rule, b.Expected)
		case b.Expected > 0:
			r.add(maintenance.DisruptionBudget, maintenance.SeverityWarning, b.Subject(),
				"Make its pods ready, or set unhealthyPodEvictionPolicy: AlwaysAllow.",
				"PodDisruptionBudget %s (%s) allows nothing at present: %d of %d pods are healthy, and %d are needed.",
				b.Key(), b.Rule, b.Healthy, b.Expected, b.Desired)
		}
	}
}

func overlappingBudgets(r *review) {
	for _, w := range r.workloads {
		if at := slices.IndexFunc(w.pods, func(pod *inventory.Pod) bool { return len(pod.Budgets) > 1 }); at >= 0 {
			r.add(maintenance.OverlappingBudgets, maintenance.SeverityBlocking, w.subject(),
				"Narrow or delete all but one of the budgets.",
				"%s is under several PodDisruptionBudgets (%s), and Kubernetes evicts no such pod.", w,
				maintenance.Some(w.pods[at].Budgets))
		}
	}
}
