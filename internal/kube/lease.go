package kube

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// ReadLease reads the Lease by which a node's kubelet shows that it runs.
func (c *Client) ReadLease(ctx context.Context, node string) (inventory.Lease, error) {
	lease, err := c.clientset.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, node, metav1.GetOptions{})
	switch {
	case apierrors.IsNotFound(err):
		return inventory.Lease{Missing: true}, nil
	case apierrors.IsForbidden(err):
		return inventory.Lease{Forbidden: true}, nil
	case err != nil:
		return inventory.Lease{}, fmt.Errorf("read the node's Lease: %w", err)
	case lease.Spec.RenewTime == nil:
		return inventory.Lease{}, nil
	default:
		return inventory.Lease{Renewal: lease.Spec.RenewTime.UnixMicro()}, nil
	}
}
