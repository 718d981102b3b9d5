package api

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

func subscriptionToProto(s *maintenance.Subscription) *v1.Subscription {
	m := definitionToProto[*v1.Subscription](s)
	system := &v1.Subscription_TicketSystem{Url: s.URL, Headers: outbound.HeaderNames(s.Secrets.Headers)}
	system.Oauth = oauthToProto(s.Secrets.OAuth)
	switch s.Destination {
	case maintenance.ToWebhook:
		m.Webhook = webhookToProto(&maintenance.Webhook{URL: s.URL}, s.Secrets)
	case maintenance.ToSlack:
		m.Slack = &v1.Subscription_Slack{}
	case maintenance.ToServiceNow:
		m.ServiceNow = system
	case maintenance.ToJira:
		m.Jira = system
	}
	return m
}

func subscriptionFromProto(sent *v1.Subscription, stored *maintenance.Subscription) (*maintenance.Subscription, error) {
	s := &maintenance.Subscription{
		Description: sent.GetDescription(), Filter: strings.TrimSpace(sent.GetFilter()), Disabled: sent.GetDisabled(),
		Namespaces: each(sent.GetNamespaces(), strings.TrimSpace),
	}
	var kinds []maintenance.Destination
	for kind, set := range map[maintenance.Destination]bool{
		maintenance.ToWebhook: sent.GetWebhook() != nil, maintenance.ToSlack: sent.GetSlack() != nil,
		maintenance.ToServiceNow: sent.GetServiceNow() != nil, maintenance.ToJira: sent.GetJira() != nil,
	} {
		if set {
			kinds = append(kinds, kind)
		}
	}
	if len(kinds) != 1 {
		return nil, maintenance.WrongField("subscription", `needs exactly one of webhook, slack, serviceNow `+
			`and jira; for example {"webhook": {"url": "https://ops.example/events"}}`)
	}
	s.Destination = kinds[0]
	// One service's credentials must not be carried over to another.
	var kept maintenance.WebhookSecrets
	if stored.Destination == s.Destination {
		kept = stored.Secrets
	}
	var err error
	switch field := string(s.Destination); s.Destination {
	case maintenance.ToWebhook:
		var hook *maintenance.Webhook
		hook, s.Secrets, err = webhookFromProto(sent.GetWebhook(), kept)
		s.URL = hook.URL
	case maintenance.ToSlack:
		s.Secrets.Secret = cmp.Or(strings.TrimSpace(sent.GetSlack().GetUrl()), kept.Secret)
		err = maintenance.BadField("slack.url", outbound.CheckURL(s.Secrets.Secret))
	default:
		system := cmp.Or(sent.GetServiceNow(), sent.GetJira())
		s.URL = strings.TrimSpace(system.GetUrl())
		s.Secrets.Headers, err = outbound.MergeHeaders(field+".headers", system.GetHeaders(), kept.Headers)
		err = cmp.Or(outbound.CheckPublicURL(field+".url", s.URL), err)
		err = cmp.Or(err, addOAuth(&s.Secrets, s.Destination, system.GetOauth(), kept.OAuth))
	}
	_, filterErr := store.ParseEventFilter(s.Filter)
	return s, maintenance.FirstError(err, filterErr, maintenance.CheckText("description", s.Description, 2000),
		maintenance.CheckNamespaces("namespaces", s.Namespaces))
}

func deliveryToProto(d *maintenance.Delivery) *v1.Delivery {
	m := &v1.Delivery{
		Name: fmt.Sprintf("subscriptions/%s/deliveries/%d", d.Subscription, d.ID), Event: eventToProto(&d.Event),
		State: enumToProto[v1.Delivery_State](d.State), Attempts: count(d.Attempts),
		Result: d.Result, AttemptTime: timeToProto(d.AttemptTime),
	}
	if d.State == maintenance.DeliveryPending && d.Attempts > 0 {
		m.RetryTime = timeToProto(d.DueTime)
	}
	return m
}
