package kube

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// MarkedWorkload is a replacement that has not been undone.
type MarkedWorkload struct {
	Installation string
	maintenance.Replacement
}

// MarkedWorkloads finds replacements by their labels. If it may not list Deployments it returns the
// pods that it found along with the error.
func (c *Client) MarkedWorkloads(ctx context.Context) (marked []MarkedWorkload, err error) {
	labelled := metav1.ListOptions{LabelSelector: inventory.ReplacementLabel}
	pods, err := c.clientset.CoreV1().Pods(metav1.NamespaceAll).List(ctx, labelled)
	if err != nil {
		return nil, fmt.Errorf("list pods: %w", err)
	}
	for i := range pods.Items {
		pod := &pods.Items[i]
		if note, noted := readUndoNote(pod.Labels); noted && pod.DeletionTimestamp == nil {
			marked = append(marked, MarkedWorkload{
				note.installation,
				maintenance.Replacement{Namespace: pod.Namespace, Pod: pod.Name, PodUID: note.podUID, Detach: true},
			})
		}
	}
	deployments, err := c.clientset.AppsV1().Deployments(metav1.NamespaceAll).List(ctx, labelled)
	if err != nil {
		return marked, fmt.Errorf("list Deployments: %w", err)
	}
	for i := range deployments.Items {
		deployment := &deployments.Items[i]
		if note, noted := readUndoNote(deployment.Labels); noted {
			marked = append(marked, MarkedWorkload{note.installation, maintenance.Replacement{
				Namespace: deployment.Namespace, Deployment: deployment.Name, PodUID: note.podUID,
			}})
		}
	}
	return marked, nil
}
