package marks

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

const clusterAutoscalerAnnotation = "cluster-autoscaler.kubernetes.io/scale-down-disabled"

// claims reports whether the task's node carries the claim of this very hold.
func (m *Marker) claims(t *pass.Task) bool {
	claim := t.Observed.Claim
	return t.Holds() && claim != nil && claim.Installation == m.Installation && claim.Since.Equal(t.Hold.Since)
}

// Unexplained reports whether the node carries a claim of ours that no task explains, as after a restore from an old
// backup. Work may be under way on it, so nothing at all is written to it.
func (m *Marker) Unexplained(node *inventory.Node) bool {
	if node.Claim == nil || node.Claim.Installation != m.Installation {
		return false
	}
	holder := m.Holders[node.Name]
	return holder == nil || !node.Claim.Since.Equal(holder.Hold.Since)
}

// Contested says who else has the node, or is nil.
func (m *Marker) Contested(node *inventory.Node) *maintenance.Blocker {
	switch claim := node.Claim; {
	case m.Unexplained(node):
		return m.Blocker(maintenance.UnexplainedClaim, pass.NodeSubject(node.Name),
			"Node %s is claimed for window %s, but the database has no task that holds it. "+
				"Check the node, then give it back with `drydock release`.", node.Name, claim.Window)
	case claim != nil && claim.Installation != m.Installation:
		return m.Blocker(maintenance.ForeignClaim, pass.NodeSubject(node.Name),
			"Node %s is claimed by Drydock installation %q for window %q. It is taken once the annotation %s is gone.",
			node.Name, claim.Installation, claim.Window, inventory.ClaimAnnotation)
	}
	for _, kind := range wishTypes[1:] {
		if c := node.Condition(kind); c.Theirs() {
			return m.Blocker(maintenance.ForeignCondition, pass.NodeSubject(node.Name),
				"Field manager %q has set %s=%s on node %s. It is taken once that is False or removed.",
				c.Writer, kind, c.Status, node.Name)
		}
	}
	return nil
}

// NoteClaim records that the claim has been seen, which tells a cordon that someone has taken off from one that is
// still to be made.
func (m *Marker) NoteClaim(t *pass.Task) {
	if t.Sight != pass.Seen || !m.claims(t) || t.Drains() && !t.Observed.Claim.Cordons {
		return
	}
	if was := t.Observed.Claim.WasCordoned; !t.Hold.Claimed || t.Hold.WasCordoned != was {
		hold := &t.Edit().Hold
		hold.Claimed, hold.WasCordoned = true, was
	}
}

// Overruled reports whether someone has taken our cordon off. A task that is tried again puts its cordon back first,
// and can be overruled only after that.
func Overruled(t *pass.Task) bool {
	lifted := t.Sight == pass.Seen && t.Holds() && t.Drains() && t.Hold.Claimed && !t.Observed.Unschedulable
	return lifted && (!t.Hold.Changed() || !t.Waiting() && t.Stage != maintenance.Claiming)
}

// claimPatch is the write that makes the node's claim, cordon and marks what its holder needs.
func (m *Marker) claimPatch(t *pass.Task) inventory.NodePatch {
	node, working := t.Observed, t.Stage.BeforeAction() || t.Stage.InMaintenance()
	switch {
	case t.Stage == maintenance.Releasing || node.Claim != nil && !m.claims(t),
		// The task ends as soon as its running step does.
		t.Stage == maintenance.Preparing && Overruled(t),
		// Once a task has stopped, a person who changes the node by hand is not fought.
		!working && (t.Hold.Claimed || !t.Hold.Changed()):
		return inventory.NodePatch{}
	}
	claim := inventory.Claim{Installation: m.Installation, Since: t.Hold.Since, WasCordoned: t.Hold.WasCordoned}
	if node.Claim != nil {
		claim = *node.Claim
	}
	claim.Window = t.Window.ID
	patch := inventory.NodePatch{Labels: map[string]*string{}, Annotations: map[string]*string{}}
	if t.Drains() {
		if !claim.Cordons && !t.Hold.Claimed {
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
	labels, annotations := m.extraMarks(t)
	claim.Labels = addMarks(claim.Labels, labels, node.Labels, patch.Labels)
	claim.Annotations = addMarks(claim.Annotations, annotations, node.Annotations, patch.Annotations)
	if text := claim.String(); text != node.Annotations[inventory.ClaimAnnotation] {
		patch.Annotations[inventory.ClaimAnnotation] = &text
	}
	return patch
}

// extraMarks are the labels and annotations that a held node is to carry.
func (m *Marker) extraMarks(t *pass.Task) (labels, annotations map[string]string) {
	spec := t.Criteria()
	labels, annotations = map[string]string{}, map[string]string{}
	_, excluded := t.Observed.Labels[corev1.LabelNodeExcludeBalancers]
	if spec.ExcludeFromLoadBalancers && t.Drains() && !excluded {
		labels[corev1.LabelNodeExcludeBalancers] = "true"
	}
	maps.Copy(annotations, m.Cluster.NodeSettings.HoldAnnotations)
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
		recorded := slices.ContainsFunc(marks, func(mark inventory.Mark) bool { return mark.Key == key })
		if recorded || present && was == wanted[key] {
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
