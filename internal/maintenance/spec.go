package maintenance

import (
	"cmp"
	"slices"
	"time"
)

// WindowSpec is what was asked for. Zero values stand for the defaults, except that booking fills in
// StartTime, ChangeType, MaxUnavailable and Action.
type WindowSpec struct {
	Title     string            `json:"title,omitzero"`
	Ticket    string            `json:"ticket,omitzero"`
	TicketURL string            `json:"ticketUrl,omitzero"`
	Labels    map[string]string `json:"labels,omitempty"`
	// Reason and Message go into the node conditions. Reason is free text; the conditions carry its
	// CamelCase form.
	Reason  string `json:"reason,omitzero"`
	Message string `json:"message,omitzero"`

	// Scope picks the clusters, and the nodes by label.
	Scope
	Nodes    []string `json:"nodes,omitempty"`
	AllNodes bool     `json:"allNodes,omitzero"`
	// NodeCondition narrows the nodes to those on which a condition of this type is True.
	NodeCondition string `json:"nodeCondition,omitzero"`
	// SkipCurrent leaves out the nodes that have the versions in Verify already.
	SkipCurrent bool `json:"skipCurrent,omitzero"`

	StartTime time.Time `json:"startTime,omitzero"`
	EndTime   time.Time `json:"endTime,omitzero"`
	TimeZone  string    `json:"timeZone,omitzero"`
	// Deadline lifts hours and exclusions from OverrideBefore ahead of it.
	Deadline       time.Time     `json:"deadline,omitzero"`
	OverrideBefore time.Duration `json:"overrideBefore,omitzero"`

	ChangeType     ChangeType `json:"changeType,omitzero"`
	MaxUnavailable Amount     `json:"maxUnavailable,omitzero"`
	MaxFailures    int        `json:"maxFailures,omitzero"`
	// ExtraSlots lets this window exceed each policy's maxUnavailable by so many nodes. Admins only.
	ExtraSlots int `json:"extraSlots,omitzero"`
	// Together takes all the nodes at once and runs each action once for the group.
	Together bool `json:"together,omitzero"`

	Drain      DrainSpec         `json:"drain,omitzero"`
	Action     string            `json:"action,omitzero"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Steps      []Step            `json:"steps,omitempty"`
	Verify     VerifySpec        `json:"verify,omitzero"`
	Gates      []string          `json:"gates,omitempty"`

	Waves    []Wave   `json:"waves,omitempty"`
	Strategy Strategy `json:"strategy,omitzero"`
}

// Drains reports whether nodes are cordoned and emptied before the action.
func (s *WindowSpec) Drains() bool {
	return s.ChangeType.WorksOnNodes() && s.ChangeType != LiveChange && !s.Drain.Skip
}

// Ended reports whether the window's end has passed.
func (s *WindowSpec) Ended(now time.Time) bool {
	return !s.EndTime.IsZero() && !now.Before(s.EndTime)
}

// OverrideTime is when the deadline begins to lift hours and exclusions, or zero without a deadline.
func (s *WindowSpec) OverrideTime() time.Time {
	if s.Deadline.IsZero() {
		return time.Time{}
	}
	return s.Deadline.Add(-s.OverrideBefore)
}

// Phase is the place of an action in a task's life.
type Phase string

// The phases, in the order in which they run. PhaseMain is the window's own action, never a step.
const (
	// PhaseCheck runs before the node is taken, and may find that it needs nothing.
	PhaseCheck       Phase = "CHECK"
	PhaseBeforeDrain Phase = "BEFORE_DRAIN"
	PhaseMain        Phase = "MAIN"
	PhaseAfterAction Phase = "AFTER_ACTION"
	PhaseAfterVerify Phase = "AFTER_VERIFY"
	PhaseCleanup     Phase = "CLEANUP"
	// PhaseBeforeNodes and PhaseAfterNodes run once for a cluster, around the work on all its nodes.
	PhaseBeforeNodes Phase = "BEFORE_NODES"
	PhaseAfterNodes  Phase = "AFTER_NODES"
	// PhaseRollback takes the place of the main action in a rollback.
	PhaseRollback Phase = "ROLLBACK"
	// PhaseProvision is a strategy's provision action, never a step.
	PhaseProvision Phase = "PROVISION"
)

// Step is one action that a task runs.
type Step struct {
	// Name tells people what the step is for.
	Name       string            `json:"name,omitzero"`
	Phase      Phase             `json:"phase"`
	Action     string            `json:"action"`
	Parameters map[string]string `json:"parameters,omitempty"`
	// When is a label selector over the task's outputs. Empty runs the step always.
	When string `json:"when,omitzero"`
}

// MainAction is the ID of the one that makes the change.
func (s *WindowSpec) MainAction() string { return cmp.Or(s.Strategy.RetireAction(), s.Action) }

// AllSteps lists the main action, the further steps, and last a strategy's provision action.
func (s *WindowSpec) AllSteps() []Step {
	main := Step{Phase: PhaseMain, Action: s.MainAction(), Parameters: s.Parameters}
	steps := append([]Step{main}, s.Steps...)
	if provision := s.Strategy.ProvisionAction(); provision != "" {
		steps = append(steps, Step{Phase: PhaseProvision, Action: provision, Parameters: s.Parameters})
	}
	return steps
}

// StepsIn lists the steps of the given phases, keeping the order of AllSteps.
func (s *WindowSpec) StepsIn(phases ...Phase) []Step {
	return slices.DeleteFunc(s.AllSteps(), func(step Step) bool { return !slices.Contains(phases, step.Phase) })
}

// DefaultVerifyTimeout bounds verification when the window does not.
const DefaultVerifyTimeout = 30 * time.Minute

// VerifySpec lists what a node must show before it is uncordoned, beyond being alive and no worse than before.
type VerifySpec struct {
	Timeout time.Duration `json:"timeout,omitzero"`
	// MinReady is how long all the checks must have passed without a break.
	MinReady time.Duration `json:"minReady,omitzero"`
	// ReadyOnly leaves out the comparison with how the node was before.
	ReadyOnly           bool   `json:"readyOnly,omitzero"`
	KubeletVersion      string `json:"kubeletVersion,omitzero"`
	KernelVersion       string `json:"kernelVersion,omitzero"`
	OSImage             string `json:"osImage,omitzero"`
	BootIDChanged       bool   `json:"bootIdChanged,omitzero"`
	DaemonSetsReady     bool   `json:"daemonSetsReady,omitzero"`
	AllocatableRestored bool   `json:"allocatableRestored,omitzero"`
	NoPressure          bool   `json:"noPressure,omitzero"`
	// WorkloadsHealthy blocks the next node until the workloads that were moved are ready again.
	WorkloadsHealthy bool `json:"workloadsHealthy,omitzero"`
	// CredentialChanged blocks a rotation's last step until the cluster has another kubeconfig.
	CredentialChanged bool `json:"credentialChanged,omitzero"`
}
