package api

import (
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func webhookToProto(hook *maintenance.Webhook, secrets maintenance.WebhookSecrets) *v1.Webhook {
	if hook == nil {
		return nil
	}
	return &v1.Webhook{Url: hook.URL, Headers: outbound.HeaderNames(secrets.Headers)}
}

// webhookFromProto keeps each stored secret that was sent back empty, as a read shows it.
func webhookFromProto(
	sent *v1.Webhook, stored maintenance.WebhookSecrets,
) (*maintenance.Webhook, maintenance.WebhookSecrets, error) {
	return outbound.Webhook{URL: sent.GetUrl(), Secret: sent.GetSecret(), Headers: sent.GetHeaders()}.Split(stored)
}
