// Package lifecycle takes tasks through their stages, from a permit to start until the node is given back. It is the
// only package that moves a task.
package lifecycle

import (
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/scheduler/planner/drain"
	"github.com/drydock-k8s/drydock/scheduler/planner/marks"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/rules"
	"github.com/drydock-k8s/drydock/scheduler/planner/steps"
	"github.com/drydock-k8s/drydock/scheduler/planner/verify"
)

// Driver moves the pass's tasks.
type Driver struct {
	*pass.Pass
	judge    *rules.Judge
	drainer  *drain.Drainer
	marks    *marks.Marker
	verifier *verify.Verifier
	steps    steps.Runner
}

// New returns the pass's driver.
func New(judge *rules.Judge, drainer *drain.Drainer, marker *marks.Marker) *Driver {
	d := &Driver{
		Pass: judge.Pass, judge: judge, drainer: drainer, marks: marker, verifier: verify.New(drainer.Pods, marker),
	}
	// A further step before the drain must not start in a task that is about to be interrupted.
	d.steps = steps.Runner{Pass: d.Pass, MayStart: func(u pass.Unit) bool {
		if u[0].Examining() {
			return d.mayExamine(u[0])
		}
		return u[0].Stage != maintenance.Preparing || !d.interrupt(u)
	}}
	return d
}

// Advance takes a unit through as many stages as the cluster already allows.
func (d *Driver) Advance(u pass.Unit) {
	for _, t := range u {
		d.observe(t)
	}
	for stage := maintenance.Stage(""); u[0].Stage != stage; {
		if len(u) > 1 && stage == maintenance.CleaningUp {
			// A group has cleaned up together, and each node now ends in its own way.
			for _, t := range u {
				d.Advance(pass.Unit{t})
			}
			return
		}
		if stage = u[0].Stage; stage.BeforeAction() {
			d.interrupt(u)
		}
		d.step(u)
	}
	for _, t := range u {
		if t.Stage.InMaintenance() {
			d.noteOverrun(t)
		}
		if t.InFlight() && (t.OnNode() || t.Stage != maintenance.Acting) {
			t.Block(d.BlindBlocker())
		}
	}
}

// observe brings what the task has stored about its node up to date.
func (d *Driver) observe(t *pass.Task) {
	d.adopt(t)
	d.marks.NoteClaim(t)
	if t.Sight == pass.Seen && !maps.Equal(t.Observed.Labels, t.Hold.Labels) {
		t.Edit().Hold.Labels = t.Observed.Labels
	}
	verify.NoteDaemons(t)
	d.drainer.NoteReturned(t)
	d.marks.Witness(t)
	d.Result.Interest.Nodes[t.Node] = true
}

// adopt follows a node that has registered again under its name since its action began.
func (d *Driver) adopt(t *pass.Task) {
	node := d.Inventory.Nodes[t.Node]
	if t.Sight != pass.Gone || node == nil || !t.Holds() || !t.Hold.Changed() || t.Retires() {
		return
	}
	// A person's release can overtake an adoption that has cordoned the newcomer and was never stored.
	releasing := t.Stage == maintenance.Releasing
	if releasing && t.Hold.ReleasedBy == "" {
		return
	}
	task := t.Edit()
	task.NodeUID, task.Hold.Claimed = node.UID, false
	// The task is not marked as moved: the newcomer must be cordoned without waiting for the database.
	if t.Locate(); !releasing {
		t.Report(maintenance.TaskAdopted, "NodeAdopted", "The node has registered again, and is claimed again.")
	}
}

// step does what the unit's stage asks, and moves it on if that is done.
func (d *Driver) step(u pass.Unit) {
	switch lead := u[0]; lead.Stage {
	case maintenance.Examining:
		d.examine(lead)
	case maintenance.Provisioning:
		d.provision(lead)
	case maintenance.Joining:
		d.join(lead)
	case maintenance.Claiming:
		if u.All(d.marks.Shows) {
			d.move(maintenance.Preparing, u...)
		}
	case maintenance.Preparing:
		if done := d.run(u, maintenance.PhaseBeforeDrain); done && lead.Drains() {
			d.move(maintenance.Evicting, u...)
		} else if done {
			d.move(maintenance.Emptied, u...)
		}
	case maintenance.Evicting:
		if u.All(d.emptied) {
			d.move(maintenance.Emptied, u...)
		}
	case maintenance.Emptied:
		if u.Any(d.drainer.Refilled) {
			d.move(maintenance.Evicting, u...)
		} else if u.All(d.marks.Shows) && lead.Window.Strategy.MayAct(lead) && d.gatesOpen(u, time.Time{}) &&
			d.abreast(u, maintenance.PartDrained) {
			d.move(maintenance.Announcing, u...)
		}
	case maintenance.Announcing:
		d.announce(u)
	case maintenance.Acting:
		if d.run(u, maintenance.PhaseMain, maintenance.PhaseAfterAction) && d.abreast(u, maintenance.PartActed) {
			d.move(maintenance.Checking, u...)
		}
	case maintenance.Checking:
		d.check(u)
	case maintenance.Finishing:
		if d.run(u, maintenance.PhaseAfterVerify) {
			d.end(&pass.Ending{Outcome: maintenance.TaskSucceeded}, u...)
		}
	case maintenance.CleaningUp:
		d.cleanUp(u)
	case maintenance.Releasing:
		d.release(lead)
	case maintenance.Stuck:
		lead.Blockf(maintenance.TaskHasFailed, lead.Name(),
			"%s The task keeps its place in every budget until :retry or :release.", lead.Message)
	default:
	}
}

