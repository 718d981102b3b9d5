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
	Node  string    `json:"-"`
	State TaskState `json:"-"`
	// Holds means that the task has the node, and a slot in every budget. At most one task holds a node.
	Holds bool `json:"-"`

	Kind      TaskKind  `json:"kind"`
	NodeUID   string    `json:"nodeUid,omitzero"`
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
	// Strike counts the task against maxFailures, until it succeeds or the window is resumed.
	Strike bool `json:"strike,omitzero"`
	// Expired means that the window ended before the task could run.
	Expired bool `json:"expired,omitzero"`
	// Overran means that an action went on past the permitted time, which has been reported.
	Overran bool `json:"overran,omitzero"`
	// SkippedBy has asked for the task to be skipped.
	SkippedBy string `json:"skippedBy,omitzero"`
	// YieldedTo names the node whose drain must end before this one is tried again.
	YieldedTo string `json:"yieldedTo,omitzero"`

	// Waits are the blockers met so far. The store keeps them, and only ever replaces the list whole.
	Waits    []Wait    `json:"waits,omitempty"`
	Blockers []Blocker `json:"blockers,omitempty"`
	Times    TaskTimes `json:"times,omitzero"`
}

// Hold is what a task knows of the node that it has, or last had.
type Hold struct {
	// Since is when the node was reserved. The claim on the node repeats it, which ties the two together.
	Since time.Time `json:"since,omitzero"`
	// Claimed means that the claim has been seen on the node, and WasCordoned is what it recorded.
	Claimed     bool `json:"claimed,omitzero"`
	WasCordoned bool `json:"wasCordoned,omitzero"`
	// Touched means that the main action has started, so only verification or a person frees the node.
	Touched bool `json:"touched,omitzero"`
	// Keep means that the window asked for the node to stay cordoned when time ran out.
	Keep bool `json:"keep,omitzero"`
	// Unsure means that nobody knows whether the action is still at work.
	Unsure bool `json:"unsure,omitzero"`
	// ReleasedBy has asked for the failed node to be given back.
	ReleasedBy string `json:"releasedBy,omitzero"`
	// Witnessed means that another node has a note of an action that leaves no mark of its own.
	Witnessed bool `json:"witnessed,omitzero"`
	// EndingBoot is the boot that an action which always restarts its node was to end.
	EndingBoot string `json:"endingBoot,omitzero"`
	// The rest is how the node was before the work.
	ControlPlane bool             `json:"controlPlane,omitzero"`
	DaemonSets   []DaemonSet      `json:"daemonSets,omitempty"`
	BootID       string           `json:"bootId,omitzero"`
	Allocatable  map[string]int64 `json:"allocatable,omitempty"`
	// Devices counts DRA devices by driver, and Pressure names the conditions of that kind that were True.
	Devices  map[string]int64 `json:"devices,omitempty"`
	Pressure []string         `json:"pressure,omitempty"`
	// Labels say which rules bind the node while it cannot be seen.
	Labels map[string]string `json:"labels,omitempty"`
	// Topology has the node's values of the labels that zone budgets count.
	Topology map[string]string `json:"topology,omitempty"`
}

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

// Run is one call of one action.
type Run struct {
	// Number counts a task's runs from 1, over all steps and attempts.
	Number int `json:"number"`
	Step
	StartTime time.Time `json:"startTime"`
	// Deadline is zero for a manual action.
	Deadline time.Time `json:"deadline,omitzero"`
	// BootID is the node's when the run began.
	BootID string `json:"bootId,omitzero"`
	// Accepted means that a webhook has promised to call back, or that a Job has been created.
	Accepted bool    `json:"accepted,omitzero"`
	Result   *Result `json:"result,omitempty"`
	// Closed means that the planner has acted on the result.
	Closed bool `json:"closed,omitzero"`
}

// Pending reports whether the action has started and has no result yet.
func (r *Run) Pending() bool { return r.Number > 0 && !r.Closed && r.Result == nil }

// Result is how a run ended.
type Result struct {
	// Error is empty on success.
	Error string `json:"error,omitzero"`
	// Node names the node that a provision action made.
	Node string `json:"node,omitzero"`
	// Unknown means that the action never answered.
	Unknown bool   `json:"unknown,omitzero"`
	Output  string `json:"output,omitzero"`
}

// TaskTimes records when the latest attempt reached each state.
type TaskTimes struct {
	Start    time.Time `json:"start,omitzero"`
	Drained  time.Time `json:"drained,omitzero"`
	Maintain time.Time `json:"maintain,omitzero"`
	Verify   time.Time `json:"verify,omitzero"`
	End      time.Time `json:"end,omitzero"`
}

// NewNodeTask plans the work on one node.
func NewNodeTask(window, cluster, node, nodeUID string) *Task {
	return &Task{
		Window: window, ID: cluster + "." + node, Cluster: cluster, Node: node, NodeUID: nodeUID,
		Kind: NodeTask, State: TaskPlanned, Stage: Waiting, Attempt: 1,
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

// Excused reports whether someone has skipped the task after it failed. It stays a failure, but holds nothing up.
func (t *Task) Excused() bool {
	return t.State == TaskFailed && t.Stage == Done && t.Outcome == TaskSkipped
}

// Standing is the task's state as other work is to take it.
func (t *Task) Standing() TaskState {
	if t.Excused() {
		return TaskSkipped
	}
	return t.State
}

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
	clone.Drain.Moved = slices.Clone(t.Drain.Moved)
	clone.Drain.Replacements = slices.Clone(t.Drain.Replacements)
	return &clone
}

// TaskChange is a task before and after a write. Before is nil for a new task, After for a dropped one.
type TaskChange struct {
	Before, After *Task
}
