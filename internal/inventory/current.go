package inventory

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// outdatedTaint is how Cluster API marks a node that is not of its MachineDeployment's latest template.
const outdatedTaint = "node.cluster.x-k8s.io/outdated-revision"

// Current reports whether the node is one that the window's skipCurrent leaves out.
func (n *Node) Current(spec *maintenance.WindowSpec) bool {
	if spec.SkipsUpToDate() {
		return !slices.ContainsFunc(n.Taints, func(taint corev1.Taint) bool { return taint.Key == outdatedTaint })
	}
	return spec.Verify.Current(n.Versions())
}
