package pass

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Strategy is the say that a window's strategy has in the lives of its tasks. Package rollout implements it.
type Strategy interface {
	// MayAct reports whether a drained task may go on to its action.
	MayAct(t *Task) bool
	// Ending is a reason of the strategy's own to end a task before its action, or nil.
	Ending(t *Task) *Ending
}

// Course is the shape that a strategy gives to a window's work. The other packages go by this, and never by which
// strategy it is.
type Course struct {
	// Rolling means that nodes are taken a few at a time, within maxUnavailable.
	Rolling bool
	// Grouped means that the nodes go through each stage as one unit, and share each run of an action.
	Grouped bool
	// Parks means that nodes are cordoned ahead of their drains, and stay so through every wait.
	Parks bool
	// Replaces means that the action removes a node, and a successor takes its place.
	Replaces bool
	// GoesDown is when the nodes go down, drained or not, as a rack does that loses power. It may be zero.
	GoesDown time.Time
}

// Parks reports whether the task's node is cordoned ahead of its drain.
func (t *Task) Parks() bool { return t.Window.Course.Parks && !t.Undoes() }

// Resting reports whether the task keeps its cordon while it waits for the window's other nodes.
func (t *Task) Resting() bool {
	return t.Parks() && (t.Stage == maintenance.Parked || t.Stage == maintenance.Emptied)
}

// Retires reports whether the task's action removes its node.
func (t *Task) Retires() bool { return t.Undo.Retire || !t.Undoes() && t.Window.Course.Replaces }

// FacesDeadline reports whether the task's node goes down at a set time. Giving it back would only fill it up again.
func (t *Task) FacesDeadline() bool {
	return !t.Window.Course.GoesDown.IsZero() && t.Drains() && !t.Undoes()
}
