package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/steps"
)

func nodesAreFree(j *Judge, r *Request) *Refusal {
	var blockers []*maintenance.Blocker
	for _, t := range r.Unit {
		for _, blocker := range j.NodeBlockers(t) {
			blocker.Node, blockers = t.Node, append(blockers, blocker)
		}
		if len(blockers) == 0 && j.Promised(t) {
			return &Refusal{Local: true}
		}
	}
	return refuse(true, blockers...)
}

// Promised reports whether this pass has picked a task for the node that does not hold it yet.
func (j *Judge) Promised(t *pass.Task) bool {
	return slices.ContainsFunc(j.OnNode[t.Node], func(other *pass.Task) bool { return other.Next })
}

// NodeBlockers lists what keeps this one task's node from being cordoned.
func (j *Judge) NodeBlockers(t *pass.Task) []*maintenance.Blocker {
	if obstacles := j.NodeObstacles(t); len(obstacles) > 0 {
		return obstacles
	}
	return j.pods.Wished(t)
}

// ownersAgree is for nodes that were taken before their turn to be drained.
func ownersAgree(j *Judge, r *Request) *Refusal {
	var blockers []*maintenance.Blocker
	for _, t := range r.Unit {
		for _, blocker := range j.pods.Wished(t) {
			blocker.Node, blockers = t.Node, append(blockers, blocker)
		}
	}
	return refuse(false, blockers...)
}

// NodeObstacles are the NodeBlockers that do not pass with time alone.
func (j *Judge) NodeObstacles(t *pass.Task) []*maintenance.Blocker {
	var blocker *maintenance.Blocker
	switch t.Sight {
	case pass.NoNode:
		return withoutNil([]*maintenance.Blocker{j.Logins.Obstacle(t)})
	case pass.Seen:
		blocker = cmp.Or(j.busy(t), j.marks.Contested(t.Observed), j.Unreplaced(t), j.standsIn(t), j.unrestartable(t),
			j.unparkable(t), j.marks.WriteFailure(t.Observed), j.Logins.Obstacle(t))
	default:
		blocker = j.Blocker(maintenance.NodeMissing, t.Subject(),
			"Node %s is not registered. If it will not come back, use :release on the task.", t.Node)
	}
	switch {
	case blocker != nil:
		return []*maintenance.Blocker{blocker}
	case t.FacesDeadline():
		// The node goes down anyway, so all the pods that can be moved are.
		return nil
	default:
		return j.pods.Blockers(t)
	}
}

// busy says which other task has the node. A failed one can be taken over by urgent work.
func (j *Judge) busy(t *pass.Task) *maintenance.Blocker {
	other := j.Holders[t.Node]
	if other == nil || mayTakeFrom(t, other) {
		return nil
	}
	way := "It is next once that task has ended."
	if other.Stage == maintenance.Stuck {
		way = "That task has failed: use :retry or :release on it, or book a REPAIR window."
	}
	return j.Blocker(maintenance.NodeBusy, other.Name(),
		"Node %s is held by window %s. %s", t.Node, other.Window.ID, way)
}

func mayTakeFrom(t, holder *pass.Task) bool {
	return holder == t || t.Inherits() || holder.Stage == maintenance.Stuck && t.Window.Spec.ChangeType.Urgent()
}

// Unreplaced says that the successor which a task relies on is out of service, or is nil.
func (j *Judge) Unreplaced(t *pass.Task) *maintenance.Blocker {
	if !t.Successor.Verified() || j.Blind || t.HasStandIn() {
		return nil
	}
	return j.Blocker(maintenance.SuccessorNotReady, pass.NodeSubject(t.Successor.Node),
		"Node %s stays in service, because %s, which is to take its place, is gone, held, cordoned or not Ready.",
		t.Node, t.Successor.Node)
}

// standsIn says that the task's node has to stay in service for one that is being replaced, or is nil. Urgent work
// takes it all the same, and the other node is then given back.
func (j *Judge) standsIn(t *pass.Task) *maintenance.Blocker {
	other := t.StandsInFor()
	if other == nil || !other.Stage.BeforeAction() || !t.Drains() || t.Window.Spec.ChangeType.Urgent() {
		return nil
	}
	return j.Blocker(maintenance.NodeBusy, other.Name(), "Node %s takes the pods of %s, which window %s is replacing. "+
		"It is next once that node is being retired, or has been given back.", t.Node, other.Node, other.Window.ID)
}

// unrestartable keeps a node from being drained for an action that is bound to fail on it.
func (j *Judge) unrestartable(t *pass.Task) *maintenance.Blocker {
	why := steps.CannotRestart(j.Rules, t.Steps(maintenance.PhaseMain, maintenance.PhaseAfterAction), t.Observed)
	if why == "" || t.Retires() {
		return nil
	}
	return j.Blocker(maintenance.CannotRestart, t.Subject(),
		"The node is not drained: %s. Use :skip on its task, and book it with a webhook or a Job that suits it.", why)
}

func (j *Judge) unparkable(t *pass.Task) *maintenance.Blocker {
	if !t.Parks() || !t.Observed.ControlPlane() {
		return nil
	}
	return j.Blocker(maintenance.ControlPlaneBusy, t.Subject(), "Node %s is part of the control plane, whose nodes go "+
		"one at a time, so %s cannot take it. Use :skip on its task.", t.Node, t.Window.Spec.Strategy.Kind)
}

// podsHaveRoom applies if the unit's criteria ask for it. The pods that are leaving other nodes get their places first.
func podsHaveRoom(j *Judge, r *Request) *Refusal {
	if !r.Unit.Any(func(t *pass.Task) bool { return t.Drains() && t.Criteria().WaitForRoom }) {
		return nil
	}
	j.Result.Interest.AllWorkloads = true
	var ahead pass.Unit
	for _, name := range slices.Sorted(maps.Keys(j.Holders)) {
		if t := j.Holders[name]; t.Sight == pass.Seen && t.Stage.BeforeAction() {
			ahead = append(ahead, t)
		}
	}
	for _, t := range j.Starting {
		if t.Next {
			ahead = append(ahead, t)
		}
	}
	return refuse(true, j.pods.Homeless(r.Unit, ahead)...)
}
