package pass

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Pool is the nodes that a rule's selector picks.
type Pool struct {
	selector labels.Selector
}

// Pool compiles a rule's node selector.
func (p *Pass) Pool(selector string) Pool { return Pool{p.Selector(selector)} }

// Includes reports whether the node is in the pool.
func (p Pool) Includes(node *inventory.Node) bool { return p.selector.Matches(labels.Set(node.Labels)) }

// Binds reports whether the rule applies to a task. A rule for some nodes does not bind work on the cluster as a
// whole. A node that cannot be seen is judged by the labels that it last had while held. One that has not begun
// matches no selector, and cannot begin either.
func (p Pool) Binds(t *Task) bool {
	return p.selector.Empty() || t.Labels() != nil && p.selector.Matches(labels.Set(t.Labels()))
}

// BindsAny reports whether the rule is known to apply to some of the window's remaining work.
func (p Pool) BindsAny(w *Window) bool {
	return p.selector.Empty() || w.Has(func(t *Task) bool { return t.Sight == Seen && p.Includes(t.Observed) })
}

// Labels are those that the task's node has, or last had. They are nil only if that is not known.
func (t *Task) Labels() map[string]string {
	switch {
	case t.Sight != Seen:
		return t.Hold.Labels
	case t.Observed.Labels == nil:
		return map[string]string{}
	default:
		return t.Observed.Labels
	}
}

// Policy is one that covers this cluster.
type Policy struct {
	*maintenance.Policy
	Pool
}

// Criteria are the window's drain settings under the policies that bind the task.
func (t *Task) Criteria() maintenance.Criteria {
	var policies maintenance.DrainSpec
	for _, policy := range t.Window.pass.Policies {
		if policy.Binds(t) {
			policies = policies.Plus(policy.Drain)
		}
	}
	return t.Window.Spec.Drain.Under(policies)
}
