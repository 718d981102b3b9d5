package marks

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// wish is what one condition should say. An empty status leaves it as it is.
type wish struct {
	status          corev1.ConditionStatus
	reason, message string
	// exact has a False written even where the condition is absent, or False for another reason.
	exact bool
}

func yes(reason, message string) wish {
	return wish{status: corev1.ConditionTrue, reason: reason, message: message}
}

func no(reason, message string) wish {
	return wish{status: corev1.ConditionFalse, reason: reason, message: message}
}

func (w *wish) differs(have *inventory.Condition) bool {
	switch {
	case w.status == "" || have.Theirs():
		return false
	case w.status == corev1.ConditionFalse && !w.exact:
		return have != nil && have.Status != corev1.ConditionFalse
	default:
		return have == nil || have.Status != w.status || have.Reason != w.reason || have.Message != w.message
	}
}

// wishTypes are the conditions that follow a task, in the order of its life.
var wishTypes = [...]corev1.NodeConditionType{
	inventory.MaintenancePlanned, inventory.DrainInProgress, inventory.Drained, inventory.MaintenanceInProgress,
}

// conditionChanges lists the conditions that the node needs written. They are a function of all its tasks.
func (m *Marker) conditionChanges(node *inventory.Node) (changes []inventory.Condition) {
	for i, want := range m.wishes(node) {
		changes = m.appendChange(changes, node, wishTypes[i], want)
	}
	return m.appendChange(changes, node, inventory.ShutdownInProgress, m.shutdownWish(node))
}

func (m *Marker) appendChange(
	changes []inventory.Condition, node *inventory.Node, kind corev1.NodeConditionType, want wish,
) []inventory.Condition {
	have := node.Condition(kind)
	if !want.differs(have) {
		return changes
	}
	change := inventory.Condition{
		Type: kind, Status: want.status, Reason: want.reason, Message: want.message, Since: m.Now,
	}
	if have != nil && have.Status == want.status {
		change.Since = cmp.Or(have.Since, m.Now)
	}
	return append(changes, change)
}

func (m *Marker) wishes(node *inventory.Node) [len(wishTypes)]wish {
	planned := no(reasonNone, noWork)
	draining, drained, maintaining := planned, planned, planned
	var first *pass.Task
	for _, t := range m.OnNode[node.Name] {
		switch {
		case plansWork(t):
			if first == nil || t.Window.Spec.StartTime.Before(first.Window.Spec.StartTime) {
				first = t
			}
		case t.Stage != maintenance.Done:
			planned = m.over(t)
		}
	}
	if t := m.holder(node); t != nil {
		draining, drained, maintaining = m.progressWishes(t)
		calledDrained := drained.status == corev1.ConditionTrue ||
			drained.status == "" && node.Condition(inventory.Drained).True()
		if calledDrained && m.pods.Occupied(t, t.Pods()) {
			drained = no(reasonPodsArrived, m.describe(t.Window))
		}
		if plansWork(t) {
			first = t
		}
	}
	if first != nil {
		planned = yes(ownReason(first.Window, reasonScheduled), m.describe(first.Window))
	}
	return [...]wish{planned, draining, drained, maintaining}
}

// plansWork reports whether the task still means to maintain its node.
func plansWork(t *pass.Task) bool {
	switch t.Stage {
	case maintenance.Done, maintenance.Stuck:
		return false
	case maintenance.Releasing:
		return t.Outcome == maintenance.TaskPlanned
	case maintenance.CleaningUp:
		return t.Outcome == maintenance.TaskPlanned || !t.KeepsNode()
	default:
		return true
	}
}

// over is the False that a task leaves behind.
func (m *Marker) over(t *pass.Task) wish {
	if t.Hold.ReleasedBy != "" {
		return no(ReasonReleased, m.describe(t.Window))
	}
	return no(EndReason(t.Outcome), m.describe(t.Window))
}

// progressWishes are what the holder wants of the drain and maintenance conditions.
func (m *Marker) progressWishes(t *pass.Task) (draining, drained, maintaining wish) {
	message := m.describe(t.Window)
	draining, drained = no(reasonDrainCompleted, message), yes(reasonDrainCompleted, message)
	maintaining = no(ReasonDrainStarted, message)
	switch t.Stage {
	case maintenance.Claiming, maintenance.Preparing, maintenance.Evicting:
		draining, drained = yes(ReasonDrainStarted, message), no(ReasonDrainStarted, message)
	case maintenance.Emptied:
	case maintenance.Announcing, maintenance.Acting, maintenance.Checking, maintenance.Finishing:
		maintaining = yes(ownReason(t.Window, ReasonStarted), message)
	case maintenance.Releasing:
		if maintaining = m.over(t); !t.Hold.Claimed {
			// A cordon whose answer was lost may still be on its way. It is guarded by a version of the node, so a
			// write that no other hold would make is what stops it.
			maintaining.exact = true
			maintaining.message += " Given up at " + t.StageTime.Format("2006-01-02T15:04:05.000000Z") + "."
		}
		return m.over(t), m.over(t), maintaining
	default:
		// The holder is cleaning up, has failed, or waits to go on.
		draining, drained, maintaining = m.over(t), wish{}, m.over(t)
		if t.Hold.Keep == maintenance.KeepUnknown {
			maintaining.status, maintaining.reason = corev1.ConditionUnknown, reasonUnknown
		} else if t.Outcome == maintenance.TaskSucceeded {
			maintaining = wish{}
		}
		if !t.Observed.Unschedulable {
			drained = no(reasonUncordoned, message)
		}
	}
	if !t.Drains() {
		return wish{}, wish{}, maintaining
	}
	return draining, drained, maintaining
}
