package maintenance

import (
	"fmt"
	"strings"
	"time"
)

// Cluster is a Kubernetes cluster that Drydock may work on.
type Cluster struct {
	Meta        `json:"-"`
	DisplayName string            `json:"displayName,omitzero"`
	Labels      map[string]string `json:"labels,omitempty"`
	// Channel is the ID of the release channel that the cluster subscribes to.
	Channel string `json:"channel,omitzero"`
	// Paused lets started nodes finish and starts no more, in any window.
	Paused       bool         `json:"paused,omitzero"`
	NodeSettings NodeSettings `json:"nodeSettings,omitzero"`
	Provider     Provider     `json:"provider,omitzero"`
	// FromFile marks a cluster from the server's own --kubeconfig, which may run programs and name files.
	FromFile bool `json:"fromFile,omitzero"`
	// Kubeconfig has one context. It is stored encrypted, and is empty in lists.
	Kubeconfig string        `json:"-"`
	Status     ClusterStatus `json:"-"`
}

// ClusterStatus is what the scheduler last saw of a cluster.
type ClusterStatus struct {
	// ChangeTime is when this status was first seen. It is zero until the cluster has been tried.
	ChangeTime time.Time `json:"changeTime,omitzero"`
	Reachable  bool      `json:"reachable,omitzero"`
	// Error says why the cluster cannot be reached or watched.
	Error   string `json:"error,omitzero"`
	Version string `json:"version,omitzero"`
	// Identity tells real clusters apart, whatever they are called here.
	Identity string `json:"identity,omitzero"`
	// DuplicateOf names the entry that already stands for this real cluster. A duplicate does no work.
	DuplicateOf string `json:"duplicateOf,omitzero"`
	// ProviderCluster is "{namespace}/{name}" of its Cluster object. It is kept for as long as it has a provider.
	ProviderCluster string `json:"providerCluster,omitzero"`
	// MissingPermissions are needed by every window. MissingOptional are needed by some features.
	MissingPermissions []Permission `json:"missingPermissions,omitempty"`
	MissingOptional    []Permission `json:"missingOptional,omitempty"`
	// UnexplainedClaims names nodes that carry our claim although no task holds them.
	UnexplainedClaims []string `json:"unexplainedClaims,omitempty"`
}

// Identified reports whether Identity is more than the server's address, which a rotation changes.
func (s *ClusterStatus) Identified() bool {
	return s.Identity != "" && !strings.Contains(s.Identity, "://")
}

// Summary says in a sentence what a person most needs to know about the cluster.
func (s *ClusterStatus) Summary() string {
	switch {
	case s.DuplicateOf != "":
		return fmt.Sprintf("This is the same cluster as %s, so it does no work.", s.DuplicateOf)
	case len(s.MissingPermissions) > 0:
		return fmt.Sprintf("The cluster's credentials lack permissions: %q.", s.MissingPermissions)
	case !s.Reachable:
		return "The cluster cannot be reached."
	case len(s.UnexplainedClaims) > 0:
		return "Nodes carry a claim that no task explains, and stay as they are: " + Some(s.UnexplainedClaims) + "."
	default:
		return "The cluster is reachable."
	}
}

// Permission is an RBAC verb and resource, such as "create pods/eviction".
type Permission string

// The permissions that particular windows need.
const (
	MayEvict          Permission = "create pods/eviction"
	MayDeletePods     Permission = "delete pods"
	MayPatchPods      Permission = "patch pods"
	MayGetDeployments Permission = "get deployments.apps"
	MayWatchVolumes   Permission = "watch persistentvolumes"
	MayCreateEvents   Permission = "create events"
	MayTellOwners     Permission = "create events.events.k8s.io"
)
