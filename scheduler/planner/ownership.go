package planner

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const clusterAutoscalerAnnotation = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

// claims reports whether the node carries the claim of this very hold.
func (p *pass) claims(it *item) bool {
	claim := it.node.Claim
	return it.Holds() && claim != nil && claim.Installation == p.Installation && claim.Since.Equal(it.Hold.Since)
}

// untouchable reports whether the node carries a claim of ours that no task explains, as after a
// restore from an old backup. Work may be under way on it, so nothing at all is written to it.
func (p *pass) untouchable(node *inventory.Node) bool {
	if node.Claim == nil || node.Claim.Installation != p.Installation {
		return false
	}
	holder := p.holders[node.Name]
	return holder == nil || !node.Claim.Since.Equal(holder.Hold.Since)
}

// contested says who else has the task's node, or is nil.
func (p *pass) contested(it *item) *maintenance.Blocker {
	node, subject := it.node, nodeSubject(it.Node)
	switch claim := node.Claim; {
	case p.untouchable(node):
		return new(p.blocker(maintenance.UnexplainedClaim, subject,
			"Node %s is claimed for window %s, but the database has no task that holds it. Check the node, then give it back with `drydock release`.", it.Node, claim.Window))
	case claim != nil && claim.Installation != p.Installation:
		return new(p.blocker(maintenance.ForeignClaim, subject,
			"Node %s is claimed by Drydock installation %q for window %q. It is taken once the annotation %s is gone.", it.Node, claim.Installation, claim.Window, inventory.ClaimAnnotation))
	}
	for _, kind := range []corev1.NodeConditionType{inventory.DrainInProgress, inventory.Drained, inventory.MaintenanceInProgress} {
		if c := node.Condition(kind); c.Theirs() {
			return new(p.blocker(maintenance.ForeignCondition, subject,
				"Field manager %q has set %s=%s on node %s. It is taken once that is False or removed.", c.Writer, kind, c.Status, it.Node))
		}
	}
	return nil
}

// noteClaim records that the claim has been seen, which tells a cordon that someone has taken off
// from one that is still to be made.
func (p *pass) noteClaim(it *item) {
	if it.node == nil || !p.claims(it) || it.drains() && !it.node.Claim.Cordons {
		return
	}
	if was := it.node.Claim.WasCordoned; !it.Hold.Claimed || it.Hold.WasCordoned != was {
		hold := &it.edit().Hold
		hold.Claimed, hold.WasCordoned = true, was
	}
}

// adopt follows a node that has registered again under its name since its action began.
func (p *pass) adopt(it *item) {
	node := p.nodeNamed(it.Node)
	if it.node != nil || node == nil || !it.Holds() || !it.Hold.Changed() || it.retires() {
		return
	}
	// A person's release can overtake an adoption that has cordoned the newcomer and was never stored.
	releasing := it.Stage == maintenance.Releasing
	if releasing && it.Hold.ReleasedBy == "" {
		return
	}
	task := it.edit()
	task.NodeUID, task.Hold.Claimed = node.UID, false
	// The task is not marked as moved: the newcomer must be cordoned without waiting for the database.
	p.place(it)
	if !releasing {
		p.report(it, maintenance.TaskAdopted, "NodeAdopted", "The node has registered again, and is claimed again.")
	}
}

// claimPatch is the write that makes the node's claim, cordon and marks what its holder needs.
func (p *pass) claimPatch(it *item) inventory.NodePatch {
	node := it.node
	if it.Stage == maintenance.Releasing || node.Claim != nil && !p.claims(it) {
		return inventory.NodePatch{}
	}
	if it.Stage == maintenance.Preparing && p.overruled(it) {
		// The task ends as soon as its running step does.
		return inventory.NodePatch{}
	}
	// Once a task has stopped, a person who changes the node by hand is not fought.
	working := it.Stage.BeforeAction() || it.Stage.InMaintenance()
	if !working && (it.Hold.Claimed || !it.Hold.Changed()) {
		return inventory.NodePatch{}
	}
	claim := inventory.Claim{Installation: p.Installation, Since: it.Hold.Since, WasCordoned: it.Hold.WasCordoned}
	if node.Claim != nil {
		claim = *node.Claim
	}
	claim.Window = it.Window
	patch := inventory.NodePatch{Labels: map[string]*string{}, Annotations: map[string]*string{}}
	if it.drains() {
		if !claim.Cordons && !it.Hold.Claimed {
			claim.WasCordoned = claim.WasCordoned || node.Unschedulable
		}
		if claim.Cordons && !node.Unschedulable {
			// The cordon that was found has been lifted since, so the next one is Drydock's to undo.
			claim.WasCordoned = false
		}
		if claim.Cordons = true; !node.Unschedulable {
			patch.Unschedulable = new(true)
		}
	}
	labels, annotations := p.extraMarks(it)
	claim.Labels = addMarks(claim.Labels, labels, node.Labels, patch.Labels)
	claim.Annotations = addMarks(claim.Annotations, annotations, node.Annotations, patch.Annotations)
	if text := claim.String(); text != node.Annotations[inventory.ClaimAnnotation] {
		patch.Annotations[inventory.ClaimAnnotation] = &text
	}
	return patch
}

// extraMarks are the labels and annotations that a held node is to carry.
func (p *pass) extraMarks(it *item) (labels, annotations map[string]string) {
	spec := p.drainSpec(it)
	labels, annotations = map[string]string{}, map[string]string{}
	if _, excluded := it.node.Labels[corev1.LabelNodeExcludeBalancers]; spec.ExcludeFromLoadBalancers && it.drains() && !excluded {
		labels[corev1.LabelNodeExcludeBalancers] = "true"
	}
	maps.Copy(annotations, p.Cluster.NodeSettings.HoldAnnotations)
	if protect := spec.ProtectFromAutoscalers; protect == nil || *protect {
		annotations[clusterAutoscalerAnnotation], annotations[inventory.DoNotDisruptAnnotation] = "true", "true"
	}
	return labels, annotations
}

// addMarks puts into the patch each wanted value that the node lacks and the claim has no record of.
func addMarks(marks []inventory.Mark, wanted, current map[string]string, patch map[string]*string) []inventory.Mark {
	marks = slices.Clone(marks)
	for _, key := range slices.Sorted(maps.Keys(wanted)) {
		was, present := current[key]
		if present && was == wanted[key] || slices.ContainsFunc(marks, func(mark inventory.Mark) bool { return mark.Key == key }) {
			continue
		}
		mark := inventory.Mark{Key: key, Value: wanted[key]}
		if present {
			mark.Was = &was
		}
		marks, patch[key] = append(marks, mark), &mark.Value
	}
	return marks
}

// takeOver passes a failed task's node, claim and all, to a REPAIR or EMERGENCY task.
func (p *pass) takeOver(it, failed *item) {
	it.edit().Hold = failed.Hold
	it.Hold.ReleasedBy = ""
	if it.drains() && (it.node == nil || it.node.Claim == nil || !it.node.Claim.Cordons) {
		it.Hold.Claimed = false
	}
	failed.edit().Message = cmp.Or(failed.Message, "The task failed.") + " Window " + it.Window + " has taken the node over."
	p.move(failed, maintenance.Done)
	p.report(failed, maintenance.TaskTakenOver, "NodeTakenOver", "Window "+it.Window+" has taken the node over.")
}
