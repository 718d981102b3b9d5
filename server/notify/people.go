package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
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
	change, answer, err := gate.FindChange(ctx, n.client, m.to.URL, m.to.Secrets.Headers, m.events[0].Ticket)
	if err != nil || !answer.OK() {
		return answer, err
	}
	body, err := json.Marshal(map[string]string{
		"work_notes": serviceNowMarkup.ReplaceAllString(n.digest(ctx, m.events), "($1)"),
	})
	if err != nil {
		return nil, err
	}
	return n.client.Do(ctx, outbound.Request{
		Method: http.MethodPatch, URL: change.URL, Body: body, Headers: m.to.Secrets.Headers,
	})
}

var (
	jiraKey = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*-[0-9]+$`)
	// Version 2 of the API is the one that Cloud and Data Center share. Its comments are wiki markup,
	// which only this tag can switch back on.
	jiraMarkup = regexp.MustCompile(`(?i)\{(noformat)`)
)

func (n *Notifier) sendJira(ctx context.Context, m message) (*outbound.Response, error) {
	key := m.events[0].Ticket
	if !jiraKey.MatchString(key) {
		return nil, fmt.Errorf("%w: %q is not an issue key", gate.ErrNoSuchTicket, key)
	}
	target, err := url.JoinPath(m.to.URL, "rest/api/2/issue", key, "comment")
	if err != nil {
		return nil, err
	}
	body, err := json.Marshal(map[string]string{
		"body": "{noformat}\n" + jiraMarkup.ReplaceAllString(n.digest(ctx, m.events), "($1") + "\n{noformat}",
	})
	if err != nil {
		return nil, err
	}
	return n.client.Do(ctx, outbound.Request{URL: target, Body: body, Headers: m.to.Secrets.Headers})
}
