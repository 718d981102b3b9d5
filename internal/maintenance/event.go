package maintenance

import "time"

// SchedulerActor is the actor of the events that nobody asked for directly.
const SchedulerActor = "drydock"

// EventType is "{noun}.{what happened}". A change of state is named after the new state in lower
// case, such as "window.pending_approval" or "task.draining".
type EventType string

// The event types that are not a change of state.
const (
	WindowCreated      EventType = "window.created"
	WindowUpdated      EventType = "window.updated"
	WindowApproved     EventType = "window.approved"
	WindowResumed      EventType = "window.resumed"
	WindowOverridden   EventType = "window.overridden"
	WindowNodesJoined  EventType = "window.nodes_joined"
	WindowSoakEnded    EventType = "window.soak_ended"
	TaskSuccessorReady EventType = "task.successor_ready"
	TaskChecked        EventType = "task.checked"
	TaskStepLeftOut    EventType = "task.step_left_out"
	TaskDrained        EventType = "task.drained"
	WindowBlocked      EventType = "window.blocked"
	TaskCompleted      EventType = "task.completed"
	TaskRetried        EventType = "task.retried"
	TaskSkipRequested  EventType = "task.skip_requested"
	TaskReleased       EventType = "task.released"
	TaskAdopted        EventType = "task.adopted"
	TaskTakenOver      EventType = "task.taken_over"
	TaskOverrun        EventType = "task.overrun"
	TaskVolumesLeft    EventType = "task.volumes_left"
	TaskWishOverridden EventType = "task.wish_overridden"
	PodDeleted         EventType = "pod.deleted"
	PodReturned        EventType = "pod.returned"
	PodReplaced        EventType = "pod.replacement_requested"
	ClusterChanged     EventType = "cluster.status_changed"
)

// Event is one line of the audit log. It is written in the transaction of the change that it reports.
type Event struct {
	// ID grows in commit order, so it serves as a cursor. The store sets ID and Time, and Actor if empty.
	ID    int64
	Time  time.Time
	Type  EventType
	Actor string
	// Subject is the resource name of what changed, and State its state afterwards.
	Subject string
	State   string
	Window  string
	Ticket  string
	Cluster string
	Node    string
	Message string
	EventDetails
	// Scope, which is not stored, gives the clusters of an event that has no window.
	Scope *Scope `json:"-"`
	// Clusters are Cluster, or else all of the window's. The store sets them.
	Clusters []string
}

// EventDetails is what some events say as data.
type EventDetails struct {
	// Changes are those of an edit.
	Changes []FieldChange `json:"changes,omitempty"`
	// Settings are those that an approval covers.
	Settings map[string]string `json:"settings,omitempty"`
	// Forecast has the times of an upcoming window.
	Forecast *Forecast `json:"forecast,omitempty"`
	// Workloads are those concerned, as "{namespace}/{kind}/{name}".
	Workloads []string `json:"workloads,omitempty"`
}

// Event starts an event about the window.
func (w *Window) Event(kind EventType, message string) Event {
	return Event{
		Type: kind, Subject: w.Name(), State: string(w.State), Window: w.ID, Ticket: w.Spec.Ticket, Message: message,
	}
}

// TaskEvent starts an event about one of the window's tasks.
func (w *Window) TaskEvent(t *Task, kind EventType, message string) Event {
	event := w.Event(kind, message)
	event.Subject, event.State, event.Cluster, event.Node = t.Name(), string(t.State()), t.Cluster, t.Node
	return event
}
