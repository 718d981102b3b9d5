package planner

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/marks"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// NodeStatuses says what each node is doing, in order of name. The snapshot must have an inventory.
func NodeStatuses(s *Snapshot, now time.Time) []maintenance.NodeStatus {
	work := map[string]nodeWork{}
	for _, w := range s.Work {
		for _, task := range w.Tasks {
			node := s.Inventory.Nodes[task.Node]
			if node == nil || node.UID != task.NodeUID || task.Stage == maintenance.Done {
				continue
			}
			other := work[task.Node]
			if other.task == nil || task.Holds() ||
				!other.task.Holds() && w.Window.Spec.StartTime.Before(other.window.Spec.StartTime) {
				work[task.Node] = nodeWork{w.Window, task}
			}
		}
	}
	statuses := make([]maintenance.NodeStatus, 0, len(s.Inventory.Nodes))
	for name, node := range s.Inventory.Nodes {
		status := describeNode(s.Cluster.ID, node)
		v := classify(node, work[name], marks.ShutdownReported(s.Shutdowns[name], node, now))
		status.State, status.Owner, status.Message = v.state, maintenance.Shorten(v.owner, 200),
			maintenance.Shorten(strings.TrimSpace(v.message), 600)
		if task := work[name].task; task != nil {
			status.Task = task.Name()
		}
		statuses = append(statuses, status)
	}
	slices.SortFunc(statuses, func(a, b maintenance.NodeStatus) int { return strings.Compare(a.Node, b.Node) })
	return statuses
}

func describeNode(cluster string, node *inventory.Node) maintenance.NodeStatus {
	short := func(text string) string { return maintenance.Shorten(text, 300) }
	status := maintenance.NodeStatus{
		Cluster: cluster, Node: node.Name, Zone: node.Labels[corev1.LabelTopologyZone], Ready: node.Ready,
		Unschedulable:  node.Unschedulable,
		KubeletVersion: short(node.KubeletVersion), KernelVersion: short(node.KernelVersion),
		BootID: short(node.BootID), OSImage: short(node.OSImage), Addresses: node.Addresses,
	}
	// One that has none is compared with what the database gives back.
	if len(node.Labels) > 0 {
		status.Labels = node.Labels
	}
	for _, c := range node.Conditions {
		status.Conditions = append(status.Conditions, maintenance.NodeCondition{
			Type: string(c.Type), Status: short(string(c.Status)), Reason: short(c.Reason), Message: short(c.Message),
			Since: c.Since, Writer: short(c.Writer),
		})
	}
	for _, kind := range node.Raised {
		status.OtherConditions = append(status.OtherConditions, maintenance.NodeCondition{
			Type: short(kind), Status: string(corev1.ConditionTrue), Since: node.RaisedSince[kind],
		})
	}
	return status
}

// nodeWork is the task that holds a node, or else the next one planned. It is zero if there is none.
type nodeWork struct {
	window *maintenance.Window
	task   *maintenance.Task
}

// verdict is a node's state and who is behind it.
type verdict struct {
	state          maintenance.NodeState
	owner, message string
	// excused means that the work accounts for the node not being Ready.
	excused bool
}

