package marks

import (
	"cmp"
	"strings"
	"unicode"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// The reasons of the conditions. A window's own reason stands in for the first two. Kubernetes Events share the
// exported ones.
const (
	reasonScheduled      = "MaintenanceScheduled"
	ReasonStarted        = "MaintenanceStarted"
	ReasonDrainStarted   = "DrainStarted"
	ReasonReleased       = "NodeReleased"
	reasonDrainCompleted = "DrainCompleted"
	reasonUnknown        = "OutcomeUnknown"
	reasonUncordoned     = "NodeUncordoned"
	reasonPodsArrived    = "PodsArrived"
	reasonNone           = "NoMaintenance"
)

const noWork = "Drydock has no work on this node."

// EndReason is the reason for a task that ends with this outcome.
func EndReason(outcome maintenance.TaskState) string {
	switch outcome {
	case maintenance.TaskSucceeded:
		return "MaintenanceCompleted"
	case maintenance.TaskFailed:
		return "MaintenanceFailed"
	case maintenance.TaskSkipped:
		return "MaintenanceSkipped"
	case maintenance.TaskCancelled:
		return "MaintenanceCancelled"
	default:
		return "MaintenancePostponed"
	}
}

// describe names the window, its ticket and its planned time.
func (m *Marker) describe(w *pass.Window) string {
	spec := w.Spec
	if text, known := m.descriptions[spec]; known {
		return text
	}
	text := "Window " + pass.Titled(w.ID, spec.Title)
	if spec.Ticket != "" {
		text += ", ticket " + maintenance.Shorten(spec.Ticket, 100)
	}
	text += ", planned from " + maintenance.Stamp(spec.StartTime)
	if !spec.EndTime.IsZero() {
		text += " until " + maintenance.Stamp(spec.EndTime)
	}
	text += "."
	if spec.Reason != "" && ownReason(w, "") != spec.Reason {
		text += " Reason: " + maintenance.Shorten(spec.Reason, 200) + "."
	}
	if spec.Message != "" {
		text += " " + maintenance.Shorten(spec.Message, 1000)
	}
	m.descriptions[spec] = maintenance.Printable(text)
	return m.descriptions[spec]
}

// ownReason is the window's reason in CamelCase, or the fallback if it has none that can be written so.
func ownReason(w *pass.Window, fallback string) string {
	const maxReason = 128
	separates := func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	var camel strings.Builder
	for word := range strings.FieldsFuncSeq(w.Spec.Reason, separates) {
		if (camel.Len() > 0 || unicode.IsLetter(rune(word[0]))) && camel.Len()+len(word) <= maxReason {
			camel.WriteString(strings.ToUpper(word[:1]) + word[1:])
		}
	}
	return cmp.Or(camel.String(), fallback)
}
