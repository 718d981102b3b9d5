package planner

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// The reasons of the conditions. A window's own reason stands in for the first two.
const (
	reasonScheduled      = "MaintenanceScheduled"
	reasonStarted        = "MaintenanceStarted"
	reasonDrainStarted   = "DrainStarted"
	reasonDrainCompleted = "DrainCompleted"
	reasonCompleted      = "MaintenanceCompleted"
	reasonFailed         = "MaintenanceFailed"
	reasonCancelled      = "MaintenanceCancelled"
	reasonSkipped        = "MaintenanceSkipped"
	reasonPostponed      = "MaintenancePostponed"
	reasonUnknown        = "OutcomeUnknown"
	reasonUncordoned     = "NodeUncordoned"
	reasonPodsArrived    = "PodsArrived"
	reasonReleased       = "NodeReleased"
	reasonNone           = "NoMaintenance"
)

func endReason(outcome maintenance.TaskState) string {
	switch outcome {
	case maintenance.TaskSucceeded:
		return reasonCompleted
	case maintenance.TaskFailed:
		return reasonFailed
	case maintenance.TaskSkipped:
		return reasonSkipped
	case maintenance.TaskCancelled:
		return reasonCancelled
	default:
		return reasonPostponed
	}
}

// wish is what one condition should say. An empty status leaves it as it is.
type wish struct {
	status          corev1.ConditionStatus
	reason, message string
	// exact has a False written even where the condition is absent, or False for another reason.
	exact bool
}

// wishes are for MaintenancePlanned, DrainInProgress, Drained and MaintenanceInProgress, in that order.
type wishes [4]wish

var wishTypes = [4]corev1.NodeConditionType{inventory.MaintenancePlanned, inventory.DrainInProgress, inventory.Drained, inventory.MaintenanceInProgress}

