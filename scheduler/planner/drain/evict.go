package drain

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

const (
	// knockInterval is the pause between evictions that a budget is expected to refuse.
	knockInterval = 10 * time.Second
	// missedRetry is the least pause after the answer that a pod has gone or been replaced.
	missedRetry = time.Second
)

// Evict shares out the disruptions that budgets allow, among the windows that are not put off. The drain that started
// first is served first, and of two that started together the one nearer to empty, so that slots come free soonest.
func (r *Drainer) Evict(putOff func(*pass.Window) bool) {
	r.drains = slices.DeleteFunc(r.drains, func(d *drain) bool { return d.Stage != maintenance.Evicting })
	if len(r.drains) == 0 {
		return
	}
	slices.SortStableFunc(r.drains, func(a, b *drain) int {
		return cmp.Or(a.Times.Start.Compare(b.Times.Start), cmp.Compare(len(a.left), len(b.left)))
	})
	spent := r.spent()
	for _, d := range r.drains {
		if !d.Moved && !putOff(d.Window) {
			for _, pod := range d.due {
				d.remove(pod, spent)
			}
		}
	}
}

// spent counts, for each budget, our evictions that its numbers in the cache do not show yet, and the pods that will
// go down with their nodes.
func (r *Drainer) spent() map[*inventory.Budget]int {
	spent := map[*inventory.Budget]int{}
	for _, outcome := range r.Outcomes {
		e, pending := outcome.Pending.(effect.RemovePod)
		if !pending && outcome.Eviction.Verdict == inventory.EvictionAccepted {
			e, _ = outcome.Effect.(effect.RemovePod)
		}
		if e.BudgetVersion == 0 {
			continue
		}
		b := r.Inventory.Budget(e.Pod.Namespace, e.Pod.Budgets[0])
		if b != nil && (b.Version == e.BudgetVersion || pending && !slices.Contains(b.Disrupted, e.Pod.Name)) {
			spent[b]++
		}
	}
	for _, t := range r.Holders {
		if len(t.Drain.Returned) == 0 {
			continue
		}
		for _, pod := range t.Pods() {
			if b := r.declaredBudget(pod); b != nil && r.doomed(pod) {
				spent[b]++
			}
		}
	}
	return spent
}

func (d *drain) remove(pod *inventory.Pod, spent map[*inventory.Budget]int) {
	e := effect.RemovePod{Pod: pod}
	outcome := d.pods.Outcome(e)
	if outcome.Eviction.Verdict == inventory.EvictionAccepted || !d.mayLeave(pod) {
		return
	}
	if limit := d.spec.MaxGracePeriod; limit > 0 && limit < pod.Grace {
		e.Grace = limit
	}
	detached := replacementOf(d.Task.Task, pod) != nil
	blocker, returns := d.pods.unevictable(pod, &d.spec, detached), d.keepsReturning(pod)
	if !d.Drain.ForcedSince.IsZero() && !returns &&
		(blocker == nil || blocker.Reason == maintenance.OverlappingBudgets) {
		d.force(e, &outcome)
		return
	}
	if blocker == nil && returns {
		blocker = d.pods.Blocker(maintenance.PodKeepsReturning, pod.Subject(),
			"%s in namespace %s keeps putting pods on the cordoned node, so Drydock has stopped evicting them. "+
				"Take away its toleration or nodeName, or have an admin add it to drain.leave.", pod.Owner,
			pod.Namespace)
	}
	if d.Block(blocker) || !d.replaced(pod) {
		return
	}
	budget := d.pods.Budget(pod, &d.spec)
	switch pending, sent := outcome.Pending.(effect.RemovePod); {
	case d.counted(pod):
		if !d.spare(pod) {
			return
		}
	case budget == nil:
		if !d.headcountFresh(pod) {
			return
		}
	case (!sent || pending.Knock) && (budget.Stale || budget.Allowed <= spent[budget]):
		d.knock(e, budget, &outcome)
		return
	default:
		e.BudgetVersion = budget.Version
	}
	if d.mayRetry(e, &outcome) && outcome.Pending == nil {
		d.pods.Ask(e)
		if budget != nil && !budget.Implied {
			spent[budget]++
		}
	}
}

