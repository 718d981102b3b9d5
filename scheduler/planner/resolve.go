package planner

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

const (
	// cacheLag bounds the wait for a cache to hear of the nodes that booking saw.
	cacheLag     = 5 * time.Second
	maxLateNodes = 100
)

// Resolve lists the tasks that a window has in a cluster. Without an inventory it lists only those for the cluster as
// a whole.
func Resolve(w *maintenance.Window, cluster string, inv *inventory.Inventory) []*maintenance.Task {
	var tasks []*maintenance.Task
	for _, kind := range w.Spec.ChangeType.ClusterTasks() {
		tasks = append(tasks, maintenance.NewClusterTask(w.ID, cluster, kind))
	}
	nodes := matching(w, cluster, inv, nil)
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		tasks = append(tasks, maintenance.NewNodeTask(w.ID, cluster, name, nodes[name].UID))
	}
	return tasks
}

// matching finds the nodes that a window names. Those for which known holds, if it is given, are passed over by a
// selector.
func matching(
	w *maintenance.Window, cluster string, inv *inventory.Inventory, known func(name string) bool,
) map[string]*inventory.Node {
	spec := &w.Spec
	if inv == nil || !spec.ChangeType.WorksOnNodes() {
		return nil
	}
	nodes := map[string]*inventory.Node{}
	consider := func(node *inventory.Node) {
		if node != nil && (spec.NodeCondition == "" || node.Has(spec.NodeCondition)) &&
			(!spec.SkipCurrent || !node.Current(spec)) {
			nodes[node.Name] = node
		}
	}
	for _, name := range w.NodesIn(cluster) {
		consider(inv.Nodes[name])
	}
	if spec.AllNodes || spec.NodeSelector != "" {
		selector := maintenance.Selector(spec.NodeSelector)
		for name, node := range inv.Nodes {
			if (known == nil || !known(name)) && selector.Matches(labels.Set(node.Labels)) {
				consider(node)
			}
		}
	}
	return nodes
}

// resolve keeps the window's tasks in step with its spec and the cluster, until work starts.
func resolve(p *pass.Pass, w *pass.Window) {
	switch {
	case w.BegunHere():
		w.Resolved = true
		noteLateNodes(p, w)
	case w.Control.Cancelled || w.Control.Rollback.Made():
	case !w.Spec.Covers(p.Cluster):
		w.Resolved, w.Share.AllCurrent = true, false
		w.Drop(func(*pass.Task) bool { return true })
	case w.Spec.ChangeType.WorksOnNodes() && p.Blind:
	case !w.Spec.ChangeType.WorksOnNodes() || p.Inventory.NodesVersion >= w.Share.NodesVersion,
		p.Reached(w.UpdateTime.Add(cacheLag)):
		w.Resolved = true
		resolveClusterTasks(p, w)
		resolveNodes(p, w)
	}
}

func add(w *pass.Window, task *maintenance.Task) {
	w.Add(task)
	w.Unstored = true
}

func resolveClusterTasks(p *pass.Pass, w *pass.Window) {
	kinds := w.Spec.ChangeType.ClusterTasks()
	w.Drop(func(t *pass.Task) bool { return !t.OnNode() && !slices.Contains(kinds, t.Kind) })
	for _, kind := range kinds {
		if !w.Has(func(t *pass.Task) bool { return t.Kind == kind }) {
			add(w, maintenance.NewClusterTask(w.ID, p.Cluster.ID, kind))
		}
	}
}

func resolveNodes(p *pass.Pass, w *pass.Window) {
	cluster, byName := p.Cluster.ID, len(w.Spec.Nodes) > 0
	wanted := matching(w.Window, cluster, p.Inventory, nil)
	if w.Share.AllCurrent = false; len(wanted) == 0 && (w.Spec.SkipCurrent || w.Spec.NodeCondition != "") {
		picks := *w.Window
		picks.Spec.SkipCurrent, picks.Spec.NodeCondition = false, ""
		w.Share.AllCurrent = len(matching(&picks, cluster, p.Inventory, nil)) > 0
	}
	// A node that is still asked for, but has been deleted, keeps its task to show that it was skipped.
	w.Drop(func(t *pass.Task) bool {
		return t.OnNode() && wanted[t.Node] == nil && (p.Inventory.Nodes[t.Node] != nil ||
			!w.Spec.ChangeType.WorksOnNodes() || byName && !slices.Contains(w.NodesIn(cluster), t.Node))
	})
	for _, t := range w.Tasks {
		// A name means the node that had it at booking; a selector means whichever node matches now.
		if node := wanted[t.Node]; node != nil && node.UID != t.NodeUID && !byName && t.SkippedBy == "" {
			t.Task, t.Moved, w.Unstored = maintenance.NewNodeTask(w.ID, cluster, node.Name, node.UID), true, true
			t.Locate()
		}
		delete(wanted, t.Node)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		add(w, maintenance.NewNodeTask(w.ID, cluster, name, wanted[name].UID))
	}
	// A name that booking could not check and the cluster does not have gets a task, so that it is seen to be skipped.
	alone := len(w.Spec.Clusters) == 1 && w.Spec.ClusterSelector == ""
	for _, entry := range w.Spec.Nodes {
		in, name := maintenance.SplitNode(entry)
		if (in == cluster || in == "" && alone) && p.Inventory.Nodes[name] == nil &&
			!w.Has(func(t *pass.Task) bool { return t.Node == name }) {
			add(w, maintenance.NewNodeTask(w.ID, cluster, name, ""))
		}
	}
}

// noteLateNodes reports the nodes that have come to match since work started.
func noteLateNodes(p *pass.Pass, w *pass.Window) {
	if w.Share.Finished || w.Course.Replaces || len(w.Spec.Nodes) > 0 || len(w.Share.LateNodes) >= maxLateNodes {
		return
	}
	late := matching(w.Window, p.Cluster.ID, p.Inventory, func(name string) bool {
		return slices.Contains(w.Share.LateNodes, name) ||
			slices.ContainsFunc(p.OnNode[name], func(t *pass.Task) bool { return t.Window == w })
	})
	for _, t := range w.Tasks {
		if node := late[t.Node]; node != nil && (node.UID == t.NodeUID || t.Hold.Changed()) {
			delete(late, t.Node)
		}
	}
	if names := slices.Sorted(maps.Keys(late)); len(names) > 0 {
		w.Share.LateNodes = slices.Concat(w.Share.LateNodes, names[:min(len(names), maxLateNodes)])
		event := w.Event(maintenance.WindowNodesJoined,
			"These nodes joined after work had started, and are not maintained: "+maintenance.Some(names)+".")
		event.Cluster = p.Cluster.ID
		p.Record(event)
	}
}
