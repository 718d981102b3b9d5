package simulation

import (
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

const (
	mainHook = "patch"
	stepHook = "step"
	// Only these two hooks restart their nodes. The first leaves restartsNode at its default.
	mayRestartHook = "install"
	restartHook    = "restart"
	newKernel      = "6.12"
	// workTime is how long a hook works, and bootTime how long a node stays away.
	workTime = 5 * time.Second
	bootTime = 20 * time.Second
)

// fate is how one run of an action goes.
type fate string

const (
	succeeds  fate = "succeeds"
	fails     fate = "fails"
	hangs     fate = "hangs"
	callsBack fate = "calls-back"
	// breaks reports success, and leaves the node not Ready.
	breaks fate = "breaks"
	// reimages has the node register anew.
	reimages fate = "reimages"
	// breaksDaemon leaves the node's DaemonSet pod unready.
	breaksDaemon fate = "breaks-daemon"
	// reboots and dies report success, and only then does the machine go down.
	reboots fate = "reboots"
	dies    fate = "dies"
)

// run is one run as its hook knows it. A repeated call finds the first.
type run struct {
	fate    fate
	done    bool
	outputs map[string]string
}

func hook(id string) *maintenance.Action {
	action := &maintenance.Action{Meta: maintenance.Meta{ID: id}, Timeout: 2 * time.Minute, SafeWithoutDrain: true}
	switch id {
	case mayRestartHook:
	case restartHook:
		action.RestartsNode = maintenance.RestartsAlways
	default:
		action.RestartsNode = maintenance.RestartsNever
	}
	return action
}

var actions = feature{
	setUp: func(w *world) {
		w.script = func(run effect.RunAction) fate {
			switch restarts := w.store.rules.Actions[run.Action.ID].Restarts() != maintenance.RestartsNever; {
			case w.chance(3 * w.trouble):
				return pick(w, fails, fails, hangs, breaks, breaksDaemon, reimages)
			case restarts && w.chance(3*w.trouble):
				return dies
			case restarts && w.chance(0.5):
				return reboots
			default:
				return pick(w, succeeds, succeeds, callsBack)
			}
		}
	},
	shape: func(w *world, spec *maintenance.WindowSpec) {
		spec.Action = pick(w, mainHook, mainHook, mayRestartHook, mayRestartHook, restartHook, maintenance.ActionReboot,
			maintenance.ActionManual, maintenance.ActionNone)
		for w.chance(0.25) {
			phase := pick(w, maintenance.PhaseBeforeDrain, maintenance.PhaseAfterAction, maintenance.PhaseAfterVerify,
				maintenance.PhaseCleanup)
			spec.Steps = append(spec.Steps, maintenance.Step{Phase: phase, Action: stepHook})
		}
	},
}

// call stands for the action runner, which keeps trying until it has an answer or is stopped.
func (l *loop) call(e effect.RunAction) {
	c, key := l.c, e.Key()
	c.after(c.latency(), func() {
		if c.runs[key] == nil {
			c.runs[key] = c.work(e)
		}
		l.follow(key, c.runs[key], e.Action.ID == maintenance.ActionReboot)
	})
}

func (l *loop) follow(key effect.Key, r *run, reboot bool) {
	wait := workTime
	if r.fate == hangs {
		wait = time.Minute
	}
	l.later(wait, func() {
		switch {
		case !l.running[key]:
			l.ended(key, effect.Answer{})
		case r.fate == fails:
			l.ended(key, effect.Answer{Result: &maintenance.Result{Error: "it answered 400"}})
		case r.fate == callsBack && !reboot:
			l.ended(key, effect.Answer{Accepted: true})
		case r.done && !reboot:
			l.ended(key, effect.Answer{Result: &maintenance.Result{Outputs: r.outputs}})
		default:
			l.follow(key, r, reboot)
		}
	})
}

// work is the first call of a run.
func (c *cluster) work(e effect.RunAction) *run {
	task, r := e.Task, &run{fate: c.script(e), outputs: c.report(e)}
	c.say("%s %s: the action %s is called, and %s", task.Window, task.ID, e.Action.ID, r.fate)
	c.checker.see(called{c: c, effect: e, outputs: r.outputs})
	if r.fate == fails || r.fate == hangs {
		return r
	}
	nodes := e.Group
	if len(nodes) == 0 && task.Node != "" {
		nodes = []string{task.Node}
	}
	c.after(workTime/2, func() {
		r.done = true
		c.upgrade(e)
		for _, name := range nodes {
			if !c.provide(task) && (task.Run.Phase == maintenance.PhaseMain || e.Action.ID == restartHook) {
				c.maintain(c.machine(name), r.fate, e)
			}
		}
	})
	if r.fate == callsBack && !e.Action.Traits().Repeatable {
		// Hooks repeat their reports.
		for _, delay := range []time.Duration{2 * workTime, 3 * workTime} {
			c.after(delay, func() {
				c.complete(task,
					maintenance.Completion{Attempt: task.Attempt, Run: task.Run.Number, Outputs: r.outputs})
			})
		}
	}
	return r
}

func (c *cluster) maintain(m *machine, fate fate, run effect.RunAction) {
	install := func() {
		c.editNode(m.name, func(node *inventory.Node) {
			node.Ready, node.KernelVersion = node.Ready && fate != breaks, newKernel
		})
	}
	switch {
	case fate == reimages:
		c.deleteNode(m)
		c.after(bootTime, func() {
			c.register(m)
			install()
		})
	case fate == dies:
		c.shutDown(m, run.Task.Name())
	case fate == reboots || run.Action.Restarts() == maintenance.RestartsAlways:
		c.shutDown(m, run.Task.Name())
		c.inThisLife(m, bootTime, func() { c.boot(m, fate != breaks) })
	case fate == breaksDaemon:
		c.stopPods(m, func(pod *inventory.Pod) bool { return pod.Owner.Kind == daemonSet })
	default:
		install()
	}
}
