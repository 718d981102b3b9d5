package maintenance

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// TaskState is where a task stands, as the API reports it.
type TaskState string

// The task states.
const (
	TaskPlanned     TaskState = "PLANNED"
	TaskDraining    TaskState = "DRAINING"
	TaskMaintaining TaskState = "MAINTAINING"
	TaskVerifying   TaskState = "VERIFYING"
	TaskSucceeded   TaskState = "SUCCEEDED"
	TaskFailed      TaskState = "FAILED"
	TaskSkipped     TaskState = "SKIPPED"
	TaskCancelled   TaskState = "CANCELLED"
)

// EventType is the type of the event that reports a task reaching this state.
func (s TaskState) EventType() EventType { return EventType("task." + strings.ToLower(string(s))) }

// Stage is where a task stands, in the detail that the scheduler needs to go on after a crash. A
// task leaves a stage only when the node shows that stage's marks.
type Stage string

// The stages, in the order of a task that goes well.
const (
	// Waiting has not started, or is queued again.
	Waiting Stage = "Waiting"
	// Provisioning orders the node's successor, and Joining waits until that is verified. They come
	// before the node is taken, or after it has been retired if the window may go short of nodes.
	Provisioning Stage = "Provisioning"
	Joining      Stage = "Joining"
	// Parked is a blue node that is cordoned, and waits for its batch.
	Parked Stage = "Parked"
	// Claiming has its slot, and puts the claim, the cordon and DrainInProgress on the node.
	Claiming Stage = "Claiming"
	// Preparing runs the steps before the drain.
	Preparing Stage = "Preparing"
	// Evicting empties the node.
	Evicting Stage = "Evicting"
	// Emptied publishes Drained, and waits for the rest of a group and for gates.
	Emptied Stage = "Emptied"
	// Announcing publishes MaintenanceInProgress and takes a last, live look.
	Announcing Stage = "Announcing"
	// Acting runs the main action and the steps after it.
	Acting Stage = "Acting"
	// Checking verifies the node.
	Checking Stage = "Checking"
	// Finishing runs the steps after verification.
	Finishing Stage = "Finishing"
	// CleaningUp undoes replacements and runs the clean-up steps, whatever the outcome.
	CleaningUp Stage = "CleaningUp"
	// Releasing clears the conditions and then removes the claim.
	Releasing Stage = "Releasing"
	// Stuck has failed and keeps the node until a person decides.
	Stuck Stage = "Stuck"
	// Done holds nothing.
	Done Stage = "Done"
)

// The stages of a ClusterStepsTask, between Waiting and Done.
const (
	// SettingUp runs the steps before the nodes.
	SettingUp Stage = "SettingUp"
	// SetUp lets nodes start.
	SetUp Stage = "SetUp"
	// TearingDown runs the steps after the nodes.
	TearingDown Stage = "TearingDown"
)

// transitions is the one table of legal moves. Abandoning a cluster, which ends any stage, is the
// only thing that does not go through it.
var transitions = map[Stage][]Stage{
	Waiting:      {Provisioning, Parked, Claiming, Finishing, Releasing, Stuck, SettingUp, TearingDown},
	Provisioning: {Joining, Waiting, CleaningUp, Releasing},
	Joining:      {Waiting, Finishing, CleaningUp, Releasing},
	Parked:       {Claiming, CleaningUp},
	Claiming:     {Preparing, CleaningUp},
	Preparing:    {Evicting, Emptied, CleaningUp},
	Evicting:     {Emptied, CleaningUp},
	Emptied:      {Announcing, Evicting, CleaningUp},
	Announcing:   {Acting, Evicting, Emptied, CleaningUp},
	Acting:       {Checking, CleaningUp},
	Checking:     {Finishing, Provisioning, CleaningUp},
	Finishing:    {CleaningUp},
	CleaningUp:   {Releasing, Stuck, Waiting},
	Releasing:    {Done, Waiting},
	Stuck:        {Waiting, Releasing, Done},
	Done:         {Waiting, SettingUp},
	SettingUp:    {SetUp, TearingDown},
	SetUp:        {TearingDown},
	TearingDown:  {Done},
}

// BeforeAction reports whether the task has started and could still be given back as it was.
func (s Stage) BeforeAction() bool {
	return s == Parked || s == Claiming || s == Preparing || s == Evicting || s == Emptied || s == Announcing
}

// InMaintenance reports whether the main action has started and the outcome is still open.
func (s Stage) InMaintenance() bool { return s == Acting || s == Checking || s == Finishing }

// Settled reports whether nothing more happens to the task unless a person asks.
func (s Stage) Settled() bool { return s == Stuck || s == Done }

// Move takes the task to another stage, and keeps its state, hold and times in step.
func (t *Task) Move(to Stage, now time.Time) error {
	if !slices.Contains(transitions[t.Stage], to) {
		return fmt.Errorf("%s cannot go from %s to %s", t.Name(), t.Stage, to)
	}
	from := t.Stage
	t.Stage, t.StageTime, t.StepsDone, t.Blockers = to, now, 0, nil
	switch to {
	case Waiting:
		t.State, t.Outcome, t.Times = TaskPlanned, "", TaskTimes{}
		if from == Releasing || from == Done {
			t.Holds, t.Hold = false, Hold{}
		}
		if from != CleaningUp {
			t.Drain.WaitStart = time.Time{}
		}
	case Parked, Claiming:
		t.State, t.Holds, t.Times = TaskDraining, true, TaskTimes{Start: now}
		t.Message, t.YieldedTo, t.Overran, t.HealthySince = "", "", false, time.Time{}
		t.Drain, t.Hold.Keep = DrainState{Moved: t.Drain.Moved, WaitStart: t.Drain.WaitStart}, false
		if t.Hold.Since.IsZero() {
			t.Hold.Since = now
		}
	case Acting:
		t.State, t.Times.Maintain = TaskMaintaining, now
		t.Hold.Touched, t.Hold.Unsure, t.Hold.EndingBoot, t.Alive = true, false, "", Alive{}
		if t.ChangeTime.IsZero() {
			t.ChangeTime = now
		}
	case SettingUp:
		t.State, t.Outcome, t.Message, t.Times = TaskMaintaining, TaskSucceeded, "", TaskTimes{Start: now}
	case TearingDown:
		t.State, t.Outcome = TaskMaintaining, cmp.Or(t.Outcome, TaskSucceeded)
	case Checking:
		t.State, t.Times.Verify = TaskVerifying, now
	case Stuck:
		t.State, t.Outcome, t.Times.End = TaskFailed, TaskFailed, now
	case Done:
		t.State, t.Holds, t.Times.End = t.Outcome, false, now
		// Nothing is compared with these again, and a window keeps thousands of finished tasks.
		t.Hold.DaemonSets, t.Hold.Allocatable, t.Hold.Devices, t.Hold.Labels = nil, nil, nil, nil
		t.Strike = t.Strike && t.Outcome != TaskSucceeded
	default:
	}
	return nil
}
