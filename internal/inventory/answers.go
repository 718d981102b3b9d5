package inventory

import (
	"errors"
	"time"
)

// ErrOutdated means that a guarded write found its object changed or gone, and did nothing.
var ErrOutdated = errors.New("the object has changed")

// DeclinedError says why a Deployment was given no replacement pod. Nothing was changed.
type DeclinedError struct {
	Why string
}

func (e *DeclinedError) Error() string { return e.Why }

// EvictionVerdict is what an answer to an eviction means.
type EvictionVerdict int

// The verdicts. The zero value stands for no answer yet.
const (
	// EvictionAccepted means that the pod will go.
	EvictionAccepted EvictionVerdict = iota + 1
	// EvictionMissed means that the pod is gone or has been replaced.
	EvictionMissed
	// EvictionOverBudget means that the pod's budget allows nothing now.
	EvictionOverBudget
	// EvictionThrottled means that the server or a webhook is pushing back.
	EvictionThrottled
	// EvictionMoot means that the pod's namespace is being deleted.
	EvictionMoot
	// EvictionRefused means that RBAC or a webhook said no.
	EvictionRefused
	// EvictionFailed means a server error, or no answer at all.
	EvictionFailed
)

// EvictionAnswer is the API server's answer to an eviction or a deletion.
type EvictionAnswer struct {
	Verdict    EvictionVerdict
	Message    string
	RetryAfter time.Duration
}

// Look is a node and its pods, read from the API server and not from a cache.
type Look struct {
	// Node is nil if there is none of that name.
	Node *Node
	Pods []*Pod
	// ServerVersion is set instead, by a look at the cluster as a whole.
	ServerVersion string
}

// Lease is one reading of a node's Lease.
type Lease struct {
	// Renewal is when the kubelet last renewed the Lease, in microseconds by the node's own clock.
	Renewal int64
	// Missing means that the node has none, and Forbidden that the credentials may not read it.
	Missing, Forbidden bool
}
