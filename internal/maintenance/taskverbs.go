package maintenance

import (
	"maps"
	"time"
)

// Completion is a report that an action has ended.
type Completion struct {
	// Attempt and Run, where not zero, say which action the caller means.
	Attempt int
	Run     int
	Error   string
	// Node names the node that a provision action made.
	Node    string
	Outputs map[string]string
}

// CompleteTask records the result of the action that the task is waiting for. Repeating a report is
// harmless, since hooks do.
func (w *Window) CompleteTask(t *Task, c Completion) ([]Event, error) {
	if c.Attempt != 0 && c.Attempt != t.Attempt {
		return nil, Refuse(WrongState, "STALE_ATTEMPT", "%s is on attempt %d, and this report is for another",
			t.Name(), t.Attempt)
	}
	if c.Run != 0 && c.Run != t.Run.Number {
		return nil, Refuse(WrongState, "STALE_ATTEMPT", "%s is on run %d, and this report is for run %d, "+
			"which is another step or attempt; look at the task again", t.Name(), t.Run.Number, c.Run)
	}
	if err := CheckOutputs(c.Outputs); err != nil {
		return nil, BadField("outputs", err)
	}
	c.Error = Shorten(c.Error, 2000)
	if !t.Run.Pending() {
		last, early := t.Run.Result, t.Run.Phase == PhaseProvision || t.Run.Phase == PhaseCheck
		if last != nil && !last.Unknown && last.Error == c.Error && maps.Equal(last.Outputs, c.Outputs) &&
			(early && c.Run != 0 || !t.Stage.BeforeAction() && t.Stage != Waiting) {
			return nil, nil
		}
		return nil, t.wrongState("is not waiting for an action")
	}
	if c.Run == 0 && w.Spec.confusable(t) {
		return nil, Refuse(WrongState, "RUN_REQUIRED", "%s has several steps that this report could be for. "+
			"It waits for %q, which is run %[3]d. If you mean that one, send \"run\": %[3]d, "+
			"or use: drydock task complete %[4]s/%[5]s --run %[3]d",
			t.Name(), t.StepName(), t.Run.Number, t.Window, t.ID).On("run")
	}
	if c.Node != "" && t.Run.Phase != PhaseProvision {
		return nil, WrongField("node",
			"is only for a provision action, and the task is waiting for its "+string(t.Run.Phase)+" action")
	}
	if _, err := t.WithOutputs(c.Outputs); err != nil {
		return nil, BadField("outputs", err)
	}
	t.Run.Result, t.Blockers = &Result{Error: c.Error, Node: Shorten(c.Node, 253), Outputs: c.Outputs}, nil
	action := "The action " + t.Run.Action
	if t.Run.Name != "" {
		action += " (" + t.Run.Name + ")"
	}
	message := action + " was reported done."
	if c.Error != "" {
		message = action + " was reported failed: " + c.Error
	}
	return []Event{w.TaskEvent(t, TaskCompleted, message)}, nil
}

// RetryTask queues a failed task again, from the drain on. A node that it still holds stays held.
func (w *Window) RetryTask(t *Task, now time.Time) ([]Event, error) {
	switch {
	case t.State() != TaskFailed || !t.Stage.Settled():
		return nil, t.wrongState("has not failed, or is still being released")
	case t.Excused():
		return nil, t.wrongState("has been skipped since; book a new window for it")
	case w.Control.Cancelled:
		return nil, w.wrongState("was cancelled; release the node, or book a REPAIR window for it")
	case w.Control.Rollback.Made() && !t.Undoes():
		return nil, w.wrongState("has been told to roll back; retry the task of the rollback instead")
	case t.Undoes():
	case w.Spec.Together && w.Status.Progress.Succeeded > 0:
		return nil, w.wrongState("has put other nodes of its group back to work, so its action cannot run again; " +
			"release the node, or book a REPAIR window for it")
	case w.Spec.Ended(now):
		return nil, w.wrongState("ended at " + Stamp(w.Spec.EndTime) + "; extend its endTime first").On("endTime")
	}
	if err := t.Move(Waiting, now); err != nil {
		return nil, err
	}
	t.Attempt, t.Outputs, t.CheckTime = t.Attempt+1, t.Given, time.Time{}
	// A successor that never registered is ordered again, under the same token.
	if t.Successor.UID == "" {
		t.Successor.State = ""
	}
	t.Expired, t.SkippedBy, t.Message = false, "", ""
	return []Event{w.TaskEvent(t, TaskRetried, "The task is queued again.")}, nil
}

// SkipTask asks for a task to end without its action. A drain that is under way is given back.
func (w *Window) SkipTask(t *Task, actor string) ([]Event, error) {
	switch {
	case t.State() == TaskSkipped && t.SkippedBy == "" && w.Spec.Together:
		t.SkippedBy = actor
		return []Event{w.TaskEvent(t, TaskSkipRequested, "The group may go on without this node.")}, nil
	case t.Standing() == TaskSkipped || t.SkippedBy != "" && t.State() != TaskFailed:
		return nil, nil
	case t.Holds() && t.Hold.Changed():
		return nil, t.wrongState("has started its action; complete it, or release the node once it has failed")
	case t.State() == TaskFailed && t.Stage == Done:
		t.Outcome, t.Strike, t.SkippedBy = taskExcused, false, actor
		t.Message = "Skipped by " + actor + " after it failed: " + t.Message
		return []Event{w.TaskEvent(t, TaskSkipped.EventType(), t.Message)}, nil
	case t.Stage != Waiting && t.Stage != Examining && t.Stage != Provisioning && t.Stage != Joining &&
		!t.Stage.BeforeAction():
		return nil, t.wrongState("has ended, or is ending")
	}
	t.SkippedBy = actor
	return []Event{w.TaskEvent(t, TaskSkipRequested, "The task is to be skipped.")}, nil
}

// ReleaseTask gives back the node of a failed task, on a person's word that it is fit for work.
func (w *Window) ReleaseTask(t *Task, actor string, now time.Time) ([]Event, error) {
	if t.Hold.ReleasedBy != "" {
		return nil, nil
	}
	if !t.Holds() || t.Stage != Stuck && t.Stage != Waiting {
		return nil, t.wrongState("is not holding a node after a failure; " +
			"a task under way can be completed with an error first")
	}
	if err := t.Move(Releasing, now); err != nil {
		return nil, err
	}
	t.Outcome, t.Hold.ReleasedBy = TaskFailed, actor
	return []Event{w.TaskEvent(t, TaskReleased, "The node is to be given back without verification.")}, nil
}

// AbandonTask ends a task without touching its cluster, which is gone for good.
func (w *Window) AbandonTask(t *Task, now time.Time) []Event {
	if t.Stage == Done {
		return nil
	}
	if t.State() != TaskFailed {
		t.Outcome = TaskCancelled
	}
	t.Stage, t.StageTime, t.Times.End = Done, now, now
	t.Run.State, t.Blockers, t.Message = RunClosed, nil, "Abandoned with its cluster."
	return []Event{w.TaskEvent(t, t.State().EventType(), t.Message)}
}

func (t *Task) wrongState(problem string) *Error {
	return Refuse(WrongState, "WRONG_TASK_STATE", "%s is %s, and %s", t.Name(), t.State(), problem)
}
