// Package notify delivers events to subscribers.
//
// The transaction of an event stores a delivery for each subscription that wants it, and a River job
// for that subscription. The job leases the oldest pending delivery and works on from there. A
// subscription therefore gets its events in order, and one that is down keeps a single job waiting.
// A delivery is marked only after it was sent, so a crash repeats it and never loses it.
package notify

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/drydock-k8s/drydock/internal/outbound"
	"github.com/drydock-k8s/drydock/store"
)

const (
	tickPeriod   = 2 * time.Second
	tickTimeout  = 30 * time.Second
	forgetPeriod = time.Hour
)

// Config is what a Notifier needs.
type Config struct {
	// ExternalURL is where people reach the API, for links.
	ExternalURL string
	// AdvanceNotice is how long before its start a window is announced. Zero announces none.
	AdvanceNotice time.Duration
}

// Notifier is one replica's share in sending deliveries.
type Notifier struct {
	config Config
	store  *store.Store
	log    *slog.Logger
	client *outbound.Client
}

// New returns a Notifier that sends nothing but tests until it is run.
func New(s *store.Store, log *slog.Logger, config Config) *Notifier {
	return &Notifier{config: config, store: s, log: log, client: outbound.NewClient()}
}

// Run sends deliveries and gives advance notice until ctx ends. The queue starts with the first
// subscription, so that an installation without any does not pay for it.
func (n *Notifier) Run(ctx context.Context) {
	var stopSenders func()
	var forgotten time.Time
	for failing := false; ; {
		subscribed, err := n.tick(ctx, &forgotten)
		if subscribed && stopSenders == nil {
			var startErr error
			stopSenders, startErr = n.store.StartSenders(ctx, n.log, n.flush)
			err = errors.Join(err, startErr)
		}
		if err != nil && !failing && ctx.Err() == nil {
			n.log.WarnContext(ctx, "notifications wait for the database", "error", err)
		}
		failing = err != nil
		select {
		case <-time.After(tickPeriod):
		case <-ctx.Done():
			if stopSenders != nil {
				stopSenders()
			}
			return
		}
	}
}

func (n *Notifier) tick(ctx context.Context, forgotten *time.Time) (subscribed bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, tickTimeout)
	defer cancel()
	subscribed, err = n.store.ReviveSenders(ctx)
	if err == nil && n.config.AdvanceNotice > 0 {
		err = n.store.AnnounceUpcoming(ctx, n.config.AdvanceNotice)
	}
	if err == nil && time.Since(*forgotten) > forgetPeriod {
		*forgotten, err = time.Now(), n.store.ForgetDeliveries(ctx)
	}
	return subscribed, err
}
