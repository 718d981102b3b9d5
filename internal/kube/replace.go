package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// undoNote is the value of the replacement label: "{installation}.{what was there}.{pod UID}". It is a
// label so that `drydock release` can find it.
type undoNote struct {
	installation, was, podUID string
}

func (n undoNote) String() string { return n.installation + "." + n.was + "." + n.podUID }

func readUndoNote(labels map[string]string) (undoNote, bool) {
	parts := strings.Split(labels[inventory.ReplacementLabel], ".")
	if len(parts) != 3 {
		return undoNote{}, false
	}
	return undoNote{installation: parts[0], was: parts[1], podUID: parts[2]}, true
}

// Replace takes a pod out of its ReplicaSet, which then starts another, and returns the number of pods
// that the Deployment wants. The pod keeps its other labels, so it goes on serving and counts as one more
// healthy pod in its budget. The replica count is not touched, so whoever owns that has nothing to undo.
//
// The change and the note of how to undo it are one write, so repeating the call changes nothing more.
func (c *Client) Replace(ctx context.Context, installation string, r maintenance.Replacement) (int32, error) {
	deployment, err := c.clientset.AppsV1().Deployments(r.Namespace).Get(ctx, r.Deployment, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return 0, &inventory.DeclinedError{Why: "its ReplicaSet does not belong to a Deployment"}
	}
	if err != nil {
		return 0, err
	}
	pod, err := c.clientset.CoreV1().Pods(r.Namespace).Get(ctx, r.Pod, metav1.GetOptions{})
	if err != nil {
		return 0, outdatedOr(err)
	}
	switch _, noted := readUndoNote(pod.Labels); {
	case string(pod.UID) != r.PodUID:
		return 0, inventory.ErrOutdated
	case noted:
		return *deployment.Spec.Replicas, nil
	case deployment.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType:
		return 0, &inventory.DeclinedError{
			Why: "its strategy is Recreate, which says that old and new pods must not overlap",
		}
	case *deployment.Spec.Replicas == 0:
		return 0, &inventory.DeclinedError{Why: "it has been scaled to zero"}
	}
	note := undoNote{installation: installation, was: pod.Labels[inventory.TemplateHashLabel], podUID: r.PodUID}
	return *deployment.Spec.Replicas, c.relabelPod(ctx, installation, pod, object{
		inventory.TemplateHashLabel: nil, inventory.ReplacementLabel: note.String(),
	})
}

// UndoReplacement takes back what Replace did, if it did anything.
//
// A Replace that never answered may still be on its way. It is guarded by the pod's version, so
// writing a note and taking it off again is what stops it.
func (c *Client) UndoReplacement(ctx context.Context, installation string, r maintenance.Replacement) error {
	if r.Detach {
		return c.reattach(ctx, installation, r)
	}
	return c.scaleBack(ctx, installation, r)
}

// scaleBack undoes a stored replacement that raised the replica count. A count that someone has changed
// since is theirs now, and stays.
func (c *Client) scaleBack(ctx context.Context, installation string, r maintenance.Replacement) error {
	deployments := c.clientset.AppsV1().Deployments(r.Namespace)
	deployment, err := deployments.Get(ctx, r.Deployment, metav1.GetOptions{})
	if err != nil {
		return unlessGone(err)
	}
	note, noted := readUndoNote(deployment.Labels)
	if !noted || note.installation != installation || note.podUID != r.PodUID {
		return nil
	}
	replicas := *deployment.Spec.Replicas
	if note.was == strconv.Itoa(int(replicas-1)) {
		replicas--
	}
	metadata := guardedBy(string(deployment.UID), deployment.ResourceVersion)
	metadata["labels"] = object{inventory.ReplacementLabel: nil}
	data, err := json.Marshal(object{"metadata": metadata, "spec": object{"replicas": replicas}})
	if err != nil {
		return fmt.Errorf("encode the patch: %w", err)
	}
	_, err = deployments.Patch(ctx, deployment.Name, types.MergePatchType, data, metav1.PatchOptions{
		FieldManager: FieldManager(installation),
	})
	return outdatedOr(err)
}

func (c *Client) reattach(ctx context.Context, installation string, r maintenance.Replacement) error {
	pod, err := c.clientset.CoreV1().Pods(r.Namespace).Get(ctx, r.Pod, metav1.GetOptions{})
	if err != nil {
		return unlessGone(err)
	}
	note, noted := readUndoNote(pod.Labels)
	if !noted && r.Replicas == 0 && string(pod.UID) == r.PodUID && pod.DeletionTimestamp == nil {
		note = undoNote{installation: installation, was: pod.Labels[inventory.TemplateHashLabel], podUID: r.PodUID}
		if err := c.relabelPod(ctx, installation, pod, object{inventory.ReplacementLabel: note.String()}); err != nil {
			return unlessRefused(err)
		}
		r.Replicas = 1
		return c.reattach(ctx, installation, r)
	}
	if !noted || note.installation != installation || note.podUID != r.PodUID || pod.DeletionTimestamp != nil {
		return nil
	}
	return c.relabelPod(ctx, installation, pod, object{
		inventory.TemplateHashLabel: note.was, inventory.ReplacementLabel: nil,
	})
}

func (c *Client) relabelPod(ctx context.Context, installation string, pod *corev1.Pod, labels object) error {
	metadata := guardedBy(string(pod.UID), pod.ResourceVersion)
	metadata["labels"] = labels
	data, err := json.Marshal(object{"metadata": metadata})
	if err != nil {
		return fmt.Errorf("encode the patch: %w", err)
	}
	_, err = c.clientset.CoreV1().Pods(pod.Namespace).Patch(ctx, pod.Name, types.MergePatchType, data,
		metav1.PatchOptions{FieldManager: FieldManager(installation)})
	return outdatedOr(err)
}

// unlessRefused passes over a refusal by RBAC or a webhook, which a late request would meet as well.
func unlessRefused(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return nil
	}
	return err
}

func unlessGone(err error) error {
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}
