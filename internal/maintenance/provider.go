package maintenance

import (
	"maps"
	"slices"
	"time"
)

// Provider is what adds and removes a cluster's nodes for the windows that name no actions to do so.
type Provider struct {
	ClusterAPI *ClusterAPI `json:"clusterApi,omitempty"`
}

// ClusterAPI says where a cluster's Machines are.
type ClusterAPI struct {
	// ManagementCluster is the ID of a cluster, which may be the cluster itself.
	ManagementCluster string `json:"managementCluster"`
	// HoldDeletions makes the deletion of a Machine wait for a window.
	HoldDeletions bool `json:"holdDeletions,omitzero"`
}

// Management is the ID of the management cluster, or "" without a provider.
func (p Provider) Management() string {
	if p.ClusterAPI == nil {
		return ""
	}
	return p.ClusterAPI.ManagementCluster
}

// HoldsDeletions reports whether the cluster has opted in to that.
func (p Provider) HoldsDeletions() bool { return p.ClusterAPI != nil && p.ClusterAPI.HoldDeletions }

// Managed lists the other clusters whose management cluster this one is.
func (r *Rules) Managed(by string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.Clusters)), func(id string) bool {
		return id == by || r.Clusters[id].Provider.Management() != by
	})
}

// The actions that stand for a cluster's provider. No defined action can have a dot in its ID.
const (
	ProviderProvision = "provider.provision"
	ProviderRetire    = "provider.retire"
)

// ProviderActions are in every set of rules, but no window may name them.
func ProviderActions() []*Action {
	return []*Action{
		{Meta: Meta{ID: ProviderProvision}, Timeout: DefaultVerifyTimeout, RestartsNode: RestartsNever},
		{Meta: Meta{ID: ProviderRetire}, Timeout: time.Hour, RestartsNode: RestartsNever},
	}
}

// OfProvider reports whether the action with this ID stands for a provider.
func OfProvider(action string) bool { return action == ProviderProvision || action == ProviderRetire }

// ActionIDs lists the actions that a window may name.
func (r *Rules) ActionIDs() []string {
	return slices.DeleteFunc(slices.Collect(maps.Keys(r.Actions)), OfProvider)
}

// Obstacles is what a provider says of a cluster's nodes, by name.
type Obstacles map[string]Obstacle

// Obstacle says why a provider cannot replace a node, and why it cannot remove it. Each is empty if it can.
type Obstacle struct {
	Replace, Remove string
}

// To says why a strategy cannot take a node, or "" if it can.
func (o Obstacles) To(strategy *Strategy, node string) string {
	switch obstacle, known := o[node]; {
	case !known:
		return "no Machine has it as its node"
	case strategy.Kind == Remove:
		return obstacle.Remove
	default:
		return obstacle.Replace
	}
}

// SkipsUpToDate reports whether the provider, and not a version, says which nodes are current.
func (s *WindowSpec) SkipsUpToDate() bool {
	return s.SkipCurrent && s.Strategy.Provided() && !s.Verify.asksForVersion()
}
