package drain

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// surplusWait bounds the wait for an extra pod to go, since someone may have raised the count meanwhile.
const surplusWait = 45 * time.Second

func replacementOf(t *maintenance.Task, pod *inventory.Pod) *maintenance.Replacement {
	for i := range t.Drain.Replacements {
		if t.Drain.Replacements[i].PodUID == pod.UID {
			return &t.Drain.Replacements[i]
		}
	}
	return nil
}

// replaced reports whether the pod may go: it needs no replacement, or has a ready one.
func (d *drain) replaced(pod *inventory.Pod) bool {
	if r := replacementOf(d.Task.Task, pod); r != nil {
		return !r.Undoing && d.replacementReady(pod, r)
	}
	deployment := pod.Deployment()
	if deployment == "" {
		return true
	}
	// A sibling must not spend the slack that was made for another pod.
	for _, t := range d.pods.Holders {
		for _, r := range t.Drain.Replacements {
			if r.Namespace == pod.Namespace && r.Deployment == deployment {
				d.blockOn(pod, maintenance.ReplacementPending, "waits for its sibling %s to be replaced.", r.Pod)
				return false
			}
		}
	}
	needed := d.spec.ReplaceFirst && d.pods.indispensable(pod, &d.spec)
	if !needed && (!d.wishesReplacement(pod) || overridden(d.Task.Task, pod, maintenance.ReplaceFirst)) {
		return true
	}
	task := d.Edit()
	task.Drain.Replacements = append(task.Drain.Replacements, maintenance.Replacement{
		Namespace: pod.Namespace, Deployment: deployment, Pod: pod.Name, PodUID: pod.UID, Detach: true, Wished: !needed,
	})
	return false
}

// indispensable reports whether a Deployment's pod is its only one, or under a budget that allows nothing.
func (p *Pods) indispensable(pod *inventory.Pod, spec *maintenance.Criteria) bool {
	if !pod.Ready || pod.Deployment() == "" {
		return false
	}
	switch budget := p.Budget(pod, spec); {
	case budget == nil:
	case !budget.Implied && budget.Unsatisfiable():
		return true
	case budget.Allowed == 0 && (budget.Implied || p.Inventory.Replicas[workloadKey(pod)] > 1):
		// It waits for its siblings, which may have been evicted too recently to have successors.
		return false
	}
	return p.siblings(pod, pod.Deployment(), (*inventory.Pod).Live) == 0
}

func (p *Pods) siblings(pod *inventory.Pod, deployment string, counts func(*inventory.Pod) bool) int {
	return countPods(p.Inventory.PodsIn(pod.Namespace), func(other *inventory.Pod) bool {
		return other.UID != pod.UID && counts(other) && other.Deployment() == deployment
	})
}

// wanted is how many other pods a Deployment must have ready. An autoscaler may have lowered the count since.
func (d *drain) wanted(r *maintenance.Replacement) int {
	if now, known := d.pods.Inventory.Replicas[r.Namespace+"/Deployment/"+r.Deployment]; known {
		return min(int(r.Replicas), now)
	}
	return int(r.Replicas)
}

func (d *drain) standsReplaced(pod *inventory.Pod, r *maintenance.Replacement) bool {
	return r.Replicas > 0 && d.pods.siblings(pod, r.Deployment, serving) >= d.wanted(r)
}

func (d *drain) replacementReady(pod *inventory.Pod, r *maintenance.Replacement) bool {
	switch outcome := d.pods.Outcome(effect.Replace{Replacement: *r}); {
	case d.standsReplaced(pod, r):
		return true
	case r.Replicas > 0:
		d.blockOn(pod, maintenance.ReplacementPending,
			"stays until Deployment %s has %d other ready pods.", r.Deployment, d.wanted(r))
		if homeless := d.unplacedReplacement(r); homeless != nil {
			d.Blockf(maintenance.NoRoom, pod.Subject(), "No node has room for %s, the replacement of pod %s. %s",
				homeless.Name, pod.Key(), unschedulable(homeless))
		}
	case outcome.Declined:
		d.blockOn(pod, maintenance.ReplacementDeclined, "stays, since Deployment %s cannot lose it and gets no extra "+
			"pod: %s. Give it a pod to spare, or turn drain.replaceFirst off.", r.Deployment, outcome.Error)
	case outcome.Error != "":
		d.Blockf(maintenance.ReplacementPending, pod.Subject(),
			"Adding a pod to Deployment %s/%s failed, and is being retried: %s.", r.Namespace, r.Deployment,
			outcome.Error)
	}
	return false
}

// unplacedReplacement returns a pod of the Deployment that the Kubernetes scheduler could not place.
func (d *drain) unplacedReplacement(r *maintenance.Replacement) *inventory.Pod {
	return firstPod(d.pods.Inventory.PodsIn(r.Namespace), func(pod *inventory.Pod) bool {
		return pod.Unschedulable != "" && pod.Deployment() == r.Deployment
	})
}

