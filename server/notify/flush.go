package notify

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	"github.com/drydock-k8s/drydock/store"
)

const (
	sendTimeout = 15 * time.Second
	// lease outlasts a gathering and a send.
	lease = 20 * time.Second
	// gathering comes before each message to people. It is also what keeps to Slack's rate limit.
	gathering = time.Second
	maxBatch  = 1000
)

// message is what one request carries.
type message struct {
	to     *maintenance.Subscription
	id     string
	events []*maintenance.Event
}

type destination func(*Notifier, context.Context, message) (*outbound.Response, error)

var destinations = map[maintenance.Destination]destination{
	maintenance.ToWebhook:    (*Notifier).sendWebhook,
	maintenance.ToSlack:      (*Notifier).sendSlack,
	maintenance.ToServiceNow: (*Notifier).sendServiceNow,
	maintenance.ToJira:       (*Notifier).sendJira,
}

// flush sends a subscription's deliveries until none is due.
func (n *Notifier) flush(ctx context.Context, id string) error {
	for {
		to, err := store.GetDefinition[maintenance.Subscription](ctx, n.store, id)
		if _, deleted := errors.AsType[*maintenance.Error](err); deleted || err == nil && to.Disabled {
			return nil
		}
		if err != nil {
			return err
		}
		head, err := n.store.Deliveries.Claim(ctx, id, lease)
		if head == nil || err != nil {
			return err
		}
		if err := n.attempt(ctx, to, head); err != nil {
			return err
		}
	}
}

func (n *Notifier) attempt(ctx context.Context, to *maintenance.Subscription, head *maintenance.Delivery) error {
	batch, err := n.gather(ctx, to, head)
	if err != nil {
		return err
	}
	m := message{to: to, id: n.messageID(&head.Event)}
	for _, delivery := range batch {
		m.events = append(m.events, &delivery.Event)
	}
	answer, err := n.send(ctx, m)
	v := judge(to.Destination, head, answer, err)
	if v.state != maintenance.DeliveryDelivered && ctx.Err() == nil {
		n.log.WarnContext(ctx, "a delivery failed", "subscription", to.ID, "delivery", head.ID, "state", v.state,
			"result", v.result)
	}
	// A replica that is shutting down still records what it has sent.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), sendTimeout)
	defer cancel()
	if v.gone {
		if err := n.disable(ctx, to, v.result); err != nil {
			return err
		}
	}
	return n.store.Deliveries.Settle(ctx, batch, v.state, v.result, v.wait)
}

// gather adds to a message for people whatever else is pending, or whatever is for the same ticket.
func (n *Notifier) gather(
	ctx context.Context, to *maintenance.Subscription, head *maintenance.Delivery,
) ([]*maintenance.Delivery, error) {
	if to.Destination == maintenance.ToWebhook {
		return []*maintenance.Delivery{head}, nil
	}
	select {
	case <-time.After(gathering):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	more, err := n.store.Deliveries.After(ctx, head, maxBatch)
	more = slices.DeleteFunc(more, func(d *maintenance.Delivery) bool {
		return to.Destination.Ticketed() && d.Event.Ticket != head.Event.Ticket
	})
	batch := append([]*maintenance.Delivery{head}, more...)
	return batch[:fitting(batch)], err
}

func (n *Notifier) send(ctx context.Context, m message) (*outbound.Response, error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	return destinations[m.to.Destination](n, ctx, m)
}

// Test sends a made-up event, and says how that went.
func (n *Notifier) Test(
	ctx context.Context, to *maintenance.Subscription, actor, ticket string,
) (delivered bool, result string) {
	event := &maintenance.Event{
		Time: store.Now(), Type: maintenance.SubscriptionTest, Actor: actor, Subject: maintenance.NameOf(to),
		Ticket: ticket, Message: "This is a test of the subscription.",
	}
	answer, err := n.send(ctx, message{to: to, id: "test_" + rand.Text(), events: []*maintenance.Event{event}})
	return err == nil && answer.OK(), describe(answer, err)
}

// disable leaves alone a subscription that has been changed since it was read.
func (n *Notifier) disable(ctx context.Context, to *maintenance.Subscription, why string) error {
	return n.store.Transact(ctx, maintenance.SchedulerActor, func(w *store.Writer) error {
		stored, err := store.LockDefinition[maintenance.Subscription](ctx, w, to.ID)
		if err != nil || stored.Etag() != to.Etag() {
			return err
		}
		stored.Disabled = true
		w.Record(maintenance.Event{
			Type: maintenance.SubscriptionDisabled, Subject: maintenance.NameOf(stored),
			Message: "The subscription was disabled: " + why,
		})
		return w.Definitions.Update(ctx, stored)
	})
}
