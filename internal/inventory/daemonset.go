package inventory

import (
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
)

// DaemonSet is a trimmed DaemonSet.
type DaemonSet struct {
	UID       string
	Placement Placement
}

// Selects reports whether the DaemonSet's node selector and affinity pick the node.
func (d *DaemonSet) Selects(node *Node) bool {
	var object corev1.Node
	object.Name, object.Labels = node.Name, node.Labels
	matches, err := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: d.Placement.Spec()}).Match(&object)
	return matches && err == nil
}

// Tolerates reports whether a new pod of the DaemonSet would get past the node's taints. Those that
// Kubernetes derives from the node's state are left out, since they pass.
func (d *DaemonSet) Tolerates(node *Node) bool {
	lasts := func(taint *corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule &&
			!strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	}
	tolerations := d.Placement.Spec().Tolerations
	_, found := corev1helpers.FindMatchingUntoleratedTaint(logr.Discard(), node.Taints, tolerations, lasts, true)
	return !found
}
