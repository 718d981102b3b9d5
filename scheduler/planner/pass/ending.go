package pass

import (
	"fmt"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Ending is why a task stops.
type Ending struct {
	// Outcome is TaskPlanned for a task that is to be queued again.
	Outcome maintenance.TaskState
	Message string
	// Strike counts against maxFailures.
	Strike bool
	// Expired means that the window has ended, and OutOfTime that or that permitted time has.
	Expired, OutOfTime bool
	// Keep leaves the node cordoned whatever the window says.
	Keep bool
	// Current means that there was nothing to do.
	Current bool
}

// End is an ending with a message.
func End(outcome maintenance.TaskState, format string, args ...any) *Ending {
	return &Ending{Outcome: outcome, Message: fmt.Sprintf(format, args...)}
}

// Current skips a task that has nothing to do.
func Current(format string, args ...any) *Ending {
	e := End(maintenance.TaskSkipped, format, args...)
	e.Current = true
	return e
}

// Failure is one that leaves the rest of the window to go on.
func Failure(format string, args ...any) *Ending { return End(maintenance.TaskFailed, format, args...) }

// Strike is a failure that counts against maxFailures.
func Strike(format string, args ...any) *Ending {
	e := Failure(format, args...)
	e.Strike = true
	return e
}

// Postponement queues the task again.
func Postponement(format string, args ...any) *Ending {
	return End(maintenance.TaskPlanned, format, args...)
}

// Postponed queues the task again because of a blocker. It is nil if the blocker is.
func Postponed(blocker *maintenance.Blocker) *Ending {
	if blocker == nil {
		return nil
	}
	return Postponement("%s", blocker.Message)
}

// SetOutcome records how the task is to end.
func (t *Task) SetOutcome(e *Ending) {
	task := t.Edit()
	task.Outcome, task.Message, task.Expired = e.Outcome, maintenance.Shorten(e.Message, 2500), e.Expired
	task.Current = e.Current
	task.Hold.SetKeepCordoned(false)
	if e.Strike && !task.Strike {
		t.Window.strikes++
	}
	if e.Strike {
		task.Strike, t.Window.Unstored = true, true
	}
}

// KeepsNode reports whether a task that is cleaning up will go on holding its node.
func (t *Task) KeepsNode() bool { return t.Outcome != maintenance.TaskSucceeded && t.Hold.Keep != "" }
