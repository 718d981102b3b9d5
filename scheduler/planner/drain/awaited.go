package drain

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// MaxStartUp bounds the start-up that is believed of a workload.
const MaxStartUp = 10 * time.Minute

// whyAwaited says why a pod is left to finish by itself, or is "" for one that is not.
func (p *Pods) whyAwaited(pod *inventory.Pod, spec *maintenance.Criteria) string {
	switch until := time.Unix(pod.DisruptAfter, 0); {
	case p.selected(pod, spec.WaitFor):
		return "drain.waitFor selects it"
	case p.neverStarts(pod):
		return ""
	case spec.IgnoreDoNotDisrupt:
	case pod.DoNotDisrupt && pod.DisruptAfter == 0:
		return "it is annotated " + inventory.DoNotDisruptAnnotation
	case pod.DoNotDisrupt && !p.Reached(until):
		return inventory.DoNotDisruptAnnotation + " protects it until " + maintenance.Stamp(until)
	case pod.NotSafeToEvict && pod.RunsToEnd:
		return "it is annotated as not safe to evict"
	}
	if !ofJob(pod) {
		return ""
	}
	switch job, seen := p.Inventory.Jobs[pod.Owner.UID]; {
	case p.Inventory.Jobs == nil:
		return "without the right to watch Jobs, Drydock cannot tell whether Job " + pod.Owner.Name +
			" would survive its eviction"
	case !seen:
		return "its Job " + pod.Owner.Name + " has not been seen"
	case pod.IndexFailures > job.IndexLimit || p.atStake(pod) > job.Spare:
		return "its eviction would fail Job " + pod.Owner.Name
	default:
		return ""
	}
}

// neverStarts reports whether the pod has no work to lose, and would never finish.
func (p *Pods) neverStarts(pod *inventory.Pod) bool {
	return pod.CannotStart && p.Reached(pod.CreateTime.Add(MaxStartUp))
}

func ofJob(pod *inventory.Pod) bool { return pod.Owner.Kind == "Job" && !pod.Owner.Custom }

// atStake counts the failures that the drains would cause the pod's Job: one for each of its pods on this node and on
// the others that are being emptied.
func (p *Pods) atStake(pod *inventory.Pod) int {
	if p.jobPods == nil {
		p.jobPods = map[string]map[string]int{}
		for name, t := range p.Holders {
			for _, other := range t.Pods() {
				if t.Drains() && t.Stage.BeforeAction() && mayYetFail(other) {
					if p.jobPods[other.Owner.UID] == nil {
						p.jobPods[other.Owner.UID] = map[string]int{}
					}
					p.jobPods[other.Owner.UID][name]++
				}
			}
		}
	}
	total := 0
	for name, n := range p.jobPods[pod.Owner.UID] {
		if name != pod.Node {
			total += n
		}
	}
	for _, other := range p.Inventory.PodsOn(pod.Node) {
		if other.Owner.UID == pod.Owner.UID && mayYetFail(other) {
			total++
		}
	}
	return total
}

// mayYetFail goes by the finalizer that a Job keeps on a pod until it has counted it.
func mayYetFail(pod *inventory.Pod) bool {
	return ofJob(pod) && (pod.Live() || len(pod.Finalizers) > 0)
}
