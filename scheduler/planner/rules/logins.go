package rules

import (
	"cmp"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/scheduler/planner/steps"
)

const (
	// loginLife is how long a login that worked is taken to work.
	loginLife = time.Minute
	// firstLoginRetry doubles with each failure, up to loginLife.
	firstLoginRetry = 2 * time.Second
	// loginsAhead is how many of a window's nodes are tried before their turn, if it has slots for them.
	loginsAhead = 32
	// maxFailedLogins is how many of a window's nodes may fail before no other is tried. A wrong key would otherwise
	// be tried on every node of the fleet, again and again.
	maxFailedLogins = 50
)

// Logins tries the way to a node shortly before its turn, so that none is cordoned for an action that cannot reach it.
type Logins struct {
	*pass.Pass
	// failed has, for each window, the tasks that this pass has found to have a login that fails.
	failed map[*pass.Window]map[*pass.Task]bool
	// underWay counts the probes, once counted is set.
	underWay int
	counted  bool
}

// actions lists those of the task's steps that log in.
func (l *Logins) actions(t *pass.Task) (actions []*maintenance.Action) {
	for _, step := range t.Window.Booked().AllSteps() {
		action := l.Rules.Actions[step.Action]
		if action == nil || !action.Traits().LogsIn || slices.Contains(actions, action) {
			continue
		}
		switch step.Phase {
		case maintenance.PhaseRollback:
			if !t.Undoes() {
				continue
			}
		case maintenance.PhaseAfterAction, maintenance.PhaseAfterVerify, maintenance.PhaseCleanup:
			// The main action may be what brings the node back.
			if t.Undoes() || t.Sight == pass.Seen && !t.Observed.Ready {
				continue
			}
		default:
			if t.Undoes() && step.Phase == maintenance.PhaseMain {
				continue
			}
		}
		actions = append(actions, action)
	}
	return actions
}

// Needed lists the logins that the task would make.
func (l *Logins) Needed(t *pass.Task) (probes []effect.ProbeLogin) {
	for _, action := range l.actions(t) {
		for _, host := range steps.Hosts(l.Pass, t, action) {
			probes = append(probes, effect.ProbeLogin{Action: action, Host: host})
		}
	}
	return probes
}

// Obstacle says that the task has no host, or that a login is known to fail, which it then has tried again. It is nil
// for a login that has not been tried.
func (l *Logins) Obstacle(t *pass.Task) *maintenance.Blocker {
	probes := l.Needed(t)
	if len(probes) == 0 && !t.OnNode() && !l.Blind && len(l.actions(t)) > 0 {
		return l.Blocker(maintenance.NoControlPlaneNode, l.Cluster.Name(),
			"The action %s runs on a control-plane node, "+
				"and cluster %s shows none that is Ready and has the label node-role.kubernetes.io/control-plane. "+
				"Bring one back, or use a webhook if a provider runs the control plane.",
			l.actions(t)[0].ID, l.Cluster.ID)
	}
	for _, probe := range probes {
		outcome := l.Outcome(probe)
		if outcome.Error == "" {
			continue
		}
		if l.Reached(outcome.End.Add(min(firstLoginRetry<<min(outcome.Failures-1, 10), loginLife))) {
			l.ask(probe)
		}
		if l.failed[t.Window] == nil {
			l.failed[t.Window] = map[*pass.Task]bool{}
		}
		l.failed[t.Window][t] = true
		return l.Blocker(cmp.Or(outcome.Reason, maintenance.HostUnreachable), pass.NodeSubject(probe.Host.Node),
			"The action %s could not run on node %s, so its task does not start: %s. The login is tried again.",
			probe.Action.ID, probe.Host.Node, outcome.Error)
	}
	return nil
}

func (l *Logins) ask(probe effect.ProbeLogin) {
	if !l.counted {
		l.counted = true
		for _, outcome := range l.Outcomes {
			if _, isProbe := outcome.Pending.(effect.ProbeLogin); isProbe {
				l.underWay++
			}
		}
	}
	if before := len(l.Result.Effects); l.underWay < effect.MaxProbes {
		l.Ask(probe)
		l.underWay += len(l.Result.Effects) - before
	}
}

// proven reports whether all the task's logins have worked of late, and has those tried that are not known to fail.
func (l *Logins) proven(t *pass.Task) bool {
	all := true
	for _, probe := range l.Needed(t) {
		outcome := l.Outcome(probe)
		if outcome.Error == "" && outcome.Effect != nil && l.Now.Sub(outcome.End) < loginLife {
			continue
		}
		if all = false; outcome.Error == "" {
			l.ask(probe)
		}
	}
	return all
}

// loginsWork keeps the order of the nodes: the others wait for this one's answer, and are tried meanwhile. A group's
// actions run on its first node.
func loginsWork(j *Judge, r *Request) *Refusal {
	lead := r.Unit[0]
	if blocker := j.Logins.Obstacle(lead); blocker != nil {
		blocker.Node = lead.Node
		return refuse(true, blocker)
	}
	if len(j.Logins.failed[lead.Window]) >= maxFailedLogins {
		return refuse(false, j.Blocker(maintenance.LoginRefused, lead.Window.Name(),
			"The login fails on %d nodes or more, so no other is tried. Mend what their tasks name, or :skip those.",
			maxFailedLogins))
	}
	if j.Logins.proven(lead) {
		return nil
	}
	for _, t := range r.Queue[:max(0, min(len(r.Queue), r.Slots.Free, loginsAhead))] {
		j.Logins.proven(t)
	}
	return &Refusal{}
}
