package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

const (
	// steeringWait bounds how long a window's first evictions wait for its steering taints.
	steeringWait = time.Second
	// refusedRetry is the pause after RBAC or a webhook has said no.
	refusedRetry = 5 * time.Second
	// knockInterval is the pause between evictions that a budget is expected to refuse.
	knockInterval = 10 * time.Second
	// missedRetry is the least pause after the answer that a pod has gone or been replaced.
	missedRetry = time.Second
	// maxRetryAfter bounds the pause that a server can ask for.
	maxRetryAfter = time.Minute
)

// removals returns the accepted evictions and deletions by node, oldest first.
func (p *pass) removals() map[string][]removal {
	if p.removed != nil {
		return p.removed
	}
	p.removed = map[string][]removal{}
	for _, outcome := range p.Outcomes {
		if effect, isRemoval := outcome.Effect.(RemovePod); isRemoval && outcome.Eviction.Verdict == inventory.EvictionAccepted {
			p.removed[effect.Pod.Node] = append(p.removed[effect.Pod.Node], removal{pod: effect.Pod, start: outcome.Start, end: outcome.End})
		}
	}
	for _, list := range p.removed {
		slices.SortFunc(list, func(a, b removal) int { return cmp.Or(a.end.Compare(b.end), inventory.ComparePods(a.pod, b.pod)) })
	}
	return p.removed
}

// removal is an eviction or a deletion that was accepted.
type removal struct {
	pod        *inventory.Pod
	start, end time.Time
}

// evict shares out the disruptions that budgets allow. The drain that started first is served first,
// and of two that started together the one nearer to empty, so that slots come free soonest.
func (p *pass) evict() {
	drains := slices.DeleteFunc(p.drains, func(d *drain) bool { return d.Stage != maintenance.Evicting })
	if p.drains = drains; len(drains) == 0 {
		return
	}
	slices.SortStableFunc(drains, func(a, b *drain) int {
		return cmp.Or(a.Times.Start.Compare(b.Times.Start), cmp.Compare(a.left, b.left))
	})
	spent := p.spent()
	for _, d := range drains {
		if d.moved || p.steeringPending(d.lane) {
			continue
		}
		for _, pod := range d.due {
			p.remove(d, pod, spent)
		}
	}
}

// spent counts, for each budget, our evictions that its numbers in the cache do not show yet, and the
// pods that will go down with their nodes.
func (p *pass) spent() map[*inventory.Budget]int {
	spent := map[*inventory.Budget]int{}
	for _, outcome := range p.Outcomes {
		effect, pending := outcome.Pending.(RemovePod)
		if !pending {
			if effect, _ = outcome.Effect.(RemovePod); outcome.Eviction.Verdict != inventory.EvictionAccepted {
				continue
			}
		}
		if effect.BudgetVersion == 0 {
			continue
		}
		budget := p.Inventory.Budget(effect.Pod.Namespace, effect.Pod.Budgets[0])
		if budget != nil && (budget.Version == effect.BudgetVersion || pending && !slices.Contains(budget.Disrupted, effect.Pod.Name)) {
			spent[budget]++
		}
	}
	for name, it := range p.holders {
		for _, pod := range p.Inventory.PodsOn(name) {
			if len(it.Drain.Returned) > 0 && p.doomed(pod) {
				spent[p.declaredBudget(pod)]++
			}
		}
	}
	return spent
}

func (p *pass) remove(d *drain, pod *inventory.Pod, spent map[*inventory.Budget]int) {
	outcome := p.Outcomes[podKey(pod)]
	if outcome.Eviction.Verdict == inventory.EvictionAccepted {
		return
	}
	effect := RemovePod{Pod: pod}
	if limit := d.spec.MaxGracePeriod; limit > 0 && limit < pod.Grace {
		effect.Grace = limit
	}
	objection := p.objection(pod, &d.spec, replacementOf(d.Task, pod) != nil)
	if !d.Drain.ForcedSince.IsZero() && (objection == nil || objection.Reason == maintenance.OverlappingBudgets) && !keepsReturning(d.item, pod) {
		p.force(d, effect, &outcome)
		return
	}
	if objection != nil {
		d.wait(*objection)
		return
	}
	if keepsReturning(d.item, pod) {
		d.wait(p.blocker(maintenance.PodKeepsReturning, pod.Subject(),
			"%s in namespace %s keeps putting pods on the cordoned node, so Drydock has stopped evicting them. Take away its toleration or nodeName, or have an admin add it to drain.leave.", pod.Owner, pod.Namespace))
		return
	}
	if !p.replaced(d, pod) {
		return
	}
	budget := p.budgetOf(pod, &d.spec)
	switch pending, sent := outcome.Pending.(RemovePod); {
	case budget == nil:
		if !p.headcountFresh(d, pod) {
			return
		}
	case budget.Implied:
		if !p.spare(d, pod, budget) {
			return
		}
	case (!sent || pending.Knock) && (budget.Stale || budget.Allowed <= spent[budget]):
		p.knock(d, effect, budget, &outcome)
		return
	default:
		effect.BudgetVersion = budget.Version
	}
	if p.mayRetry(d, effect, &outcome) && outcome.Pending == nil {
		p.ask(effect)
		if budget != nil && !budget.Implied {
			spent[budget]++
		}
	}
}

