package maintenance

import (
	"slices"
	"time"
)

// Blocker names the cause of a wait, and its message gives the way out. Messages contain no countdown,
// so that a wait that goes on changes nothing in the database.
type Blocker struct {
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
	// Subject is the thing to look at, such as "pods/shop/web-0" or "policies/nights".
	Subject string    `json:"subject,omitzero"`
	Since   time.Time `json:"since,omitzero"`
	// Cluster and Node say where the wait is.
	Cluster string `json:"cluster,omitzero"`
	Node    string `json:"node,omitzero"`
}

// Reason is the CamelCase cause of a blocker or a preflight finding.
type Reason string

// Reasons that block a window.
const (
	WindowIsPaused      Reason = "WindowPaused"
	WindowIsHalted      Reason = "WindowHalted"
	ApprovalRequired    Reason = "ApprovalRequired"
	DatabaseRestored    Reason = "DatabaseRestored"
	ClusterPaused       Reason = "ClusterPaused"
	ClusterUnreachable  Reason = "ClusterUnreachable"
	DuplicateCluster    Reason = "DuplicateCluster"
	MissingPermission   Reason = "MissingPermission"
	ActionUnavailable   Reason = "ActionUnavailable"
	OutsideHours        Reason = "OutsidePermittedHours"
	Excluded            Reason = "Exclusion"
	GateClosed          Reason = "GateClosed"
	NotEnoughTime       Reason = "NotEnoughTime"
	WindowBudgetFull    Reason = "WindowBudget"
	PolicyBudgetFull    Reason = "PolicyBudget"
	ClusterBudgetFull   Reason = "ClusterBudget"
	VersionSkew         Reason = "VersionSkew"
	ZoneBudgetFull      Reason = "ZoneBudget"
	FleetBudgetFull     Reason = "FleetBudget"
	MinIntervalPending  Reason = "MinInterval"
	WaitingForWave      Reason = "WaitingForWave"
	WaitingForCanary    Reason = "WaitingForCanary"
	WaitingForCheck     Reason = "WaitingForCheck"
	Soaking             Reason = "Soaking"
	WaitingForTurn      Reason = "WaitingForTurn"
	WorkloadUnhealthy   Reason = "WorkloadUnhealthy"
	EarlierOccurrence   Reason = "EarlierOccurrence"
	CredentialUnchanged Reason = "CredentialUnchanged"
)

// Reasons that block one node.
const (
	NodeBusy          Reason = "NodeBusy"
	ControlPlaneBusy  Reason = "ControlPlaneBusy"
	ForeignClaim      Reason = "ForeignClaim"
	ForeignCondition  Reason = "ForeignCondition"
	UnexplainedClaim  Reason = "UnexplainedClaim"
	NodeWriteFailed   Reason = "NodeWriteFailed"
	NodeReadFailed    Reason = "NodeReadFailed"
	NodeMissing       Reason = "NodeMissing"
	NodeNotReady      Reason = "NodeNotReady"
	AwaitingHeartbeat Reason = "AwaitingHeartbeat"
	CannotRestart     Reason = "CannotRestart"
	CheckNotMet       Reason = "CheckNotMet"
	WaitingForGroup   Reason = "WaitingForGroup"
	ManualAction      Reason = "ManualAction"
	ActionPending     Reason = "ActionPending"
	TaskHasFailed     Reason = "TaskFailed"
	ProvisionRefused  Reason = "ProvisionRefused"
	ProviderNotReady  Reason = "ProviderNotReady"
	SuccessorNotReady Reason = "SuccessorNotReady"
	VolumeAttached    Reason = "VolumeAttached"
)

// Reasons why an action that logs in could not run.
const (
	HostUnreachable    Reason = "HostUnreachable"
	HostKeyUnknown     Reason = "HostKeyUnknown"
	HostKeyMismatch    Reason = "HostKeyMismatch"
	LoginRefused       Reason = "LoginRefused"
	SudoRefused        Reason = "SudoRefused"
	HostUnsuitable     Reason = "HostUnsuitable"
	NoControlPlaneNode Reason = "NoControlPlaneNode"
)

// Reasons that block one pod.
const (
	UnmanagedPod         Reason = "UnmanagedPod"
	LocalData            Reason = "LocalData"
	NoRoom               Reason = "NoRoom"
	DisruptionBudget     Reason = "DisruptionBudget"
	UnsatisfiableBudget  Reason = "UnsatisfiableBudget"
	WaitingForOperator   Reason = "WaitingForOperator"
	EvictionOrder        Reason = "EvictionOrder"
	OverlappingBudgets   Reason = "OverlappingBudgets"
	UnhealthyPod         Reason = "UnhealthyPod"
	PodTerminating       Reason = "PodTerminating"
	PodStuckTerminating  Reason = "PodStuckTerminating"
	PodKeepsReturning    Reason = "PodKeepsReturning"
	WaitingForPod        Reason = "WaitingForPod"
	NamespaceTerminating Reason = "NamespaceTerminating"
	EvictionRefused      Reason = "EvictionRefused"
	EvictionThrottled    Reason = "EvictionThrottled"
	ReplacementPending   Reason = "ReplacementPending"
	ReplacementDeclined  Reason = "ReplacementDeclined"
	OwnerWish            Reason = "OwnerWish"
	AwaitingCompletion   Reason = "AwaitingCompletion"
)

// KeepSince dates fresh blockers: one that was already there keeps its time, and a new one gets now.
func KeepSince(fresh, old []Blocker, now time.Time) {
	for i := range fresh {
		fresh[i].Since = now
		if at := slices.IndexFunc(old, fresh[i].sameCause); at >= 0 {
			fresh[i].Since = old[at].Since
		}
	}
}

func (b Blocker) sameCause(other Blocker) bool {
	return b.Reason == other.Reason && b.Subject == other.Subject && b.Cluster == other.Cluster && b.Node == other.Node
}

// Wished reports whether a workload's owners have asked for the wait.
func (b Blocker) Wished() bool { return b.Reason == OwnerWish || b.Reason == AwaitingCompletion }

// Equal reports whether two blockers say the same.
func (b Blocker) Equal(other Blocker) bool {
	return b.sameCause(other) && b.Message == other.Message && b.Since.Equal(other.Since)
}

// Distinct keeps the first blocker of each cause, up to a limit.
func Distinct(blockers []Blocker, limit int) []Blocker {
	var kept []Blocker
	for _, blocker := range blockers {
		if len(kept) == limit {
			break
		}
		if !slices.ContainsFunc(kept, blocker.sameCause) {
			kept = append(kept, blocker)
		}
	}
	return kept
}
