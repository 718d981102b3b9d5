package planner

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// advance takes a unit through as many stages as the cluster already allows.
func (p *pass) advance(u unit) {
	for _, it := range u {
		p.adopt(it)
		p.noteClaim(it)
		it.noteLabels()
		p.noteDaemons(it)
		p.noteReturned(it)
		p.leaveWitness(it)
		p.result.Interest.Nodes[it.Node] = true
	}
	for {
		stage := u[0].Stage
		if stage.BeforeAction() {
			p.interrupt(u)
		}
		p.step(u)
		if u[0].Stage == stage {
			break
		}
		if len(u) > 1 && stage == maintenance.CleaningUp {
			// A group has cleaned up together, and each node now ends in its own way.
			for _, it := range u {
				p.advance(unit{it})
			}
			return
		}
	}
	for _, it := range u {
		if it.Stage.InMaintenance() {
			p.noteOverrun(it)
		}
		if it.inFlight() && p.Inventory == nil && (it.Kind == maintenance.NodeTask || it.Stage != maintenance.Acting) {
			it.wait(p.unseen()...)
		}
	}
}

// step does what the unit's stage asks, and moves it on if that is done.
func (p *pass) step(u unit) {
	switch u[0].Stage {
	case maintenance.Provisioning:
		p.provision(u[0])
	case maintenance.Joining:
		p.join(u[0])
	case maintenance.Claiming:
		if p.all(u, p.shows) {
			p.moveAll(u, maintenance.Preparing)
		}
	case maintenance.Preparing:
		p.prepare(u)
	case maintenance.Evicting:
		if p.all(u, p.drainNode) {
			p.moveAll(u, maintenance.Emptied)
		}
	case maintenance.Emptied:
		if slices.ContainsFunc(u, p.refilled) {
			p.moveAll(u, maintenance.Evicting)
		} else if p.all(u, p.shows) && p.mayRetire(u[0]) && p.gatesOpen(u, time.Time{}) {
			p.moveAll(u, maintenance.Announcing)
		}
	case maintenance.Announcing:
		p.announce(u)
	case maintenance.Acting:
		p.runPhases(u, maintenance.Checking, maintenance.PhaseMain, maintenance.PhaseAfterAction)
	case maintenance.Checking:
		p.verify(u)
	case maintenance.Finishing:
		p.runPhases(u, maintenance.CleaningUp, maintenance.PhaseAfterVerify)
	case maintenance.CleaningUp:
		p.cleanUp(u)
	case maintenance.Releasing:
		p.release(u[0])
	case maintenance.Stuck:
		p.explainStuck(u[0])
	case maintenance.Waiting, maintenance.Parked, maintenance.Done, maintenance.SettingUp, maintenance.SetUp, maintenance.TearingDown:
	}
}

func (p *pass) prepare(u unit) {
	next := maintenance.Emptied
	if u[0].drains() {
		next = maintenance.Evicting
	}
	p.runPhases(u, next, maintenance.PhaseBeforeDrain)
}

// announce is the last check before the action. interrupt has just looked at the time and the
// exclusions, and the commit fails if the rules have changed since.
func (p *pass) announce(u unit) {
	if !p.all(u, p.shows) {
		return
	}
	returned, server := false, ""
	empty := p.all(u, func(it *item) bool {
		look := p.look(it, it.StageTime)
		if look != nil && it.drains() && !p.drained(it, look) {
			returned = true
		}
		if look != nil {
			server = look.ServerVersion
		}
		return look != nil
	})
	target := u[0].lane.window.Control.ServerVersion
	switch {
	case maintenance.Newer(server, target) || target != "" && maintenance.VersionFits(server, target) && u[0].ChangeTime.IsZero():
		// Whatever an earlier attempt left undone, the cluster has got past it.
		u[0].edit().Hold.Keep = ""
		p.end(u[0], &ending{outcome: maintenance.TaskSkipped, message: "The control plane has come to " + server + " by other means."})
	case returned:
		p.moveAll(u, maintenance.Evicting)
	case !empty:
	case p.gatesOpen(u, time.Time{}):
		p.change.RulesRevision = p.Rules.Revision
		p.moveAll(u, maintenance.Acting)
	case len(u[0].waits) > 0:
		p.moveAll(u, maintenance.Emptied)
	}
}

