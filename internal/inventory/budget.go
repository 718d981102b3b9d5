package inventory

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"
)

// Budget is a trimmed PodDisruptionBudget.
type Budget struct {
	Namespace string
	Name      string
	Version   uint64
	Selector  labels.Selector
	// Implied marks the budget that the planner gives to a workload which has none. Its Name is the workload's.
	Implied bool
	// Owner is its controller, as "{kind}/{name}".
	Owner string
	// Rule is the budget as its author wrote it, such as "maxUnavailable: 1".
	Rule string
	// AlwaysAllowUnhealthy is unhealthyPodEvictionPolicy: AlwaysAllow.
	AlwaysAllowUnhealthy bool

	// Stale means that the numbers below are from an earlier spec.
	Stale    bool
	Allowed  int
	Healthy  int
	Desired  int
	Expected int
	// Disrupted names the pods whose evictions the numbers already count.
	Disrupted []string
	// Failure is why the disruption controller cannot work the numbers out.
	Failure string
}

// Key is "{namespace}/{name}".
func (b *Budget) Key() string { return b.Namespace + "/" + b.Name }

// Subject names the budget in a blocker.
func (b *Budget) Subject() string {
	if kind, name, _ := strings.Cut(b.Name, "/"); b.Implied {
		return strings.ToLower(kind) + "s/" + b.Namespace + "/" + name
	}
	return "poddisruptionbudgets/" + b.Key()
}

// Unsatisfiable reports whether the budget would allow nothing even if all its pods were healthy.
func (b *Budget) Unsatisfiable() bool {
	return !b.Stale && b.Allowed == 0 && b.Expected > 0 && b.Desired >= b.Expected
}

// Spends reports whether evicting the pod needs one of the budget's allowed disruptions. It follows
// the API server's rules.
func (b *Budget) Spends(pod *Pod) bool {
	if pod.Pending || !pod.Live() {
		return false
	}
	return pod.Ready || !b.AlwaysAllowUnhealthy && (b.Healthy < b.Desired || b.Desired == 0)
}
