package scheduler

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/provider"
	"github.com/drydock-k8s/drydock/internal/provider/clusterapi"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/probe"
	"github.com/drydock-k8s/drydock/store"
)

const (
	// maxFollowUps bounds the Kubernetes Events and clean-ups that wait to be sent. They are a
	// courtesy, so beyond that they are dropped.
	maxFollowUps    = 2000
	followUpTimeout = time.Minute
	evictionGrace   = time.Second
	forgetInterval  = 30 * time.Second
)

// effects is what a loop has set going, and what came of it.
type effects struct {
	outcomes map[effect.Key]effect.Outcome
	// running can stop the actions that are under way.
	running   map[effect.Key]context.CancelFunc
	followUps []effect.Effect
	following bool
	forgotAt  time.Time
}

// act starts a plan's effects, each in a goroutine of its own, and stops the actions that it no longer wants.
func (l *loop) act(ctx context.Context, result *planner.Result) {
	ours := &l.effects
	for key, cancel := range ours.running {
		if !result.Running[key] {
			cancel()
			delete(ours.running, key)
		}
	}
	now := store.Now()
	for _, e := range result.Effects {
		e = l.stamped(e)
		key, k := e.Key(), l.link
		ours.outcomes[key] = ours.outcomes[key].Started(e, now)
		effectCtx, cancel := context.WithCancel(ctx)
		if _, isRun := e.(effect.RunAction); isRun {
			ours.running[key] = cancel
		}
		l.tasks.Go(func() {
			defer cancel()
			answer := l.perform(effectCtx, k, e)
			ended := store.Now()
			countEffect(key.Kind, &answer)
			l.inbox.deliver(func() {
				ours.outcomes[key] = ours.outcomes[key].Ended(answer, ended)
				write, isWrite := e.(effect.WriteNode)
				if isWrite && write.Event != nil && ours.outcomes[key].Failures == 0 {
					l.followUp(ctx, []effect.Effect{effect.RecordEvent{Event: *write.Event}})
				}
			})
		})
	}
	if now.Sub(ours.forgotAt) > forgetInterval {
		ours.forgotAt = now
		maps.DeleteFunc(ours.outcomes, func(_ effect.Key, outcome effect.Outcome) bool { return outcome.Spent(now) })
	}
}

// perform carries out one effect. It runs outside the loop's goroutine.
func (l *loop) perform(ctx context.Context, k *link, e effect.Effect) effect.Answer {
	switch e := e.(type) {
	case effect.RunAction:
		return l.runAction(termContext{ctx, &l.term}, k, e)
	case effect.ProbeLogin:
		return probe.Try(ctx, e)
	case effect.AskProvider:
		obstacles, err := l.machines.provider.Obstacles(ctx)
		if err != nil {
			return effect.Answer{Error: clusterapi.Describe(err)}
		}
		return effect.Answer{Obstacles: obstacles}
	case effect.ReadGate:
		open, why := l.gates.Read(ctx, gate.Call{Gate: e.Gate, Window: e.Window, Cluster: l.lease.Cluster})
		if open {
			return effect.Answer{}
		}
		return effect.Answer{Error: cmp.Or(why, "it gave no reason")}
	}
	if k.broken != nil {
		return failed(k.broken)
	}
	ctx, cancel := l.term.bound(ctx)
	defer cancel()
	switch e := e.(type) {
	case effect.WriteNode:
		return l.writeNode(ctx, k, e)
	case effect.RemovePod:
		return l.removePod(ctx, k, e)
	case effect.LookAt:
		return l.look(ctx, k, e.Node)
	case effect.ReadLease:
		lease, err := k.client.ReadLease(ctx, e.Node)
		if err != nil {
			return failed(err)
		}
		return effect.Answer{Lease: lease}
	case effect.Replace:
		if e.Replacement.Undoing {
			return failed(k.client.UndoReplacement(ctx, l.Store.Installation(), e.Replacement))
		}
		replicas, err := k.client.Replace(ctx, l.Store.Installation(), e.Replacement)
		if err != nil {
			return failed(err)
		}
		return effect.Answer{Replicas: replicas}
	default:
		return effect.Answer{Error: "the scheduler knows no effect of kind " + e.Key().Kind}
	}
}

