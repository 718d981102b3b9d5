package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

var (
	jiraKey = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]*-[0-9]+$`)
	// Version 2 of the API is the one that Cloud and Data Center share. Its comments are wiki markup,
	// which only this tag can switch back on.
	jiraMarkup = regexp.MustCompile(`(?i)\{(noformat)`)
	// Service Management shows a comment to customers unless it has this property. Other projects ignore it.
	jiraInternal = json.RawMessage(`[{"key": "sd.public.comment", "value": {"internal": true}}]`)
	// The second is for an account that has to solve a CAPTCHA.
	jiraLoginRefused = regexp.MustCompile(`AUTHENTICATED_FAILED|AUTHENTICATION_DENIED`)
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
	body, err := json.Marshal(map[string]any{
		"body":       "{noformat}\n" + jiraMarkup.ReplaceAllString(n.digest(ctx, m.events), "($1") + "\n{noformat}",
		"properties": jiraInternal,
	})
	if err != nil {
		return nil, err
	}
	answer, err := n.client.Do(ctx, outbound.Request{
		URL: target, Body: body, Headers: m.to.Secrets.Headers, OAuth: m.to.Secrets.OAuth,
	})
	if err != nil || answer.OK() {
		return answer, err
	}
	// Jira takes a caller whose login fails for a stranger, and answers as if the issue did not exist.
	reason := jiraLoginRefused.FindString(strings.Join(answer.Header.Values("X-Seraph-LoginReason"), " "))
	if reason != "" {
		return nil, fmt.Errorf("%s refused the login (%s); the token may have expired, so give the subscription "+
			"a new one", answer.Host, reason)
	}
	return answer, nil
}