// run reports whether the steps of some phases are done. One that fails ends the unit.
func (d *Driver) run(u pass.Unit, phases ...maintenance.Phase) bool {
	done, failed := d.steps.Run(u, phases...)
	if failed != nil {
		d.end(failed, u...)
	}
	return done
}

func (d *Driver) gatesOpen(u pass.Unit, since time.Time) bool {
	open, blockers := d.judge.Gates.Open(u, since)
	u.Block(blockers...)
	return open
}

// emptied ends with a live look, for a pod that was bound just before the cordon took effect.
func (d *Driver) emptied(t *pass.Task) bool {
	if !d.drainer.Step(t) || !d.marks.Shows(t) {
		return false
	}
	behind := func(other *pass.Task) bool { return other.Stage == maintenance.Evicting && d.drainer.Refilled(other) }
	if t.Window.Course.Grouped && t.Window.Has(behind) {
		// The group waits for its slowest node, and all are looked at once that is empty.
		return true
	}
	look := t.Look(t.Drain.EmptySince)
	return look != nil && d.drainer.Drained(t, look)
}

// announce is the last check before the action. interrupt has just looked at the time and the exclusions, and the
// commit fails if the rules have changed since.
func (d *Driver) announce(u pass.Unit) {
	if !u.All(d.marks.Shows) {
		return
	}
	lead, refilled, server := u[0], false, ""
	looked := u.All(func(t *pass.Task) bool {
		look := t.Look(t.StageTime)
		if look != nil {
			refilled, server = t.Drains() && !d.drainer.Drained(t, look) || refilled, look.ServerVersion
		}
		return look != nil
	})
	switch target := lead.Window.Control.ServerVersion; {
	case maintenance.Newer(server, target),
		target != "" && maintenance.VersionFits(server, target) && lead.ChangeTime.IsZero():
		// Whatever an earlier attempt left undone, the cluster has got past it.
		lead.Edit().Hold.Keep = ""
		d.end(pass.Current("The control plane has come to %s by other means.", server), lead)
	case refilled:
		d.move(maintenance.Evicting, u...)
	case lead.OnNode() && d.fellBehind(lead.Window):
		d.move(maintenance.Emptied, u...)
	case !looked:
	case d.gatesOpen(u, time.Time{}):
		if d.abreast(u, maintenance.PartReady) {
			d.PinRules()
			d.move(maintenance.Acting, u...)
		}
	case len(lead.Blocked) > 0:
		d.move(maintenance.Emptied, u...)
	}
}

// check waits for the unit's nodes to pass verification and for its gates, up to the timeout.
func (d *Driver) check(u pass.Unit) {
	var passed pass.Unit
	var since time.Time
	healthy := u.All(func(t *pass.Task) bool {
		passes := d.verifier.Passes(t)
		if passes {
			passed, since = append(passed, t), recurrence.Later(since, t.HealthySince)
		}
		return passes
	})
	if healthy && d.gatesOpen(u, since) {
		d.move(afterChecking(u[0]), u...)
		return
	}
	// Only a named cause fails a task, never a reading that is still on its way.
	timeout, out := d.verifier.Timeout(u[0])
	if !out || !u.Any(func(t *pass.Task) bool { return len(t.Blocked) > 0 }) || d.verifier.AwaitsLife(u) {
		return
	}
	// The sound nodes of a group go back to work, unless that would pass over a gate or a step.
	spare := !healthy && len(passed) > 0 && len(u[0].Window.Spec.StepsIn(maintenance.PhaseAfterVerify)) == 0
	if spare {
		spare, _ = d.judge.Gates.Open(passed, since)
	}
	for _, t := range u {
		if spare && slices.Contains(passed, t) {
			d.end(&pass.Ending{Outcome: maintenance.TaskSucceeded}, t)
		} else {
			d.end(pass.Strike("Verification did not pass within %s. %s",
				timetext.FormatDuration(timeout), pass.Summarize(t.Blocked)), t)
		}
	}
}
