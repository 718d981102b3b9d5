package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	eventSource     = "drydock"
	maxEventMessage = 1000
	// maxEventPrefix leaves room for the suffix within the 253 characters of a name.
	maxEventPrefix = 200
)

// RecordEvent leaves a Kubernetes Event on a node. client-go's recorder is no use here: it drops a
// node's events after the first 25, and sends them outside our rate limit's priorities.
func (c *Client) RecordEvent(ctx context.Context, event inventory.NodeEvent) error {
	kind := corev1.EventTypeNormal
	if event.Warning {
		kind = corev1.EventTypeWarning
	}
	prefix := event.Node
	if len(prefix) > maxEventPrefix {
		prefix = event.NodeUID
	}
	when := metav1.NewTime(event.Time)
	_, err := c.clientset.CoreV1().Events(metav1.NamespaceDefault).Create(ctx, &corev1.Event{
		// Events of the same second are shown in order of name.
		ObjectMeta: metav1.ObjectMeta{GenerateName: fmt.Sprintf("%s.%x", prefix, event.Time.UnixMicro())},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: "v1", Kind: "Node", Name: event.Node, UID: types.UID(event.NodeUID),
		},
		Type: kind, Reason: event.Reason, Message: maintenance.Shorten(event.Message, maxEventMessage),
		Source:         corev1.EventSource{Component: eventSource},
		FirstTimestamp: when, LastTimestamp: when, Count: 1,
	}, metav1.CreateOptions{})
	return err
}