// failed turns an error, which may be nil, into an answer.
func failed(err error) effect.Answer {
	var declined *inventory.DeclinedError
	switch {
	case err == nil:
		return effect.Answer{}
	case errors.Is(err, inventory.ErrOutdated):
		return effect.Answer{Outdated: true}
	default:
		return effect.Answer{Error: kube.Describe(err), Declined: errors.As(err, &declined)}
	}
}

// removePod outlasts a hand-over by a moment. An eviction that is cut off after its budget has counted
// it, and before the pod is deleted, blocks that budget for two minutes.
func (l *loop) removePod(ctx context.Context, k *link, removal effect.RemovePod) effect.Answer {
	request, cancel := l.term.bound(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		pause(request, evictionGrace)
		cancel()
	})()
	if removal.Force {
		return effect.Answer{Eviction: k.client.Delete(request, removal.Pod, removal.Grace)}
	}
	return effect.Answer{Eviction: k.client.Evict(request, removal.Pod, removal.Grace)}
}

func (l *loop) writeNode(ctx context.Context, k *link, write effect.WriteNode) effect.Answer {
	if write.Background {
		ctx = kube.Background(ctx)
	}
	var node *inventory.Node
	var err error
	if len(write.Conditions) > 0 {
		node, err = k.client.SetConditions(ctx, l.Store.Installation(), write.Node, write.Conditions)
	} else {
		node, err = k.client.PatchNode(ctx, l.Store.Installation(), write.Node, write.Patch)
	}
	if err == nil {
		k.cache.Learn(node)
	}
	return failed(err)
}

func (l *loop) look(ctx context.Context, k *link, name string) effect.Answer {
	if name == "" {
		if err := k.client.CheckCredentials(ctx); err != nil {
			return failed(err)
		}
		version, err := k.client.ServerVersion(ctx)
		if err != nil {
			return failed(err)
		}
		return effect.Answer{Look: &inventory.Look{ServerVersion: version}}
	}
	look, err := k.client.Look(ctx, l.Store.Installation(), name)
	if err != nil {
		return failed(err)
	}
	if look.Node != nil {
		k.cache.Learn(look.Node)
	}
	return effect.Answer{Look: look}
}

func (l *loop) runAction(ctx context.Context, k *link, run effect.RunAction) effect.Answer {
	if traits := run.Action.Traits(); k.broken != nil && traits.OnNode && !traits.LogsIn {
		return failed(k.broken)
	}
	var last effect.Answer
	var tail string
	call, report := k.call(run), func(report action.Report) {
		if report.Tail != tail {
			tail = report.Tail
			l.runLogs.put(run, tail)
		}
		answer := effect.Answer{Error: report.Waiting, Accepted: report.Accepted, Result: report.Result}
		if answer.Error == last.Error && answer.Accepted == last.Accepted && answer.Result == last.Result {
			return
		}
		last = answer
		l.inbox.deliver(func() {
			outcome := l.effects.outcomes[run.Key()]
			outcome.Answer = answer
			l.effects.outcomes[run.Key()] = outcome
		})
	}
	nodes := l.provider
	if maintenance.OfProvider(run.Action.ID) {
		nodes = l.machines.provider
	}
	switch task := run.Task; {
	case task.Run.Phase == maintenance.PhaseProvision:
		nodes.Provision(ctx, call, provider.OrderOf(task), report)
	case task.Run.Phase == maintenance.PhaseMain && run.Window.Retires(task):
		nodes.Retire(ctx, call, report)
	default:
		l.actions.Run(ctx, call, report)
	}
	return last
}

func (k *link) call(run effect.RunAction) action.Call {
	call := action.Call{Action: run.Action, Window: run.Window, Task: run.Task, Nodes: run.Group}
	call.Restarted = run.Restarted
	if k.client != nil {
		call.Kube = k.client.Clientset()
	}
	return call
}
