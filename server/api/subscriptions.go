package api

import (
	"context"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/notify"
	"github.com/drydock-k8s/drydock/store"
)

type subscriptionService struct {
	v1.UnimplementedSubscriptionServiceServer
	definitions[maintenance.Subscription, *maintenance.Subscription, *v1.Subscription]
	notifier *notify.Notifier
}

func newSubscriptionService(db *store.Store, notifier *notify.Notifier) *subscriptionService {
	s := &subscriptionService{notifier: notifier}
	s.store, s.noun, s.toProto, s.fromProto = db, "subscription", subscriptionToProto, subscriptionFromProto
	s.confidential = true
	s.generate = func(sub *maintenance.Subscription) func(*v1.Subscription) {
		if sub.Destination != maintenance.ToWebhook || sub.Secrets.Secret != "" {
			return nil
		}
		sub.Secrets.Secret = outbound.NewSecret()
		return func(reply *v1.Subscription) { reply.Webhook.Secret = sub.Secrets.Secret }
	}
	return s
}

func (s *subscriptionService) CreateSubscription(
	ctx context.Context, req *v1.CreateSubscriptionRequest,
) (*v1.Subscription, error) {
	return s.create(ctx, req.GetSubscriptionId(), req.GetSubscription())
}

func (s *subscriptionService) GetSubscription(
	ctx context.Context, req *v1.GetSubscriptionRequest,
) (*v1.Subscription, error) {
	return s.get(ctx, req.GetName())
}

func (s *subscriptionService) ListSubscriptions(
	ctx context.Context, req *v1.ListSubscriptionsRequest,
) (*v1.ListSubscriptionsResponse, error) {
	subscriptions, next, err := s.list(ctx, req)
	return &v1.ListSubscriptionsResponse{Subscriptions: subscriptions, NextPageToken: next}, err
}

func (s *subscriptionService) UpdateSubscription(
	ctx context.Context, req *v1.UpdateSubscriptionRequest,
) (*v1.Subscription, error) {
	reply, err := s.update(ctx, req.GetSubscription(), req.GetUpdateMask())
	if err != nil || req.GetValidateOnly() {
		return reply, err
	}
	// This only shortens a wait, so its failure must not pass for the update's.
	_, _ = s.store.Write(ctx, store.Request{}, func(w *store.Writer) ([]byte, error) {
		return nil, w.Deliveries.RetryNow(ctx, maintenance.IDIn("subscriptions", reply.GetName()))
	})
	return reply, nil
}

func (s *subscriptionService) DeleteSubscription(
	ctx context.Context, req *v1.DeleteSubscriptionRequest,
) (*emptypb.Empty, error) {
	return commit(ctx, s.store, func(w *store.Writer) (*emptypb.Empty, error) {
		stored, err := s.lock(ctx, w, req.GetName(), req.GetEtag())
		if err != nil {
			return nil, err
		}
		w.Record(s.event(stored, "deleted", ""))
		return &emptypb.Empty{}, maintenance.FirstError(
			w.Definitions.Delete(ctx, stored), w.Deliveries.DropAll(ctx, stored.ID),
		)
	})
}

func (s *subscriptionService) TestSubscription(
	ctx context.Context, req *v1.TestSubscriptionRequest,
) (*v1.TestSubscriptionResponse, error) {
	to, err := getVisible[maintenance.Subscription](ctx, s.store, req.GetName())
	if err := maintenance.FirstError(err, maintenance.CheckText("ticket", req.GetTicket(), 250)); err != nil {
		return nil, err
	}
	if to.Destination.Ticketed() && req.GetTicket() == "" {
		return nil, maintenance.InvalidField("ticket", "",
			"is required, as the place for the test's note", "CHG0030001")
	}
	delivered, result := s.notifier.Test(ctx, to, auth.PrincipalOf(ctx).Name, req.GetTicket())
	return &v1.TestSubscriptionResponse{Delivered: delivered, Result: result}, nil
}

func (s *subscriptionService) ListDeliveries(
	ctx context.Context, req *v1.ListDeliveriesRequest,
) (*v1.ListDeliveriesResponse, error) {
	to, err := getVisible[maintenance.Subscription](ctx, s.store, req.GetParent())
	if err != nil {
		return nil, err
	}
	page, err := s.store.Deliveries.List(ctx, to.ID, queryOf(req))
	return &v1.ListDeliveriesResponse{Deliveries: each(page.Items, deliveryToProto), NextPageToken: page.Next}, err
}

func (s *subscriptionService) ResendDelivery(ctx context.Context, req *v1.ResendDeliveryRequest) (*v1.Delivery, error) {
	subscription, number, _ := strings.Cut(maintenance.IDIn("subscriptions", req.GetName()), "/deliveries/")
	id, err := strconv.ParseInt(number, 10, 64)
	if err != nil {
		return nil, maintenance.InvalidField("name", req.GetName(),
			"is not the name of a delivery", "subscriptions/audit/deliveries/42")
	}
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Delivery, error) {
		delivery, err := w.Deliveries.Resend(ctx, subscription, id)
		if err != nil {
			return nil, err
		}
		reply := deliveryToProto(delivery)
		w.Record(maintenance.Event{
			Type: maintenance.DeliveryResent, Subject: reply.GetName(),
			Message: "The delivery of " + reply.GetEvent().GetName() + " was queued again.",
		})
		return reply, nil
	})
}
