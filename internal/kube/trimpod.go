package kube

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-logr/logr"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	resourcehelper "k8s.io/component-helpers/resource"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const (
	// criticalPriority is that of system-cluster-critical, the lower of the two built-in classes.
	criticalPriority      = 2_000_000_000
	safeToEvictAnnotation = "cluster-autoscaler.kubernetes.io/safe-to-evict"
)

// startErrors are the kubelet's reasons for a container that it keeps failing to create.
var startErrors = []string{
	"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "CreateContainerConfigError",
	"CreateContainerError",
}

func trimPod(pod *corev1.Pod) *inventory.Pod {
	p := &inventory.Pod{
		Namespace: intern(pod.Namespace), Name: pod.Name, UID: string(pod.UID), Node: intern(pod.Spec.NodeName),
		Version: version(pod.ResourceVersion), CreateTime: pod.CreationTimestamp.UTC(), Finalizers: pod.Finalizers,
		Pending:  pod.Status.Phase == corev1.PodPending,
		Finished: pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed,
		Mirror:   metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey),
		Critical: pod.Spec.Priority != nil && *pod.Spec.Priority >= criticalPriority,
		RunsToEnd: pod.Spec.RestartPolicy == corev1.RestartPolicyNever ||
			pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure,
		Grace:  corev1.DefaultTerminationGracePeriodSeconds * time.Second,
		Labels: make(inventory.Labels, 0, len(pod.Labels)),
	}
	for _, key := range slices.Sorted(maps.Keys(pod.Labels)) {
		p.Labels = append(p.Labels, inventory.Label{Key: intern(key), Value: intern(pod.Labels[key])})
	}
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		// Kubernetes lets a pod say anything of its owner.
		name := func(text string) string { return intern(maintenance.Shorten(text, 253)) }
		p.Owner = inventory.Owner{
			APIVersion: name(owner.APIVersion), Kind: name(strings.ReplaceAll(owner.Kind, "/", "")),
			Name: name(owner.Name), UID: name(string(owner.UID)),
		}
		p.Owner.Custom = !slices.Contains([]string{"v1", "apps/v1", "batch/v1"}, owner.APIVersion)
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
		if c.Type == corev1.PodScheduled && c.Reason == corev1.PodReasonUnschedulable && pod.Spec.NodeName == "" {
			p.Unschedulable = maintenance.Shorten(cmp.Or(c.Message, c.Reason), 600)
		}
	}
	for i := range pod.Status.ContainerStatuses {
		if running := pod.Status.ContainerStatuses[i].State.Running; running != nil {
			p.LastStart = max(p.LastStart, running.StartedAt.Unix())
		}
	}
	p.CannotStart = p.Pending &&
		slices.ContainsFunc(slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses),
			func(c corev1.ContainerStatus) bool {
				return c.State.Waiting != nil && slices.Contains(startErrors, c.State.Waiting.Reason)
			})
	p.Probed = len(pod.Spec.ReadinessGates) > 0 ||
		slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.ReadinessProbe != nil })
	trimNeeds(p, pod)
	trimWishes(p, pod)
	return p
}

// trimWishes keeps what the pod's annotations say about evicting it.
func trimWishes(p *inventory.Pod, pod *corev1.Pod) {
	if p.NotSafeToEvict = pod.Annotations[safeToEvictAnnotation] == "false"; !p.Action {
		p.Asks = wishesIn(pod.Annotations)
	}
	if text, counted := pod.Annotations[batchv1.JobIndexFailureCountAnnotation]; counted {
		failures, _ := strconv.ParseInt(text, 10, 32)
		p.IndexFailures = int32(failures)
	}
	// As in Karpenter, a duration counts from the pod's start, and a value that is not valid protects nothing.
	text := pod.Annotations[inventory.DoNotDisruptAnnotation]
	if p.DoNotDisrupt = text == "true"; text == "" {
		return
	}
	if length, err := time.ParseDuration(text); err == nil && length > 0 {
		if p.DoNotDisrupt = true; pod.Status.StartTime != nil {
			p.DisruptAfter = pod.Status.StartTime.Add(length).Unix()
		}
	}
}

// trimNeeds keeps what the pod asks of a node.
func trimNeeds(p *inventory.Pod, pod *corev1.Pod) {
	var local []string
	for i := range pod.Spec.Volumes {
		switch volume := &pod.Spec.Volumes[i]; {
		case volume.EmptyDir != nil && !isScratch(pod, volume):
			local = append(local, volume.Name)
		case volume.PersistentVolumeClaim != nil:
			p.Claims = append(p.Claims, volume.PersistentVolumeClaim.ClaimName)
		case volume.Ephemeral != nil:
			p.Claims = append(p.Claims, pod.Name+"-"+volume.Name)
		}
	}
	p.LocalData = intern(strings.Join(local, " "))
	for name, quantity := range resourcehelper.PodRequests(pod, resourcehelper.PodResourcesOptions{}) {
		p.Requests = append(p.Requests, inventory.Request{
			Resource: intern(string(name)), Amount: amount(name, quantity),
		})
	}
	slices.SortFunc(p.Requests, func(a, b inventory.Request) int { return strings.Compare(a.Resource, b.Resource) })
	// Each DaemonSet pod has an affinity of its own, and none is ever placed elsewhere.
	if p.Owner.Kind != "DaemonSet" {
		p.Placement = inventory.PlacementOf(&pod.Spec)
	}
	p.Neighbours = inventory.NeighboursOf(&pod.Spec)
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	p.ToleratesCordon = corev1helpers.TolerationsTolerateTaint(logr.Discard(), pod.Spec.Tolerations, &cordon, false)
}
