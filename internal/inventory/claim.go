package inventory

import (
	"encoding/json"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// The marks that Drydock reads or writes on nodes and workloads.
const (
	// ClaimAnnotation has a Claim as JSON.
	ClaimAnnotation = "drydock.dev/claim"
	// KeepCordonedAnnotation, set by anyone to any value, keeps a node cordoned when its task ends.
	KeepCordonedAnnotation = "drydock.dev/keep-cordoned"
	// SteeringTaint keeps new pods off nodes that wait for their turn. Its value is the installation.
	SteeringTaint = "drydock.dev/awaiting-maintenance"
	// ReplacementLabel records, on a Deployment or a pod, how to undo a replacement.
	ReplacementLabel = "drydock.dev/replacement"
	// ActionLabel is on every Job of an action and on its pod, with the action's ID as its value. A drain
	// leaves such pods alone.
	ActionLabel = "drydock.dev/action"
	// DoNotDisruptAnnotation is Karpenter's. Set to "true", it asks that a pod or a node be left alone.
	DoNotDisruptAnnotation = "karpenter.sh/do-not-disrupt"
)

// Claim says who has a node, and all that is needed to give it back without the database.
type Claim struct {
	Installation string `json:"installation"`
	Window       string `json:"window"`
	// Since ties the claim to one hold of one task.
	Since time.Time `json:"since"`
	// Cordons is false for work that skips the drain.
	Cordons     bool   `json:"cordons"`
	WasCordoned bool   `json:"wasCordoned"`
	Labels      []Mark `json:"labels,omitempty"`
	Annotations []Mark `json:"annotations,omitempty"`
}

// Mark is a label or annotation that Drydock set.
type Mark struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	// Was is nil if the key was absent.
	Was *string `json:"was,omitempty"`
}

// ParseClaim decodes the annotation. Text that is no claim still claims the node, for nobody we know.
func ParseClaim(text string) *Claim {
	var claim Claim
	if err := json.Unmarshal([]byte(text), &claim); err != nil {
		return &Claim{}
	}
	return &claim
}

// String encodes the claim for its annotation.
func (c *Claim) String() string {
	text, err := json.Marshal(c)
	if err != nil {
		return ""
	}
	return string(text)
}

// NodePatch is one write to a node's metadata and spec. A nil map value removes the key.
type NodePatch struct {
	Unschedulable *bool
	Labels        map[string]*string
	Annotations   map[string]*string
	// Taints, where not nil, replaces the whole list.
	Taints *[]corev1.Taint
}

// Empty reports whether the patch changes nothing.
func (p *NodePatch) Empty() bool {
	return p.Unschedulable == nil && len(p.Labels) == 0 && len(p.Annotations) == 0 && p.Taints == nil
}

// Unclaim is the patch that undoes the node's claim. A mark that someone has changed since is theirs
// now, and stays.
func (n *Node) Unclaim() NodePatch {
	if n.Claim == nil {
		return NodePatch{}
	}
	patch := NodePatch{
		Labels: restore(n.Labels, n.Claim.Labels), Annotations: restore(n.Annotations, n.Claim.Annotations),
	}
	patch.Annotations[ClaimAnnotation] = nil
	_, keep := n.Annotations[KeepCordonedAnnotation]
	if n.Claim.Cordons && !n.Claim.WasCordoned && !keep && n.Unschedulable {
		patch.Unschedulable = new(false)
	}
	return patch
}

func restore(current map[string]string, marks []Mark) map[string]*string {
	values := map[string]*string{}
	for _, mark := range marks {
		if value, present := current[mark.Key]; present && value == mark.Value {
			values[mark.Key] = mark.Was
		}
	}
	return values
}

// SteeredBy returns the installation whose steering taint is on the node.
func (n *Node) SteeredBy() (installation string, steered bool) {
	if at := slices.IndexFunc(n.Taints, isSteering); at >= 0 {
		return n.Taints[at].Value, true
	}
	return "", false
}

// Steer returns the node's taints with the installation's steering taint put on or taken off, or nil
// if there is nothing to change. Another installation's taint is left alone.
func (n *Node) Steer(installation string, on bool) *[]corev1.Taint {
	switch by, steered := n.SteeredBy(); {
	case on && !steered:
		return new(append(slices.Clone(n.Taints), corev1.Taint{
			Key: SteeringTaint, Value: installation, Effect: corev1.TaintEffectPreferNoSchedule,
		}))
	case !on && steered && by == installation:
		return new(slices.DeleteFunc(slices.Clone(n.Taints), isSteering))
	default:
		return nil
	}
}

func isSteering(taint corev1.Taint) bool { return taint.Key == SteeringTaint }
