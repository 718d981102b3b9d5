package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// surplusWait bounds the wait for an extra pod to go, since someone may have raised the count meanwhile.
const surplusWait = 45 * time.Second

func replacementOf(task *maintenance.Task, pod *inventory.Pod) *maintenance.Replacement {
	if at := slices.IndexFunc(task.Drain.Replacements, func(r maintenance.Replacement) bool { return r.PodUID == pod.UID }); at >= 0 {
		return &task.Drain.Replacements[at]
	}
	return nil
}

// replaced reports whether the pod may go: it needs no replacement, or has a ready one.
func (p *pass) replaced(d *drain, pod *inventory.Pod) bool {
	if r := replacementOf(d.Task, pod); r != nil {
		return p.replacementReady(d, pod, r)
	}
	deployment := pod.Deployment()
	if deployment == "" {
		return true
	}
	// A sibling must not spend the slack that was made for another pod.
	if other := p.replacing(pod.Namespace, deployment); other != nil {
		d.wait(p.blocker(maintenance.ReplacementPending, pod.Subject(), "Pod %s waits for its sibling %s to be replaced.", pod.Key(), other.Pod))
		return false
	}
	if !d.spec.ReplaceFirst || !p.indispensable(pod) {
		return true
	}
	task := d.edit()
	task.Drain.Replacements = append(task.Drain.Replacements, maintenance.Replacement{
		Namespace: pod.Namespace, Deployment: deployment, Pod: pod.Name, PodUID: pod.UID, Detach: true,
	})
	return false
}

// indispensable reports whether a Deployment's pod is its only one, or under a budget that allows nothing.
func (p *pass) indispensable(pod *inventory.Pod) bool {
	if !pod.Ready || pod.Deployment() == "" {
		return false
	}
	if budget := p.declaredBudget(pod); budget != nil && budget.Unsatisfiable() {
		return true
	}
	return p.siblings(pod, pod.Deployment(), (*inventory.Pod).Live) == 0
}

func (p *pass) siblings(pod *inventory.Pod, deployment string, counts func(*inventory.Pod) bool) int {
	n := 0
	for other := range p.Inventory.PodsIn(pod.Namespace) {
		if other.UID != pod.UID && counts(other) && other.Deployment() == deployment {
			n++
		}
	}
	return n
}

// replacing returns the replacement that any task has under way for a Deployment.
func (p *pass) replacing(namespace, deployment string) *maintenance.Replacement {
	for _, it := range p.holders {
		for i := range it.Drain.Replacements {
			if r := &it.Drain.Replacements[i]; r.Namespace == namespace && r.Deployment == deployment {
				return r
			}
		}
	}
	return nil
}

func (p *pass) replacementReady(d *drain, pod *inventory.Pod, r *maintenance.Replacement) bool {
	if r.Undoing {
		return false
	}
	if r.Replicas > 0 {
		// An autoscaler may have lowered the count since.
		wanted := int(r.Replicas)
		if now, known := p.Inventory.Replicas[r.Namespace+"/Deployment/"+r.Deployment]; known {
			wanted = min(wanted, now)
		}
		if p.siblings(pod, r.Deployment, func(other *inventory.Pod) bool { return other.Ready && other.Live() }) >= wanted {
			return true
		}
		d.wait(p.blocker(maintenance.ReplacementPending, pod.Subject(), "Pod %s stays until Deployment %s has %d other ready pods.", pod.Key(), r.Deployment, wanted))
		if homeless := p.homelessReplacement(r); homeless != nil {
			d.wait(p.blocker(maintenance.NoRoom, pod.Subject(), "No node has room for %s, the replacement of pod %s. %s", homeless.Name, pod.Key(), unschedulable(homeless)))
		}
		return false
	}
	switch outcome := p.Outcomes[Replace{*r}.Key()]; {
	case outcome.Declined:
		d.wait(p.blocker(maintenance.ReplacementDeclined, pod.Subject(),
			"Pod %s stays, since Deployment %s cannot lose it and gets no extra pod: %s. Give it a pod to spare, or turn drain.replaceFirst off.", pod.Key(), r.Deployment, outcome.Error))
	case outcome.Error != "":
		d.wait(p.blocker(maintenance.ReplacementPending, pod.Subject(), "Adding a pod to Deployment %s/%s failed, and is being retried: %s.", r.Namespace, r.Deployment, outcome.Error))
	}
	return false
}

