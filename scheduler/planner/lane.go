package planner

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// lane is one window's work in this cluster, during a pass.
type lane struct {
	work   *maintenance.Work
	window *maintenance.Window
	spec   *maintenance.WindowSpec
	share  maintenance.Share
	items  []*item
	// clusterSteps is the task for the steps around the nodes, if there is one. It is not among the items.
	clusterSteps *item
	// dropped are the tasks whose nodes the window no longer names.
	dropped []*maintenance.Task

	// blockers hold back all of the lane's waiting tasks.
	blockers []maintenance.Blocker
	// stops is what stoppages found, if stopsRead is set.
	stops     []maintenance.Blocker
	stopsRead bool
	// strikes counts the tasks that have one.
	strikes int
	// resolved means that items is known to be the right set of tasks.
	resolved bool
	// unsettled means that the pass has news for the window, which must be stored before a node starts.
	unsettled bool
	// steering means that waiting nodes are to carry the steering taint.
	steering bool
	// undoing means that the rollback has begun here. spec is then what binds the rollback.
	undoing bool
	// soakEnd is when the soaks that this pass has met end.
	soakEnd time.Time
	pool    *bluePool
	// most and skew are worked out when first needed.
	most int
	skew *skew
	// notice is the window's part of a condition's message.
	notice string
}

// item is one task during a pass. Task is the stored value until edit is called, and then a copy.
type item struct {
	*maintenance.Task
	stored *maintenance.Task
	lane   *lane
	// node is nil if the task has none, if it is gone, or if the cluster cannot be seen.
	node *inventory.Node

	// waits are the task's blockers as found in this pass.
	waits []maintenance.Blocker
	// moved means that the stage has changed in this pass, so the task may have no effects yet.
	moved bool
	// next means that the task starts as soon as its node shows MaintenancePlanned.
	next bool
	// unexamined means that the task is queued without a look at its node's obstacles.
	unexamined bool
}

func (p *pass) newLane(work *maintenance.Work) *lane {
	l := &lane{work: work, window: work.Window, spec: &work.Window.Spec, share: *work.Share, items: make([]*item, 0, len(work.Tasks))}
	items := make([]item, len(work.Tasks))
	for i, task := range work.Tasks {
		items[i] = item{Task: task, stored: task}
		p.add(l, &items[i])
	}
	return l
}

func (p *pass) add(l *lane, it *item) {
	if it.lane = l; it.Strike {
		l.strikes++
	}
	if it.Kind == maintenance.ClusterStepsTask {
		l.clusterSteps = it
		return
	}
	l.items = append(l.items, it)
	if it.Holds() {
		p.hold(it)
		p.held = true
	}
	if it.Stage != maintenance.Done {
		p.place(it)
	}
}

func (p *pass) hold(it *item) {
	p.holders[it.Node] = it
	if it.Successor.Verified() {
		p.replacedBy[it.Successor.Node] = it
	}
}

// place ties a task to its node, unless another node has taken the name.
func (p *pass) place(it *item) {
	if node := p.nodeNamed(it.Node); node != nil && node.UID == it.NodeUID {
		it.node = node
		p.onNode[it.Node] = append(p.onNode[it.Node], it)
	}
}

func (p *pass) nodeNamed(name string) *inventory.Node {
	if p.Inventory == nil {
		return nil
	}
	return p.Inventory.Nodes[name]
}

// edit makes the task safe to change.
func (it *item) edit() *maintenance.Task {
	if it.Task == it.stored {
		it.Task = it.stored.Clone()
	}
	return it.Task
}

func (it *item) wait(blockers ...maintenance.Blocker) {
	for _, blocker := range blockers {
		blocker.Node = it.Node
		it.waits = append(it.waits, blocker)
	}
}

// started reports whether the task has left the queue and has not ended.
func (it *item) started() bool {
	return it.Stage != maintenance.Waiting && it.Stage != maintenance.Done
}

// inFlight reports whether the task holds something and will give it up without a person's help.
func (it *item) inFlight() bool {
	return it.Holds() && it.Stage != maintenance.Waiting && it.Stage != maintenance.Stuck
}

// drains reports whether the task cordons and empties a node.
func (it *item) drains() bool { return it.Kind == maintenance.NodeTask && it.lane.spec.Drains() }

// gone reports whether the task's node is known to have been deleted or replaced.
func (p *pass) gone(it *item) bool {
	return it.Kind == maintenance.NodeTask && it.node == nil && p.Inventory != nil
}

// unit is the tasks that go through the stages as one: a single task, or a window's group.
type unit []*item

// units lists the lane's tasks that have started and not ended.
func (l *lane) units() []unit {
	var units []unit
	var group unit
	for _, it := range l.items {
		switch {
		case it.Stage == maintenance.Done || it.Stage == maintenance.Waiting && !it.Holds():
		case l.spec.Together && it.Kind == maintenance.NodeTask && it.inFlight() && it.Stage != maintenance.Releasing:
			group = append(group, it)
		default:
			units = append(units, unit{it})
		}
	}
	if len(group) > 0 {
		units = append(units, group)
	}
	return units
}

// all reports whether check holds for every task. It calls check on each, so that each gets its
// effects and blockers, and tells those that are ready whom they wait for.
func (p *pass) all(u unit, check func(*item) bool) bool {
	var ready unit
	var behind []string
	for _, it := range u {
		if check(it) {
			ready = append(ready, it)
		} else {
			behind = append(behind, it.Node)
		}
	}
	if len(behind) == 0 {
		return true
	}
	for _, it := range ready {
		it.wait(p.blocker(maintenance.WaitingForGroup, it.lane.window.Name(), "The nodes go together, and this one waits for %s.", maintenance.Some(behind)))
	}
	return false
}

// tasks are the items, and the task for the cluster's steps.
func (l *lane) tasks() []*item {
	if l.clusterSteps == nil {
		return l.items
	}
	return append(slices.Clip(l.items), l.clusterSteps)
}

func (l *lane) has(match func(*item) bool) bool { return slices.ContainsFunc(l.items, match) }

// halted reports whether the window has had more failures than it tolerates, counting this pass's.
func (l *lane) halted() bool {
	elsewhere := l.window.Status.Progress.Strikes - l.work.Share.Progress.Strikes
	return elsewhere+l.strikes > l.spec.MaxFailures
}

// turning reports whether a rollback has been asked for and has not begun here.
func (l *lane) turning() bool { return l.window.Control.Rollback.Made() && !l.undoing }

// block adds to what holds back the lane, leaving out what has just been added for another task.
func (l *lane) block(blockers ...maintenance.Blocker) {
	for _, blocker := range blockers {
		if !slices.ContainsFunc(l.blockers, blocker.Equal) {
			l.blockers = append(l.blockers, blocker)
		}
	}
}