// classify says what one node is doing. reported means that someone has reported its shutdown.
func classify(node *inventory.Node, work nodeWork, reported bool) verdict {
	v := ourWork(node, work)
	if v.state == "" {
		v = otherWork(node)
	}
	failed := work.task != nil && work.task.Stage == maintenance.Stuck
	shutdown := node.Condition(inventory.ShutdownInProgress)
	if !failed && (reported || shutdown.True() || node.KubeletShuttingDown()) {
		// An owner says that the shutdown is someone's work, which a drain under way does not explain.
		if !v.excused {
			v.owner = ""
		}
		return verdict{state: maintenance.NodeShuttingDown, owner: v.owner, message: "The node is shutting down."}
	}
	planned := node.Condition(inventory.MaintenancePlanned)
	switch {
	case !node.Ready && failed:
		return verdict{
			state: maintenance.NodeUnexpectedlyDown, owner: v.owner,
			message: "The node is not Ready, and its task has failed. " + work.task.Message,
		}
	case !node.Ready && !v.excused:
		return verdict{
			state:   maintenance.NodeUnexpectedlyDown,
			message: "The node is not Ready, and no work explains it. " + node.NotReadyMessage,
		}
	case v.state != "":
		return v
	case node.Unschedulable:
		return verdict{
			state: maintenance.NodeCordoned, owner: node.CordonedBy,
			message: "The node is cordoned, and no task or condition says why.",
		}
	case work.task != nil && (work.task.Stage == maintenance.Waiting || work.task.Stage == maintenance.Examining):
		return verdict{
			state: maintenance.NodePlanned, owner: work.window.Name(), message: "Work is planned from " +
				maintenance.Stamp(work.window.Spec.StartTime) + ". " + pass.Summarize(work.task.Blockers),
		}
	case planned.Theirs() && planned.True():
		return verdict{
			state: maintenance.NodePlanned, owner: planned.Writer,
			message: cmp.Or(planned.Message, "Another tool has planned work."),
		}
	default:
		return verdict{state: maintenance.NodeHealthy}
	}
}

func ourWork(node *inventory.Node, work nodeWork) verdict {
	task := work.task
	if task == nil || !task.Holds() {
		return verdict{}
	}
	v := verdict{state: maintenance.NodeInMaintenance, owner: work.window.Name()}
	// Work without a drain leaves the pods on the node, which then has to stay up.
	v.excused = work.window.Spec.Drains() || work.window.Spec.ChangeType.Urgent()
	switch {
	case task.Stage == maintenance.Stuck:
		v.message = "The task has failed, and keeps the node until :retry or :release. " + task.Message
	case task.Stage == maintenance.Checking:
		v.message = "The action is done, and the node is being verified."
	case task.Stage == maintenance.CleaningUp || task.Stage == maintenance.Releasing:
		v.message = "The task is cleaning up."
		if !task.Hold.Changed() && work.window.Spec.Drains() {
			v.state = maintenance.NodeDraining
		}
	case task.Hold.Changed() || !work.window.Spec.Drains():
		v.message = "The node is being worked on, by the action " + work.window.Spec.Action + "."
	case node.Condition(inventory.Drained).True():
		v.state, v.message = maintenance.NodeDrained, "The node is empty, and waits for its action."
	default:
		// A repair expects a broken node. Any other drain still has pods to lose.
		v.state, v.message, v.excused = maintenance.NodeDraining, "The node's pods are leaving.",
			work.window.Spec.ChangeType.Urgent()
	}
	if len(task.Blockers) > 0 && task.Stage != maintenance.Stuck {
		if v.state == maintenance.NodeDraining {
			v.message = "The drain waits."
		}
		v.message += " " + task.Blockers[0].Message
	}
	return v
}

// otherWork reads the conditions of other writers, and those that a claim without a task has left.
func otherWork(node *inventory.Node) verdict {
	for _, sign := range []struct {
		kind  corev1.NodeConditionType
		state maintenance.NodeState
	}{
		{inventory.MaintenanceInProgress, maintenance.NodeInMaintenance},
		{inventory.DrainInProgress, maintenance.NodeDraining},
		{inventory.Drained, maintenance.NodeDrained},
	} {
		c := node.Condition(sign.kind)
		if !c.True() || !c.Theirs() && node.Claim == nil {
			continue
		}
		v := verdict{
			state: sign.state, owner: c.Writer, message: cmp.Or(c.Message, string(c.Type)+" is True."),
			excused: sign.state != maintenance.NodeDraining,
		}
		if !c.Theirs() {
			v.owner = "windows/" + node.Claim.Window
		}
		return v
	}
	return verdict{}
}
