package kube

import (
	"maps"
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

// intern shares one copy of a string among the objects that are decoded at about the same time.
func intern(text string) string { return unique.Make(text).Value() }

func amount(name corev1.ResourceName, quantity resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

func trimBudget(pdb *policyv1.PodDisruptionBudget) *inventory.Budget {
	selector, err := metav1.LabelSelectorAsSelector(pdb.Spec.Selector)
	if err != nil {
		selector = labels.Nothing()
	}
	status := &pdb.Status
	b := &inventory.Budget{
		Namespace: pdb.Namespace, Name: pdb.Name, Version: version(pdb.ResourceVersion), Selector: selector,
		Stale:   status.ObservedGeneration < pdb.Generation,
		Allowed: int(status.DisruptionsAllowed), Healthy: int(status.CurrentHealthy),
		Desired: int(status.DesiredHealthy), Expected: int(status.ExpectedPods),
		Disrupted: slices.Sorted(maps.Keys(status.DisruptedPods)),
	}
	if owner := metav1.GetControllerOfNoCopy(pdb); owner != nil {
		b.Owner = owner.Kind + "/" + owner.Name
	}
	b.AlwaysAllowUnhealthy = ptr.Deref(pdb.Spec.UnhealthyPodEvictionPolicy, "") == policyv1.AlwaysAllow
	switch most, least := pdb.Spec.MaxUnavailable, pdb.Spec.MinAvailable; {
	case most != nil:
		b.Rule = "maxUnavailable: " + most.String()
	case least != nil:
		b.Rule = "minAvailable: " + least.String()
	default:
		b.Rule = "no rule"
	}
	c := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition)
	if c != nil && c.Reason == policyv1.SyncFailedReason {
		b.Failure = c.Message
	}
	return b
}

func trimVolume(pv *corev1.PersistentVolume) *inventory.Volume {
	v := &inventory.Volume{Name: pv.Name}
	if claim := pv.Spec.ClaimRef; claim != nil && pv.Status.Phase != corev1.VolumeReleased {
		v.Claim = claim.Namespace + "/" + claim.Name
	}
	if csi := pv.Spec.CSI; csi != nil {
		v.AttachedAs = "kubernetes.io/csi/" + csi.Driver + "^" + csi.VolumeHandle
	}
	if pv.Spec.NodeAffinity != nil {
		v.Reach = pv.Spec.NodeAffinity.Required
	}
	return v
}
