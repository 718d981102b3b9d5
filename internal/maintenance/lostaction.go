package maintenance

import (
	"cmp"
	"time"
)

// LostAction is a task's action that a cluster shows to have started, and that the database may not know of.
type LostAction struct {
	Window string `json:"window"`
	Task   string `json:"task"`
	// State is TaskSucceeded, TaskFailed, or TaskMaintaining if the outcome is not known.
	State TaskState `json:"state"`
	Time  time.Time `json:"time"`
	// NodeUID and ClaimSince describe the task's node, if it has one that still exists.
	NodeUID    string    `json:"nodeUid,omitzero"`
	ClaimSince time.Time `json:"claimSince,omitzero"`
}

// CatchUp keeps a task from an action that it has had already. Whatever is not known to have succeeded
// fails, so that a person looks before anything goes on.
func (w *Window) CatchUp(t *Task, lost LostAction, actor string, now time.Time) (events []Event, ended bool) {
	succeeded := lost.State == TaskSucceeded
	stillHeld := t.Holds() && (t.Node == "" || lost.ClaimSince.Equal(t.Hold.Since))
	atWork := !t.Times.Maintain.IsZero() && lost.State == TaskMaintaining
	if t.Stage == Done || stillHeld && (atWork || t.Stage == Stuck && !succeeded) {
		return nil, false
	}
	t.Outcome, t.Strike = TaskFailed, !succeeded
	switch lost.State {
	case TaskSucceeded:
		t.Outcome, t.SkippedBy = TaskSkipped, actor
		t.Message = "The cluster shows that the work was done after the backup."
	case TaskFailed:
		t.Message = "The cluster shows that the action ran after the backup, and that the task failed."
	default:
		t.Message = "The cluster shows that the action started after the backup, and its outcome is not known."
	}
	t.ChangeTime, t.Hold.Keep = cmp.Or(t.ChangeTime, lost.Time), KeepChanged
	// These moves are in no table of transitions, since the stages between were lost.
	t.StageTime, t.StepsDone, t.Run.State, t.Blockers = now, 0, RunClosed, nil
	switch {
	case !stillHeld:
		t.Stage, t.Times.End = Done, now
	case succeeded:
		t.Stage = Releasing
	case lost.State == TaskFailed:
		t.Stage, t.Times.End = Stuck, now
	default:
		t.Stage, t.Hold.Keep = CleaningUp, KeepUnknown
	}
	if !t.Stage.Settled() {
		// The scheduler reports the end, once it has dealt with the node.
		return nil, true
	}
	return []Event{w.TaskEvent(t, t.State().EventType(), t.Message)}, true
}
