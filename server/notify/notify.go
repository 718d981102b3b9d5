// Package notify delivers events to subscribers.
//
// The transaction of an event stores a delivery for each subscription that wants it. A sender, on any
// replica, leases a subscription's oldest pending delivery and works on from there. A subscription
// therefore gets its events in order, and one that is down delays no other.
// A delivery is marked only after it was sent, so a crash repeats it and never loses it.
package notify

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/scheduler/planner/forecast"
	"github.com/drydock-k8s/drydock/store"
)

const (
	// sendPoll is how soon a retry, or a delivery whose notification was lost, is found to be due.
	sendPoll = 500 * time.Millisecond
	// stopWithin is how long a replica that shuts down waits for its senders to record their attempts.
	stopWithin   = 3 * time.Second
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
	// Forecaster says in the notice when the window will be done.
	Forecaster *forecaster.Forecaster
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

// Run sends deliveries and gives advance notice until ctx ends.
func (n *Notifier) Run(ctx context.Context) {
	var workers sync.WaitGroup
	workers.Go(func() { n.keepHouse(ctx) })
	n.dispatch(ctx, &workers)
	// An attempt that goes unrecorded is repeated once its lease has run out.
	grace, stopped := context.WithTimeout(context.WithoutCancel(ctx), stopWithin)
	go func() { workers.Wait(); stopped() }()
	<-grace.Done()
}

// dispatch keeps one sender at work for each subscription that has a delivery due.
func (n *Notifier) dispatch(ctx context.Context, senders *sync.WaitGroup) {
	var busy sync.Map
	var hints <-chan struct{}
	for failing := false; ctx.Err() == nil; {
		query, cancel := context.WithTimeout(ctx, tickTimeout)
		due, err := n.store.Deliveries.DueSubscriptions(query)
		cancel()
		failing = n.warnOnce(ctx, failing, err)
		if len(due) > 0 && hints == nil {
			// Listening takes a connection, which an installation without subscriptions is spared.
			hints = n.store.Listen(ctx, store.DeliveryChannel)
		}
		for _, id := range due {
			if _, taken := busy.LoadOrStore(id, true); taken {
				continue
			}
			senders.Go(func() {
				defer busy.Delete(id)
				if err := n.flush(ctx, id); err != nil && ctx.Err() == nil {
					n.log.WarnContext(ctx, "deliveries wait for the database", "subscription", id, "error", err)
					pause(ctx, tickPeriod, nil)
				}
			})
		}
		pause(ctx, sendPoll, hints)
	}
}

// keepHouse gives advance notice, and forgets old deliveries.
func (n *Notifier) keepHouse(ctx context.Context) {
	var forgotten time.Time
	for failing := false; ctx.Err() == nil; pause(ctx, tickPeriod, nil) {
		var err error
		query, cancel := context.WithTimeout(ctx, tickTimeout)
		if n.config.AdvanceNotice > 0 {
			err = n.announce(query, n.config.AdvanceNotice)
		}
		if err == nil && time.Since(forgotten) > forgetPeriod {
			forgotten, err = time.Now(), n.store.Deliveries.DropOld(query)
		}
		cancel()
		failing = n.warnOnce(ctx, failing, err)
	}
}

// announce gives notice of the windows that start within lead, with their forecasts.
func (n *Notifier) announce(ctx context.Context, lead time.Duration) error {
	if due, err := n.store.Windows.AnyUpcoming(ctx, lead); err != nil || !due {
		return err
	}
	var forecasts forecaster.Forecasts
	// The notice goes out with a forecast or without.
	_ = n.config.Forecaster.Try(ctx, nil, func(fleet *maintenance.Fleet) {
		forecasts = forecast.Run(fleet, store.Now())
	})
	return n.store.Windows.AnnounceUpcoming(ctx, lead, forecasts)
}

// warnOnce logs the first of a series of errors, and reports whether there is one.
func (n *Notifier) warnOnce(ctx context.Context, failing bool, err error) bool {
	if err != nil && !failing && ctx.Err() == nil {
		n.log.WarnContext(ctx, "notifications wait for the database", "error", err)
	}
	return err != nil
}

func pause(ctx context.Context, d time.Duration, hints <-chan struct{}) {
	select {
	case <-ctx.Done():
	case <-hints:
	case <-time.After(d):
	}
}
