package api

import (
	"strings"

	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func gateToProto(g *maintenance.Gate) *v1.Gate {
	message := &v1.Gate{
		Name: maintenance.NameOf(g), Description: g.Description, Webhook: webhookToProto(g.Webhook, g.Secrets),
		OpenFor: durationToProto(g.OpenFor), Interval: durationToProto(g.Interval),
		CreateTime: timeToProto(g.CreateTime), UpdateTime: timeToProto(g.UpdateTime), Etag: g.Etag(),
	}
	if p := g.Prometheus; p != nil {
		message.Prometheus = &v1.Gate_Prometheus{
			Url: p.URL, Query: p.Query, OpenWhenEmpty: p.OpenWhenEmpty,
			Headers: outbound.HeaderNames(g.Secrets.Headers),
		}
	}
	if a := g.Alertmanager; a != nil {
		message.Alertmanager = &v1.Gate_Alertmanager{
			Url: a.URL, Matchers: a.Matchers, Headers: outbound.HeaderNames(g.Secrets.Headers),
		}
	}
	if n := g.ServiceNow; n != nil {
		message.ServiceNow = &v1.Gate_ServiceNow{Url: n.URL, Headers: outbound.HeaderNames(g.Secrets.Headers)}
	}
	return message
}

func gateFromProto(sent *v1.Gate, stored *maintenance.Gate) (*maintenance.Gate, error) {
	g := &maintenance.Gate{
		Description: sent.GetDescription(), OpenFor: sent.GetOpenFor().AsDuration(),
		Interval: sent.GetInterval().AsDuration(),
	}
	problems := []error{maintenance.CheckText("description", g.Description, 2000)}
	var err error
	if hook := sent.GetWebhook(); hook != nil {
		g.Webhook, g.Secrets, err = webhookFromProto(hook, stored.Secrets)
		problems = append(problems, err)
	}
	if p := sent.GetPrometheus(); p != nil {
		g.Prometheus = &maintenance.PrometheusGate{
			URL: strings.TrimSpace(p.GetUrl()), Query: p.GetQuery(), OpenWhenEmpty: p.GetOpenWhenEmpty(),
		}
		g.Secrets.Headers, err = outbound.MergeHeaders("prometheus.headers", p.GetHeaders(), stored.Secrets.Headers)
		problems = append(problems, outbound.CheckPublicURL("prometheus.url", g.Prometheus.URL), err)
	}
	if a := sent.GetAlertmanager(); a != nil {
		g.Alertmanager = &maintenance.AlertmanagerGate{URL: strings.TrimSpace(a.GetUrl()), Matchers: a.GetMatchers()}
		g.Secrets.Headers, err = outbound.MergeHeaders("alertmanager.headers", a.GetHeaders(), stored.Secrets.Headers)
		problems = append(problems, outbound.CheckPublicURL("alertmanager.url", g.Alertmanager.URL), err)
	}
	if n := sent.GetServiceNow(); n != nil {
		g.ServiceNow = &maintenance.ServiceNowGate{URL: strings.TrimSpace(n.GetUrl())}
		g.Secrets.Headers, err = outbound.MergeHeaders("serviceNow.headers", n.GetHeaders(), stored.Secrets.Headers)
		problems = append(problems, outbound.CheckPublicURL("serviceNow.url", g.ServiceNow.URL), err)
	}
	return g, maintenance.FirstError(append(problems, gate.Check(g))...)
}
