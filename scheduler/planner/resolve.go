package planner

import (
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// cacheLag bounds the wait for a cache to hear of the nodes that booking saw.
	cacheLag     = 5 * time.Second
	maxLateNodes = 100
)

// Resolve lists the tasks that a window has in a cluster. Without an inventory it lists only those
// for the cluster as a whole.
func Resolve(w *maintenance.Window, cluster string, inv *inventory.Inventory) []*maintenance.Task {
	var tasks []*maintenance.Task
	for _, kind := range w.Spec.ChangeType.ClusterTasks() {
		tasks = append(tasks, maintenance.NewClusterTask(w.ID, cluster, kind))
	}
	nodes := matching(&w.Spec, cluster, inv, nil)
	for _, name := range slices.Sorted(maps.Keys(nodes)) {
		tasks = append(tasks, maintenance.NewNodeTask(w.ID, cluster, name, nodes[name].UID))
	}
	return tasks
}

// matching finds the nodes that a window names. Those for which known holds, if it is given, are
// passed over by a selector.
func matching(spec *maintenance.WindowSpec, cluster string, inv *inventory.Inventory, known func(name string) bool) map[string]*inventory.Node {
	if inv == nil || !spec.ChangeType.WorksOnNodes() {
		return nil
	}
	nodes := map[string]*inventory.Node{}
	consider := func(node *inventory.Node) {
		if node != nil && (spec.NodeCondition == "" || node.Has(spec.NodeCondition)) && (!spec.SkipCurrent || !spec.Verify.Current(Versions(node))) {
			nodes[node.Name] = node
		}
	}
	for _, name := range spec.NodesIn(cluster) {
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

// Versions is what a node says that it runs.
func Versions(node *inventory.Node) maintenance.NodeVersions {
	return maintenance.NodeVersions{Kubelet: node.KubeletVersion, Kernel: node.KernelVersion, OSImage: node.OSImage}
}

// resolve keeps the lane's tasks in step with the window and the cluster, until work starts.
func (p *pass) resolve(l *lane) {
	switch {
	case !l.share.BeginTime.IsZero():
		l.resolved = true
		p.noteLateNodes(l)
	case l.window.Control.Cancelled || l.window.Control.Rollback.Made():
	case !l.spec.Covers(p.Cluster):
		l.resolved = true
		p.drop(l, func(*item) bool { return true })
	case l.spec.ChangeType.WorksOnNodes() && !p.caughtUp(l):
	default:
		l.resolved = true
		p.resolveClusterTasks(l)
		p.resolveNodes(l)
	}
}

func (p *pass) caughtUp(l *lane) bool {
	return p.Inventory != nil && (p.Inventory.NodesVersion >= l.share.NodesVersion || p.reached(l.window.UpdateTime.Add(cacheLag)))
}

func (p *pass) resolveClusterTasks(l *lane) {
	kinds := l.spec.ChangeType.ClusterTasks()
	p.drop(l, func(it *item) bool { return it.Kind != maintenance.NodeTask && !slices.Contains(kinds, it.Kind) })
	for _, kind := range kinds {
		if !l.has(func(it *item) bool { return it.Kind == kind }) {
			p.add(l, &item{Task: maintenance.NewClusterTask(l.window.ID, p.Cluster.ID, kind), moved: true})
			l.unsettled = true
		}
	}
}

func (p *pass) resolveNodes(l *lane) {
	wanted := matching(l.spec, p.Cluster.ID, p.Inventory, nil)
	byName := len(l.spec.Nodes) > 0
	p.drop(l, func(it *item) bool {
		if it.Kind != maintenance.NodeTask || wanted[it.Node] != nil {
			return false
		}
		// A node that is still asked for, but has been deleted, keeps its task to show that it was skipped.
		return p.nodeNamed(it.Node) != nil || !l.spec.ChangeType.WorksOnNodes() || byName && !slices.Contains(l.spec.NodesIn(p.Cluster.ID), it.Node)
	})
	for _, it := range l.items {
		// A name means the node that had it at booking; a selector means whichever node matches now.
		if node := wanted[it.Node]; node != nil && node.UID != it.NodeUID && !byName && it.SkippedBy == "" {
			it.Task, it.moved, l.unsettled = maintenance.NewNodeTask(l.window.ID, p.Cluster.ID, node.Name, node.UID), true, true
			p.place(it)
		}
		delete(wanted, it.Node)
	}
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		p.add(l, &item{Task: maintenance.NewNodeTask(l.window.ID, p.Cluster.ID, name, wanted[name].UID), moved: true})
		l.unsettled = true
	}
	p.addUnknownNodes(l)
}

// addUnknownNodes gives a task to each name that booking could not check and the cluster does not
// have, so that a misspelt name is seen to be skipped.
func (p *pass) addUnknownNodes(l *lane) {
	alone := len(l.spec.Clusters) == 1 && l.spec.ClusterSelector == ""
	for _, entry := range l.spec.Nodes {
		cluster, name := maintenance.SplitNode(entry)
		if (cluster == p.Cluster.ID || cluster == "" && alone) && p.nodeNamed(name) == nil && !l.has(func(it *item) bool { return it.Node == name }) {
			p.add(l, &item{Task: maintenance.NewNodeTask(l.window.ID, p.Cluster.ID, name, ""), moved: true})
			l.unsettled = true
		}
	}
}

func (p *pass) drop(l *lane, unwanted func(*item) bool) {
	l.items = slices.DeleteFunc(l.items, func(it *item) bool {
		if !unwanted(it) {
			return false
		}
		l.dropped, l.unsettled = append(l.dropped, it.stored), true
		p.onNode[it.Node] = slices.DeleteFunc(p.onNode[it.Node], func(other *item) bool { return other == it })
		return true
	})
}

// noteLateNodes reports the nodes that have come to match since work started.
func (p *pass) noteLateNodes(l *lane) {
	if l.share.Finished || l.spec.Strategy.Replaces() || len(l.spec.Nodes) > 0 || len(l.share.LateNodes) >= maxLateNodes {
		return
	}
	late := matching(l.spec, p.Cluster.ID, p.Inventory, func(name string) bool {
		return slices.ContainsFunc(p.onNode[name], func(it *item) bool { return it.lane == l })
	})
	if len(late) == 0 {
		return
	}
	for _, it := range l.items {
		if node := late[it.Node]; node != nil && (node.UID == it.NodeUID || it.Hold.Changed()) {
			delete(late, it.Node)
		}
	}
	for _, name := range l.share.LateNodes {
		delete(late, name)
	}
	if len(late) == 0 {
		return
	}
	names := slices.Sorted(maps.Keys(late))
	l.share.LateNodes = slices.Concat(l.share.LateNodes, names[:min(len(names), maxLateNodes)])
	event := l.window.Event(maintenance.WindowNodesJoined, "These nodes joined after work had started, and are not maintained: "+maintenance.Some(names)+".")
	event.Cluster = p.Cluster.ID
	p.record(event)
}
