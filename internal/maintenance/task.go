package maintenance

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

// TaskKind says what a task works on.
type TaskKind string

// The task kinds. All but NodeTask work on a cluster as a whole.
const (
	NodeTask           TaskKind = "NODE"
	ClusterTask        TaskKind = "CLUSTER"
	RotationStartTask  TaskKind = "ROTATION_START"
	RotationFinishTask TaskKind = "ROTATION_FINISH"
	// ClusterStepsTask holds nothing, and is at work for as long as the nodes' tasks are.
	ClusterStepsTask TaskKind = "CLUSTER_STEPS"
)

// Task is one node's part of a window, or a step for a cluster as a whole.
type Task struct {
	Window  string `json:"-"`
	ID      string `json:"-"`
	Cluster string `json:"-"`
	// Node is empty unless Kind is NodeTask.
	Node    string   `json:"-"`
	NodeUID string   `json:"nodeUid,omitzero"`
	Kind    TaskKind `json:"kind"`

	// Stage is the task's position. Its State, and whether it Holds its node, follow from that.
	Stage     Stage     `json:"stage"`
	StageTime time.Time `json:"stageTime,omitzero"`
	// Attempt counts from 1 and grows with each :retry.
	Attempt int `json:"attempt"`

	Hold  Hold       `json:"hold,omitzero"`
	Drain DrainState `json:"drain,omitzero"`
	// Run is the latest action. It is stored before the action starts.
	Run Run `json:"run,omitzero"`
	// StepsDone counts the steps of the current stage that have finished.
	StepsDone int `json:"stepsDone,omitzero"`
	// LeftOut has the places, among the main action and the steps after it, of those that this attempt did not run.
	LeftOut []int       `json:"leftOut,omitempty"`
	Owed    OwedRestart `json:"owed,omitzero"`
	// CheckTime is when the checks last found that the node needs work.
	CheckTime time.Time `json:"checkTime,omitzero"`
	// HealthySince is when the node last began to pass its checks.
	HealthySince time.Time `json:"healthySince,omitzero"`
	Alive        Alive     `json:"alive,omitzero"`

	// ChangeTime is when the main action first started. It is never reset.
	ChangeTime time.Time `json:"changeTime,omitzero"`
	// Left is what the node ran when the task gave it up.
	Left      NodeVersions `json:"left,omitzero"`
	Successor Successor    `json:"successor,omitzero"`
	Undo      Undo         `json:"undo,omitzero"`

	// Outcome is the state that the task takes once it has cleaned up. TaskPlanned queues it again.
	Outcome TaskState `json:"outcome,omitzero"`
	// Message explains the outcome.
	Message string `json:"message,omitzero"`
	// Output is what the latest action that said anything said.
	Output string `json:"output,omitzero"`
	// Outputs are what the runs of this attempt have reported. The map is only ever replaced whole.
	Outputs map[string]string `json:"outputs,omitempty"`
	// Given are the outputs that each attempt begins with, since a retry does not repeat what reported them.
	Given map[string]string `json:"given,omitempty"`
	// Strike counts the task against maxFailures, until it succeeds or the window is resumed.
	Strike bool `json:"strike,omitzero"`
	// Expired means that the window ended before the task could run.
	Expired bool `json:"expired,omitzero"`
	// Current means that the task was skipped because its node, or its control plane, needed nothing.
	Current bool `json:"current,omitzero"`
	// SkippedBy has asked for the task to be skipped.
	SkippedBy string `json:"skippedBy,omitzero"`
	// YieldedTo names the node whose drain must end before this one is tried again.
	YieldedTo string `json:"yieldedTo,omitzero"`
	// Reported lists the events that are recorded only once each time that the task starts.
	Reported []EventType `json:"reported,omitempty"`

	// Waits are the blockers met so far. The store keeps them, and only ever replaces the list whole.
	Waits    []Wait    `json:"waits,omitempty"`
	Blockers []Blocker `json:"blockers,omitempty"`
	Times    TaskTimes `json:"times,omitzero"`
}

// TaskTimes records when the latest attempt reached each state.
type TaskTimes struct {
	Start    time.Time `json:"start,omitzero"`
	Drained  time.Time `json:"drained,omitzero"`
	Maintain time.Time `json:"maintain,omitzero"`
	Verify   time.Time `json:"verify,omitzero"`
	End      time.Time `json:"end,omitzero"`
	// Evict is when its pods were first free to leave.
	Evict time.Time `json:"evict,omitzero"`
	// SetUp is when the steps before a cluster's nodes ended, and TearDown when those after them began.
	SetUp    time.Time `json:"setUp,omitzero"`
	TearDown time.Time `json:"tearDown,omitzero"`
}

// NodeTaskID is that of the task for a node, in any window.
func NodeTaskID(cluster, node string) string { return cluster + "." + node }

// UndoTaskID is that of the task which rolls another back.
func UndoTaskID(of string) string { return "rollback_" + of }

// NewNodeTask plans the work on one node.
func NewNodeTask(window, cluster, node, nodeUID string) *Task {
	return &Task{
		Window: window, ID: NodeTaskID(cluster, node), Cluster: cluster, Node: node, NodeUID: nodeUID,
		Kind: NodeTask, Stage: Waiting, Attempt: 1,
	}
}

// NewClusterTask plans a step for a cluster as a whole. Its ID has no dot, so no node's task shares it.
func NewClusterTask(window, cluster string, kind TaskKind) *Task {
	task := NewNodeTask(window, cluster, "", "")
	task.Kind = kind
	task.ID = cluster + "_" + strings.ToLower(string(kind))
	return task
}

// Name is the task's resource name.
func (t *Task) Name() string { return "windows/" + t.Window + "/tasks/" + t.ID }

// HasReported reports whether an event that is recorded only once has been.
func (t *Task) HasReported(kind EventType) bool { return slices.Contains(t.Reported, kind) }

// StepName tells a person which of the task's actions is under way.
func (t *Task) StepName() string {
	number := t.StepsDone + 1
	switch {
	case t.Run.Name != "":
		return t.Run.Name
	case t.Run.Phase == PhaseMain:
		return "main action"
	case t.Run.Phase == PhaseAfterAction:
		// These steps are counted on from the main action.
		number--
	}
	return strings.ToLower(strings.ReplaceAll(string(t.Run.Phase), "_", " ")) + ", step " + strconv.Itoa(number)
}

// Clone returns a copy that can be changed without changing t. The maps and lists inside Hold
// and Run are shared, since they are only ever replaced whole.
func (t *Task) Clone() *Task {
	clone := *t
	clone.Blockers = slices.Clone(t.Blockers)
	clone.Reported, clone.LeftOut = slices.Clip(t.Reported), slices.Clip(t.LeftOut)
	clone.Drain.Moved, clone.Drain.Overrides = slices.Clone(t.Drain.Moved), slices.Clip(t.Drain.Overrides)
	clone.Drain.Replacements = slices.Clone(t.Drain.Replacements)
	return &clone
}

// TaskChange is a task before and after a write. Before is nil for a new task, After for a dropped one.
type TaskChange struct {
	Before, After *Task
}