// tendReplacements makes the task's replacements, and undoes each once its old pod is on the way out.
func (d *drain) tendReplacements() {
	for i, r := range d.Drain.Replacements {
		d.pods.Result.Interest.Namespaces[r.Namespace] = true
		pod, e := d.pods.Inventory.Pod(r.Namespace, r.Pod), effect.Replace{Replacement: r}
		outcome := d.pods.Outcome(e)
		last, _ := outcome.Effect.(effect.Replace)
		switch {
		case r.Undoing:
		case pod == nil || pod.UID != r.PodUID || !pod.Live() || !d.Drain.ForcedSince.IsZero(),
			!r.Detach && r.Replicas == 0,
			r.Wished && overridden(d.Task.Task, pod, maintenance.ReplaceFirst),
			// Only a refusal shows that no pod has been added, so only then can the need have gone by itself.
			outcome.Declined && outcome.Pending == nil && (!d.pods.indispensable(pod, &d.spec) || !d.spec.ReplaceFirst):
			d.Edit().Drain.Replacements[i].Undoing = true
		case r.Replicas > 0:
		case outcome.Replicas > 0 && !last.Replacement.Undoing && !outcome.Start.Before(d.Times.Start):
			d.Edit().Drain.Replacements[i].Replicas = outcome.Replicas
			d.Report(maintenance.PodReplaced, "ReplacementRequested",
				"Deployment "+r.Namespace+"/"+r.Deployment+" has one more pod until "+r.Pod+" has left.")
		case slices.Contains(d.Stored.Drain.Replacements, r):
			d.pods.AskAgain(e)
		}
	}
	d.dropUndone()
}

// UndoReplacements reports whether all of an ending task's replacements have been undone.
func (r *Drainer) UndoReplacements(t *pass.Task) bool {
	for i := range t.Drain.Replacements {
		t.Edit().Drain.Replacements[i].Undoing = true
	}
	(&drain{Task: t, pods: r.Pods}).dropUndone()
	return len(t.Drain.Replacements) == 0
}

func (d *drain) dropUndone() {
	if len(d.Drain.Replacements) > 0 {
		task := d.Edit()
		task.Drain.Replacements = slices.DeleteFunc(task.Drain.Replacements, d.undone)
	}
}

func (d *drain) undone(r maintenance.Replacement) bool {
	if !r.Undoing || !slices.Contains(d.Stored.Drain.Replacements, r) {
		return false
	}
	e, name := effect.Replace{Replacement: r}, r.Namespace+"/"+r.Deployment
	outcome := d.pods.Outcome(e)
	switch last, _ := outcome.Effect.(effect.Replace); {
	case !last.Replacement.Undoing:
		d.pods.Ask(e)
	case outcome.Failures > 0 || outcome.Pending != nil || outcome.Start.Before(d.Times.Start):
		if outcome.Error != "" {
			d.Blockf(maintenance.ReplacementPending, "deployments/"+name,
				"Restoring Deployment %s failed, and is being retried: %s.", name, outcome.Error)
		}
		d.pods.AskAgain(e)
	case !d.stillDetached(&r) && !d.surplus(&r) || d.pods.Reached(outcome.End.Add(surplusWait)):
		return true
	default:
		d.pods.Result.Interest.Namespaces[r.Namespace] = true
		d.Blockf(maintenance.ReplacementPending, "deployments/"+name,
			"Deployment %s is restored, and is shedding its extra pod.", name)
	}
	return false
}

// stillDetached reports whether the cache has yet to show the pod back in its Deployment. Until then its siblings seem
// to be fewer, and the last of them seems free to go.
func (d *drain) stillDetached(r *maintenance.Replacement) bool {
	pod := d.pods.Inventory.Pod(r.Namespace, r.Pod)
	return pod != nil && pod.UID == r.PodUID && pod.Live() && pod.Deployment() != r.Deployment
}

// surplus reports whether a restored Deployment still has its extra pod, or a budget still counts it. That pod is
// about to be deleted, so the disruption that it seems to allow must not be spent.
func (d *drain) surplus(r *maintenance.Replacement) bool {
	inv, live := d.pods.Inventory, 0
	var budget *inventory.Budget
	for pod := range inv.PodsIn(r.Namespace) {
		if pod.Live() && pod.Deployment() == r.Deployment {
			live, budget = live+1, cmp.Or(budget, d.pods.declaredBudget(pod))
		}
	}
	counted := budget != nil && budget.Healthy > countPods(slices.Values(inv.PodsUnder(budget)), serving)
	return r.Replicas > 0 && (live > int(r.Replicas) || counted)
}
