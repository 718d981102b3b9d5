package advice

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

// maxKubeletLag is how many minor releases Kubernetes lets a kubelet be behind its API server.
const maxKubeletLag = 3

func versionSkew(r *review) {
	server, err := version.ParseGeneric(r.Cluster.Status.Version)
	if err != nil {
		return
	}
	byMinor := map[int][]string{}
	for name, node := range r.Inventory.Nodes {
		if kubelet, err := version.ParseGeneric(node.KubeletVersion); err == nil && kubelet.Minor() != server.Minor() {
			lag := int(server.Minor()) - int(kubelet.Minor())
			byMinor[lag] = append(byMinor[lag], name)
		}
	}
	for lag, nodes := range byMinor {
		slices.Sort(nodes)
		severity, fix, verdict := maintenance.SeverityWarning, "Upgrade these nodes with a MINOR_UPGRADE window.",
			"which Kubernetes does not support"
		switch {
		case lag < 0:
			fix = "Upgrade the control plane, which always goes first."
		case lag == maxKubeletLag:
			verdict = "so the control plane cannot be upgraded before they are"
		case lag < maxKubeletLag:
			severity, verdict = maintenance.SeverityInfo, "which Kubernetes still supports"
		}
		r.add(maintenance.VersionSkew, severity, "nodes/"+nodes[0], fix,
			"The API server runs %s and these nodes run %s, %s: %s.",
			r.Cluster.Status.Version, r.Inventory.Nodes[nodes[0]].KubeletVersion, verdict, maintenance.Some(nodes))
	}
}

func deprecatedAPIs(r *review) {
	r.found = append(r.found, planner.Deprecated(r.Cluster, r.Inventory.Deprecations)...)
}