func (p *pass) moveAll(u unit, to maintenance.Stage) {
	for _, it := range u {
		p.move(it, to)
	}
}

// move is the only way in which the planner changes a stage.
func (p *pass) move(it *item, to maintenance.Stage) {
	from, was, held, struck := it.Stage, it.State(), it.Holds(), it.Strike
	if err := it.edit().Move(to, p.now); err != nil {
		p.result.Faults = append(p.result.Faults, err)
		return
	}
	it.moved, it.waits = true, nil
	if struck && !it.Strike {
		it.lane.strikes--
	}
	if it.Holds() {
		p.hold(it)
	} else if held {
		delete(p.holders, it.Node)
		p.noteDisruption(it)
		p.noteLeft(it)
	}
	if it.Spare() {
		it.Message += " Its successor " + cmp.Or(it.Successor.Node, howKnown(&it.Successor)) + " is left in service, unless a rollback retires it."
	}
	if to == maintenance.Evicting && from == maintenance.Preparing {
		p.noteTolerant(it)
	}
	if to == maintenance.Evicting {
		it.Drain.EmptySince = time.Time{}
		// Steps and waits at a gate have their own bounds, and use up none of the drain's time.
		if from != maintenance.Preparing || len(it.steps(maintenance.PhaseBeforeDrain)) > 0 {
			it.Drain.Clock = p.now
		}
	}
	if to == maintenance.Emptied && from == maintenance.Evicting {
		it.Times.Drained = p.now
		p.report(it, maintenance.TaskDrained, "Drained", "The node is drained.")
	}
	if it.State() != was {
		reason, message := describeState(it)
		p.report(it, it.State().EventType(), reason, message)
	}
}

// describeState gives the reason of the Kubernetes Event for the task's new state, and the message.
func describeState(it *item) (reason, message string) {
	done := "The maintenance is done."
	if it.Kind == maintenance.ClusterStepsTask {
		done = "The cluster's own steps are done."
	}
	switch it.State() {
	case maintenance.TaskDraining:
		if it.Stage == maintenance.Parked {
			return "MaintenanceReserved", "The node is being cordoned, and is drained with its batch."
		}
		if !it.drains() {
			return "MaintenanceReserved", "Work has started, without a drain."
		}
		return reasonDrainStarted, "The node is being cordoned and drained."
	case maintenance.TaskMaintaining:
		if it.Kind == maintenance.ClusterStepsTask {
			return reasonStarted, "The cluster's own steps have started."
		}
		return reasonStarted, "The action " + it.steps(maintenance.PhaseMain)[0].Action + " has started."
	case maintenance.TaskVerifying:
		return "VerificationStarted", "The action is done, and the result is being verified."
	default:
		return endReason(it.State()), cmp.Or(it.Message, done)
	}
}

// noteOverrun reports, once, that an action has gone on past the time in which it could have started.
func (p *pass) noteOverrun(it *item) {
	if it.HasReported(maintenance.TaskOverrun) {
		return
	}
	cause := ""
	if end := it.lane.spec.EndTime; !end.IsZero() && p.reached(end) {
		cause = "The window ended at " + maintenance.Stamp(end) + "."
	} else if blocker := p.forbidden(it); blocker != nil {
		cause = "Permitted time ended under " + blocker.Subject + "."
	}
	if cause != "" {
		it.edit().Reported = append(it.Reported, maintenance.TaskOverrun)
		p.report(it, maintenance.TaskOverrun, "MaintenanceOverrun", cause+" The work under way goes on to its end.")
	}
}
