package planner

import (
	"fmt"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// ending is why a task stops short.
type ending struct {
	// outcome is TaskPlanned for a task that is to be queued again.
	outcome maintenance.TaskState
	message string
	// strike counts against maxFailures.
	strike bool
	// expired means that the window has ended, and outOfTime that or that permitted time has.
	expired, outOfTime bool
	// keep leaves the node cordoned whatever the window says.
	keep bool
}

func failure(format string, args ...any) *ending {
	return &ending{outcome: maintenance.TaskFailed, message: fmt.Sprintf(format, args...)}
}

func postponement(format string, args ...any) *ending {
	return &ending{outcome: maintenance.TaskPlanned, message: fmt.Sprintf(format, args...)}
}

// callOff finds a reason to end a task that has not reached its action, whether or not it has started.
func (p *pass) callOff(it *item) *ending {
	l := it.lane
	switch {
	case it.SkippedBy != "":
		return &ending{outcome: maintenance.TaskSkipped, message: "Skipped by " + it.SkippedBy + "."}
	case l.window.Control.Cancelled:
		return &ending{outcome: maintenance.TaskCancelled, message: "The window was cancelled."}
	case l.window.Control.Rollback.Made() && !it.Undoes():
		return &ending{outcome: maintenance.TaskCancelled, message: "The window is being rolled back."}
	case !l.spec.EndTime.IsZero() && p.reached(l.spec.EndTime):
		return &ending{outcome: maintenance.TaskCancelled, expired: true, outOfTime: true, message: "The window ended at " + maintenance.Stamp(l.spec.EndTime) + "."}
	case p.gone(it) && l.resolved && !it.Hold.Changed():
		message := "The node was deleted."
		if it.NodeUID == "" {
			message = "The cluster has no node of this name."
		} else if p.nodeNamed(it.Node) != nil {
			message = "The node was replaced by another of the same name."
		}
		return &ending{outcome: maintenance.TaskSkipped, message: message}
	case it.current():
		return &ending{outcome: maintenance.TaskSkipped, message: "The node has come to the version by other means."}
	case it.movedOn():
		return &ending{outcome: maintenance.TaskSkipped, message: "The node has been given another version since, which a rollback would undo."}
	case p.overruled(it):
		return failure("Someone uncordoned the node before its action, so Drydock stopped. Use :retry to drain it again.")
	default:
		return nil
	}
}

// current reports whether a node that skipCurrent would leave out is still to be started. One whose
// action has been tried is left out only if its kubelet has got further since, which a retry would undo.
func (it *item) current() bool {
	spec := it.lane.spec
	if !spec.SkipCurrent || it.Stage != maintenance.Waiting || it.Holds() || it.Successor.Ordered() || it.Undoes() || it.node == nil {
		return false
	}
	return it.ChangeTime.IsZero() && spec.Verify.Current(Versions(it.node)) || maintenance.Newer(it.node.KubeletVersion, spec.Verify.KubeletVersion)
}

// overruled reports whether someone has taken our cordon off. A task that is tried again puts its
// cordon back first, and can be overruled only after that.
func (p *pass) overruled(it *item) bool {
	if it.node == nil || !it.Holds() || !it.drains() || !it.Hold.Claimed || it.node.Unschedulable {
		return false
	}
	return !it.Hold.Changed() || it.Stage != maintenance.Waiting && it.Stage != maintenance.Claiming
}

// setAside finds a reason to give a started node back for now.
func (p *pass) setAside(it *item) *ending {
	l := it.lane
	if p.gone(it) && it.retires() {
		return postponement("An earlier attempt has retired the node after all.")
	}
	if p.gone(it) {
		return failure("The node is gone, and has not come back since its action.")
	}
	if l.spec.StartTime.After(p.now) {
		return postponement("The window was moved to %s.", maintenance.Stamp(l.spec.StartTime))
	}
	if blocker := p.unreplaced(it); blocker != nil {
		return postponement("%s", blocker.Message)
	}
	// A blue node stays cordoned through every wait, or the pods that have left the pool would come back.
	resting := it.resting()
	if blocker := p.forbidden(it); blocker != nil && !resting {
		end := postponement("%s", blocker.Message)
		end.outOfTime, end.keep = true, it.blue()
		return end
	}
	if !it.Strike && !resting && l.halted() {
		end := postponement("The window halted before this node's action.")
		end.keep = it.blue()
		return end
	}
	if it.node != nil {
		if blocker := p.contested(it); blocker != nil {
			return postponement("%s", blocker.Message)
		}
	}
	if resting {
		return nil
	}
	return p.timedOut(it)
}

// interrupt ends a unit that must not go on to its action. A step that is running finishes first, so
// that the clean-up comes after it. A manual one has no deadline, and is not waited for.
func (p *pass) interrupt(u unit) {
	lead := u[0]
	stepping := lead.Run.Open()
	if stepping && (lead.Run.Action != maintenance.ActionManual || slices.ContainsFunc(u, func(it *item) bool { return it.Run.Result != nil })) {
		return
	}
	endings := make([]*ending, len(u))
	for i, it := range u {
		if endings[i] = p.callOff(it); endings[i] == nil {
			endings[i] = p.setAside(it)
		}
	}
	if blocker := p.bystander(lead.lane); blocker != nil && endings[0] == nil && lead.Kind == maintenance.NodeTask {
		endings[0] = postponement("%s", blocker.Message)
	}
	first := slices.IndexFunc(endings, func(e *ending) bool { return e != nil })
	if first < 0 {
		return
	}
	shared := postponement("Node %s of the group stopped: %s", u[first].Node, endings[first].message)
	if endings[first].outcome == maintenance.TaskFailed {
		shared.outcome = maintenance.TaskFailed
	}
	for i, it := range u {
		if endings[i] == nil {
			endings[i] = shared
		}
		if stepping {
			it.edit().Run.State = maintenance.RunClosed
		}
		p.end(it, endings[i])
	}
}

// end sends a started task to clean up.
func (p *pass) end(it *item, e *ending) {
	p.setOutcome(it, e)
	if it.Hold.Claimed && it.drains() {
		it.Hold.SetKeepCordoned(p.keepsCordon(it, e))
	}
	p.move(it, maintenance.CleaningUp)
}

func (p *pass) setOutcome(it *item, e *ending) {
	task := it.edit()
	task.Outcome, task.Message, task.Expired = e.outcome, maintenance.Shorten(e.message, 2500), e.expired
	task.Hold.SetKeepCordoned(false)
	if e.strike && !task.Strike {
		it.lane.strikes++
	}
	if e.strike {
		task.Strike, it.lane.unsettled = true, true
	}
}

// brokenGroup says why a group can never be whole again, or is nil. Its action may cut the power of
// all its nodes, so it must not run for the rest alone.
func (l *lane) brokenGroup() *ending {
	if !l.spec.Together {
		return nil
	}
	for _, it := range l.items {
		if it.Kind == maintenance.NodeTask && it.Undoes() == l.undoing && (it.State() == maintenance.TaskSucceeded || it.State() == maintenance.TaskCancelled) {
			return failure("Node %s of the group is back at work, so the action cannot run again. Use :release on a node that is still held, or book a REPAIR window for it.", it.Node)
		}
	}
	return nil
}

// endWaiting ends the waiting tasks that will never start.
func (p *pass) endWaiting(l *lane) {
	broken := l.brokenGroup()
	for _, it := range l.items {
		if it.Stage != maintenance.Waiting {
			continue
		}
		e := p.callOff(it)
		if e == nil && it.Kind == maintenance.NodeTask {
			e = broken
		}
		if e == nil {
			p.resumeReplacing(it)
			continue
		}
		kept := it.Hold.Keep == maintenance.KeepCordoned && e.expired && p.keepsCordon(it, e)
		p.setOutcome(it, e)
		if it.Holds() && (it.Hold.Changed() || kept) {
			p.strand(it)
		} else {
			p.move(it, maintenance.Releasing)
		}
	}
}