// knock sends an eviction now and then although the budget allows none. Admission webhooks see it before the budget
// refuses it, which is how some operators learn that they should move their pod.
func (d *drain) knock(e effect.RemovePod, budget *inventory.Budget, outcome *effect.Outcome) {
	blocker, answer := d.pods.overBudget(e.Pod, budget), outcome.Eviction
	if answer.Message != "" && answer.Verdict != inventory.EvictionOverBudget {
		blocker.Message += " Its last eviction was answered: " + maintenance.Shorten(answer.Message, 500)
	}
	d.Block(blocker)
	next := outcome.End.Add(max(knockInterval, outcome.RetryAfter()))
	if !budget.Unsatisfiable() {
		// Such a budget mostly opens by itself, and soon.
		next = recurrence.Later(next, d.StageTime.Add(knockInterval))
	}
	if !budget.Stale && budget.Allowed == 0 && d.pods.Reached(next) {
		e.BudgetVersion, e.Knock = budget.Version, true
		d.pods.Ask(e)
	}
}

// force deletes a pod, once the event that says so has been stored.
func (d *drain) force(e effect.RemovePod, outcome *effect.Outcome) {
	if !hasMoved(d.Stored, e.Pod) {
		noteMoved(d.Task, e.Pod, d.pods.Now, true)
		d.Report(maintenance.PodDeleted, "PodDeleted", "Pod "+e.Pod.Key()+" is deleted whatever its budget allows, "+
			"since the drain timed out and drain.deleteAfterTimeout is set.", WorkloadOf(d.Task.Task, e.Pod))
		return
	}
	e.Force = true
	if last, _ := outcome.Effect.(effect.RemovePod); !last.Force || d.mayRetry(e, outcome) {
		d.pods.Ask(e)
	}
}

// mayRetry reads the last answer for a pod. It gives the blocker, and says whether to ask again now.
func (d *drain) mayRetry(e effect.RemovePod, outcome *effect.Outcome) bool {
	pod, retry, pause := e.Pod, outcome.RetryTime(), outcome.RetryAfter()
	block := func(reason maintenance.Reason, what string) {
		d.Blockf(reason, pod.Subject(), "The eviction of pod %s %s: %s", pod.Key(), what, outcome.Eviction.Message)
	}
	switch outcome.Eviction.Verdict {
	case inventory.EvictionOverBudget:
		if last, _ := outcome.Effect.(effect.RemovePod); last.BudgetVersion != e.BudgetVersion {
			return true
		}
		block(maintenance.DisruptionBudget, "was refused")
		pause = 0
	case inventory.EvictionThrottled:
		block(maintenance.EvictionThrottled, "was put off, and is being retried")
	case inventory.EvictionMoot:
		d.Blockf(maintenance.NamespaceTerminating, pod.Subject(),
			"Namespace %s is being deleted, and pod %s goes with it.", pod.Namespace, pod.Key())
		retry = outcome.End.Add(effect.RefusedRetry)
	case inventory.EvictionRefused:
		block(maintenance.EvictionRefused, "was refused, and is retried every "+effect.RefusedRetry.String())
		retry = outcome.End.Add(effect.RefusedRetry)
	case inventory.EvictionFailed:
		block(maintenance.EvictionRefused, "failed, and is being retried")
	case inventory.EvictionMissed:
		// Asking for a replaced pod spends its successor's budget, so the cache gets time to catch up. A pod that is
		// still there after that was refused by a webhook, which picks its own status code.
		if outcome.Failures > 1 {
			block(maintenance.EvictionRefused, "was refused, and is being retried")
		}
		pause = max(pause, missedRetry)
	case inventory.EvictionAccepted:
	}
	return d.pods.Reached(recurrence.Later(retry, outcome.End.Add(pause)))
}
