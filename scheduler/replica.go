package scheduler

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/provider"
	"github.com/drydock-k8s/drydock/store"
)

const (
	// pollInterval is how soon a change is noticed when its notification is lost or turned off.
	pollInterval = 500 * time.Millisecond
	// renewalsPerTTL leaves room for several renewals to fail before the term ends.
	renewalsPerTTL = 6
)

// replica is one registration of this process, from joining until its term ends.
type replica struct {
	Config
	id      string
	actions *action.Runner
	// provider adds and removes the nodes of windows that replace them.
	provider provider.Provider
	gates    *gate.Client
	hints    <-chan struct{}
	term     term
	loops    map[string]*loop
	// start runs a loop for as long as the term lasts.
	start func(store.Lease) *loop
}

func (r *replica) serve(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	r.term.ttl, r.term.cancel = r.LeaseTTL, cancel
	r.term.extend(time.Now())
	r.start = func(lease store.Lease) *loop { return r.startLoop(ctx, lease) }
	err := r.inTerm(ctx, func(ctx context.Context) error { return r.Store.Replicas.Join(ctx, r.id, r.LeaseTTL) })
	if err != nil {
		return err
	}
	var renewing sync.WaitGroup
	renewing.Go(func() { r.renew(ctx) })
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for ctx.Err() == nil {
		if err := r.inTerm(ctx, r.poll); errors.Is(err, store.ErrLeaseLost) {
			cancel(err)
		} else if err != nil && ctx.Err() == nil {
			r.Log.WarnContext(ctx, "the database did not answer the scheduler", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-r.hints:
		case <-poll.C:
		}
	}
	for _, l := range r.loops {
		l.stop()
	}
	clustersOwned.Set(0)
	renewing.Wait()
	return context.Cause(ctx)
}

func (r *replica) inTerm(ctx context.Context, do func(context.Context) error) error {
	ctx, cancel := r.term.bound(ctx)
	defer cancel()
	return do(ctx)
}

// renew runs apart from the polling, so that a slow query there cannot cost the leases.
func (r *replica) renew(ctx context.Context) {
	for {
		pause(ctx, min(r.LeaseTTL/renewalsPerTTL, time.Until(r.term.end())))
		if ctx.Err() != nil || r.term.check() != nil {
			return
		}
		sent := time.Now()
		attempt, cancel := context.WithTimeout(ctx, min(r.LeaseTTL/2, time.Until(r.term.end())))
		err := r.Store.Replicas.Renew(attempt, r.id, r.LeaseTTL)
		cancel()
		if err == nil {
			r.term.extend(sent)
		} else if errors.Is(err, store.ErrLeaseLost) {
			r.term.cancel(err)
		}
	}
}

func (r *replica) poll(ctx context.Context) error {
	// Wake-ups go first, since work waits for them. A loop that starts afterwards reads everything.
	wakeups, err := r.Store.Replicas.TakeWakeups(ctx, r.id)
	if err != nil {
		for _, l := range r.loops {
			l.inbox.everythingChanged()
		}
		return err
	}
	for _, wakeup := range wakeups {
		if l := r.loops[wakeup.Cluster]; l != nil {
			l.inbox.changed(wakeup.Window)
		}
	}
	return r.balance(ctx)
}

// balance runs a loop for each lease, and gives up the leases beyond the replica's even share.
func (r *replica) balance(ctx context.Context) error {
	leases, share, err := r.Store.Replicas.Balance(ctx, r.id)
	if err != nil {
		return err
	}
	owned := make(map[store.Lease]bool, len(leases))
	for _, lease := range leases {
		owned[lease] = true
	}
	for cluster, l := range r.loops {
		if !owned[l.lease] {
			l.stop()
			delete(r.loops, cluster)
		}
	}
	// Idle clusters are given up first, since moving one interrupts nothing.
	if len(leases) > share {
		idle := slices.DeleteFunc(slices.Clone(leases), r.atWork)
		busy := slices.DeleteFunc(leases, func(lease store.Lease) bool { return slices.Contains(idle, lease) })
		leases = slices.Concat(busy, idle)
	}
	for i, lease := range leases {
		l := r.loops[lease.Cluster]
		if i < share && l == nil {
			r.loops[lease.Cluster] = r.start(lease)
		} else if i >= share {
			if l != nil {
				l.stop()
				delete(r.loops, lease.Cluster)
			}
			err = errors.Join(err, r.Store.Owner(lease).Release(ctx))
		}
	}
	clustersOwned.Set(float64(len(r.loops)))
	return err
}

func (r *replica) atWork(lease store.Lease) bool {
	l := r.loops[lease.Cluster]
	return l != nil && l.atWork.Load()
}
