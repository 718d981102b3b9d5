package pass

import (
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Unit is the tasks that go through the stages as one: a single task, or a window's group.
type Unit []*Task

// Units lists the window's tasks that have started and not ended.
func (w *Window) Units() []Unit {
	var units []Unit
	var group Unit
	for _, t := range w.Tasks {
		switch {
		case t.Stage == maintenance.Done || t.Waiting() && !t.Holds():
		case w.Course.Grouped && t.OnNode() && t.InFlight() && t.Stage != maintenance.Releasing:
			group = append(group, t)
		default:
			units = append(units, Unit{t})
		}
	}
	if len(group) > 0 {
		units = append(units, group)
	}
	return units
}

// Any reports whether one of the tasks matches.
func (u Unit) Any(match func(*Task) bool) bool { return slices.ContainsFunc(u, match) }

// All reports whether check holds for every task. It calls check on each, so that each gets its effects and
// blockers, and tells those that are ready whom they wait for.
func (u Unit) All(check func(*Task) bool) bool {
	var ready Unit
	var behind []string
	for _, t := range u {
		if check(t) {
			ready = append(ready, t)
		} else {
			behind = append(behind, t.Node)
		}
	}
	if len(behind) > 0 {
		for _, t := range ready {
			t.Blockf(maintenance.WaitingForGroup, t.Window.Name(),
				"The nodes go together, and this one waits for %s.", maintenance.Some(behind))
		}
	}
	return len(behind) == 0
}

// Block gives each task the blockers.
func (u Unit) Block(blockers ...*maintenance.Blocker) {
	for _, t := range u {
		t.Block(blockers...)
	}
}
