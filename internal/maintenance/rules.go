package maintenance

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// DefaultTopologyKey is the label whose values MaxZones counts when a policy names no other.
const DefaultTopologyKey = "topology.kubernetes.io/zone"

// Policy says when and how much disruption is acceptable. All policies that match a node apply.
type Policy struct {
	Meta  `json:"-"`
	Title string `json:"title,omitzero"`
	Scope
	// Hours are the spans in which work may start. Empty permits any time.
	Hours []Hours `json:"hours,omitempty"`
	// MaxUnavailable caps, per cluster, the nodes in scope that are held, cordoned or not Ready.
	MaxUnavailable Amount `json:"maxUnavailable,omitzero"`
	// MaxZones caps, per cluster, the values of TopologyKey among the nodes that tasks hold.
	MaxZones    int    `json:"maxZones,omitzero"`
	TopologyKey string `json:"topologyKey,omitzero"`
	// MaxClusters caps the clusters in scope in which a task holds anything.
	MaxClusters int `json:"maxClusters,omitzero"`
	// MinInterval is the quiet time, per cluster, after a node starts and after one is given back.
	MinInterval     time.Duration `json:"minInterval,omitzero"`
	RequireApproval bool          `json:"requireApproval,omitzero"`
	Gates           []string      `json:"gates,omitempty"`
	Drain           DrainSpec     `json:"drain,omitzero"`
	// MaxOwnerDelay bounds how long the wishes of workloads' owners hold a node. Zero grants none.
	MaxOwnerDelay *time.Duration `json:"maxOwnerDelay,omitzero"`
}

// Hours is a recurring span of permitted time.
type Hours struct {
	recurrence.Rule
	Duration time.Duration `json:"duration"`
}

// Collection implements Definition.
func (*Policy) Collection() string { return "policies" }

// ExclusionScope says which change types an exclusion stops.
type ExclusionScope string

// The exclusion scopes, from widest to narrowest.
const (
	ExcludeAll         ExclusionScope = "ALL"
	ExcludeMinorOrNode ExclusionScope = "MINOR_OR_NODE"
	ExcludeMinor       ExclusionScope = "MINOR"
)

// Rules is everything that binds all windows, as it stood at one revision. It is shared between
// goroutines and never changed.
type Rules struct {
	Revision int64
	// Clusters carry neither their kubeconfig nor their status here.
	Clusters   map[string]*Cluster
	Actions    map[string]*Action
	Gates      map[string]*Gate
	Channels   map[string]*Channel
	Policies   []*Policy
	Exclusions []*Exclusion
	// RestoreTime is when the database was found to have gone back in time. All work is blocked while it is set.
	RestoreTime time.Time
}
