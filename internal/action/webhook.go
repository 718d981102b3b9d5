package action

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

var webhookKind = kind{
	handles: func(a *maintenance.Action) bool { return a.Webhook != nil },
	run:     (*Runner).runWebhook,
}

type webhookBody struct {
	Window      string                 `json:"window"`
	Task        string                 `json:"task"`
	Cluster     string                 `json:"cluster"`
	Node        string                 `json:"node"`
	Nodes       []string               `json:"nodes,omitempty"`
	Attempt     int                    `json:"attempt"`
	Parameters  map[string]string      `json:"parameters"`
	CompleteURL string                 `json:"completeUrl"`
	ShutdownURL string                 `json:"shutdownUrl,omitzero"`
	Ticket      string                 `json:"ticket"`
	ChangeType  maintenance.ChangeType `json:"changeType"`
	Kind        maintenance.TaskKind   `json:"kind"`
	Phase       maintenance.Phase      `json:"phase"`
	// Successor is set for a provision action, whose Node is the one to be replaced.
	Successor *successorOrder `json:"successor,omitempty"`
}

type successorOrder struct {
	Token  string            `json:"token"`
	Zone   string            `json:"zone"`
	Labels map[string]string `json:"labels"`
}

func orderOf(task *maintenance.Task) *successorOrder {
	if task.Run.Phase != maintenance.PhaseProvision {
		return nil
	}
	s := &task.Successor
	return &successorOrder{Token: s.Token, Zone: s.Zone, Labels: map[string]string{maintenance.SuccessorLabel: s.Token}}
}

func (r *Runner) runWebhook(ctx context.Context, call Call, p *progress) {
	if call.Task.Run.Accepted() {
		return
	}
	task := call.Task
	token := CallbackToken(r.config.CallbackKey, Callback{
		Window: call.Window.ID, WindowUID: call.Window.UID, Task: task.ID, Run: task.Run.Number,
	})
	complete := url.URL{Path: "/v1/" + task.Name() + ":complete", RawQuery: "token=" + token}
	var shutdownURL string
	if task.Node != "" {
		report := url.URL{Path: "/v1/" + maintenance.NodeName(task.Cluster, task.Node) + ":reportShutdown", RawQuery: complete.RawQuery}
		shutdownURL = r.config.ExternalURL + report.RequestURI()
	}
	body, err := json.Marshal(webhookBody{
		Window: "windows/" + call.Window.ID, Task: task.Name(),
		Cluster: task.Cluster, Node: task.Node, Nodes: call.Nodes,
		Attempt: task.Attempt, Parameters: call.Action.Values(task.Run.Parameters),
		CompleteURL: r.config.ExternalURL + complete.RequestURI(), ShutdownURL: shutdownURL,
		Ticket: call.Window.Spec.Ticket, ChangeType: call.Window.Spec.ChangeType,
		Kind: task.ShownKind(), Phase: task.Run.Phase, Successor: orderOf(task),
	})
	if err != nil {
		p.fail("the webhook's request cannot be written: %v", err)
		return
	}
	request := outbound.Request{
		URL: call.Action.Webhook.URL, Body: body, ID: "msg_" + r.runID(call),
		Secret: call.Action.Secrets.Secret, Headers: call.Action.Secrets.Headers,
	}
	var retries backoff
	for {
		again, after := r.deliver(ctx, request, token, p)
		if !again || !retries.sleep(ctx, after) {
			return
		}
	}
}

// deliver hides token in what it keeps of the answer, since viewers may read that.
func (r *Runner) deliver(ctx context.Context, request outbound.Request, token string, p *progress) (again bool, after time.Duration) {
	answer, err := r.client.Do(ctx, request)
	switch {
	case outbound.IsPermanent(err):
		p.fail("the webhook was not called: %v", err)
	case err != nil && ctx.Err() != nil:
	case err != nil:
		p.wait("retrying the webhook: %v", err)
		return true, 0
	case answer.Status == http.StatusAccepted:
		p.set(Report{Accepted: true})
	case answer.OK():
		p.end(maintenance.Result{Output: answer.Excerpt(outputLimit, token)})
	case answer.Status/100 == 4 && answer.Status != http.StatusRequestTimeout && answer.Status != http.StatusTooManyRequests:
		p.end(maintenance.Result{
			Error:  maintenance.WithDetail("the webhook at "+answer.Summary(), answer.Excerpt(maintenance.MessageLimit, token)),
			Output: answer.Excerpt(outputLimit, token),
		})
	default:
		// The body stays out: error pages carry request IDs, which would change the blocker on each try.
		p.wait("retrying the webhook: %s", answer.Summary())
		return true, answer.RetryAfter
	}
	return false, 0
}
