package drain

import (
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

const (
	// An eviction is sent within intentLife of being stored, and can take effect for as long again.
	intentLife = 30 * time.Second
	// headcountLife is how long a workload that stays short of pods is counted against Drydock.
	headcountLife = 24 * time.Hour
	// creationPatience bounds the wait for a pod to be created, since its owner may want fewer by now.
	creationPatience = time.Minute
)

// impliedBudget stands in for the PodDisruptionBudget that a workload lacks. It keeps a majority of the pods ready, or
// one of two, and counts only those that were ready before Drydock came.
type impliedBudget struct {
	inventory.Budget
	// count is the stored headcount, brought up to date.
	count maintenance.Headcount
}

// workloadKey is "{namespace}/{kind}/{name}".
func workloadKey(pod *inventory.Pod) string { return pod.Namespace + "/" + pod.Workload }

func underImplied(pod *inventory.Pod, spec *maintenance.Criteria) bool {
	return len(pod.Budgets) == 0 && pod.Workload != "" && !spec.IgnoreUnbudgeted
}

func (p *Pods) impliedFor(key string) *impliedBudget {
	if b := p.implied[key]; b != nil {
		return b
	}
	b := &impliedBudget{Budget: inventory.Budget{Implied: true, AlwaysAllowUnhealthy: true}}
	b.Namespace, b.Name, _ = strings.Cut(key, "/")
	p.implied[key] = b
	stored := p.Headcounts[key]
	if stored == nil || p.Now.Sub(stored.Time) > headcountLife {
		stored = &maintenance.Headcount{}
	}
	b.count = maintenance.Headcount{Ready: stored.Ready, Window: stored.Window, Time: stored.Time}
	ready, doomed, replacing := 0, 0, false
	for _, pod := range p.Inventory.PodsUnder(&b.Budget) {
		excused := stored.Time.IsZero() || slices.Contains(stored.Unready, pod.UID)
		switch {
		case pod.Finished:
		case serving(pod):
			if ready++; excused {
				b.count.Ready++
			}
			if slices.Contains(stored.Leaving, pod.UID) && !p.Reached(stored.Time.Add(2*intentLife)) {
				b.count.Leaving = append(b.count.Leaving, pod.UID)
			} else if p.doomed(pod) || p.onItsWay(pod) {
				doomed++
			}
		case excused && pod.Live():
			b.count.Unready = append(b.count.Unready, pod.UID)
		default:
			replacing = true
		}
	}
	b.count.Ready = max(b.count.Ready, ready)
	if wanted, known := p.Inventory.Replicas[key]; known {
		b.count.Ready, ready = min(b.count.Ready, wanted), min(ready, wanted)
	} else if ready < b.count.Ready && !replacing && p.Reached(stored.Time.Add(creationPatience)) {
		// Its owner may want fewer pods by now, or may be unable to make any. So the last one stays.
		b.count.Ready = max(ready, 2)
	}
	b.Expected, b.Healthy = b.count.Ready, ready-len(b.count.Leaving)-doomed
	b.Desired = min(b.Expected/2+1, b.Expected-1)
	b.Allowed = max(b.Healthy-b.Desired, 0)
	return b
}

// onItsWay reports whether a removal of the pod may yet take effect. One that passes over the implied budget has no
// stored intent.
func (p *Pods) onItsWay(pod *inventory.Pod) bool {
	outcome := p.Outcome(effect.RemovePod{Pod: pod})
	verdict := outcome.Eviction.Verdict
	return outcome.Pending != nil || outcome.Effect != nil && (verdict == inventory.EvictionAccepted ||
		verdict == inventory.EvictionFailed && !p.Reached(outcome.End.Add(intentLife)))
}

// counted reports whether the pod's eviction goes into its workload's headcount. That of the only ready pod does too,
// since the others may be ready by the time it arrives.
func (d *drain) counted(pod *inventory.Pod) bool {
	if !underImplied(pod, &d.spec) {
		return false
	}
	b := d.pods.impliedFor(workloadKey(pod))
	starting := func(sibling *inventory.Pod) bool { return sibling.Live() && !sibling.Ready }
	return b.Spends(pod) && (b.Expected > 1 || slices.ContainsFunc(d.pods.Inventory.PodsUnder(&b.Budget), starting))
}

// spare reports whether a pod may be evicted under its implied budget, which takes a stored intent.
func (d *drain) spare(pod *inventory.Pod) bool {
	b := d.pods.impliedFor(workloadKey(pod))
	switch chosen := slices.Contains(b.count.Leaving, pod.UID); {
	case b.Healthy < b.Desired || !chosen && b.Allowed == 0:
		d.Block(d.pods.overBudget(pod, &b.Budget))
		return false
	case chosen:
		return d.headcountFresh(pod)
	default:
		b.Healthy, b.Allowed, b.count.Leaving = b.Healthy-1, b.Allowed-1, append(b.count.Leaving, pod.UID)
		d.storeHeadcount(b)
		return false
	}
}

// headcountFresh reports whether the headcount of the pod's workload, if it has one, says that an eviction may be
// under way now. If it does not, the next one will.
func (d *drain) headcountFresh(pod *inventory.Pod) bool {
	if stored := d.pods.Headcounts[workloadKey(pod)]; stored == nil || d.pods.Now.Sub(stored.Time) < intentLife {
		return true
	}
	d.storeHeadcount(d.pods.impliedFor(workloadKey(pod)))
	return false
}

func (d *drain) storeHeadcount(b *impliedBudget) {
	b.count.Window, b.count.Time = d.Window.ID, d.pods.Now
	setHeadcount(d.pods.Change, b.Key(), &b.count)
}

func setHeadcount(change *maintenance.Change, key string, count *maintenance.Headcount) {
	if change.Headcounts == nil {
		change.Headcounts = maintenance.Headcounts{}
	}
	change.Headcounts[key] = count
}

// DropHeadcounts forgets the workloads that are whole again, or gone, once their window has ended here.
func (d *Drainer) DropHeadcounts() {
	if len(d.Headcounts) == 0 || d.Blind {
		return
	}
	open := make(map[string]bool, len(d.Work))
	for _, work := range d.Work {
		open[work.Window.ID] = true
	}
	for key, stored := range d.Headcounts {
		if d.Change.Headcounts[key] != nil || open[stored.Window] && d.Now.Sub(stored.Time) <= headcountLife {
			continue
		}
		if b := d.impliedFor(key); b.Healthy >= b.Expected || len(d.Inventory.PodsUnder(&b.Budget)) == 0 {
			setHeadcount(d.Change, key, nil)
		} else {
			d.Result.Interest.Namespaces[b.Namespace] = true
		}
	}
}
