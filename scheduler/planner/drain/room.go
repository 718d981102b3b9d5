package drain

import (
	"slices"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/room"
)

// deadlockAfter is how long drains wait for room before one of them makes way. It gives the Kubernetes scheduler time
// to use the room that an earlier one made.
const deadlockAfter = 15 * time.Second

func (p *Pods) roomLeft() *room.Room {
	if p.room == nil {
		p.room = room.New(p.Inventory)
	}
	return p.room
}

// Homeless names the unit's pods that would fit nowhere while the nodes ahead of it are out too. Each blocker has the
// pod's node.
func (p *Pods) Homeless(u, ahead pass.Unit) (blockers []*maintenance.Blocker) {
	var pods []*inventory.Pod
	out := map[string]bool{}
	for _, t := range slices.Concat(ahead, u) {
		out[t.Node] = true
		for _, pod := range p.Movers(t) {
			if pod.Owner.Kind != "" && pod.Owner.Kind != kindDaemonSet {
				pods = append(pods, pod)
			}
		}
	}
	for _, misfit := range p.roomLeft().Try(pods, out) {
		if pod := misfit.Pod; u.Any(func(t *pass.Task) bool { return t.Node == pod.Node }) {
			blocker := p.Blocker(maintenance.NoRoom, pod.Subject(), "Pod %s has nowhere to go: %s. It would stay "+
				"Pending until the node is back, and hold up the drain of its siblings. %s",
				pod.Key(), misfit.Why, room.WayOut(pod))
			blocker.Node, blockers = pod.Node, append(blockers, blocker)
		}
	}
	return blockers
}

// Repelling names a taint that keeps some pod of the task's node off its successor, as those of a cloud controller or
// a network plugin do on a node that is starting up.
func (p *Pods) Repelling(t *pass.Task, successor *inventory.Node) string {
	if t.Sight != pass.Seen || len(successor.Taints) == 0 {
		return ""
	}
	added := func(taint *corev1.Taint) bool {
		return room.Repels(taint) &&
			!slices.ContainsFunc(t.Observed.Taints, func(old corev1.Taint) bool { return old.MatchTaint(taint) })
	}
	for _, pod := range p.Movers(t) {
		taint, found := corev1helpers.FindMatchingUntoleratedTaint(
			logr.Discard(), successor.Taints, pod.Placement.Spec().Tolerations, added, true)
		if found {
			return taint.Key
		}
	}
	return ""
}

// Deadlock finds, among several drains that all wait for pods with nowhere to go, the youngest whose node is the room
// that an older one needs. It returns that task and the older one's node, or nil.
func (r *Drainer) Deadlock() (yielding *pass.Task, to string) {
	var starved []*drain
	var since time.Time
	noRoom := func(b maintenance.Blocker) bool { return b.Reason == maintenance.NoRoom }
	for _, d := range r.drains {
		if at := slices.IndexFunc(d.Blockers, noRoom); at >= 0 && slices.ContainsFunc(d.Blocked, noRoom) {
			starved, since = append(starved, d), recurrence.Later(since, d.Blockers[at].Since)
		}
	}
	if len(starved) < 2 {
		return nil, ""
	}
	for _, w := range r.Windows {
		for _, t := range w.Tasks {
			if t.YieldedTo != "" {
				since = recurrence.Later(since, t.StageTime)
			}
		}
	}
	slices.SortFunc(starved, func(a, b *drain) int { return pass.CompareStarts(a.Task, b.Task) })
	for i, d := range slices.Backward(starved) {
		// Giving back a node that stays cordoned would make no room.
		if d.Window.Course.Grouped || d.Parks() || d.Hold.Changed() || d.Hold.WasCordoned {
			continue
		}
		if at := slices.IndexFunc(starved[:i], func(older *drain) bool {
			return older.relievedBy(d.Observed)
		}); at >= 0 {
			if !r.Reached(since.Add(deadlockAfter)) {
				break
			}
			return d.Task, starved[at].Node
		}
	}
	return nil, ""
}

// relievedBy reports whether a node, once uncordoned, could take a pod that the drain is waiting for.
func (d *drain) relievedBy(node *inventory.Node) bool {
	open := *node
	open.Taints = slices.DeleteFunc(slices.Clone(node.Taints), func(taint corev1.Taint) bool {
		return taint.Key == corev1.TaintNodeUnschedulable
	})
	return slices.ContainsFunc(d.due, func(pod *inventory.Pod) bool {
		var homeless *inventory.Pod
		if r := replacementOf(d.Task.Task, pod); r != nil {
			homeless = d.unplacedReplacement(r)
		} else if budget := d.pods.Budget(pod, &d.spec); budget != nil {
			homeless = d.pods.unplaced(budget)
		}
		return homeless != nil && d.pods.roomLeft().Takes(&open, homeless)
	})
}
