package maintenance

import (
	"cmp"
	"maps"
	"time"
)

const (
	// DefaultMaxOwnerDelay applies to a node for which no policy sets one.
	DefaultMaxOwnerDelay = 7 * day
	// delayMemory is how long a clock that has run out, or stands still,
	// counts for work that it never held.
	delayMemory = 31 * day
)

// OwnerDelay is the clock on which the wishes that hold one node run out. It starts when they first hold work that is
// due, and stands still while that work waits for something else. Only the node's maintenance, or calling the work off,
// sets it back.
type OwnerDelay struct {
	// Since is when it started, put off by the time for which it has stood still. Paused is set while it does.
	Since   time.Time `json:"since"`
	Paused  time.Time `json:"paused,omitzero"`
	NodeUID string    `json:"nodeUid"`
	// Window is the UID of the window that was held first, and Schedule the one that booked it.
	Window   string `json:"window"`
	Schedule string `json:"schedule,omitzero"`
}

// Running returns the clock as it is once it runs again. One that is zero starts.
func (d OwnerDelay) Running(now time.Time) OwnerDelay {
	d.Since, d.Paused = cmp.Or(d.Since, now).Add(now.Sub(cmp.Or(d.Paused, now))), time.Time{}
	return d
}

// CountsFor reports whether the clock, which may be nil, applies to a window. Unrelated work that comes long afterwards
// starts a new one.
func (d *OwnerDelay) CountsFor(w *Window, limit time.Duration, now time.Time) bool {
	return d != nil && (d.Window == w.UID || d.Schedule != "" && d.Schedule == w.Control.Origin.Schedule ||
		now.Before(cmp.Or(d.Paused, d.Since.Add(limit)).Add(delayMemory)))
}

// OwnerDelays are those of one cluster, by node.
type OwnerDelays map[string]*OwnerDelay

// With returns the delays after a change in which nil drops one, and leaves d as it is.
func (d OwnerDelays) With(changed OwnerDelays) OwnerDelays { return patched(d, changed) }

func patched[M ~map[string]*V, V any](before, changed M) M {
	if len(changed) == 0 {
		return before
	}
	all := M{}
	maps.Copy(all, before)
	maps.Copy(all, changed)
	maps.DeleteFunc(all, func(_ string, value *V) bool { return value == nil })
	return all
}

// MaxOwnerDelay is the shortest that any of a node's policies sets.
func MaxOwnerDelay(policies []*Policy) time.Duration {
	var shortest *time.Duration
	for _, policy := range policies {
		if limit := policy.MaxOwnerDelay; limit != nil && (shortest == nil || *limit < *shortest) {
			shortest = limit
		}
	}
	if shortest == nil {
		return DefaultMaxOwnerDelay
	}
	return *shortest
}

// WishOverride records that a drain goes on in spite of a wish. It is stored before the workload loses a pod.
type WishOverride struct {
	// Workload is "{namespace}/{kind}/{name}".
	Workload   string `json:"workload"`
	Annotation string `json:"annotation"`
	// Why is worded to follow "because".
	Why string `json:"why"`
}

// Sentence says what was overridden, and why.
func (o WishOverride) Sentence() string {
	return "The wish " + o.Annotation + " of " + DescribeWorkload(o.Workload) + " is overridden, because " + o.Why + "."
}
