package api

import (
	"strings"

	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func gateToProto(g *maintenance.Gate) *v1.Gate {
	m, headers := definitionToProto[*v1.Gate](g), outbound.HeaderNames(g.Secrets.Headers)
	m.Webhook = webhookToProto(g.Webhook, g.Secrets)
	if g.Prometheus != nil {
		m.Prometheus.Headers = headers
	}
	if g.Alertmanager != nil {
		m.Alertmanager.Headers = headers
	}
	if g.ServiceNow != nil {
		m.ServiceNow.Headers, m.ServiceNow.Oauth = headers, oauthToProto(g.Secrets.OAuth)
	}
	return m
}

func gateFromProto(sent *v1.Gate, stored *maintenance.Gate) (*maintenance.Gate, error) {
	g := valueOf[maintenance.Gate](sent)
	problems := []error{maintenance.CheckText("description", g.Description, 2000)}
	var err error
	if hook := sent.GetWebhook(); hook != nil {
		g.Webhook, g.Secrets, err = webhookFromProto(hook, stored.Secrets)
		problems = append(problems, err)
	}
	endpoint := func(kind string, url *string, headers map[string]string) {
		*url = strings.TrimSpace(*url)
		g.Secrets.Headers, err = outbound.MergeHeaders(kind+".headers", headers, stored.Secrets.Headers)
		problems = append(problems, outbound.CheckPublicURL(kind+".url", *url), err)
	}
	if g.Prometheus != nil {
		endpoint("prometheus", &g.Prometheus.URL, sent.GetPrometheus().GetHeaders())
	}
	if g.Alertmanager != nil {
		endpoint("alertmanager", &g.Alertmanager.URL, sent.GetAlertmanager().GetHeaders())
	}
	if g.ServiceNow != nil {
		endpoint("serviceNow", &g.ServiceNow.URL, sent.GetServiceNow().GetHeaders())
		problems = append(problems,
			addOAuth(&g.Secrets, maintenance.ToServiceNow, sent.GetServiceNow().GetOauth(), stored.Secrets.OAuth))
	}
	return g, maintenance.FirstError(append(problems, gate.Check(g))...)
}
