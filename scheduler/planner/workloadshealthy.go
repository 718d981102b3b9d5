package planner

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// gaveUpPods reports whether the window goes on from this node: it is done, or is a drained blue one.
func (it *item) gaveUpPods() bool {
	return it.Stage == maintenance.Done || it.blue() && !it.Times.Drained.IsZero()
}

// unhealthyWorkload finds a workload that the lane's finished nodes gave up and that is not ready again,
// if the window asks for that.
func (p *pass) unhealthyWorkload(l *lane) *maintenance.Blocker {
	if !l.spec.Verify.WorkloadsHealthy || p.Inventory == nil {
		return nil
	}
	owners := map[string]map[string]bool{}
	for _, it := range l.items {
		if !it.gaveUpPods() {
			continue
		}
		for _, moved := range it.Drain.Moved {
			if owners[moved.Namespace] == nil {
				owners[moved.Namespace] = map[string]bool{}
			}
			owners[moved.Namespace][moved.Owner] = moved.Owner != ""
		}
	}
	var first *inventory.Pod
	for namespace, moved := range owners {
		p.result.Interest.Namespaces[namespace] = true
		for pod := range p.Inventory.PodsIn(namespace) {
			if pod.Live() && !pod.Ready && moved[pod.Owner.String()] && (first == nil || inventory.ComparePods(pod, first) < 0) {
				first = pod
			}
		}
	}
	if first != nil {
		return new(p.blocker(maintenance.WorkloadUnhealthy, first.Subject(),
			"Pod %s of %s, a workload that this window moved, is not ready. The window goes on once it is.", first.Key(), first.Owner))
	}
	for _, it := range l.items {
		if moved := p.notRecreated(it); moved != nil {
			return new(p.blocker(maintenance.WorkloadUnhealthy, "pods/"+moved.Namespace+"/"+moved.Name,
				"%s has not yet made a pod in place of %s/%s. The window goes on once that is ready, or at %s if none comes.",
				moved.Owner, moved.Namespace, moved.Name, maintenance.Stamp(moved.Time.Add(replacementPatience))))
		}
	}
	return nil
}

// replacementPatience bounds the wait for a pod to be created, since its owner may want fewer by now.
const replacementPatience = time.Minute

// notRecreated finds a pod that a finished node gave up lately, and whose owner has made too few since.
func (p *pass) notRecreated(it *item) *maintenance.MovedPod {
	if !it.gaveUpPods() {
		return nil
	}
	lost := map[[2]string]int{}
	for i := range it.Drain.Moved {
		moved := &it.Drain.Moved[i]
		owner := [2]string{moved.Namespace, moved.Owner}
		if lost[owner]++; moved.Owner == "" || p.now.After(moved.Time.Add(replacementPatience)) {
			continue
		}
		made := 0
		for pod := range p.Inventory.PodsIn(moved.Namespace) {
			// Kubernetes dates pods to the second.
			if !pod.Terminating() && !pod.CreateTime.Before(it.Times.Start.Truncate(time.Second)) && pod.Owner.String() == moved.Owner {
				made++
			}
		}
		if made < lost[owner] && !p.reached(moved.Time.Add(replacementPatience)) {
			return moved
		}
	}
	return nil
}
