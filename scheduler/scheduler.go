// Package scheduler takes windows through plan, drain and maintain. It shares the clusters out among
// the replicas, and runs one loop for each that it owns: observe, plan, commit, act.
//
// It is part of the service's insides, and carries no compatibility promise.
//
// A replica's leases all hang on one row, which it renews and which expires by the database's clock.
// Every commit checks that row and the lease's epoch, so a replica that has lost a cluster can store
// nothing for it. The cluster itself cannot check an epoch. There the replica stops on its own clock,
// a little before the row can expire, and gives each request a deadline no later than that. What is
// left is a request that had already reached the network: a write to a node is still refused by its
// version guard, but one eviction or one repeat of a webhook can arrive late.
package scheduler

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"time"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/action/kinds"
	"github.com/drydock-k8s/drydock/internal/action/reboot"
	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/provider/actions"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/store"
)

// DefaultLeaseTTL is how long a replica that has gone silent keeps its clusters.
const DefaultLeaseTTL = 15 * time.Second

const (
	rejoinDelay  = 500 * time.Millisecond
	leaveTimeout = 2 * time.Second
)

// Config is what a replica's scheduler needs.
type Config struct {
	Store *store.Store
	Log   *slog.Logger
	// Forecaster says in the notices to workloads' owners when their pods will move.
	Forecaster *forecaster.Forecaster
	// ExternalURL is where hooks can reach the API.
	ExternalURL string
	LeaseTTL    time.Duration
	Limits      kube.Limits
	Reboot      reboot.Config
}

// Run schedules until ctx ends, and then hands the replica's clusters over.
func Run(ctx context.Context, config Config) error {
	config.LeaseTTL = cmp.Or(config.LeaseTTL, DefaultLeaseTTL)
	runner := kinds.NewRunner(action.Config{
		Installation: config.Store.Installation(),
		ExternalURL:  config.ExternalURL,
		CallbackKey:  config.Store.Keys.SigningKey(action.CallbackPurpose),
	}, config.Reboot)
	gates := gate.NewClient(config.Store.Installation())
	hints := config.Store.Listen(ctx, store.WorkChannel)
	for {
		r := &replica{
			Config: config, id: rand.Text(), actions: runner, provider: actions.Provider{Runner: runner},
			gates: gates, hints: hints, loops: map[string]*loop{},
		}
		err := r.serve(ctx)
		leaveCtx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveTimeout)
		err = errors.Join(err, config.Store.Replicas.Leave(leaveCtx, r.id))
		cancel()
		if ctx.Err() != nil {
			return nil //nolint:nilerr // Leases that could not be handed over expire by themselves.
		}
		config.Log.WarnContext(ctx, "the scheduler has stopped, and joins again", "error", err)
		pause(ctx, rejoinDelay)
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
