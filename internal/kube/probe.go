package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiversion "k8s.io/apimachinery/pkg/version"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// need is a permission, and the namespace to ask in if it is not needed in all.
type need struct {
	permission maintenance.Permission
	namespace  string
	optional   bool
}

func needs() []need {
	return []need{
		{permission: "get nodes"},
		{permission: "list nodes"},
		{permission: "watch nodes"},
		{permission: "patch nodes"},
		{permission: "patch nodes/status"},
		{permission: "list pods"},
		{permission: "watch pods"},
		{permission: maintenance.MayEvict},
		{permission: "list poddisruptionbudgets.policy"},
		{permission: "watch poddisruptionbudgets.policy"},
		{permission: maintenance.MayCreateEvents, namespace: metav1.NamespaceDefault, optional: true},
		{permission: maintenance.MayTellOwners, optional: true},
		{permission: "watch namespaces", optional: true},
		{permission: "watch daemonsets.apps", optional: true},
		{permission: "watch deployments.apps", optional: true},
		{permission: "watch statefulsets.apps", optional: true},
		{permission: "watch jobs.batch", optional: true},
		{permission: "watch resourceclaims.resource.k8s.io", optional: true},
		{permission: "get leases.coordination.k8s.io", namespace: corev1.NamespaceNodeLease, optional: true},
		{permission: "watch resourceslices.resource.k8s.io", optional: true},
		{permission: maintenance.MayWatchVolumes, optional: true},
		{permission: maintenance.MayDeletePods, optional: true},
		{permission: maintenance.MayPatchPods, optional: true},
		{permission: maintenance.MayGetDeployments, optional: true},
	}
}

// Probe finds out whether the cluster answers, which cluster it is, and what the credentials may not do.
func (c *Client) Probe(ctx context.Context) maintenance.ClusterStatus {
	status := maintenance.ClusterStatus{Reachable: true}
	var err error
	if status.Identity, err = c.identity(ctx); err != nil {
		return maintenance.ClusterStatus{Error: Describe(err)}
	}
	wanted := needs()
	allowed := make([]bool, len(wanted))
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		status.Version, err = c.ServerVersion(ctx)
		return err
	})
	for i, n := range wanted {
		group.Go(func() (err error) {
			allowed[i], err = c.may(ctx, n)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return maintenance.ClusterStatus{Error: Describe(err)}
	}
	for i, n := range wanted {
		switch {
		case allowed[i]:
		case n.optional:
			status.MissingOptional = append(status.MissingOptional, n.permission)
		default:
			status.MissingPermissions = append(status.MissingPermissions, n.permission)
		}
	}
	return status
}

// identity is the UID of kube-system, which lasts as long as the cluster. Credentials that may not
// read it leave only the server's address to go by.
func (c *Client) identity(ctx context.Context) (string, error) {
	namespace, err := c.clientset.CoreV1().Namespaces().Get(ctx, metav1.NamespaceSystem, metav1.GetOptions{})
	if apierrors.IsForbidden(err) {
		return c.host, nil
	}
	if err != nil {
		return "", err
	}
	return string(namespace.UID), nil
}

// ServerVersion asks the API server for its version.
func (c *Client) ServerVersion(ctx context.Context) (string, error) {
	body, err := c.clientset.CoreV1().RESTClient().Get().AbsPath("/version").
		SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return "", fmt.Errorf("read the version: %w", err)
	}
	var info apiversion.Info
	if err := json.Unmarshal(body, &info); err != nil {
		return "", fmt.Errorf("read the version: %w", err)
	}
	return maintenance.Shorten(info.GitVersion, 100), nil
}

func (c *Client) may(ctx context.Context, n need) (bool, error) {
	asked := authorizationv1.ResourceAttributes{Namespace: n.namespace}
	var rest string
	asked.Verb, rest, _ = strings.Cut(string(n.permission), " ")
	rest, asked.Subresource, _ = strings.Cut(rest, "/")
	asked.Resource, asked.Group, _ = strings.Cut(rest, ".")
	review := &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &asked},
	}
	review, err := c.clientset.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, review, metav1.CreateOptions{})
	if err != nil {
		return false, fmt.Errorf("check permissions: %w", err)
	}
	return review.Status.Allowed, nil
}
