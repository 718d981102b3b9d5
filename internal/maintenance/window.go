package maintenance

import "time"

// WindowState is where a window stands. Settle derives it.
type WindowState string

// The window states.
const (
	WindowPendingApproval WindowState = "PENDING_APPROVAL"
	WindowPlanned         WindowState = "PLANNED"
	WindowRunning         WindowState = "RUNNING"
	WindowPaused          WindowState = "PAUSED"
	WindowHalted          WindowState = "HALTED"
	WindowCancelling      WindowState = "CANCELLING"
	WindowRollingBack     WindowState = "ROLLING_BACK"
	WindowRolledBack      WindowState = "ROLLED_BACK"
	WindowSucceeded       WindowState = "SUCCEEDED"
	WindowFailed          WindowState = "FAILED"
	WindowCancelled       WindowState = "CANCELLED"
	WindowExpired         WindowState = "EXPIRED"
)

// Final reports whether the window has no more work to do.
func (s WindowState) Final() bool {
	return s == WindowSucceeded || s == WindowFailed || s == WindowCancelled || s == WindowExpired ||
		s == WindowRolledBack
}

// Window is one booking. Its Version grows when its spec, its control or its state changes, and
// not with mere progress.
type Window struct {
	Meta
	// UID tells the window from an earlier one that had its ID.
	UID     string
	Spec    WindowSpec
	Control Control
	State   WindowState
	Status  WindowStatus
}

// Control is what people have decided about a window, apart from its spec.
type Control struct {
	Creator string `json:"creator,omitzero"`
	// Editor last changed the spec, and Editors all who have since it was approved. Like Creator, they may not approve.
	Editor    string   `json:"editor,omitzero"`
	Editors   []string `json:"editors,omitempty"`
	Paused    bool     `json:"paused,omitzero"`
	Cancelled bool     `json:"cancelled,omitzero"`
	// Approval is cleared by an edit that does more than make the window safer.
	Approval Decision `json:"approval,omitzero"`
	// Approved is the spec as it was last approved. It outlasts a withdrawal.
	Approved *WindowSpec `json:"approved,omitempty"`
	// Proposal takes the place of the spec once it is approved.
	Proposal *Proposal `json:"proposal,omitempty"`
	// StartNow lifts the start time, hours and exclusions.
	StartNow Decision `json:"startNow,omitzero"`
	// Completed ends the soaks that had begun by then.
	Completed Decision `json:"completed,omitzero"`
	Rollback  Decision `json:"rollback,omitzero"`
	// WaveApprovals are by the wave's index, and so is Passed, which has the waves that were let through
	// after a halt.
	WaveApprovals map[int]Decision `json:"waveApprovals,omitempty"`
	Passed        []int            `json:"passed,omitempty"`
	Waiver        Waiver           `json:"waiver,omitzero"`
	// Homes has, for each bare name among the nodes, the cluster in which booking found it.
	Homes map[string]string `json:"homes,omitempty"`
	// First lists the IDs of tasks that go before the others.
	First []string `json:"first,omitempty"`
	// ServerVersion is the version to which a release's window takes control planes.
	ServerVersion string `json:"serverVersion,omitzero"`
	// Origin is set for a window that a schedule booked.
	Origin Origin `json:"origin,omitzero"`
}

// Decision records who decided something, and when.
type Decision struct {
	By   string    `json:"by"`
	Time time.Time `json:"time"`
}

// Made reports whether anyone has decided.
func (d Decision) Made() bool { return !d.Time.IsZero() }

// WindowStatus sums up a window's shares.
type WindowStatus struct {
	Progress Progress  `json:"progress,omitzero"`
	Blockers []Blocker `json:"blockers,omitempty"`
	Rollout  Rollout   `json:"rollout,omitzero"`
	// NeedsApproval means that a policy asks for one in a cluster that has work left. That binds all clusters.
	NeedsApproval bool `json:"needsApproval,omitzero"`
	// Failures counts the times that a task has failed. Unlike Progress.Failed, it never falls.
	Failures int `json:"failures,omitzero"`
	// SoakEnd is when the soaks that are under way end, or zero.
	SoakEnd time.Time `json:"soakEnd,omitzero"`
	// Message explains a state that does not explain itself.
	Message    string    `json:"message,omitzero"`
	BeginTime  time.Time `json:"beginTime,omitzero"`
	FinishTime time.Time `json:"finishTime,omitzero"`
}

// Name is the window's resource name.
func (w *Window) Name() string { return "windows/" + w.ID }

// Override says what lifts hours and exclusions for the window now, or "" if nothing does.
func (w *Window) Override(now time.Time) string {
	switch lift := w.Spec.OverrideTime(); {
	case w.Spec.ChangeType.Urgent():
		return "its change type is " + string(w.Spec.ChangeType)
	case w.Control.StartNow.Made():
		return w.Control.StartNow.By + " asked to start it now"
	case !lift.IsZero() && !now.Before(lift):
		return "its deadline of " + Stamp(w.Spec.Deadline) + " is near"
	default:
		return ""
	}
}

// Share is one cluster's part of a window. The scheduler that owns the cluster writes it, so that
// clusters need not know of each other.
type Share struct {
	Cluster string `json:"-"`
	// BeginTime is when work started here. From then on the set of nodes is fixed.
	BeginTime time.Time `json:"beginTime,omitzero"`
	// Finished means that no task has anything left to do.
	Finished      bool `json:"finished,omitzero"`
	NeedsApproval bool `json:"needsApproval,omitzero"`
	// Unreached means that the window ended before the cluster's nodes could be read.
	Unreached bool `json:"unreached,omitzero"`
	// AllCurrent means that the window picks nodes here, and that skipCurrent or nodeCondition leaves out every one.
	AllCurrent bool `json:"allCurrent,omitzero"`
	// Wave is the index of the cluster's wave. DoneTime is when its tasks had all ended, after which
	// the share stays open through the wave's soak.
	Wave        int         `json:"wave,omitzero"`
	DoneTime    time.Time   `json:"doneTime,omitzero"`
	GateFailure GateFailure `json:"gateFailure,omitzero"`
	Part        Part        `json:"part,omitzero"`
	// SoakEnd is when the soak that blocks the share ends, or zero.
	SoakEnd time.Time `json:"soakEnd,omitzero"`
	// Reversed means that the tasks of the rollback have been planned.
	Reversed bool `json:"reversed,omitzero"`
	// NodesVersion is the newest resourceVersion among the nodes that booking resolved. A cache that
	// is behind it has not heard of them yet.
	NodesVersion uint64 `json:"nodesVersion,omitzero"`
	// Credential is the fingerprint of the kubeconfig with which a rotation began here.
	Credential string `json:"credential,omitzero"`
	// Blockers block every waiting task. TaskBlockers is a sample of the tasks' own.
	Blockers     []Blocker `json:"blockers,omitempty"`
	TaskBlockers []Blocker `json:"taskBlockers,omitempty"`
	// Waits are the Blockers met so far, kept by the store.
	Waits []Wait `json:"waits,omitempty"`
	// BlockedReported is when a long wait was last reported as an event.
	BlockedReported time.Time `json:"blockedReported,omitzero"`
	// LateNodes match the window but joined after work had started, and are not maintained.
	LateNodes []string `json:"lateNodes,omitempty"`
	// Progress is kept by the store, from the tasks that it writes.
	Progress Progress `json:"progress,omitzero"`
}

// Open reports whether the scheduler still has to look after the share.
func (s *Share) Open() bool { return !s.Finished || s.Progress.Holding > 0 }
