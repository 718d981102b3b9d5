package pass

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// Subject names what the task works on.
func (t *Task) Subject() string {
	if !t.OnNode() {
		return t.Window.pass.Cluster.Name()
	}
	return NodeSubject(t.Node)
}

// Block adds the blockers that are not nil, and reports whether there was one.
func (t *Task) Block(blockers ...*maintenance.Blocker) (blocked bool) {
	for _, blocker := range blockers {
		if blocker != nil {
			t.Blocked, blocked = append(t.Blocked, *blocker), true
			t.Blocked[len(t.Blocked)-1].Node = t.Node
		}
	}
	return blocked
}

// Blockf adds one blocker.
func (t *Task) Blockf(reason maintenance.Reason, subject, format string, args ...any) {
	t.Block(t.Window.pass.Blocker(reason, subject, format, args...))
}

// Report records an event about the task and perhaps some workloads, and leaves it on the task's node as well.
func (t *Task) Report(kind maintenance.EventType, reason, message string, workloads ...string) {
	event := t.Window.TaskEvent(t.Task, kind, message)
	event.Workloads = workloads
	t.Window.pass.Record(event)
	t.NoteOnNode(reason, message, t.State() == maintenance.TaskFailed || kind == maintenance.PodDeleted)
}

// ReportOnce is Report for a kind of event that HasReported then knows of.
func (t *Task) ReportOnce(kind maintenance.EventType, reason, message string) {
	task := t.Edit()
	task.Reported = append(task.Reported, kind)
	t.Report(kind, reason, message)
}

// NoteOnNode leaves a Kubernetes Event on the task's node, once the change has been stored.
func (t *Task) NoteOnNode(reason, message string, warning bool) {
	if p := t.Window.pass; t.Sight == Seen {
		p.Result.Afterwards = append(p.Result.Afterwards, effect.RecordEvent{Event: inventory.NodeEvent{
			Node: t.Node, NodeUID: t.NodeUID, Reason: reason, Warning: warning,
			// Events are named by their time, which keeps those of one pass in order.
			Time:    p.Now.Add(time.Duration(len(p.Result.Afterwards)) * time.Microsecond),
			Message: "Window " + t.Window.ID + ": " + message,
		}})
	}
}
