package planner

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// orderPatience is how long critical pods wait for others that do not move.
const orderPatience = 5 * time.Second

// rank orders the pods of a drain: no pod is evicted while one of a lower rank is on the node.
// A window's groups only divide those of its policies.
func (p *pass) rank(pod *inventory.Pod, spec *maintenance.Criteria) int {
	switch {
	case len(spec.PolicyGroups) == 0:
		return p.rankAmong(pod, spec.Groups)
	case len(spec.Groups) == 0:
		return p.rankAmong(pod, spec.PolicyGroups)
	default:
		return p.rankAmong(pod, spec.PolicyGroups)*(len(spec.Groups)+2) + p.rankAmong(pod, spec.Groups)
	}
}

func (p *pass) rankAmong(pod *inventory.Pod, groups []maintenance.PodSelector) int {
	group := p.firstSelecting(pod, groups)
	if group < 0 && pod.Critical {
		return len(groups) + 1
	}
	return group + 1
}

// last reports whether a pod goes last only by default, and not because a group says so.
func (p *pass) last(pod *inventory.Pod, spec *maintenance.Criteria) bool {
	return pod.Critical && !p.selected(pod, spec.Groups) && !p.selected(pod, spec.PolicyGroups)
}

// takeTurns makes the pods of the lowest rank due, and tells the others whom they wait for.
func (p *pass) takeTurns(d *drain, pods []*inventory.Pod, fates []fate) {
	var first *inventory.Pod
	turn := 0
	for i, pod := range pods {
		if fates[i] == stays {
			continue
		}
		if rank := p.rank(pod, &d.spec); first == nil || rank < turn {
			first, turn = pod, rank
		}
	}
	for i, pod := range pods {
		switch {
		case fates[i] != evictable:
		case p.rank(pod, &d.spec) == turn || p.last(pod, &d.spec) && p.standingStill(d, pods, fates):
			d.due = append(d.due, pod)
		case p.last(pod, &d.spec):
			d.wait(p.blocker(maintenance.EvictionOrder, pod.Subject(), "Pod %s is critical, so it goes after %s, unless that cannot be evicted.", pod.Key(), first.Key()))
		default:
			d.wait(p.blocker(maintenance.EvictionOrder, pod.Subject(), "Pod %s goes after %s, as drain.groups asks. Change the groups if that one waits for it.", pod.Key(), first.Key()))
		}
	}
}

// standingStill reports whether the pods that go before the critical ones are all refused or stuck. They may
// well be waiting for those, as a storage pod is whose operator lets it go once the node is otherwise empty.
func (p *pass) standingStill(d *drain, pods []*inventory.Pod, fates []fate) bool {
	var since time.Time
	for _, blocker := range d.Blockers {
		if blocker.Reason != maintenance.EvictionOrder && blocker.Reason != maintenance.WaitingForPod && (since.IsZero() || blocker.Since.Before(since)) {
			since = blocker.Since
		}
	}
	if since.IsZero() {
		return false
	}
	for _, moved := range d.Drain.Moved {
		since = recurrence.Later(since, moved.Time)
	}
	for i, pod := range pods {
		switch {
		case p.last(pod, &d.spec):
		case fates[i] == awaited:
			return false
		case fates[i] == leaving:
			since = recurrence.Later(since, pod.DeleteTime)
		}
	}
	return p.reached(since.Add(orderPatience))
}
