// Package steps runs a task's actions one after another, and follows each to its result. It goes by an action's
// traits, never by its kind.
package steps

import (
	"cmp"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// Runner runs the steps of the pass's tasks.
type Runner struct {
	*pass.Pass
	// MayStart is asked before each step starts.
	MayStart func(pass.Unit) bool
}

// Run runs the steps of some phases in order, once for the whole unit. It stops at a step that is still at work, and
// after one that has failed.
func (r *Runner) Run(u pass.Unit, phases ...maintenance.Phase) (done bool, failed *pass.Ending) {
	lead := u[0]
	for steps := lead.Steps(phases...); lead.StepsDone < len(steps); {
		if !lead.Run.Open() {
			if r.leaveOut(u, steps[lead.StepsDone]) {
				continue
			}
			up := func(t *pass.Task) bool { return !r.goingDown(t, steps[lead.StepsDone]) }
			if !r.MayStart(u) || !u.All(up) {
				return false, nil
			}
			r.start(u, steps[lead.StepsDone])
		}
		result := r.follow(u)
		if result == nil {
			return false, nil
		}
		result = r.close(u, result)
		if r.noteOwed(u, steps[lead.StepsDone:]); result.Error != "" {
			return false, pass.Strike("The action %s failed: %s", lead.Run.Action, sentence(result.Error))
		}
	}
	return true, nil
}

// Busy reports whether the unit has a run that must finish before the unit is stopped, so that the clean-up comes
// after it. One that waits for a person has no deadline, and is not waited for.
func Busy(u pass.Unit) bool {
	answered := u.Any(func(t *pass.Task) bool { return t.Run.Result != nil })
	return u[0].Run.Open() && (answered || !maintenance.WaitsForPerson(u[0].Run.Action))
}

// Abandon stops waiting for the task's run.
func Abandon(t *pass.Task) {
	if t.Run.Open() {
		t.Edit().Run.State = maintenance.RunClosed
	}
}

func (r *Runner) start(u pass.Unit, step maintenance.Step) {
	// A run must not begin under a definition of its action that has just been replaced.
	r.PinRules()
	for _, t := range u {
		run := maintenance.Run{Number: t.Run.Number + 1, Step: step, StartTime: r.Now}
		action := r.Rules.Actions[step.Action]
		if action != nil && action.Limit() > 0 {
			run.Deadline = r.Now.Add(action.Limit())
		}
		// A provider's order lasts until the node has joined, which is part of what the window's timeout is for.
		if timeout := t.Window.Spec.Verify.Timeout; step.Action == maintenance.ProviderProvision && timeout > 0 {
			run.Deadline = r.Now.Add(timeout)
		}
		if action != nil && action.Traits().LogsIn {
			place(&run, r.hostsOf(t, step, action))
		} else if !t.OnNode() {
			// A later step that logs in goes back there.
			run.Host = t.Run.Host
		}
		if t.Sight == pass.Seen {
			run.BootID = t.Observed.BootID
		}
		t.Edit().Run = run
	}
}

// close returns the result as it is stored: one whose outputs the task has no room for has become a failure.
func (r *Runner) close(u pass.Unit, result *maintenance.Result) *maintenance.Result {
	action := r.Rules.Actions[u[0].Run.Action]
	outputs, err := u[0].WithOutputs(result.Outputs)
	if err != nil {
		result = new(*result)
		result.SetOutputs(nil, err)
	}
	for _, t := range u {
		task := t.Edit()
		if restarts(t, action) {
			task.Hold.EndingBoot = task.Run.BootID
		}
		if result.Unknown && task.Hold.Changed() {
			task.Hold.Keep = maintenance.KeepUnknown
		}
		if task.Outputs = outputs; task.Run.Phase == maintenance.PhaseProvision && result.Error == "" {
			task.Given = outputs
		}
		task.Run.Result, task.Run.State = result, maintenance.RunClosed
		if task.Output = cmp.Or(result.Output, task.Output); !task.Run.GoesOn() {
			task.StepsDone++
		}
	}
	if action != nil && action.Traits().OnNode {
		r.Result.Afterwards = append(r.Result.Afterwards, effect.FinishRun{RunAction: runEffect(u, action)})
	}
	return result
}

func runEffect(u pass.Unit, action *maintenance.Action) effect.RunAction {
	e := effect.RunAction{Action: action, Window: u[0].Window.Window, Task: u[0].Clone()}
	if u[0].Window.Course.Grouped && u[0].OnNode() {
		for _, t := range u {
			e.Group = append(e.Group, t.Node)
		}
	}
	return e
}

// follow returns the result of the unit's run, or nil while there is none.
func (r *Runner) follow(u pass.Unit) *maintenance.Result {
	for _, t := range u {
		if t.Run.Result != nil {
			return t.Run.Result
		}
	}
	lead, action := u[0], r.Rules.Actions[u[0].Run.Action]
	if action == nil {
		return &maintenance.Result{Error: "it no longer exists"}
	}
	switch traits := action.Traits(); {
	case traits.Performer == maintenance.ByNobody:
		return &maintenance.Result{}
	case traits.Performer == maintenance.ByPerson:
		work := "the work"
		if lead.Run.Phase != maintenance.PhaseMain {
			work += " (" + lead.StepName() + ")"
		}
		for _, t := range u {
			t.Blockf(maintenance.ManualAction, t.Name(),
				"Waiting for a person to do %s and then call :complete on %s.", work, t.Name())
		}
		return nil
	case traits.OnNode && lead.Stage == maintenance.CleaningUp && lead.Sight == pass.Gone:
		return &maintenance.Result{Error: "the node is gone"}
	case restarts(lead, action) && !noteBoots(u):
		return r.await(u, "It starts once the node's boot ID has been recorded.")
	case restarts(lead, action) && traits.OnNode && lead.Sight == pass.Seen && lead.Observed.BootID != lead.Run.BootID:
		return r.restarted(u, action)
	case traits.LogsIn && !r.placed(lead, action):
		return r.await(u, "It starts once the cluster shows the node to log in to.")
	default:
		return r.call(u, action)
	}
}

// call keeps an action going, and takes in what it has reported.
func (r *Runner) call(u pass.Unit, action *maintenance.Action) *maintenance.Result {
	lead, e, traits := u[0], runEffect(u, action), action.Traits()
	outcome := r.Outcome(e)
	if outcome.Result != nil {
		return outcome.Result
	}
	if outcome.Accepted && !lead.Run.Accepted() {
		for _, t := range u {
			t.Edit().Run.State = maintenance.RunAccepted
		}
	}
	if lead.Run.Accepted() && !traits.Repeatable {
		return r.await(u, "Its hook has accepted the work, and has yet to call :complete.")
	}
	if result := r.await(u, cmp.Or(outcome.Error, traits.Awaited, "It has not answered yet.")); result != nil {
		return result
	}
	r.Result.Running[e.Key()] = true
	// Without sight of the node, a reboot that has happened could be taken for one that has not.
	blind := restarts(lead, action) && traits.OnNode && lead.Sight != pass.Seen
	// A kind that logs in starts its work only once it is stored as accepted.
	stored := lead.Stored.Run.Number == lead.Run.Number && (!traits.LogsIn || lead.Stored.Run.State == lead.Run.State)
	if stored && !blind && r.Reached(outcome.End.Add(effect.FirstRetry)) {
		r.Ask(e)
	}
	return nil
}

// await says what a run is waiting for, or ends it at its deadline.
func (r *Runner) await(u pass.Unit, why string) *maintenance.Result {
	run := &u[0].Run
	if r.Reached(run.Deadline) {
		limit := run.Deadline.Sub(run.StartTime)
		return &maintenance.Result{
			Unknown: true, Error: "it had no result within " + timetext.FormatDuration(limit) + ". " + why,
		}
	}
	u.Block(r.Blocker(maintenance.ActionPending, "actions/"+run.Action,
		"The action %s has until %s. %s", run.Action, maintenance.Stamp(run.Deadline), sentence(why)))
	return nil
}

// sentence ends an action's words with a full stop, so that more can follow them.
func sentence(text string) string { return strings.TrimSuffix(text, ".") + "." }
