package kube

import (
	"maps"
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/drydock-k8s/drydock/internal/inventory"
)

const (
	// criticalPriority is that of system-cluster-critical, the lower of the two built-in classes.
	criticalPriority = 2_000_000_000
)

// intern shares one copy of a string among the objects that are decoded at about the same time.
func intern(text string) string { return unique.Make(text).Value() }

func amount(name corev1.ResourceName, quantity resource.Quantity) int64 {
	if name == corev1.ResourceCPU {
		return quantity.MilliValue()
	}
	return quantity.Value()
}

func trimPod(pod *corev1.Pod) *inventory.Pod {
	p := &inventory.Pod{
		Namespace: intern(pod.Namespace), Name: pod.Name, UID: string(pod.UID), Node: intern(pod.Spec.NodeName),
		CreateTime: pod.CreationTimestamp.UTC(), Finalizers: pod.Finalizers,
		Pending:      pod.Status.Phase == corev1.PodPending,
		Finished:     pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed,
		Mirror:       metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey),
		Critical:     pod.Spec.Priority != nil && *pod.Spec.Priority >= criticalPriority,
		DoNotDisrupt: pod.Annotations[inventory.DoNotDisruptAnnotation] == "true",
		Grace:        corev1.DefaultTerminationGracePeriodSeconds * time.Second,
		Labels:       make(inventory.Labels, 0, len(pod.Labels)),
	}
	for _, key := range slices.Sorted(maps.Keys(pod.Labels)) {
		p.Labels = append(p.Labels, inventory.Label{Key: intern(key), Value: intern(pod.Labels[key])})
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		p.Owner = inventory.Owner{Kind: intern(owner.Kind), Name: intern(owner.Name), UID: intern(string(owner.UID))}
		p.Owner.Custom = owner.Kind == "DaemonSet" && owner.APIVersion != "apps/v1"
		p.Action = owner.Kind == "Job" && metav1.HasLabel(pod.ObjectMeta, inventory.ActionLabel)
	}
	if pod.DeletionTimestamp != nil {
		p.DeleteTime = pod.DeletionTimestamp.UTC()
	}
	if seconds := pod.Spec.TerminationGracePeriodSeconds; seconds != nil {
		p.Grace = time.Duration(*seconds) * time.Second
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue {
			p.Ready, p.StartUp = true, max(c.LastTransitionTime.Sub(p.CreateTime), 0)
		}
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable {
			p.Unschedulable = pod.Spec.NodeName == ""
		}
	}
	for i := range pod.Status.ContainerStatuses {
		if running := pod.Status.ContainerStatuses[i].State.Running; running != nil {
			p.LastStart = max(p.LastStart, running.StartedAt.Unix())
		}
	}
	p.Probed = len(pod.Spec.ReadinessGates) > 0 || slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.ReadinessProbe != nil })
	trimNeeds(p, pod)
	return p
}

// trimNeeds keeps what the pod asks of a node.
func trimNeeds(p *inventory.Pod, pod *corev1.Pod) {
	for i := range pod.Spec.Volumes {
		switch volume := &pod.Spec.Volumes[i]; {
		case volume.EmptyDir != nil:
			p.EmptyDir = true
		case volume.PersistentVolumeClaim != nil:
			p.Claims = append(p.Claims, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			p.Claims = append(p.Claims, pod.Name+"-"+volume.Name)
		}
	}
	for name, quantity := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		p.Requests = append(p.Requests, inventory.Request{Resource: intern(string(name)), Amount: amount(name, quantity)})
	}
	slices.SortFunc(p.Requests, func(a, b inventory.Request) int { return strings.Compare(a.Resource, b.Resource) })
	// Each DaemonSet pod has an affinity of its own, and none is ever placed elsewhere.
	if p.Owner.Kind != "DaemonSet" {
		p.Placement = inventory.PlacementOf(&pod.Spec)
	}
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
	if policy := pdb.Spec.UnhealthyPodEvictionPolicy; policy != nil {
		b.AlwaysAllowUnhealthy = *policy == policyv1.AlwaysAllow
	}
	switch most, least := pdb.Spec.MaxUnavailable, pdb.Spec.MinAvailable; {
	case most != nil:
		b.Rule, b.Rigid = "maxUnavailable: "+most.String(), most.String() == "0" || most.String() == "0%"
	case least != nil:
		b.Rule, b.Rigid = "minAvailable: "+least.String(), least.String() == "100%"
	default:
		b.Rule = "no rule"
	}
	if c := meta.FindStatusCondition(status.Conditions, policyv1.DisruptionAllowedCondition); c != nil && c.Reason == policyv1.SyncFailedReason {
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
