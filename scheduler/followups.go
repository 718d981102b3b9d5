package scheduler

import (
	"context"
	"errors"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// followUp queues effects that nothing waits for. They go one at a time, at low priority.
func (l *loop) followUp(ctx context.Context, more []effect.Effect) {
	ours, k := &l.effects, l.link
	for _, e := range more {
		if finish, ok := e.(effect.FinishRun); ok && finish.Action.Traits().LogsIn {
			// It costs the API server nothing, and a host that is down must not hold up the others.
			l.tasks.Go(func() { l.tryFollowUp(ctx, k, e) })
		} else if len(ours.followUps) < maxFollowUps {
			ours.followUps = append(ours.followUps, e)
		}
	}
	if ours.following || len(ours.followUps) == 0 || k.broken != nil {
		return
	}
	batch := ours.followUps
	ours.followUps, ours.following = nil, true
	l.tasks.Go(func() {
		for _, e := range batch {
			l.tryFollowUp(ctx, k, e)
		}
		l.inbox.deliver(func() {
			ours.following = false
			l.followUp(ctx, nil)
		})
	})
}

func (l *loop) tryFollowUp(ctx context.Context, k *link, e effect.Effect) {
	if err := l.performFollowUp(ctx, k, e); err != nil && ctx.Err() == nil {
		l.log.DebugContext(ctx, "a follow-up failed", "kind", e.Key().Kind, "error", err)
	}
}

func (l *loop) performFollowUp(ctx context.Context, k *link, e effect.Effect) error {
	ctx, cancel := context.WithTimeout(kube.Background(ctx), followUpTimeout)
	defer cancel()
	switch e := e.(type) {
	case effect.RecordEvent:
		return k.client.RecordEvent(ctx, e.Event)
	case effect.FinishRun:
		return l.actions.Finish(ctx, k.call(e.RunAction))
	default:
		return errors.ErrUnsupported
	}
}
