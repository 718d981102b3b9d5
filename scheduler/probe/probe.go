// Package probe tries the logins that the planner asks for, in the loop and for a preflight.
package probe

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/action/kinds"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

const (
	timeout = 2 * time.Minute
	// sampleTimeout covers a whole sample. It outlasts a connection's, so that a host that is silent is named.
	sampleTimeout = 15 * time.Second
)

// Try makes one login.
func Try(ctx context.Context, login effect.ProbeLogin) effect.Answer {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if err := kinds.Probe(ctx, login.Action, login.Host); err != nil {
		return effect.Answer{Error: err.Error(), Reason: action.ReasonOf(err)}
	}
	return effect.Answer{}
}

// Sample tries logins for a short while, and returns the outcomes of those that got their answer.
func Sample(ctx context.Context, logins []effect.ProbeLogin) map[effect.Key]effect.Outcome {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	outcomes := map[effect.Key]effect.Outcome{}
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(effect.MaxProbes)
	for _, login := range logins {
		group.Go(func() error {
			started := effect.Outcome{}.Started(login, time.Now())
			if answer := Try(ctx, login); ctx.Err() == nil {
				mu.Lock()
				defer mu.Unlock()
				outcomes[login.Key()] = started.Ended(answer, time.Now())
			}
			return nil
		})
	}
	_ = group.Wait() // None fails.
	return outcomes
}
