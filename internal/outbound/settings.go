package outbound

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Webhook has the fields of the API's message of that name.
type Webhook struct {
	URL     string            `json:"url"`
	Secret  string            `json:"secret"`
	Headers map[string]string `json:"headers"`
}

// Split checks a webhook, and sets its secrets apart. It keeps each that was sent back empty, as a read shows it.
func (w Webhook) Split(kept maintenance.WebhookSecrets) (*maintenance.Webhook, maintenance.WebhookSecrets, error) {
	hook := &maintenance.Webhook{URL: strings.TrimSpace(w.URL)}
	headers, err := MergeHeaders("webhook.headers", w.Headers, kept.Headers)
	secrets := maintenance.WebhookSecrets{Secret: cmp.Or(strings.TrimSpace(w.Secret), kept.Secret), Headers: headers}
	if err == nil && secrets.Secret != "" {
		err = maintenance.BadField("webhook.secret", CheckSecret(secrets.Secret))
	}
	return hook, secrets, cmp.Or(CheckPublicURL("webhook.url", hook.URL), err)
}

// HeaderNames leaves out the values.
func HeaderNames(headers map[string]string) map[string]string {
	names := make(map[string]string, len(headers))
	for name := range headers {
		names[name] = ""
	}
	return names
}

// MergeHeaders checks the headers that were sent, and gives each empty one the value that it had.
func MergeHeaders(field string, sent, kept map[string]string) (map[string]string, error) {
	merged := make(map[string]string, len(sent))
	for name, value := range sent {
		merged[name] = cmp.Or(value, kept[name])
	}
	if err := CheckHeaders(merged); err != nil {
		return nil, maintenance.BadField(field, err)
	}
	for name, value := range merged {
		if value == "" {
			problem := "has no value for " + name + "; reads leave the values out, so give it again"
			return nil, maintenance.WrongField(field, problem)
		}
	}
	return merged, nil
}

// CheckPublicURL is CheckURL for one that is stored in clear and shown to viewers, and so may contain no credentials.
func CheckPublicURL(field, text string) error {
	if err := CheckURL(text); err != nil {
		return maintenance.BadField(field, err)
	}
	if parsed, err := url.Parse(text); err == nil && parsed.User != nil {
		return maintenance.WrongField(field,
			`holds credentials, which viewers could read; put them in headers, as {"Authorization": "Basic ..."}`)
	}
	return nil
}
