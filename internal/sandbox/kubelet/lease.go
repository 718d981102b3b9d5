package kubelet

import (
	"context"
	"log/slog"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	coordinationv1 "k8s.io/client-go/applyconfigurations/coordination/v1"
	applymetav1 "k8s.io/client-go/applyconfigurations/meta/v1"
)

// These are the defaults of the kubelet and of the node controller.
const (
	renewInterval = 10 * time.Second
	gracePeriod   = 50 * time.Second
)

func (f *Fleet) keepBeating(ctx context.Context) {
	for {
		name, shutdown := f.beats.Get()
		if shutdown {
			return
		}
		// A node that someone has deleted needs no further beat.
		if err := f.beat(ctx, name); err != nil && !apierrors.IsNotFound(err) && ctx.Err() == nil {
			slog.DebugContext(ctx, "a simulated heartbeat failed", "node", name, "error", err)
			f.beats.AddAfter(name, time.Second)
		}
		f.beats.Done(name)
	}
}

// beat renews the Lease of a node that runs, and marks one that has been off for the grace period.
func (f *Fleet) beat(ctx context.Context, name string) error {
	h := f.host(name)
	h.changing.Lock()
	defer h.changing.Unlock()
	m, err := f.machine(name)
	switch left := time.Until(m.off.Add(gracePeriod)); {
	case err != nil:
		return err
	case m.off.IsZero():
		return f.renew(ctx, m)
	case left > 0:
		f.beats.AddAfter(name, left)
		return nil
	default:
		return f.report(ctx, m, readyCondition(false), nil)
	}
}

func (f *Fleet) renew(ctx context.Context, m machine) error {
	if m.node.NoLease {
		return nil
	}
	node, err := f.client.CoreV1().Nodes().Get(ctx, m.node.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	lease := coordinationv1.Lease(node.Name, corev1.NamespaceNodeLease).
		WithOwnerReferences(applymetav1.OwnerReference().WithAPIVersion("v1").
			WithKind("Node").WithName(node.Name).WithUID(node.UID)).
		WithSpec(coordinationv1.LeaseSpec().WithHolderIdentity(node.Name).
			WithLeaseDurationSeconds(40).WithRenewTime(metav1.NowMicro()))
	if _, err := f.client.CoordinationV1().Leases(corev1.NamespaceNodeLease).Apply(ctx,
		lease, metav1.ApplyOptions{FieldManager: fieldManager}); err != nil {
		return err
	}
	f.beats.AddAfter(node.Name, renewInterval)
	return nil
}
