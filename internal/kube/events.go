package kube

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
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

// TellOwners leaves a Kubernetes Event on a workload. Its name follows from the notice, so a repeat adds nothing.
func (c *Client) TellOwners(ctx context.Context, installation string, notice *maintenance.OwnerNotice) error {
	w, kind := notice.Workload, corev1.EventTypeNormal
	if notice.Warning {
		kind = corev1.EventTypeWarning
	}
	name := eventSource + "." + maintenance.Fingerprint(w.Key() + w.UID + notice.ID)[:20]
	// The limit is in bytes.
	note := strings.ToValidUTF8(notice.Message[:min(len(notice.Message), maxEventMessage)], "")
	_, err := c.clientset.EventsV1().Events(w.Namespace).Create(ctx, &eventsv1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Regarding: corev1.ObjectReference{
			APIVersion: w.APIVersion, Kind: w.Kind, Namespace: w.Namespace, Name: w.Workload, UID: types.UID(w.UID),
		},
		Type: kind, Reason: string(notice.Reason), Action: "Maintain", Note: note, EventTime: metav1.NowMicro(),
		ReportingController: eventSource, ReportingInstance: FieldManager(installation),
	}, metav1.CreateOptions{})
	// A namespace that is going, that has used up its quota, or whose webhook denies it, would refuse for ever.
	if apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err) ||
		apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return nil
	}
	return err
}
