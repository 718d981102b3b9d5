package maintenance

import (
	"cmp"
	"time"
)

// Strategy says how nodes are replaced. The zero value maintains them in place.
type Strategy struct {
	Kind StrategyKind `json:"kind,omitzero"`
	// Provision adds a node, and Retire removes one. Retire takes the place of the window's action.
	// Without them, each cluster's provider does both.
	Provision string `json:"provision,omitzero"`
	Retire    string `json:"retire,omitzero"`
	// MaxSurge is how many extra nodes a surge may have in a cluster. It may be "0".
	MaxSurge Amount `json:"maxSurge,omitzero"`
	// BatchSoak follows each batch of a blue-green drain but the last, and PoolSoak follows that one.
	BatchSoak time.Duration `json:"batchSoak,omitzero"`
	PoolSoak  time.Duration `json:"poolSoak,omitzero"`
}

// StrategyKind is the name of a strategy's field in the API.
type StrategyKind string

// The strategies that replace nodes.
const (
	Surge     StrategyKind = "surge"
	BlueGreen StrategyKind = "blueGreen"
	// Remove orders no successors, since the provider that is deleting the nodes sees to that.
	Remove StrategyKind = "remove"
)

// Replaces reports whether nodes are replaced and not maintained in place.
func (s *Strategy) Replaces() bool { return s.Kind != "" }

// Provided reports whether each cluster's provider adds and removes the nodes.
func (s *Strategy) Provided() bool { return s.Replaces() && s.Provision == "" && s.Retire == "" }

// ProvisionAction is the ID of the action that adds a node, or "" if the strategy adds none.
func (s *Strategy) ProvisionAction() string {
	if !s.Replaces() || s.Kind == Remove {
		return ""
	}
	return cmp.Or(s.Provision, ProviderProvision)
}

// RetireAction is the ID of the action that removes a node, or "" if the strategy removes none.
func (s *Strategy) RetireAction() string {
	if s.Provided() {
		return ProviderRetire
	}
	return s.Retire
}

// OrNone is Of for an amount that may be "0".
func (a Amount) OrNone(total int) int {
	if a == "0" {
		return 0
	}
	return a.Of(total)
}

// SuccessorLabel is how a provision action can mark the node that it made.
const SuccessorLabel = "drydock.dev/successor"

// Successor is the node that takes the place of a task's node.
type Successor struct {
	// Token is the value of SuccessorLabel for it. It stays the same however often provisioning is
	// tried, so that a hook can tell a repeat from a new order.
	Token string         `json:"token,omitzero"`
	Zone  string         `json:"zone,omitzero"`
	State SuccessorState `json:"state,omitzero"`
	Node  string         `json:"node,omitzero"`
	// UID is set once the node has registered.
	UID string `json:"uid,omitzero"`
	// OrderTime is when it was first asked for, and VerifyTime when it had passed the window's checks.
	OrderTime  time.Time `json:"orderTime,omitzero"`
	VerifyTime time.Time `json:"verifyTime,omitzero"`
	// Refusal is what the provision action last answered, and RefusalTime when.
	Refusal     string    `json:"refusal,omitzero"`
	RefusalTime time.Time `json:"refusalTime,omitzero"`
}

// SuccessorState is how far a successor has got. It is empty until the provision action has succeeded.
type SuccessorState string

// The states of a successor, in order.
const (
	SuccessorOrdered  SuccessorState = "Ordered"
	SuccessorVerified SuccessorState = "Verified"
)

// Ordered reports whether the successor exists, or is on its way.
func (s *Successor) Ordered() bool { return s.State != "" }

// Verified reports whether the successor has passed the window's checks.
func (s *Successor) Verified() bool { return s.State == SuccessorVerified }

// HowKnown says how the successor is recognised, to follow the words "a node".
func (s *Successor) HowKnown() string {
	if s.Node != "" {
		return "named " + s.Node
	}
	return "with the label " + SuccessorLabel + "=" + s.Token
}

// Undo makes a task part of a rollback.
type Undo struct {
	// Of is the ID of the task that it undoes, and Time when that task made its change.
	Of   string    `json:"of"`
	Time time.Time `json:"time"`
	// Left is that task's, unless it still holds the node, and Verified means that it succeeded.
	Left     NodeVersions `json:"left,omitzero"`
	Verified bool         `json:"verified,omitzero"`
	// Retire means that the node is a successor which is not needed after all.
	Retire bool `json:"retire,omitzero"`
}

// Retires reports whether the main action of one of the window's tasks removes its node.
func (w *Window) Retires(t *Task) bool {
	return t.Undo.Retire || !t.Undoes() && t.Kind == NodeTask && w.Spec.Strategy.Replaces()
}

// Undoes reports whether the task is part of a rollback.
func (t *Task) Undoes() bool { return t.Undo.Of != "" }

// RollbackTask is the kind that a task of a rollback shows. Its own Kind is that of the task that it undoes.
const RollbackTask TaskKind = "ROLLBACK"

// ShownKind is the task's kind as the API and hooks see it.
func (t *Task) ShownKind() TaskKind {
	if t.Undoes() {
		return RollbackTask
	}
	return t.Kind
}

// Spare reports whether the task has ended with both its node and a successor in service.
func (t *Task) Spare() bool {
	return t.Stage.Settled() && !t.Undoes() && t.Successor.Ordered() && t.ChangeTime.IsZero() &&
		t.State() != TaskSucceeded
}

// NewUndoTask plans the rollback of a task, on the given node.
func NewUndoTask(of *Task, node, nodeUID string, undo Undo) *Task {
	task := NewNodeTask(of.Window, of.Cluster, node, nodeUID)
	task.ID, task.Kind, task.Undo = UndoTaskID(of.ID), of.Kind, undo
	task.Outputs, task.Given = of.Outputs, of.Outputs
	return task
}
