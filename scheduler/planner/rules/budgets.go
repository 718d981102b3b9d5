package rules

import (
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// DefaultShare is how many of a cluster's nodes its windows may hold together where no policy says.
const DefaultShare maintenance.Amount = "20%"

// Slots is how many more nodes a window may hold.
type Slots struct {
	Free int
	// Full is the blocker for when there are none. It is made when first needed, unless it has been set.
	Full *maintenance.Blocker
}

// Budgets counts what the cluster's tasks have taken, those that start in this pass included.
type Budgets struct {
	*pass.Pass
	policies []*policyBudget
	// held means that the database shows a task holding something here.
	held bool
	// shared is the budget of the nodes that no policy counts, and widths has each window's maxUnavailable as a number.
	// Both are worked out when first needed.
	shared *nodeBudget
	widths map[*pass.Window]int
}

// nodeBudget bounds how many nodes are out.
type nodeBudget struct {
	out   map[string]bool
	limit int
	// full is the last blocker, and fullFor the numbers in it. Thousands of tasks may ask.
	full    *maintenance.Blocker
	fullFor [2]int
}

// exceeded lets a node that is out already go ahead, even over the limit, since that costs nothing more.
func (n *nodeBudget) exceeded(
	u pass.Unit, limit int, counts func(*pass.Task) bool, explain func(out string) *maintenance.Blocker,
) *maintenance.Blocker {
	more := 0
	for _, t := range u {
		if !n.out[t.Node] && counts(t) {
			more++
		}
	}
	if more == 0 || len(n.out)+more <= limit+u[0].Window.Spec.ExtraSlots {
		return nil
	}
	if numbers := [2]int{limit, len(n.out)}; n.full == nil || n.fullFor != numbers {
		n.fullFor, n.full = numbers, explain(maintenance.Some(slices.Sorted(maps.Keys(n.out))))
	}
	return n.full
}

func newBudgets(p *pass.Pass) *Budgets {
	b := &Budgets{Pass: p, held: len(p.Holders) > 0, widths: map[*pass.Window]int{}}
	for _, policy := range p.Policies {
		b.policies = append(b.policies, &policyBudget{Policy: policy, pass: p})
	}
	return b
}

// costs reports whether the task takes a node out of service for which no other stands in.
func costs(t *pass.Task) bool { return t.OnNode() && !t.HasStandIn() }

// Exceeded names a budget that starting the unit would exceed, or is nil.
func (b *Budgets) Exceeded(u pass.Unit, slots *Slots) *maintenance.Blocker {
	if slots.Free <= 0 && u[0].OnNode() && u[0].NeedsSlot() {
		if slots.Full == nil {
			slots.Full = b.windowFull(u[0].Window)
		}
		return slots.Full
	}
	if blocker := b.controlPlaneBusy(u); blocker != nil {
		return blocker
	}
	for _, policy := range b.policies {
		if blocker := policy.exceeded(u, b.held); blocker != nil {
			return blocker
		}
	}
	// This keeps many small windows from taking out what no one window was allowed to.
	limit := b.sharedLimit(u[0].Window)
	return b.shared.exceeded(u, limit, b.sharing, func(out string) *maintenance.Blocker {
		return b.Blocker(maintenance.ClusterBudgetFull, b.Cluster.Name(),
			"The windows of cluster %s may together hold %d of its nodes, and hold %s. Work goes on when enough are "+
				"back. To allow more, set maxUnavailable in a policy for the cluster, or raise this window's.",
			b.Cluster.ID, limit, out)
	})
}

func (b *Budgets) windowFull(w *pass.Window) *maintenance.Blocker {
	way := "The next node starts when one is back."
	if w.Has(func(t *pass.Task) bool { return t.Stage == maintenance.Stuck }) {
		way = "A failed task keeps its slot until :retry or :release."
	}
	return b.Blocker(maintenance.WindowBudgetFull, w.Name(),
		"The window's maxUnavailable of %s is in use. %s", w.Spec.MaxUnavailable, way)
}

// Take counts a task that is starting against every budget.
func (b *Budgets) Take(t *pass.Task, slots *Slots) {
	if t.NeedsSlot() {
		slots.Free--
	}
	b.Starting = append(b.Starting, t)
	b.share(t)
	for _, policy := range b.policies {
		if policy.Binds(t) {
			policy.take(t)
		}
	}
}

// Room is how many nodes like this one could start now, given so many free slots.
func (b *Budgets) Room(t *pass.Task, free int) int {
	extra := t.Window.Spec.ExtraSlots
	if limit := b.sharedLimit(t.Window); b.sharing(t) {
		free = min(free, limit+extra-len(b.shared.out))
	}
	for _, policy := range b.policies {
		if policy.MaxUnavailable != "" && policy.Binds(t) {
			free = min(free, policy.count().limit+extra-len(policy.out))
		}
	}
	return free
}

// sharing reports whether the task costs a node that no policy's maxUnavailable counts.
func (b *Budgets) sharing(t *pass.Task) bool {
	counted := func(policy *pass.Policy) bool { return policy.MaxUnavailable != "" && policy.Binds(t) }
	return costs(t) && !slices.ContainsFunc(b.Policies, counted)
}

// sharedLimit is the default, or the largest maxUnavailable of this window and those that hold such nodes.
func (b *Budgets) sharedLimit(w *pass.Window) int {
	if b.shared == nil {
		b.shared = &nodeBudget{out: map[string]bool{}, limit: DefaultShare.Of(len(b.Inventory.Nodes))}
		for _, t := range b.Holders {
			b.share(t)
		}
	}
	if _, known := b.widths[w]; !known {
		if b.widths[w] = w.Size(); !w.Course.Grouped {
			b.widths[w] = w.Spec.MaxUnavailable.Of(b.widths[w])
		}
	}
	return max(b.shared.limit, b.widths[w])
}

func (b *Budgets) share(t *pass.Task) {
	if b.sharing(t) {
		limit := b.sharedLimit(t.Window)
		b.shared.out[t.Node], b.shared.limit = true, limit
	}
}

func (b *Budgets) tooSoon(u pass.Unit) *maintenance.Blocker {
	for _, policy := range b.policies {
		if blocker := policy.tooSoon(u); blocker != nil {
			return blocker
		}
	}
	return nil
}

// NoteDisruption restarts the minimum intervals that a starting or ending task is under.
func (b *Budgets) NoteDisruption(t *pass.Task) {
	for _, policy := range b.Policies {
		if policy.MinInterval > 0 && policy.Binds(t) {
			if b.Change.Disruptions == nil {
				b.Change.Disruptions = map[string]time.Time{}
				maps.Copy(b.Change.Disruptions, b.Disruptions)
			}
			b.Change.Disruptions[policy.ID] = b.Now
		}
	}
}
