package gate

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

var webhookGate = kind{
	field:   "webhook",
	handles: func(g *maintenance.Gate) bool { return g.Webhook != nil },
	check:   checkWebhookGate,
	read:    readWebhookGate,
}

func checkWebhookGate(gate *maintenance.Gate) error {
	err := maintenance.BadField("webhook.url", outbound.CheckURL(gate.Webhook.URL))
	if err == nil && gate.Secrets.Secret != "" {
		err = maintenance.BadField("webhook.secret", outbound.CheckSecret(gate.Secrets.Secret))
	}
	return err
}

type gateBody struct {
	Gate       string                 `json:"gate"`
	Cluster    string                 `json:"cluster"`
	Window     string                 `json:"window"`
	Ticket     string                 `json:"ticket"`
	ChangeType maintenance.ChangeType `json:"changeType"`
}

func readWebhookGate(ctx context.Context, client *outbound.Client, call Call) (string, error) {
	question := gateBody{Gate: "gates/" + call.Gate.ID, Cluster: call.Cluster}
	if w := call.Window; w != nil {
		question.Window, question.Ticket, question.ChangeType = "windows/"+w.ID, w.Spec.Ticket, w.Spec.ChangeType
	}
	body, err := json.Marshal(question)
	if err != nil {
		return "", err
	}
	// Each reading has its own ID, or a receiver that drops repeats would give a stale answer.
	answer, err := client.Do(ctx, outbound.Request{
		URL: call.Gate.Webhook.URL, Body: body, ID: "msg_" + rand.Text(),
		Secret: call.Gate.Secrets.Secret, Headers: call.Gate.Secrets.Headers, BodyLimit: bodyLimit,
	})
	if err != nil {
		return "", err
	}
	var verdict struct {
		Open   json.RawMessage `json:"open"`
		Reason string          `json:"reason"`
	}
	text := bytes.TrimSpace(bytes.TrimPrefix(answer.Body, []byte("\uFEFF")))
	malformed := bytes.HasPrefix(text, []byte("{")) && json.Unmarshal(text, &verdict) != nil
	reason := answer.Quote(verdict.Reason, maintenance.MessageLimit)
	switch open := string(verdict.Open); {
	case !answer.OK():
		return maintenance.WithDetail(answer.Summary(), reason), nil
	case open == "false":
		return cmp.Or(reason, answer.Host+" says that it is closed"), nil
	case answer.Partial, malformed:
		return "", fmt.Errorf("the answer from %s is incomplete or malformed", answer.Host)
	case open != "" && open != "true":
		return "", errors.New(`"open" in the answer must be true or false`)
	default:
		return "", nil
	}
}
