package planner

import (
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/room"
)

// pass is the working state of one call of Plan.
type pass struct {
	*Snapshot
	now    time.Time
	result *Result
	change maintenance.Change

	lanes []*lane
	// holders has the task that holds each node. The key "" stands for the cluster as a whole.
	holders map[string]*item
	// replacedBy has, by the name of its verified successor, each task that has taken its node.
	replacedBy map[string]*item
	// onNode has the tasks on each node that have not ended.
	onNode map[string][]*item
	// held means that the database shows a task holding something here, and starting has the tasks
	// that this pass has picked.
	held     bool
	starting []*item
	// drains are the tasks that have pods to remove in this pass.
	drains []*drain

	policies   []*policy
	exclusions []*exclusion
	selectors  map[string]labels.Selector
	asked      map[Key]bool
	// The rest is worked out when first needed. byToken has the nodes by their successor label, and
	// jobPods counts each Job's pods on each node that is being drained.
	usage   *clusterUsage
	implied map[string]*impliedBudget
	jobPods map[string]map[string]int
	byToken map[string]*inventory.Node
	removed map[string][]removal
	room    *room.Room
}

func newPass(s *Snapshot, now time.Time) *pass {
	largest := 0
	for _, work := range s.Work {
		largest = max(largest, len(work.Tasks))
	}
	p := &pass{
		Snapshot: s,
		now:      now,
		result: &Result{
			Running:  map[Key]bool{},
			Interest: Interest{Nodes: map[string]bool{}, Namespaces: map[string]bool{}},
		},
		holders:    map[string]*item{},
		replacedBy: map[string]*item{},
		onNode:     make(map[string][]*item, largest),
		selectors:  map[string]labels.Selector{},
		asked:      map[Key]bool{},
		implied:    map[string]*impliedBudget{},
	}
	if s.Cluster.Status.DuplicateOf != "" {
		// Two entries for one cluster would undo each other's marks, so a duplicate sees nothing.
		blind := *s
		blind.Inventory = nil
		p.Snapshot = &blind
	}
	p.gatherRules()
	for _, work := range s.Work {
		p.lanes = append(p.lanes, p.newLane(work))
	}
	return p
}

// selector compiles a label selector once for the pass.
func (p *pass) selector(text string) labels.Selector {
	selector, compiled := p.selectors[text]
	if !compiled {
		selector = maintenance.Selector(text)
		p.selectors[text] = selector
	}
	return selector
}

// reached reports whether a time has come. If it has not, the plan wakes then.
func (p *pass) reached(t time.Time) bool {
	if !p.now.Before(t) {
		return true
	}
	if p.result.Wake.IsZero() || t.Before(p.result.Wake) {
		p.result.Wake = t
	}
	return false
}

// ask adds an effect to the plan, unless the same one is under way or has been asked for.
func (p *pass) ask(effect Effect) {
	if key := effect.Key(); p.Outcomes[key].Pending == nil && !p.asked[key] {
		p.asked[key] = true
		p.result.Effects = append(p.result.Effects, effect)
	}
}

// askAgain is ask, with a pause after each failure.
func (p *pass) askAgain(effect Effect) {
	if outcome := p.Outcomes[effect.Key()]; p.reached(outcome.retryTime()) {
		p.ask(effect)
	}
}

func (p *pass) record(event maintenance.Event) { p.change.Events = append(p.change.Events, event) }

// report records an event about a task, and leaves it on the task's node as well.
func (p *pass) report(it *item, kind maintenance.EventType, reason, message string) {
	p.record(it.lane.window.TaskEvent(it.Task, kind, message))
	p.noteOnNode(it, reason, message, it.State() == maintenance.TaskFailed || kind == maintenance.PodDeleted)
}

func (p *pass) noteOnNode(it *item, reason, message string, warning bool) {
	if it.node != nil {
		p.result.Afterwards = append(p.result.Afterwards, RecordEvent{inventory.NodeEvent{
			Node: it.Node, NodeUID: it.NodeUID, Reason: reason, Warning: warning,
			// Events are named by their time, which keeps those of one pass in order.
			Time:    p.now.Add(time.Duration(len(p.result.Afterwards)) * time.Microsecond),
			Message: "Window " + it.Window + ": " + message,
		}})
	}
}

// windowBlocker is a wait that all of a window's clusters share, so that the window lists it once.
func windowBlocker(reason maintenance.Reason, subject, format string, args ...any) maintenance.Blocker {
	return maintenance.Blocker{Reason: reason, Subject: subject, Message: maintenance.Shorten(fmt.Sprintf(format, args...), 1500)}
}

// blocker is a wait in this cluster.
func (p *pass) blocker(reason maintenance.Reason, subject, format string, args ...any) maintenance.Blocker {
	blocker := windowBlocker(reason, subject, format, args...)
	blocker.Cluster = p.Cluster.ID
	return blocker
}

func (p *pass) clusterSubject() string { return "clusters/" + p.Cluster.ID }

func nodeSubject(name string) string { return "nodes/" + name }

// unseen explains why the cluster cannot be seen. While it is only being read there is nothing to explain.
func (p *pass) unseen() []maintenance.Blocker {
	switch status := &p.Cluster.Status; {
	case status.DuplicateOf != "":
		return []maintenance.Blocker{p.blocker(maintenance.DuplicateCluster, p.clusterSubject(),
			"Cluster %s is the same cluster as %s, so it does no work. Book the window on %[2]s.", p.Cluster.ID, status.DuplicateOf)}
	case p.Unseen == "":
		return nil
	case len(status.MissingPermissions) > 0:
		return []maintenance.Blocker{p.lacking(status.MissingPermissions)}
	default:
		return []maintenance.Blocker{p.blocker(maintenance.ClusterUnreachable, p.clusterSubject(),
			"Cluster %s cannot be watched: %s. Work goes on once it can. If it is gone for good, an admin can abandon it.", p.Cluster.ID, p.Unseen)}
	}
}

func (p *pass) lacking(missing []maintenance.Permission) maintenance.Blocker {
	p.result.Interest.Probe = true
	return p.blocker(maintenance.MissingPermission, p.clusterSubject(),
		"The credentials for cluster %s lack %q. Grant that, and work goes on.", p.Cluster.ID, missing)
}
