package maintenance

import "time"

// DrainState is the part of a drain that cannot be read back from the cluster.
type DrainState struct {
	Moved        []MovedPod    `json:"moved,omitempty"`
	Replacements []Replacement `json:"replacements,omitempty"`
	// Tolerant has the UIDs of the pods that tolerate the cordon and were there when the drain began.
	// Returned names, as "{namespace}/{owner}", those that came back after their eviction, and stay.
	Tolerant []string `json:"tolerant,omitempty"`
	Returned []string `json:"returned,omitempty"`
	// Awaiting means that pods are being waited for, which stops the drain's timeout. Clock is when the
	// timeout started anew: the last of them finished, or a pod landed on the drained node.
	Awaiting bool      `json:"awaiting,omitzero"`
	Clock    time.Time `json:"clock,omitzero"`
	// WaitStart is when the first drain of this hold that waited for a pod began. It outlasts closed
	// hours, so that a node which is kept cordoned through them does not wait for ever.
	WaitStart time.Time `json:"waitStart,omitzero"`
	// EmptySince is when the last pod left, which starts the wait for volumes.
	EmptySince time.Time `json:"emptySince,omitzero"`
	// ForcedSince is when the timeout passed and deleting began.
	ForcedSince time.Time `json:"forcedSince,omitzero"`
	// Overrides are only ever added to.
	Overrides []WishOverride `json:"overrides,omitempty"`
}

// MovedPod is a pod that the drain took off the node.
type MovedPod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
	// Owner is the controller, as "{kind}/{name}".
	Owner string    `json:"owner,omitzero"`
	Time  time.Time `json:"time"`
	// Workload is "{kind}/{name}", as its owners know it.
	Workload string `json:"workload,omitzero"`
	// ReadyTime is when a replica became ready. It is zero if its leaving cost the workload nothing.
	ReadyTime time.Time `json:"readyTime,omitzero"`
	// Late means that the pod was created after the node was reserved.
	Late bool `json:"late,omitzero"`
	// Deleted means that it was deleted, not evicted. That is stored before the deletion is sent.
	Deleted bool `json:"deleted,omitzero"`
}

// Replacement is a change that gives a Deployment one more pod for a while. It is stored before the
// change is made, and dropped once the change has been undone.
type Replacement struct {
	Namespace  string `json:"namespace"`
	Deployment string `json:"deployment"`
	Pod        string `json:"pod"`
	PodUID     string `json:"podUid"`
	// Detach means that the pod is taken out of its ReplicaSet. A stored replacement without it has
	// raised the replica count instead, and is only ever undone.
	Detach bool `json:"detach,omitzero"`
	// Replicas is the count that was found. It is zero until the change has been seen through.
	Replicas int32 `json:"replicas,omitzero"`
	// Wished means that only the workload's owners have asked for it.
	Wished bool `json:"wished,omitzero"`
	// Undoing is set once the old pod has gone or the drain has ended.
	Undoing bool `json:"undoing,omitzero"`
}
