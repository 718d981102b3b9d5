package maintenance

import "time"

// The bounds that apply when a window sets none.
const (
	DefaultDrainTimeout = time.Hour
	DefaultWaitTimeout  = 24 * time.Hour
)

// PodSelector picks pods by namespace, by label, or by both. At least one is set.
type PodSelector struct {
	Namespaces []string `json:"namespaces,omitempty"`
	Selector   string   `json:"selector,omitzero"`
}

// DrainSpec has the drain criteria, which decide what Drained means.
type DrainSpec struct {
	// Skip runs the action on a node that is neither cordoned nor emptied.
	Skip bool `json:"skip,omitzero"`
	// Timeout bounds the drain. It does not run while pods in WaitFor are on the node.
	Timeout            time.Duration `json:"timeout,omitzero"`
	DeleteEmptyDirData bool          `json:"deleteEmptyDirData,omitzero"`
	EvictUnmanaged     bool          `json:"evictUnmanaged,omitzero"`

	// Groups leave in order. Pods in no group go first, except critical ones, which go last.
	Groups []PodSelector `json:"groups,omitempty"`
	// Leave picks pods that stay on the node.
	Leave []PodSelector `json:"leave,omitempty"`
	// WaitFor picks pods that must finish by themselves, within WaitTimeout.
	WaitFor     []PodSelector `json:"waitFor,omitempty"`
	WaitTimeout time.Duration `json:"waitTimeout,omitzero"`
	// IgnoreDoNotDisrupt evicts pods whose annotations ask to be left alone, instead of waiting.
	IgnoreDoNotDisrupt bool `json:"ignoreDoNotDisrupt,omitzero"`
	// IgnoreUnbudgeted evicts the pods of a workload that has no budget without keeping any ready.
	IgnoreUnbudgeted bool `json:"ignoreUnbudgeted,omitzero"`

	// MaxGracePeriod shortens longer grace periods. It never lengthens one.
	MaxGracePeriod time.Duration `json:"maxGracePeriod,omitzero"`
	// SkipTerminatingAfter stops waiting for a pod this long after its grace period ran out.
	SkipTerminatingAfter time.Duration `json:"skipTerminatingAfter,omitzero"`
	// WaitForVolumes is how long to wait for the volumes of evicted pods to detach.
	WaitForVolumes time.Duration `json:"waitForVolumes,omitzero"`
	// WaitForRoom starts no node while one of its pods has nowhere to go.
	WaitForRoom bool `json:"waitForRoom,omitzero"`

	ExcludeFromLoadBalancers bool `json:"excludeFromLoadBalancers,omitzero"`
	// ProtectFromAutoscalers is on unless it is false.
	ProtectFromAutoscalers *bool `json:"protectFromAutoscalers,omitzero"`
	// ReplaceFirst brings up a replacement before evicting from a Deployment that cannot lose a pod.
	ReplaceFirst bool `json:"replaceFirst,omitzero"`
	// DeleteAfterTimeout deletes the pods that are left at the timeout, past their budgets. Admins only.
	DeleteAfterTimeout bool `json:"deleteAfterTimeout,omitzero"`
	// KeepCordoned keeps a half-drained node cordoned when permitted time runs out.
	KeepCordoned bool `json:"keepCordoned,omitzero"`
	// DisableSteering leaves waiting nodes without the PreferNoSchedule taint.
	DisableSteering bool `json:"disableSteering,omitzero"`
}
