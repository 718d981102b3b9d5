package api

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

func webhookToProto(hook *maintenance.Webhook, secrets maintenance.WebhookSecrets) *v1.Webhook {
	if hook == nil {
		return nil
	}
	return &v1.Webhook{Url: hook.URL, Headers: headerNames(secrets.Headers)}
}

// webhookFromProto keeps each stored secret that was sent back empty, as a read shows it.
func webhookFromProto(sent *v1.Webhook, stored maintenance.WebhookSecrets) (*maintenance.Webhook, maintenance.WebhookSecrets, error) {
	hook := &maintenance.Webhook{URL: strings.TrimSpace(sent.GetUrl())}
	headers, err := mergeHeaders("webhook.headers", sent.GetHeaders(), stored.Headers)
	secrets := maintenance.WebhookSecrets{Secret: cmp.Or(strings.TrimSpace(sent.GetSecret()), stored.Secret), Headers: headers}
	if err == nil && secrets.Secret != "" {
		err = maintenance.BadField("webhook.secret", outbound.CheckSecret(secrets.Secret))
	}
	return hook, secrets, maintenance.FirstError(checkURL("webhook.url", hook.URL), err)
}

// generateSecret gives a webhook that has none a secret, and returns it. Otherwise it returns "".
func generateSecret(hook *maintenance.Webhook, secrets *maintenance.WebhookSecrets) string {
	if hook == nil || secrets.Secret != "" {
		return ""
	}
	secrets.Secret = outbound.NewSecret()
	return secrets.Secret
}

func headerNames(headers map[string]string) map[string]string {
	names := make(map[string]string, len(headers))
	for name := range headers {
		names[name] = ""
	}
	return names
}

func mergeHeaders(field string, sent, stored map[string]string) (map[string]string, error) {
	merged := make(map[string]string, len(sent))
	for name, value := range sent {
		merged[name] = cmp.Or(value, stored[name])
	}
	if err := outbound.CheckHeaders(merged); err != nil {
		return nil, maintenance.BadField(field, err)
	}
	for name, value := range merged {
		if value == "" {
			return nil, maintenance.WrongField(field, "has no value for "+name+"; reads leave the values out, so give it again")
		}
	}
	return merged, nil
}

// checkURL also refuses credentials in a URL, which is stored in clear and shown to viewers.
func checkURL(field, text string) error {
	if err := outbound.CheckURL(text); err != nil {
		return maintenance.BadField(field, err)
	}
	if parsed, err := url.Parse(text); err == nil && parsed.User != nil {
		return maintenance.WrongField(field, `holds credentials, which viewers could read; put them in headers, as {"Authorization": "Basic ..."}`)
	}
	return nil
}

// inField says which field a refusal is about.
func inField(field string, err error) error {
	refusal := (*maintenance.Error)(nil)
	if !errors.As(err, &refusal) {
		return err
	}
	placed := *refusal
	placed.Field, placed.Message = field, field+": "+refusal.Message
	return &placed
}
