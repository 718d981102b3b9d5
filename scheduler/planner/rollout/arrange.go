package rollout

import (
	"cmp"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/order"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

const (
	// horizon is how many waiting nodes are weighed against each other when a slot is free.
	horizon = 64
	// searchEffort is how many other orders are tried then.
	searchEffort = 4000
	// searchPods is how many guarded pods that effort allows for. With more, fewer orders are tried.
	searchPods = 250
)

// arrange orders waiting tasks. Tasks that hold their node go first, then those that the window names as first; the
// rest go so that their pods wait as little as possible for their budgets.
func (r *Rollout) arrange(q *queue, tasks pass.Unit, effort int) {
	first := make(map[string]bool, len(q.Control.First))
	for _, id := range q.Control.First {
		first[id] = true
	}
	class := func(t *pass.Task) int {
		switch {
		case t.Holds():
			return 0
		case first[t.ID]:
			return 1
		default:
			return 2
		}
	}
	slices.SortStableFunc(tasks, func(a, b *pass.Task) int { return cmp.Compare(class(a), class(b)) })
	n := 0
	for n < min(len(tasks), horizon) && class(tasks[n]) == class(tasks[0]) {
		n++
	}
	if n == 0 {
		return
	}
	weighed, guarded := slices.Clone(tasks[:n]), 0
	problem := &model(r.pods, q.Window, weighed, max(min(r.judge.Budgets.Room(tasks[0], q.slots.Free), n), 1)).problem
	for i := range problem.Nodes {
		guarded += len(problem.Nodes[i].Budgets)
	}
	sequence, _ := order.Solve(problem, effort*searchPods/max(guarded, searchPods))
	for i, at := range sequence {
		tasks[i] = weighed[at]
	}
}

// Arrange puts tasks in the order in which they would start, and returns how many would be out at once.
func (r *Rollout) Arrange(w *pass.Window, tasks pass.Unit) (atOnce int) {
	q, effort := r.measure(w), searchEffort
	for some := range slices.Chunk(tasks, horizon) {
		r.arrange(q, some, effort)
		effort = 0
	}
	return max(q.slots.Free, 1)
}

// Guards returns the budgets that guard the tasks' pods, and those pods for each task.
func (r *Rollout) Guards(w *pass.Window, tasks pass.Unit) ([]maintenance.PreflightBudget, []order.Node) {
	m := model(r.pods, w, tasks, 1)
	return m.budgets, m.problem.Nodes
}
