package maintenance

import "strings"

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

// taskExcused is the outcome of a task that someone has skipped after it failed. It is never a state.
const taskExcused TaskState = "EXCUSED"

// EventType is the type of the event that reports a task reaching this state.
func (s TaskState) EventType() EventType { return EventType("task." + strings.ToLower(string(s))) }

// State sums up the task's stage. A task that is cleaning up shows the furthest state that it has reached.
func (t *Task) State() TaskState {
	switch {
	case t.Stage == Stuck || t.Excused() || t.Hold.ReleasedBy != "" && t.Stage == Releasing:
		return TaskFailed
	case t.Stage == Done:
		return t.Outcome
	case !t.Times.Verify.IsZero():
		return TaskVerifying
	case !t.Times.Maintain.IsZero() || t.Stage == SettingUp || t.Stage == SetUp || t.Stage == TearingDown:
		return TaskMaintaining
	case !t.Times.Start.IsZero():
		return TaskDraining
	default:
		return TaskPlanned
	}
}

// Excused reports whether someone has skipped the task after it failed. It stays a failure, but blocks nothing.
func (t *Task) Excused() bool { return t.Outcome == taskExcused }

// Standing is the task's state as other work is to take it.
func (t *Task) Standing() TaskState {
	if t.Excused() {
		return TaskSkipped
	}
	return t.State()
}
