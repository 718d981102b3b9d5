package maintenance

import "time"

// Hold is what a task knows of the node that it has, or last had.
type Hold struct {
	// Since is when the node was reserved. The claim on the node repeats it, which ties the two together.
	Since time.Time `json:"since,omitzero"`
	// Claimed means that the claim has been seen on the node, and WasCordoned is what it recorded.
	Claimed     bool `json:"claimed,omitzero"`
	WasCordoned bool `json:"wasCordoned,omitzero"`
	Keep        Keep `json:"keep,omitzero"`
	// ReleasedBy has asked for the failed node to be given back.
	ReleasedBy string `json:"releasedBy,omitzero"`
	// Witness is the stage of which another node has a note, for an action that leaves no mark of its own.
	Witness Stage `json:"witness,omitzero"`
	// EndingBoot is the boot that an action which always restarts its node was to end.
	EndingBoot string `json:"endingBoot,omitzero"`
	// Labels say which rules bind the node, and which zone it is in, while it cannot be seen.
	Labels map[string]string `json:"labels,omitempty"`

	// The rest is how the node was before the work.
	ControlPlane bool             `json:"controlPlane,omitzero"`
	DaemonSets   []DaemonSet      `json:"daemonSets,omitempty"`
	BootID       string           `json:"bootId,omitzero"`
	Allocatable  map[string]int64 `json:"allocatable,omitempty"`
	// Devices counts DRA devices by driver, and Pressure names the conditions of that kind that were True.
	Devices  map[string]int64 `json:"devices,omitempty"`
	Pressure []string         `json:"pressure,omitempty"`
}

// Keep says why a task keeps its node unless it succeeds. It is empty while the node can simply be given back.
type Keep string

// The reasons to keep a node.
const (
	// KeepCordoned means that the window wants the node to stay cordoned until it can go on.
	KeepCordoned Keep = "Cordoned"
	// KeepChanged means that the main action has started, so only verification or a person frees the node.
	KeepChanged Keep = "Changed"
	// KeepUnknown means that, and that nobody knows whether an action is still at work.
	KeepUnknown Keep = "Unknown"
)

// Changed reports whether the main action has started on the node.
func (h *Hold) Changed() bool { return h.Keep == KeepChanged || h.Keep == KeepUnknown }

// SetKeepCordoned says whether a node that has not been changed stays cordoned. A changed one does anyway.
func (h *Hold) SetKeepCordoned(keep bool) {
	switch {
	case h.Changed():
	case keep:
		h.Keep = KeepCordoned
	default:
		h.Keep = ""
	}
}

// Holds reports whether the task has its node, and a slot in every budget. At most one task holds a node.
func (t *Task) Holds() bool { return !t.Hold.Since.IsZero() && t.Stage != Done }

// DaemonSet is one that had a pod on the node. Name is "{namespace}/{name}".
type DaemonSet struct {
	Name string `json:"name"`
	UID  string `json:"uid"`
	// Custom marks one of another API group than apps.
	Custom bool `json:"custom,omitzero"`
	// Sound means that its pod was ready, and that another could take its place.
	Sound bool `json:"sound,omitzero"`
	// Containers stands for the pod's latest containers, and BootID is the boot on which they were first seen.
	Containers string `json:"containers,omitzero"`
	BootID     string `json:"bootId,omitzero"`
}

// Alive is the boot on which a node was seen to have outlived its actions, and when that was.
type Alive struct {
	BootID string    `json:"bootId,omitzero"`
	Since  time.Time `json:"since,omitzero"`
}
