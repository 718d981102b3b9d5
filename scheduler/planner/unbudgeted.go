package planner

import (
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// An eviction is sent within intentLife of being stored, and can take effect for as long again.
	intentLife = 30 * time.Second
	// headcountLife is how long a workload that stays short of pods is held against Drydock.
	headcountLife = 24 * time.Hour
)

// impliedBudget stands in for the PodDisruptionBudget that a workload lacks. It keeps a majority of the
// pods ready, or one of two, and counts only those that were ready before Drydock came.
type impliedBudget struct {
	inventory.Budget
	// count is the stored headcount, brought up to date.
	count maintenance.Headcount
}

// impliedFor takes the key of a workload, "{namespace}/{kind}/{name}".
func (p *pass) impliedFor(key string) *impliedBudget {
	if b := p.implied[key]; b != nil {
		return b
	}
	b := &impliedBudget{Budget: inventory.Budget{Implied: true, AlwaysAllowUnhealthy: true}}
	b.Namespace, b.Name, _ = strings.Cut(key, "/")
	p.implied[key] = b
	stored := p.Headcounts[key]
	if stored == nil || p.outlived(stored) {
		stored = &maintenance.Headcount{}
	}
	b.count = maintenance.Headcount{Ready: stored.Ready, Window: stored.Window, Time: stored.Time}
	ready, doomed, replacing := 0, 0, false
	for _, pod := range p.Inventory.PodsUnder(&b.Budget) {
		excused := stored.Time.IsZero() || slices.Contains(stored.Unready, pod.UID)
		switch {
		case pod.Finished:
		case pod.Ready && pod.Live():
			if ready++; excused {
				b.count.Ready++
			}
			if slices.Contains(stored.Leaving, pod.UID) && !p.reached(stored.Time.Add(2*intentLife)) {
				b.count.Leaving = append(b.count.Leaving, pod.UID)
			} else if p.doomed(pod) {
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
	} else if ready < b.count.Ready && !replacing && p.reached(stored.Time.Add(replacementPatience)) {
		// Its owner may want fewer pods by now, or may be unable to make any. So the last one stays.
		b.count.Ready = max(ready, 2)
	}
	b.Expected, b.Healthy = b.count.Ready, ready-len(b.count.Leaving)-doomed
	b.Desired = min(b.Expected/2+1, b.Expected-1)
	b.Allowed = max(b.Healthy-b.Desired, 0)
	return b
}

func (p *pass) outlived(count *maintenance.Headcount) bool {
	return p.now.Sub(count.Time) > headcountLife
}

// spare reports whether a pod may be evicted under its implied budget, which takes a stored intent.
func (p *pass) spare(d *drain, pod *inventory.Pod, budget *inventory.Budget) bool {
	b := p.implied[budget.Key()]
	switch chosen := slices.Contains(b.count.Leaving, pod.UID); {
	case b.Healthy < b.Desired || !chosen && b.Allowed == 0:
		d.wait(p.overBudget(pod, budget))
		return false
	case chosen:
		return p.headcountFresh(d, pod)
	default:
		b.Healthy, b.Allowed, b.count.Leaving = b.Healthy-1, b.Allowed-1, append(b.count.Leaving, pod.UID)
		p.storeHeadcount(d, b)
		return false
	}
}

// headcountFresh reports whether the headcount of the pod's workload, if it has one, says that an
// eviction may be under way now. If it does not, the next one will.
func (p *pass) headcountFresh(d *drain, pod *inventory.Pod) bool {
	key := pod.Namespace + "/" + pod.Workload
	if stored := p.Headcounts[key]; stored == nil || p.now.Sub(stored.Time) < intentLife {
		return true
	}
	p.storeHeadcount(d, p.impliedFor(key))
	return false
}

func (p *pass) storeHeadcount(d *drain, b *impliedBudget) {
	b.count.Window, b.count.Time = d.Window, p.now
	p.setHeadcount(b.Key(), &b.count)
}

func (p *pass) setHeadcount(key string, count *maintenance.Headcount) {
	if p.change.Headcounts == nil {
		p.change.Headcounts = maintenance.Headcounts{}
	}
	p.change.Headcounts[key] = count
}

// dropHeadcounts forgets the workloads that are whole again, or gone, once their window has ended here.
func (p *pass) dropHeadcounts() {
	if len(p.Headcounts) == 0 || p.Inventory == nil {
		return
	}
	open := make(map[string]bool, len(p.lanes))
	for _, l := range p.lanes {
		open[l.window.ID] = true
	}
	for key, stored := range p.Headcounts {
		if p.change.Headcounts[key] != nil || open[stored.Window] && !p.outlived(stored) {
			continue
		}
		if b := p.impliedFor(key); b.Healthy >= b.Expected || len(p.Inventory.PodsUnder(&b.Budget)) == 0 {
			p.setHeadcount(key, nil)
		} else {
			p.result.Interest.Namespaces[b.Namespace] = true
		}
	}
}