// conditionChanges lists the conditions that the node needs written. They are a function of all its tasks.
func (p *pass) conditionChanges(node *inventory.Node) []inventory.Condition {
	var changes []inventory.Condition
	for i, want := range p.wishesFor(node) {
		have := node.Condition(wishTypes[i])
		if !want.differs(have) {
			continue
		}
		change := inventory.Condition{Type: wishTypes[i], Status: want.status, Reason: want.reason, Message: want.message, Since: p.now}
		if have != nil && have.Status == want.status && !have.Since.IsZero() {
			change.Since = have.Since
		}
		changes = append(changes, change)
	}
	return append(changes, p.shutdownChanges(node)...)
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

func (p *pass) wishesFor(node *inventory.Node) wishes {
	none := wish{status: corev1.ConditionFalse, reason: reasonNone, message: "Drydock has no work on this node."}
	want := wishes{none, none, none, none}
	var first *item
	for _, it := range p.onNode[node.Name] {
		switch {
		case it.plansWork():
			if first == nil || it.lane.spec.StartTime.Before(first.lane.spec.StartTime) {
				first = it
			}
		case it.Stage != maintenance.Done:
			want[0] = it.over()
		}
	}
	holder := p.holders[node.Name]
	if holder != nil && holder.node == node {
		want[1], want[2], want[3] = holder.progressWishes()
		if p.occupied(holder, &want[2]) {
			want[2] = wish{status: corev1.ConditionFalse, reason: reasonPodsArrived, message: holder.lane.describe()}
		}
		if holder.plansWork() {
			first = holder
		}
	}
	if first != nil {
		want[0] = wish{status: corev1.ConditionTrue, reason: first.lane.reason(reasonScheduled), message: first.lane.describe()}
	}
	return want
}

// occupied reports whether a node that would be called Drained has been given pods since.
func (p *pass) occupied(it *item, drained *wish) bool {
	if drained.status == corev1.ConditionFalse || drained.status == "" && !it.node.Condition(inventory.Drained).True() {
		return false
	}
	spec := p.drainSpec(it)
	return slices.ContainsFunc(p.Inventory.PodsOn(it.Node), func(pod *inventory.Pod) bool { return p.fateOf(it, pod, &spec) != stays })
}

// plansWork reports whether the task still means to maintain its node.
func (it *item) plansWork() bool {
	switch it.Stage {
	case maintenance.Done, maintenance.Stuck:
		return false
	case maintenance.Releasing:
		return it.Outcome == maintenance.TaskPlanned
	case maintenance.CleaningUp:
		return it.Outcome == maintenance.TaskPlanned || !it.keepsNode()
	default:
		return true
	}
}

// over is the False that a task leaves behind.
func (it *item) over() wish {
	reason := endReason(it.Outcome)
	if it.Hold.ReleasedBy != "" {
		reason = reasonReleased
	}
	return wish{status: corev1.ConditionFalse, reason: reason, message: it.lane.describe()}
}

// progressWishes are what the holder wants of the drain and maintenance conditions.
func (it *item) progressWishes() (draining, drained, maintaining wish) {
	say := func(status corev1.ConditionStatus, reason string) wish {
		return wish{status: status, reason: reason, message: it.lane.describe()}
	}
	maintaining = say(corev1.ConditionFalse, reasonDrainStarted)
	draining, drained = say(corev1.ConditionFalse, reasonDrainCompleted), say(corev1.ConditionTrue, reasonDrainCompleted)
	switch it.Stage {
	case maintenance.Claiming, maintenance.Preparing, maintenance.Evicting:
		draining, drained = say(corev1.ConditionTrue, reasonDrainStarted), say(corev1.ConditionFalse, reasonDrainStarted)
	case maintenance.Emptied:
	case maintenance.Announcing, maintenance.Acting, maintenance.Checking, maintenance.Finishing:
		maintaining = say(corev1.ConditionTrue, it.lane.reason(reasonStarted))
	case maintenance.Releasing:
		draining, drained, maintaining = it.over(), it.over(), it.over()
		if !it.Hold.Claimed {
			// A cordon whose answer was lost may still be on its way. It is guarded by a version of the
			// node, so a write that no other hold would make is what stops it.
			maintaining.exact = true
			maintaining.message += " Given up at " + it.StageTime.Format("2006-01-02T15:04:05.000000Z") + "."
		}
		return draining, drained, maintaining
	default:
		draining, drained, maintaining = it.stoppedWishes()
	}
	if !it.drains() {
		draining, drained = wish{}, wish{}
	}
	return draining, drained, maintaining
}

// stoppedWishes are for a holder that is cleaning up, has failed, or waits to be tried again.
func (it *item) stoppedWishes() (draining, drained, maintaining wish) {
	draining, maintaining = it.over(), it.over()
	switch {
	case it.Hold.Keep == maintenance.KeepUnknown:
		maintaining.status, maintaining.reason = corev1.ConditionUnknown, reasonUnknown
	case it.Outcome == maintenance.TaskSucceeded:
		maintaining = wish{}
	}
	if !it.node.Unschedulable {
		drained = wish{status: corev1.ConditionFalse, reason: reasonUncordoned, message: it.lane.describe()}
	}
	return draining, drained, maintaining
}

// describe names the window, its ticket and its planned time.
func (l *lane) describe() string {
	if l.notice != "" {
		return l.notice
	}
	text := "Window " + titled(l.window.ID, l.spec.Title)
	if l.spec.Ticket != "" {
		text += ", ticket " + maintenance.Shorten(l.spec.Ticket, 100)
	}
	text += ", planned from " + maintenance.Stamp(l.spec.StartTime)
	if !l.spec.EndTime.IsZero() {
		text += " until " + maintenance.Stamp(l.spec.EndTime)
	}
	text += "."
	if l.spec.Reason != "" && l.reason("") != l.spec.Reason {
		text += " Reason: " + maintenance.Shorten(l.spec.Reason, 200) + "."
	}
	if l.spec.Message != "" {
		text += " " + maintenance.Shorten(l.spec.Message, 1000)
	}
	l.notice = maintenance.Printable(text)
	return l.notice
}

// reason is the window's own reason in CamelCase, or the fallback if it has none that can be written so.
func (l *lane) reason(fallback string) string {
	const maxReason = 128
	var camel strings.Builder
	for word := range strings.FieldsFuncSeq(l.spec.Reason, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if (camel.Len() > 0 || unicode.IsLetter(rune(word[0]))) && camel.Len()+len(word) <= maxReason {
			camel.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return cmp.Or(camel.String(), fallback)
}