// knock sends an eviction now and then although the budget allows none. Admission webhooks see it before
// the budget refuses it, which is how some operators learn that they should move their pod.
func (p *pass) knock(d *drain, effect RemovePod, budget *inventory.Budget, outcome *Outcome) {
	blocker, answer := p.overBudget(effect.Pod, budget), outcome.Eviction
	if answer.Message != "" && answer.Verdict != inventory.EvictionOverBudget {
		blocker.Message += " Its last eviction was answered: " + maintenance.Shorten(answer.Message, 500)
	}
	d.wait(blocker)
	next := outcome.End.Add(max(knockInterval, min(answer.RetryAfter, maxRetryAfter)))
	if !budget.Unsatisfiable() {
		// Such a budget mostly opens by itself, and soon.
		next = recurrence.Later(next, d.StageTime.Add(knockInterval))
	}
	if !budget.Stale && budget.Allowed == 0 && p.reached(next) {
		effect.BudgetVersion, effect.Knock = budget.Version, true
		p.ask(effect)
	}
}

// force deletes a pod, once the event that says so has been stored.
func (p *pass) force(d *drain, effect RemovePod, outcome *Outcome) {
	pod := effect.Pod
	if movedEntry(d.stored, pod) == nil {
		p.noteMoved(d.item, pod, p.now, true)
		p.report(d.item, maintenance.PodDeleted, "PodDeleted", "Pod "+pod.Key()+" is deleted whatever its budget allows, since the drain timed out and drain.deleteAfterTimeout is set.")
		return
	}
	effect.Force = true
	if last, _ := outcome.Effect.(RemovePod); !last.Force || p.mayRetry(d, effect, outcome) {
		p.ask(effect)
	}
}

// mayRetry reads the last answer for a pod. It gives the blocker, and says whether to ask again now.
func (p *pass) mayRetry(d *drain, effect RemovePod, outcome *Outcome) bool {
	pod, answer := effect.Pod, outcome.Eviction
	retry := outcome.retryTime()
	switch answer.Verdict {
	case inventory.EvictionOverBudget:
		if last, _ := outcome.Effect.(RemovePod); last.BudgetVersion != effect.BudgetVersion {
			return true
		}
		d.wait(p.blocker(maintenance.DisruptionBudget, pod.Subject(), "The eviction of pod %s was refused: %s", pod.Key(), answer.Message))
		answer.RetryAfter = 0
	case inventory.EvictionThrottled:
		d.wait(p.blocker(maintenance.EvictionThrottled, pod.Subject(), "The eviction of pod %s was put off, and is being retried: %s", pod.Key(), answer.Message))
	case inventory.EvictionMoot:
		d.wait(p.blocker(maintenance.NamespaceTerminating, pod.Subject(), "Namespace %s is being deleted, and pod %s goes with it.", pod.Namespace, pod.Key()))
		retry = outcome.End.Add(refusedRetry)
	case inventory.EvictionRefused:
		d.wait(p.blocker(maintenance.EvictionRefused, pod.Subject(), "The eviction of pod %s was refused, and is retried every %s: %s", pod.Key(), refusedRetry, answer.Message))
		retry = outcome.End.Add(refusedRetry)
	case inventory.EvictionFailed:
		d.wait(p.blocker(maintenance.EvictionRefused, pod.Subject(), "The eviction of pod %s failed, and is being retried: %s", pod.Key(), answer.Message))
	case inventory.EvictionMissed:
		// Asking for a replaced pod spends its successor's budget, so the cache gets time to catch up.
		// A pod that is still there after that was refused by a webhook, which picks its own status code.
		if outcome.Failures > 1 {
			d.wait(p.blocker(maintenance.EvictionRefused, pod.Subject(), "The eviction of pod %s was refused, and is being retried: %s", pod.Key(), answer.Message))
		}
		retry = recurrence.Later(retry, outcome.End.Add(missedRetry))
	case inventory.EvictionAccepted:
	}
	return p.reached(recurrence.Later(retry, outcome.End.Add(min(answer.RetryAfter, maxRetryAfter))))
}

// steeringPending holds a window's first evictions for a moment, so that the pods do not land on
// nodes that are about to be tainted.
func (p *pass) steeringPending(l *lane) bool {
	until := l.share.BeginTime.Add(steeringWait)
	if !p.now.Before(until) || !l.has(func(it *item) bool { return p.steers(it) && it.node.Steer(p.Installation, true) != nil }) {
		return false
	}
	return !p.reached(until)
}
