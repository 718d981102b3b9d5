package notify

import (
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")

func (n *Notifier) sendSlack(ctx context.Context, m message) (*outbound.Response, error) {
	body, err := json.Marshal(map[string]any{
		"text": slackEscaper.Replace(n.digest(ctx, m.events)), "mrkdwn": false, "unfurl_links": false,
		"unfurl_media": false,
	})
	if err != nil {
		return nil, err
	}
	return n.client.Do(ctx, outbound.Request{URL: m.to.Secrets.Secret, Body: body})
}

// ServiceNow renders what stands between [code] tags as HTML, and runs a value that starts with
// "javascript:". A note always starts with a time.
var serviceNowMarkup = regexp.MustCompile(`(?i)\[(/?code)\]`)

func (n *Notifier) sendServiceNow(ctx context.Context, m message) (*outbound.Response, error) {
	instance := gate.ServiceNow{Client: n.client, URL: m.to.URL, Secrets: m.to.Secrets}
	change, answer, err := instance.FindChange(ctx, m.events[0].Ticket)
	if err != nil || !answer.OK() {
		return answer, err
	}
	body, err := json.Marshal(map[string]string{
		"work_notes": serviceNowMarkup.ReplaceAllString(n.digest(ctx, m.events), "($1)"),
	})
	if err != nil {
		return nil, err
	}
	return instance.Do(ctx, outbound.Request{Method: http.MethodPatch, URL: change.URL, Body: body})
}
