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
	"github.com/drydock-k8s/drydock/scheduler/planner"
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
	outcomes map[planner.Key]planner.Outcome
	// running can stop the actions that are under way.
	running   map[planner.Key]context.CancelFunc
	followUps []planner.Effect
	following bool
	forgotAt  time.Time
}

// act starts a plan's effects, each in a goroutine of its own, and stops the actions that it no longer wants.
func (l *loop) act(ctx context.Context, result *planner.Result) {
	e := &l.effects
	for key, cancel := range e.running {
		if !result.Running[key] {
			cancel()
			delete(e.running, key)
		}
	}
	now := store.Now()
	for _, effect := range result.Effects {
		effect = l.stamped(effect)
		key, k := effect.Key(), l.link
		e.outcomes[key] = e.outcomes[key].Started(effect, now)
		effectCtx, cancel := context.WithCancel(ctx)
		if _, isRun := effect.(planner.RunAction); isRun {
			e.running[key] = cancel
		}
		l.tasks.Go(func() {
			defer cancel()
			answer := l.perform(effectCtx, k, effect)
			ended := store.Now()
			countEffect(key.Kind, &answer)
			l.inbox.deliver(func() {
				e.outcomes[key] = e.outcomes[key].Ended(answer, ended)
				write, isWrite := effect.(planner.WriteNode)
				if isWrite && write.Event != nil && e.outcomes[key].Failures == 0 {
					l.followUp(ctx, []planner.Effect{planner.RecordEvent{Event: *write.Event}})
				}
			})
		})
	}
	if now.Sub(e.forgotAt) > forgetInterval {
		e.forgotAt = now
		maps.DeleteFunc(e.outcomes, func(_ planner.Key, outcome planner.Outcome) bool { return outcome.Spent(now) })
	}
}

// perform carries out one effect. It runs outside the loop's goroutine.
func (l *loop) perform(ctx context.Context, k *link, effect planner.Effect) planner.Answer {
	switch effect := effect.(type) {
	case planner.RunAction:
		return l.runAction(termContext{ctx, &l.term}, k, effect)
	case planner.ReadGate:
		open, why := l.gates.Read(ctx, gate.Call{Gate: effect.Gate, Window: effect.Window, Cluster: l.lease.Cluster})
		if open {
			return planner.Answer{}
		}
		return planner.Answer{Error: cmp.Or(why, "it gave no reason")}
	}
	if k.broken != nil {
		return failed(k.broken)
	}
	ctx, cancel := l.term.bound(ctx)
	defer cancel()
	switch effect := effect.(type) {
	case planner.WriteNode:
		return l.writeNode(ctx, k, effect)
	case planner.RemovePod:
		return l.removePod(ctx, k, effect)
	case planner.LookAt:
		return l.look(ctx, k, effect.Node)
	case planner.ReadLease:
		lease, err := k.client.ReadLease(ctx, effect.Node)
		if err != nil {
			return failed(err)
		}
		return planner.Answer{Lease: lease}
	case planner.Replace:
		if effect.Replacement.Undoing {
			return failed(k.client.UndoReplacement(ctx, l.Store.Installation(), effect.Replacement))
		}
		replicas, err := k.client.Replace(ctx, l.Store.Installation(), effect.Replacement)
		if err != nil {
			return failed(err)
		}
		return planner.Answer{Replicas: replicas}
	default:
		return planner.Answer{Error: "the scheduler knows no effect of kind " + effect.Key().Kind}
	}
}

// failed turns an error, which may be nil, into an answer.
func failed(err error) planner.Answer {
	var declined *inventory.DeclinedError
	switch {
	case err == nil:
		return planner.Answer{}
	case errors.Is(err, inventory.ErrOutdated):
		return planner.Answer{Outdated: true}
	default:
		return planner.Answer{Error: kube.Describe(err), Declined: errors.As(err, &declined)}
	}
}

// removePod outlasts a hand-over by a moment. An eviction that is cut off after its budget has counted
// it, and before the pod is deleted, blocks that budget for two minutes.
func (l *loop) removePod(ctx context.Context, k *link, removal planner.RemovePod) planner.Answer {
	request, cancel := l.term.bound(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() {
		pause(request, evictionGrace)
		cancel()
	})()
	if removal.Force {
		return planner.Answer{Eviction: k.client.Delete(request, removal.Pod, removal.Grace)}
	}
	return planner.Answer{Eviction: k.client.Evict(request, removal.Pod, removal.Grace)}
}

func (l *loop) writeNode(ctx context.Context, k *link, write planner.WriteNode) planner.Answer {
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

func (l *loop) look(ctx context.Context, k *link, name string) planner.Answer {
	if name == "" {
		if err := k.client.CheckCredentials(ctx); err != nil {
			return failed(err)
		}
		version, err := k.client.ServerVersion(ctx)
		if err != nil {
			return failed(err)
		}
		return planner.Answer{Look: &inventory.Look{ServerVersion: version}}
	}
	look, err := k.client.Look(ctx, l.Store.Installation(), name)
	if err != nil {
		return failed(err)
	}
	if look.Node != nil {
		k.cache.Learn(look.Node)
	}
	return planner.Answer{Look: look}
}

func (l *loop) runAction(ctx context.Context, k *link, run planner.RunAction) planner.Answer {
	if k.broken != nil && run.Action.Traits().OnNode {
		return failed(k.broken)
	}
	var last planner.Answer
	call, report := k.call(run), func(report action.Report) {
		answer := planner.Answer{Error: report.Waiting, Accepted: report.Accepted, Result: report.Result}
		last = answer
		l.inbox.deliver(func() {
			outcome := l.effects.outcomes[run.Key()]
			outcome.Answer = answer
			l.effects.outcomes[run.Key()] = outcome
		})
	}
	switch task := run.Task; {
	case task.Run.Phase == maintenance.PhaseProvision:
		l.provider.Provision(ctx, call, provider.OrderOf(task), report)
	case task.Run.Phase == maintenance.PhaseMain && task.Kind == maintenance.NodeTask &&
		run.Window.Spec.Strategy.Replaces():
		// A rollback that puts a node back runs the phase ROLLBACK, so the main action can only be a retirement.
		l.provider.Retire(ctx, call, report)
	default:
		l.actions.Run(ctx, call, report)
	}
	return last
}

func (k *link) call(run planner.RunAction) action.Call {
	call := action.Call{Action: run.Action, Window: run.Window, Task: run.Task, Nodes: run.Group}
	if k.client != nil {
		call.Kube = k.client.Clientset()
	}
	return call
}
