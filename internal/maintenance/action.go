package maintenance

import (
	"fmt"
	"maps"
	"slices"
	"time"
)

// DefaultActionTimeout bounds a run whose action sets no timeout.
const DefaultActionTimeout = time.Hour

// Action is the maintenance itself. Only admins define one; a window names it and passes parameters.
type Action struct {
	Meta        `json:"-"`
	Description string `json:"description,omitzero"`
	// Kind says how the action is carried out. Only that kind reads Settings, which are stored under its name.
	Kind     string        `json:"-"`
	Settings Document      `json:"-"`
	Timeout  time.Duration `json:"timeout,omitzero"`
	// SafeWithoutDrain allows the action on a node that still runs pods.
	SafeWithoutDrain bool `json:"safeWithoutDrain,omitzero"`
	// RestartsNode is empty for the default. Restarts fills that in.
	RestartsNode Restart `json:"restartsNode,omitzero"`
	// EachControlPlaneNode has work on the cluster as a whole run on all such nodes in turn, and not on one.
	EachControlPlaneNode bool `json:"eachControlPlaneNode,omitzero"`
	// ChangeTypes limits the windows that may use the action. Empty allows all.
	ChangeTypes []ChangeType `json:"changeTypes,omitempty"`
	// Parameters declares what a window may pass. Empty accepts anything.
	Parameters []Parameter `json:"parameters,omitempty"`
	// Secrets are the kind's too. They are stored encrypted.
	Secrets Document `json:"-"`
}

// Parameter declares one value that a window may pass to an action.
type Parameter struct {
	Name        string `json:"name"`
	Description string `json:"description,omitzero"`
	Required    bool   `json:"required,omitzero"`
	Default     string `json:"default,omitzero"`
	// Pattern is an RE2 expression that the whole value must match.
	Pattern string `json:"pattern,omitzero"`
}

// Collection implements Definition.
func (*Action) Collection() string { return "actions" }

// SealedPart implements Sealed.
func (a *Action) SealedPart() any { return &a.Secrets }

// Limit is how long one run may take, or zero for a manual action, which may take days.
func (a *Action) Limit() time.Duration {
	switch {
	case a.Traits().Performer == ByPerson:
		return 0
	case a.Timeout > 0:
		return a.Timeout
	default:
		return DefaultActionTimeout
	}
}

// Objection says why the window may not use the action in this phase, or "" if it may.
func (a *Action) Objection(spec *WindowSpec, phase Phase) string {
	onNode, ofCluster := a.Traits().OnNode, phase == PhaseBeforeNodes || phase == PhaseAfterNodes
	switch {
	case len(a.ChangeTypes) > 0 && !slices.Contains(a.ChangeTypes, spec.ChangeType):
		return fmt.Sprintf("is only for the change types %v, not %s", a.ChangeTypes, spec.ChangeType)
	case onNode && len(spec.ChangeType.ClusterTasks()) > 0 && !a.Traits().LogsIn:
		return fmt.Sprintf("runs on a node, but %s has work for the cluster as a whole", spec.ChangeType)
	case onNode && len(spec.ChangeType.ClusterTasks()) > 0 && a.RestartsNode == RestartsAlways:
		return fmt.Sprintf("restarts its node, but %s would run it on a control-plane node that is not drained; "+
			"book those nodes in a window of their own", spec.ChangeType)
	case ofCluster && (onNode || a.RestartsNode == RestartsAlways):
		return fmt.Sprintf("works on a node, but a %s step runs once for the cluster", phase)
	case onNode && spec.Strategy.Replaces() && phase != PhaseBeforeDrain && phase != PhaseRollback:
		return "runs on a node, but in this phase of a replacement there is none to run on"
	case phase == PhaseProvision && a.Traits().Performer == ByNobody:
		return "adds no node"
	case onNode && spec.Together && (a.RestartsNode == RestartsAlways || phase == PhaseMain):
		return "runs on one node, but together runs each action once for all of them"
	case a.RestartsNode == RestartsAlways &&
		(phase == PhaseCheck || phase == PhaseBeforeDrain || phase == PhaseAfterVerify || phase == PhaseCleanup):
		return fmt.Sprintf("restarts its node, and no verification follows a %s step; make it an AFTER_ACTION step",
			phase)
	case a.SafeWithoutDrain || !spec.ChangeType.WorksOnNodes():
		return ""
	case !spec.Drains():
		return "needs a drained node, but this window does not drain; an admin can set safeWithoutDrain on the action"
	case phase == PhaseCheck || phase == PhaseBeforeDrain || phase == PhaseCleanup || ofCluster:
		return fmt.Sprintf("needs a drained node, but a %s step may find pods on it; "+
			"an admin can set safeWithoutDrain on the action", phase)
	default:
		return ""
	}
}

// NeedsDrain reports whether the window runs an action that is not safe under running pods.
func (r *Rules) NeedsDrain(spec *WindowSpec) bool {
	return slices.ContainsFunc(spec.AllSteps(), func(step Step) bool {
		action := r.Actions[step.Action]
		return action != nil && !action.SafeWithoutDrain
	})
}

// Values adds the declared defaults to what a window passed.
func (a *Action) Values(given map[string]string) map[string]string {
	values := make(map[string]string, len(given))
	for _, p := range a.Parameters {
		if p.Default != "" {
			values[p.Name] = p.Default
		}
	}
	maps.Copy(values, given)
	return values
}
