package gate

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

const (
	// SilenceRenewal is how often [Client.Silence] must be called while there are tasks.
	SilenceRenewal = 4 * time.Minute
	// silenceLife is how long a silence outlasts a Drydock that has gone for good.
	silenceLife   = 15 * time.Minute
	silenceAuthor = "drydock"
)

// Silences is all the silences that one cluster should have.
type Silences struct {
	// Gate says where Alertmanager is.
	Gate    *maintenance.Gate
	Rule    maintenance.SilenceRule
	Cluster string
	// Tasks has the resource name of the task at work on each node.
	Tasks map[string]string
}

type silence struct {
	ID        string    `json:"id,omitzero"`
	Matchers  []matcher `json:"matchers"`
	StartsAt  time.Time `json:"startsAt"`
	EndsAt    time.Time `json:"endsAt"`
	CreatedBy string    `json:"createdBy"`
	Comment   string    `json:"comment"`
	Status    struct {
		State string `json:"state"`
	} `json:"status,omitzero"`
}

type matcher struct {
	Name    string `json:"name"`
	Value   string `json:"value"`
	IsRegex bool   `json:"isRegex"`
	IsEqual bool   `json:"isEqual"`
}

// Silence makes Alertmanager have these silences of the cluster's, and no others. It is safe to
// repeat: Alertmanager would duplicate a second create, so ours are first found by their comments.
func (c *Client) Silence(ctx context.Context, want Silences) error {
	existing, err := listSilences(ctx, c.http, want.Gate)
	if err != nil {
		return err
	}
	now, ours := time.Now(), fmt.Sprintf("Drydock %s, cluster %s: ", c.installation, want.Cluster)
	missing := map[string]silence{}
	for node, task := range want.Tasks {
		missing[ours+task] = silence{
			Matchers: matchersFor(&want.Rule, node), StartsAt: now, EndsAt: now.Add(silenceLife),
			CreatedBy: silenceAuthor, Comment: ours + task,
		}
	}
	for _, have := range existing {
		if have.CreatedBy != silenceAuthor || !strings.HasPrefix(have.Comment, ours) || have.Status.State == "expired" {
			continue
		}
		wanted, found := missing[have.Comment]
		if !found || !sameMatchers(have.Matchers, wanted.Matchers) {
			err = cmp.Or(c.sendSilence(ctx, want.Gate, http.MethodDelete, "silence/"+url.PathEscape(have.ID), nil), err)
			continue
		}
		delete(missing, have.Comment)
		if have.EndsAt.Sub(now) < silenceLife-SilenceRenewal/2 {
			// With its own start, the silence is extended in place.
			wanted.ID, wanted.StartsAt = have.ID, have.StartsAt
			err = cmp.Or(c.sendSilence(ctx, want.Gate, http.MethodPost, "silences", &wanted), err)
		}
	}
	for _, fresh := range missing {
		err = cmp.Or(c.sendSilence(ctx, want.Gate, http.MethodPost, "silences", &fresh), err)
	}
	return err
}

// matchersFor spares Drydock's own alerts, which are about the very task that is running.
func matchersFor(rule *maintenance.SilenceRule, node string) []matcher {
	matchers := []matcher{
		{Name: rule.NodeLabel, Value: node, IsEqual: true}, {Name: "alertname", Value: "Drydock.*", IsRegex: true},
	}
	for _, name := range slices.Sorted(maps.Keys(rule.Labels)) {
		matchers = append(matchers, matcher{Name: name, Value: rule.Labels[name], IsEqual: true})
	}
	return matchers
}

func sameMatchers(a, b []matcher) bool {
	return len(a) == len(b) && !slices.ContainsFunc(b, func(m matcher) bool { return !slices.Contains(a, m) })
}

func listSilences(ctx context.Context, client *outbound.Client, gate *maintenance.Gate) ([]silence, error) {
	base, err := alertmanagerAPI(gate, "silences")
	if err != nil {
		return nil, err
	}
	answer, err := getAPI(ctx, client, gate, base, "/api/v2/silences", url.Values{})
	if err != nil {
		return nil, err
	}
	if !answer.OK() {
		return nil, errors.New(answer.Summary())
	}
	var silences []silence
	if json.Unmarshal(answer.Body, &silences) != nil {
		return nil, fmt.Errorf("%s does not answer as Alertmanager does", answer.Host)
	}
	return silences, nil
}

func (c *Client) sendSilence(
	ctx context.Context, gate *maintenance.Gate, method, path string, body *silence,
) (err error) {
	request := outbound.Request{Method: method, Headers: gate.Secrets.Headers}
	if request.URL, err = alertmanagerAPI(gate, path); err != nil {
		return err
	}
	if body != nil {
		if request.Body, err = json.Marshal(body); err != nil {
			return fmt.Errorf("encode a silence: %w", err)
		}
	}
	answer, err := c.http.Do(ctx, request)
	if err != nil {
		return err
	}
	if !answer.OK() {
		return fmt.Errorf("%s: %s", answer.Summary(), answer.Excerpt(maintenance.MessageLimit))
	}
	return nil
}

// alertmanagerAPI allows for a gate whose URL already ends in the path of the alerts.
func alertmanagerAPI(gate *maintenance.Gate, path string) (string, error) {
	target, err := url.Parse(gate.Alertmanager.URL)
	if err != nil {
		return "", errors.New("the URL is malformed")
	}
	target.Path = strings.TrimSuffix(target.Path, "/api/v2/alerts")
	return target.JoinPath("/api/v2", path).String(), nil
}

// alert is one that is firing.
type alert struct {
	Labels map[string]string `json:"labels"`
	Status struct {
		SilencedBy []string `json:"silencedBy"`
	} `json:"status"`
}

// unsilenced drops the alerts that someone has silenced. Drydock's own silences do not count, or a
// node that its patch has broken would pass its gate.
func unsilenced(ctx context.Context, client *outbound.Client, gate *maintenance.Gate, alerts []alert) ([]alert, error) {
	if !slices.ContainsFunc(alerts, func(a alert) bool { return len(a.Status.SilencedBy) > 0 }) {
		return alerts, nil
	}
	silences, err := listSilences(ctx, client, gate)
	theirs := map[string]bool{}
	for i := range silences {
		theirs[silences[i].ID] = silences[i].CreatedBy != silenceAuthor
	}
	return slices.DeleteFunc(alerts, func(a alert) bool {
		return slices.ContainsFunc(a.Status.SilencedBy, func(id string) bool { return theirs[id] })
	}), err
}
