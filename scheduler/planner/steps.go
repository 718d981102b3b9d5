package planner

import (
	"cmp"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// runPhases runs the steps of some phases, and then moves the unit on. A failed step ends it.
func (p *pass) runPhases(u unit, next maintenance.Stage, phases ...maintenance.Phase) {
	done, failed := p.runSteps(u, phases...)
	for _, it := range u {
		switch {
		case failed != nil:
			p.end(it, failed)
		case done && next == maintenance.CleaningUp:
			p.end(it, &ending{outcome: maintenance.TaskSucceeded})
		case done:
			p.move(it, next)
		}
	}
}

// runSteps runs the steps of some phases in order, once for the whole unit. It stops at a step that
// is still at work, and after one that has failed.
func (p *pass) runSteps(u unit, phases ...maintenance.Phase) (done bool, failed *ending) {
	lead := u[0]
	steps := lead.steps(phases...)
	for lead.StepsDone < len(steps) {
		if !lead.Run.Open() {
			if lead.Stage == maintenance.Preparing && !p.mayStartStep(u) {
				return false, nil
			}
			if p.goingDown(lead, steps[lead.StepsDone]) {
				return false, nil
			}
			p.startRun(u, steps[lead.StepsDone])
		}
		result := p.follow(u)
		if result == nil {
			return false, nil
		}
		p.closeRun(u, result)
		if result.Error != "" {
			failed = failure("The action %s failed: %s", lead.Run.Action, sentence(result.Error))
			failed.strike = true
			return false, failed
		}
	}
	return true, nil
}

// mayStartStep keeps a further step before the drain from starting in a task that is about to be interrupted.
func (p *pass) mayStartStep(u unit) bool {
	p.interrupt(u)
	return u[0].Stage == maintenance.Preparing
}

func (p *pass) startRun(u unit, step maintenance.Step) {
	// A run must not begin under a definition of its action that has just been replaced.
	p.change.RulesRevision = p.Rules.Revision
	for _, it := range u {
		run := maintenance.Run{Number: it.Run.Number + 1, Step: step, StartTime: p.now}
		if action := p.Rules.Actions[step.Action]; action != nil && action.Limit() > 0 {
			run.Deadline = p.now.Add(action.Limit())
		}
		if it.node != nil {
			run.BootID = it.node.BootID
		}
		it.edit().Run = run
	}
}

func (p *pass) closeRun(u unit, result *maintenance.Result) {
	action := p.Rules.Actions[u[0].Run.Action]
	for _, it := range u {
		task := it.edit()
		if it.restarts(action) {
			task.Hold.EndingBoot = task.Run.BootID
		}
		task.Run.Result, task.Run.State = result, maintenance.RunClosed
		task.StepsDone++
		task.Output = cmp.Or(result.Output, task.Output)
		if result.Unknown && task.Hold.Changed() {
			task.Hold.Keep = maintenance.KeepUnknown
		}
	}
	if action != nil && runsOnNode(action) {
		p.result.Afterwards = append(p.result.Afterwards, FinishRun{runEffect(u, action)})
	}
}

func runsOnNode(action *maintenance.Action) bool {
	return action.Job != nil || action.ID == maintenance.ActionReboot
}

func runEffect(u unit, action *maintenance.Action) RunAction {
	effect := RunAction{Action: action, Window: u[0].lane.window, Task: u[0].Clone()}
	if u[0].lane.spec.Together && u[0].Kind == maintenance.NodeTask {
		for _, it := range u {
			effect.Group = append(effect.Group, it.Node)
		}
	}
	return effect
}

// follow returns the result of the unit's run, or nil while there is none.
func (p *pass) follow(u unit) *maintenance.Result {
	for _, it := range u {
		if it.Run.Result != nil {
			return it.Run.Result
		}
	}
	lead := u[0]
	action := p.Rules.Actions[lead.Run.Action]
	switch {
	case action == nil:
		return &maintenance.Result{Error: "it no longer exists"}
	case action.ID == maintenance.ActionNone:
		return &maintenance.Result{}
	case action.ID == maintenance.ActionManual:
		work := "the work"
		if lead.Run.Phase != maintenance.PhaseMain {
			work += " (" + lead.StepName() + ")"
		}
		for _, it := range u {
			it.wait(p.blocker(maintenance.ManualAction, it.Name(), "Waiting for a person to do %s and then call :complete on %s.", work, it.Name()))
		}
		return nil
	case runsOnNode(action) && lead.Stage == maintenance.CleaningUp && p.gone(lead):
		return &maintenance.Result{Error: "the node is gone"}
	case lead.restarts(action) && !u.noteBoots():
		return p.await(u, "It starts once the node's boot ID has been recorded.")
	case lead.restarts(action) && runsOnNode(action) && lead.node != nil && lead.node.BootID != lead.Run.BootID:
		// The restart has ended the pod that would have reported.
		if lead.node.Ready {
			return &maintenance.Result{}
		}
		return p.await(u, "The node has rebooted and is not Ready yet.")
	default:
		return p.followCall(u, action)
	}
}

// followCall keeps a webhook or a Job going, and takes in what it has reported.
func (p *pass) followCall(u unit, action *maintenance.Action) *maintenance.Result {
	lead := u[0]
	effect := runEffect(u, action)
	outcome := p.Outcomes[effect.Key()]
	if outcome.Result != nil {
		return outcome.Result
	}
	if outcome.Accepted && !lead.Run.Accepted() {
		for _, it := range u {
			it.edit().Run.State = maintenance.RunAccepted
		}
	}
	waiting := outcome.Error
	switch {
	case lead.Run.Accepted() && action.Webhook != nil:
		return p.await(u, "Its hook has accepted the work, and has yet to call :complete.")
	case action.ID == maintenance.ActionReboot:
		waiting = cmp.Or(waiting, "The node's boot ID has not changed yet.")
	}
	if result := p.await(u, cmp.Or(waiting, "It has not answered yet.")); result != nil {
		return result
	}
	p.result.Running[effect.Key()] = true
	// Without sight of the node, a reboot that has happened could be taken for one that has not.
	blind := lead.restarts(action) && runsOnNode(action) && lead.node == nil
	if lead.stored.Run.Number == lead.Run.Number && !blind && (outcome.End.IsZero() || p.reached(outcome.End.Add(firstRetry))) {
		p.ask(effect)
	}
	return nil
}

// await says what a run is waiting for, or ends it at its deadline.
func (p *pass) await(u unit, why string) *maintenance.Result {
	run := &u[0].Run
	if p.reached(run.Deadline) {
		return &maintenance.Result{Unknown: true, Error: "it had no result within " + run.Deadline.Sub(run.StartTime).String() + ". " + why}
	}
	for _, it := range u {
		it.wait(p.blocker(maintenance.ActionPending, "actions/"+run.Action, "The action %s has until %s. %s", run.Action, maintenance.Stamp(run.Deadline), sentence(why)))
	}
	return nil
}

// sentence ends a hook's words with a full stop, so that more can follow them.
func sentence(text string) string {
	if strings.HasSuffix(text, ".") {
		return text
	}
	return text + "."
}