// homelessReplacement returns a pod of the Deployment that the Kubernetes scheduler could not place.
func (p *pass) homelessReplacement(r *maintenance.Replacement) *inventory.Pod {
	var first *inventory.Pod
	for pod := range p.Inventory.PodsIn(r.Namespace) {
		if pod.Unschedulable != "" && pod.Deployment() == r.Deployment && (first == nil || inventory.ComparePods(pod, first) < 0) {
			first = pod
		}
	}
	return first
}

// tendReplacements makes the task's replacements, and undoes each once its old pod is on the way out.
func (p *pass) tendReplacements(it *item) {
	for i := range it.Drain.Replacements {
		r := it.Drain.Replacements[i]
		p.result.Interest.Namespaces[r.Namespace] = true
		pod := p.Inventory.Pod(r.Namespace, r.Pod)
		outcome := p.Outcomes[Replace{r}.Key()]
		last, _ := outcome.Effect.(Replace)
		// Only a refusal shows that no pod has been added, so only then can the need have gone by itself.
		needless := pod != nil && outcome.Declined && outcome.Pending == nil && (!p.indispensable(pod) || !p.drainSpec(it).ReplaceFirst)
		switch {
		case r.Undoing:
		case pod == nil || pod.UID != r.PodUID || !pod.Live() || needless || !it.Drain.ForcedSince.IsZero() || !r.Detach && r.Replicas == 0:
			it.edit().Drain.Replacements[i].Undoing = true
		case r.Replicas > 0:
		case outcome.Replicas > 0 && !last.Replacement.Undoing && !outcome.Start.Before(it.Times.Start):
			it.edit().Drain.Replacements[i].Replicas = outcome.Replicas
			p.report(it, maintenance.PodReplaced, "ReplacementRequested", "Deployment "+r.Namespace+"/"+r.Deployment+" has one more pod until "+r.Pod+" has left.")
		case slices.Contains(it.stored.Drain.Replacements, r):
			p.askAgain(Replace{r})
		}
	}
	p.dropUndone(it)
}

// undoReplacements reports whether all of an ending task's replacements have been undone.
func (p *pass) undoReplacements(it *item) bool {
	for i := range it.Drain.Replacements {
		it.edit().Drain.Replacements[i].Undoing = true
	}
	p.dropUndone(it)
	return len(it.Drain.Replacements) == 0
}

// surplus reports whether a restored Deployment still has its extra pod, or a budget still counts it.
// That pod is about to be deleted, so the disruption that it seems to allow must not be spent.
func (p *pass) surplus(r *maintenance.Replacement) bool {
	if p.Inventory == nil || r.Replicas == 0 {
		return false
	}
	live := 0
	var budget *inventory.Budget
	for pod := range p.Inventory.PodsIn(r.Namespace) {
		if pod.Live() && pod.Deployment() == r.Deployment {
			live++
			budget = cmp.Or(budget, p.declaredBudget(pod))
		}
	}
	if live > int(r.Replicas) || budget == nil {
		return live > int(r.Replicas)
	}
	healthy := 0
	for _, pod := range p.Inventory.PodsUnder(budget) {
		if pod.Ready && pod.Live() {
			healthy++
		}
	}
	return budget.Healthy > healthy
}

func (p *pass) dropUndone(it *item) {
	if len(it.Drain.Replacements) == 0 {
		return
	}
	task := it.edit()
	task.Drain.Replacements = slices.DeleteFunc(task.Drain.Replacements, func(r maintenance.Replacement) bool {
		if !r.Undoing || !slices.Contains(it.stored.Drain.Replacements, r) {
			return false
		}
		outcome := p.Outcomes[Replace{r}.Key()]
		last, _ := outcome.Effect.(Replace)
		if !last.Replacement.Undoing {
			p.ask(Replace{r})
			return false
		}
		if outcome.Failures == 0 && outcome.Pending == nil && !outcome.Start.Before(it.Times.Start) {
			if !p.surplus(&r) || p.reached(outcome.End.Add(surplusWait)) {
				return true
			}
			p.result.Interest.Namespaces[r.Namespace] = true
			it.wait(p.blocker(maintenance.ReplacementPending, "deployments/"+r.Namespace+"/"+r.Deployment,
				"Deployment %s/%s is restored, and is shedding its extra pod.", r.Namespace, r.Deployment))
			return false
		}
		if outcome.Error != "" {
			it.wait(p.blocker(maintenance.ReplacementPending, "deployments/"+r.Namespace+"/"+r.Deployment,
				"Restoring Deployment %s/%s failed, and is being retried: %s.", r.Namespace, r.Deployment, outcome.Error))
		}
		p.askAgain(Replace{r})
		return false
	})
}
