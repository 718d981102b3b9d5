package maintenance

import "time"

// The events of a database that has gone back in time.
const (
	RestoreDetected EventType = "restore.detected"
	RestoreResumed  EventType = "restore.resumed"
)

// Trace is what a node says of work that the database has no record of.
type Trace struct {
	Cluster string `json:"-"`
	Node    string `json:"node"`
	// Window is empty if the node names none.
	Window string `json:"window,omitzero"`
	// Done means that the window's work on the node succeeded.
	Done    bool      `json:"done,omitzero"`
	Message string    `json:"message"`
	Time    time.Time `json:"time"`
	// Actions are all that the node knows of, in any window.
	Actions []LostAction `json:"actions,omitempty"`
}

// Watermark moves a cluster's mark of how far the database has come, which the conditions on its nodes
// repeat. A node with a later mark than the database's proves that the database has lost something.
type Watermark struct {
	From, To time.Time
}

// NextWatermark always goes forward, whatever the clocks of the replicas say.
func NextWatermark(from, now time.Time) Watermark {
	if !now.After(from) {
		now = from.Add(time.Microsecond)
	}
	return Watermark{From: from, To: now}
}
