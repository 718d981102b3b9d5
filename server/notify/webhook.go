package notify

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
)

// cloudEvent is the structured JSON form of CloudEvents 1.0.
type cloudEvent struct {
	SpecVersion string    `json:"specversion"`
	ID          string    `json:"id"`
	Source      string    `json:"source"`
	Type        string    `json:"type"`
	Subject     string    `json:"subject,omitzero"`
	Time        time.Time `json:"time"`
	ContentType string    `json:"datacontenttype"`
	Data        eventData `json:"data"`
}

// eventData has the names that the API gives an event's fields.
type eventData struct {
	Cursor  string `json:"cursor"`
	Type    string `json:"type"`
	Actor   string `json:"actor"`
	Subject string `json:"subject"`
	State   string `json:"state"`
	Window  string `json:"window"`
	Ticket  string `json:"ticket"`
	Cluster string `json:"cluster"`
	Node    string `json:"node"`
	Message string `json:"message"`
	maintenance.EventDetails
}

func (n *Notifier) messageID(e *maintenance.Event) string {
	return fmt.Sprintf("evt_%s_%d", n.store.Installation(), e.ID)
}

func (n *Notifier) sendWebhook(ctx context.Context, m message) (*outbound.Response, error) {
	e := m.events[0]
	body, err := json.Marshal(cloudEvent{
		SpecVersion: "1.0", ID: m.id, Source: "/drydock/" + n.store.Installation(),
		Type: "dev.drydock." + string(e.Type), Subject: e.Subject, Time: e.Time, ContentType: "application/json",
		Data: eventData{
			Cursor: strconv.FormatInt(e.ID, 10), Type: string(e.Type), Actor: e.Actor, Subject: e.Subject,
			State: e.State, Window: e.Window, Ticket: e.Ticket, Cluster: e.Cluster, Node: e.Node,
			Message: e.Message, EventDetails: e.EventDetails,
		},
	})
	if err != nil {
		return nil, err
	}
	return n.client.Do(ctx, outbound.Request{
		URL: m.to.URL, Body: body, ContentType: "application/cloudevents+json", ID: m.id, Secret: m.to.Secrets.Secret,
		Headers: m.to.Secrets.Headers,
	})
}
