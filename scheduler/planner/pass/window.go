package pass

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Window is one window's work in this cluster.
type Window struct {
	*maintenance.Window
	// Spec is what binds the work now. In a rollback it differs from the one that was booked.
	Spec   *maintenance.WindowSpec
	Stored *maintenance.Work
	Share  maintenance.Share
	// Index is its place among the pass's windows.
	Index int

	Strategy Strategy
	Course   Course

	Tasks []*Task
	// ClusterSteps is the task for the steps around the nodes, if there is one. It is not among Tasks.
	ClusterSteps *Task
	// Dropped are the tasks whose nodes the window no longer names.
	Dropped []*maintenance.Task

	// Blocked has the blockers of all its waiting tasks, as found in this pass.
	Blocked []maintenance.Blocker
	// Resolved means that Tasks is known to be the right set.
	Resolved bool
	// Unstored means that the pass has news for the window, which must be stored before a node starts.
	Unstored bool
	// Contends means that it is time for one of its tasks, which may start as soon as other work allows.
	Contends bool
	// Steering means that waiting nodes are to carry the steering taint.
	Steering bool
	// Undoing means that the rollback has begun here.
	Undoing bool
	// SoakEnd is when the soaks that this pass has met end.
	SoakEnd time.Time
	// Footing is the furthest that this pass has found the cluster's part of a group to be.
	Footing maintenance.Footing

	pass *Pass
	// strikes counts the tasks that have one.
	strikes int
	// checks means that it has steps in the phase CHECK.
	checks bool
}

func (p *Pass) newWindow(work *maintenance.Work) *Window {
	w := &Window{
		Window: work.Window, Spec: &work.Window.Spec, Stored: work, Share: *work.Share,
		Tasks: make([]*Task, 0, len(work.Tasks)), pass: p,
	}
	w.checks = slices.ContainsFunc(w.Spec.Steps, func(s maintenance.Step) bool {
		return s.Phase == maintenance.PhaseCheck
	})
	tasks := make([]Task, len(work.Tasks))
	for i, task := range work.Tasks {
		tasks[i] = Task{Task: task, Stored: task, Window: w}
		w.add(&tasks[i])
	}
	return w
}

func (w *Window) add(t *Task) {
	if t.Strike {
		w.strikes++
	}
	if t.Kind == maintenance.ClusterStepsTask {
		w.ClusterSteps = t
		return
	}
	w.Tasks = append(w.Tasks, t)
	if t.Holds() {
		t.hold()
	}
	t.Locate()
}

// Add gives the window a task that is not stored yet.
func (w *Window) Add(task *maintenance.Task) *Task {
	t := &Task{Task: task, Window: w, Moved: true}
	w.add(t)
	return t
}

// Drop takes away the tasks that the window no longer has.
func (w *Window) Drop(unwanted func(*Task) bool) {
	onNode := w.pass.OnNode
	w.Tasks = slices.DeleteFunc(w.Tasks, func(t *Task) bool {
		if !unwanted(t) {
			return false
		}
		w.Dropped, w.Unstored = append(w.Dropped, t.Stored), true
		onNode[t.Node] = slices.DeleteFunc(onNode[t.Node], func(other *Task) bool { return other == t })
		return true
	})
}

// Booked is the spec as people have written it.
func (w *Window) Booked() *maintenance.WindowSpec { return &w.Window.Spec }

// AllTasks are Tasks and ClusterSteps.
func (w *Window) AllTasks() []*Task {
	if w.ClusterSteps == nil {
		return w.Tasks
	}
	return append(slices.Clip(w.Tasks), w.ClusterSteps)
}

// Has reports whether one of Tasks matches.
func (w *Window) Has(match func(*Task) bool) bool { return slices.ContainsFunc(w.Tasks, match) }

// Size counts the nodes that the window was booked for.
func (w *Window) Size() int {
	nodes := 0
	for _, t := range w.Tasks {
		if t.OnNode() && !t.Undoes() {
			nodes++
		}
	}
	return nodes
}

// BegunHere reports whether work has started in this cluster, which fixes the set of nodes.
func (w *Window) BegunHere() bool { return !w.Share.BeginTime.IsZero() }

// Begin records that work starts, which it must not under outdated rules.
func (w *Window) Begin() {
	w.pass.PinRules()
	w.Share.BeginTime = cmp.Or(w.Share.BeginTime, w.pass.Now)
}

// Over reports whether the window's end has come.
func (w *Window) Over() bool { return !w.Spec.EndTime.IsZero() && w.pass.Reached(w.Spec.EndTime) }

// Halted reports whether the window has had more failures than it tolerates, counting this pass's.
func (w *Window) Halted() bool {
	return w.Status.Progress.Strikes-w.Stored.Share.Progress.Strikes+w.strikes > w.Spec.MaxFailures
}

// Turning reports whether a rollback has been asked for, and has not begun here.
func (w *Window) Turning() bool { return w.Control.Rollback.Made() && !w.Undoing }

// Wave is the one that this cluster is in.
func (w *Window) Wave() maintenance.Wave { return w.Spec.Wave(w.Share.Wave) }

// Block adds the blockers that are not nil, and reports whether there was one.
func (w *Window) Block(blockers ...*maintenance.Blocker) (blocked bool) {
	for _, blocker := range blockers {
		if blocked = blocked || blocker != nil; blocker != nil && !slices.ContainsFunc(w.Blocked, blocker.Equal) {
			w.Blocked = append(w.Blocked, *blocker)
		}
	}
	return blocked
}

// Blockf adds a blocker about the window itself.
func (w *Window) Blockf(reason maintenance.Reason, format string, args ...any) {
	w.Block(w.pass.Blocker(reason, w.Name(), format, args...))
}
