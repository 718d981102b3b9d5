// Package webhook is the kind of action that sends a signed request to an admin's endpoint.
package webhook

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

// Kind declares it. A webhook runs once however many nodes it is for, and after a 202 it reports by itself.
var Kind = action.Kind{Name: "webhook", Run: run, Define: define, Show: show, Generate: generate}

var client = outbound.NewClient()

func define(sent, kept maintenance.Document) (settings, secrets any, err error) {
	var hook outbound.Webhook
	var old maintenance.WebhookSecrets
	if err := cmp.Or(sent.Into(&hook), kept.Into(&old)); err != nil {
		return nil, nil, err
	}
	return hook.Split(old)
}

func show(a *maintenance.Action) any {
	hook, _ := stored(a) // What does not decode is shown as empty, so that it can be defined again.
	return outbound.Webhook{URL: hook.URL, Headers: outbound.HeaderNames(hook.Headers)}
}

func generate(a *maintenance.Action) any {
	if a.Secrets["secret"] != nil {
		return nil
	}
	a.Secrets["secret"] = outbound.NewSecret()
	return maintenance.Document{"secret": a.Secrets["secret"]}
}

func stored(a *maintenance.Action) (hook outbound.Webhook, err error) {
	err = cmp.Or(a.Settings.Into(&hook), a.Secrets.Into(&hook))
	return hook, err
}

type message struct {
	Window      string                 `json:"window"`
	Task        string                 `json:"task"`
	Cluster     string                 `json:"cluster"`
	Node        string                 `json:"node"`
	Nodes       []string               `json:"nodes,omitempty"`
	Attempt     int                    `json:"attempt"`
	Parameters  map[string]string      `json:"parameters"`
	Outputs     map[string]string      `json:"outputs,omitempty"`
	CompleteURL string                 `json:"completeUrl"`
	ShutdownURL string                 `json:"shutdownUrl,omitzero"`
	Ticket      string                 `json:"ticket"`
	ChangeType  maintenance.ChangeType `json:"changeType"`
	Kind        maintenance.TaskKind   `json:"kind"`
	Phase       maintenance.Phase      `json:"phase"`
	// Successor is set for a provision action, whose Node is the one to be replaced.
	Successor *action.Order `json:"successor,omitempty"`
}

func run(ctx context.Context, call action.Call, p *action.Progress) {
	if call.Task.Run.Accepted() {
		return
	}
	task, base := call.Task, strings.TrimRight(call.Config.ExternalURL, "/")
	token := action.CallbackToken(call.Config.CallbackKey, action.Callback{
		Window: call.Window.ID, WindowUID: call.Window.UID, Task: task.ID, Run: task.Run.Number,
	})
	complete := url.URL{Path: "/v1/" + task.Name() + ":complete", RawQuery: "token=" + token}
	var shutdownURL string
	if task.Node != "" {
		report := url.URL{
			Path:     "/v1/" + maintenance.NodeName(task.Cluster, task.Node) + ":reportShutdown",
			RawQuery: complete.RawQuery,
		}
		shutdownURL = base + report.RequestURI()
	}
	body, err := json.Marshal(message{
		Window: "windows/" + call.Window.ID, Task: task.Name(),
		Cluster: task.Cluster, Node: task.Node, Nodes: call.Nodes,
		Attempt: task.Attempt, Parameters: call.Action.Values(task.Run.Parameters), Outputs: task.Outputs,
		CompleteURL: base + complete.RequestURI(), ShutdownURL: shutdownURL,
		Ticket: call.Window.Spec.Ticket, ChangeType: call.Window.Spec.ChangeType,
		Kind: task.ShownKind(), Phase: task.Run.Phase, Successor: call.Order,
	})
	hook, hookErr := stored(call.Action)
	if err := cmp.Or(err, hookErr); err != nil {
		p.Fail("the webhook's request cannot be written: %v", err)
		return
	}
	request := outbound.Request{
		URL: hook.URL, Body: body, ID: "msg_" + call.RunID(),
		Secret: hook.Secret, Headers: hook.Headers,
	}
	var retries action.Backoff
	for {
		again, after := deliver(ctx, request, token, p)
		if !again || !retries.Sleep(ctx, after) {
			return
		}
	}
}

// deliver hides token in what it keeps of the answer, since viewers may read that.
func deliver(
	ctx context.Context, request outbound.Request, token string, p *action.Progress,
) (again bool, after time.Duration) {
	answer, err := client.Do(ctx, request)
	switch {
	case outbound.IsPermanent(err):
		p.Fail("the webhook was not called: %v", err)
	case err != nil && ctx.Err() != nil:
	case err != nil:
		p.Wait("retrying the webhook: %v", err)
		return true, 0
	case answer.Status == http.StatusAccepted:
		if outputs, _ := outputsIn(answer, token); len(outputs) == 0 {
			p.Accept()
		} else {
			p.End(maintenance.Result{
				Unknown: true, Error: "the webhook answered 202 with outputs, which belong in its call of :complete",
			})
		}
	case answer.OK():
		p.End(resultOf(answer, token, ""))
	case answer.Status/100 == 4 && answer.Status != http.StatusRequestTimeout &&
		answer.Status != http.StatusTooManyRequests:
		detail := answer.Excerpt(maintenance.MessageLimit, token)
		p.End(resultOf(answer, token, maintenance.WithDetail("the webhook at "+answer.Summary(), detail)))
	default:
		// The body stays out: error pages carry request IDs, which would change the blocker on each try.
		p.Wait("retrying the webhook: %s", answer.Summary())
		return true, answer.RetryAfter
	}
	return false, 0
}
