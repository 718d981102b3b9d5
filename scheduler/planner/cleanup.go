package planner

import (
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// cleanUp undoes replacements and runs the clean-up steps. Then each node is given back, or kept.
func (p *pass) cleanUp(u unit) {
	if !p.all(u, p.undoReplacements) {
		return
	}
	for {
		done, failed := p.runSteps(u, maintenance.PhaseCleanup)
		if failed == nil {
			if !done {
				return
			}
			break
		}
		// One failed clean-up step does not keep the others from running.
		for _, it := range u {
			if it.Outcome == maintenance.TaskFailed {
				p.setOutcome(it, &ending{outcome: it.Outcome, strike: true, message: it.Message + " " + failed.message})
			} else {
				p.setOutcome(it, failed)
			}
		}
	}
	// A failure is reported only once the node's conditions say so too.
	if !p.all(u, func(it *item) bool {
		return !it.keepsNode() || p.Inventory == nil || it.node == nil || p.untouchable(it.node) || p.shows(it)
	}) {
		return
	}
	for _, it := range u {
		switch {
		case !it.keepsNode():
			p.move(it, maintenance.Releasing)
		case it.Outcome == maintenance.TaskPlanned:
			p.move(it, maintenance.Waiting)
		default:
			p.strand(it)
		}
	}
}

// keepsNode reports whether a task that is cleaning up will go on holding its node.
func (it *item) keepsNode() bool {
	return it.Outcome != maintenance.TaskSucceeded && it.Hold.Keep != ""
}

// strand fails a task and leaves it holding its node.
func (p *pass) strand(it *item) {
	if it.Outcome != maintenance.TaskFailed {
		it.edit().Message += " The node was not given back."
	}
	p.move(it, maintenance.Stuck)
}

// release frees the budget last: only once the node shows no trace of the task.
func (p *pass) release(it *item) {
	switch {
	case it.Kind != maintenance.NodeTask:
	case p.Inventory == nil && it.Holds():
		return
	case it.node == nil || p.untouchable(it.node):
	case !p.shows(it) && (it.Holds() || !p.writeFailing(it.node)):
		// A task that never had the node need not outwait a failing write: the sweep finishes it.
		return
	}
	if it.Outcome == maintenance.TaskPlanned {
		p.move(it, maintenance.Waiting)
		return
	}
	p.move(it, maintenance.Done)
	if it.Hold.ReleasedBy != "" {
		p.noteOnNode(it, reasonReleased, it.Hold.ReleasedBy+" released the node.", false)
	}
}

func (p *pass) explainStuck(it *item) {
	it.wait(p.blocker(maintenance.TaskHasFailed, it.Name(), "%s The task keeps its place in every budget until :retry or :release.", it.Message))
}
