package maintenance

import (
	"slices"
	"strings"
	"time"
)

// The events that exist for subscribers' sake.
const (
	WindowUpcoming       EventType = "window.upcoming"
	WindowNeedsApproval  EventType = "window.pending_approval"
	TaskSafeToPowerOff   EventType = "task.safe_to_power_off"
	SubscriptionDisabled EventType = "subscription.disabled"
	SubscriptionTest     EventType = "subscription.test"
	DeliveryResent       EventType = "delivery.resent"
)

// Destination is the kind of a subscription, spelled as its field in the API.
type Destination string

// The destinations.
const (
	ToWebhook    Destination = "webhook"
	ToSlack      Destination = "slack"
	ToServiceNow Destination = "serviceNow"
	ToJira       Destination = "jira"
)

// Ticketed reports whether the destination files events under their ticket.
func (d Destination) Ticketed() bool { return d == ToServiceNow || d == ToJira }

// Subscription sends the events that pass a filter to one place.
type Subscription struct {
	Meta        `json:"-"`
	Description string      `json:"description,omitzero"`
	Filter      string      `json:"filter,omitzero"`
	Destination Destination `json:"destination"`
	// Namespaces, if there are any, keep it to the events that name their workloads.
	Namespaces []string `json:"namespaces,omitempty"`
	// URL is empty for Slack, whose URL is the secret and is kept as Secrets.Secret.
	URL      string         `json:"url,omitzero"`
	Disabled bool           `json:"disabled,omitzero"`
	Secrets  WebhookSecrets `json:"-"`
}

// Collection implements Definition.
func (*Subscription) Collection() string { return "subscriptions" }

// SealedPart implements Sealed.
func (s *Subscription) SealedPart() any { return &s.Secrets }

// notable are the events, beside those of windows, that people want to read without asking.
var notable = []EventType{
	TaskDrained, TaskSafeToPowerOff, TaskOverrun, TaskReleased, PodDeleted, RestoreDetected, RestoreResumed,
	"task.succeeded", "task.failed", "task.skipped",
}

// Takes reports whether the subscription wants an event that has passed its filter.
func (s *Subscription) Takes(e *Event) bool {
	if s.Disabled || s.Destination.Ticketed() && e.Ticket == "" {
		return false
	}
	return s.Filter != "" || s.Destination == ToWebhook || strings.HasPrefix(string(e.Type), "window.") ||
		slices.Contains(notable, e.Type) || len(s.Namespaces) > 0 && strings.HasPrefix(string(e.Type), "workload.")
}

// Narrow returns an event without what it says of other namespaces than the subscription's, or nil if nothing is left.
// The message of an event that names several workloads names none.
func (s *Subscription) Narrow(e *Event) *Event {
	if len(s.Namespaces) == 0 {
		return e
	}
	narrowed := *e
	if narrowed.Workloads = InNamespaces(e.Workloads, s.Namespaces); len(narrowed.Workloads) == 0 {
		return nil
	}
	if !s.Destination.Ticketed() {
		narrowed.Ticket = ""
	}
	return &narrowed
}

// DeliveryState is where a delivery stands.
type DeliveryState string

// The delivery states.
const (
	DeliveryPending   DeliveryState = "PENDING"
	DeliveryDelivered DeliveryState = "DELIVERED"
	DeliveryFailed    DeliveryState = "FAILED"
)

// Delivery is one event on its way to one subscription.
type Delivery struct {
	ID           int64
	Subscription string
	Event        Event
	State        DeliveryState
	Attempts     int
	Result       string
	// QueueTime is when it was queued, or last queued again.
	QueueTime   time.Time
	AttemptTime time.Time
	DueTime     time.Time
}

// PowerOffNotice returns the event that a node is the technician's, if this write makes it so. Being
// drained is not enough: until its action starts, and under any action but manual, the node can be
// given back without a person's word.
func (w *Window) PowerOffNotice(before, after *Task) []Event {
	if before == nil || before.State() == TaskMaintaining || after.State() != TaskMaintaining ||
		after.Node == "" || after.Times.Drained.IsZero() || !WaitsForPerson(after.Run.Action) {
		return nil
	}
	return []Event{w.TaskEvent(after, TaskSafeToPowerOff,
		"The node is drained and safe to power off. It stays cordoned until its task is completed.")}
}
