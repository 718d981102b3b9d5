package inventory

import (
	"slices"
	"strings"
	"time"
	"unique"

	corev1 "k8s.io/api/core/v1"
)

// Pod is a trimmed Kubernetes pod. There can be 150,000 of them, so it holds no map.
type Pod struct {
	Namespace string
	Name      string
	UID       string
	// Node is empty until the pod is bound.
	Node   string
	Labels Labels
	// Owner is the controller. It is zero for a pod that nothing would recreate.
	Owner Owner
	// Budgets names the PodDisruptionBudgets that select the pod.
	Budgets []string

	CreateTime time.Time
	// DeleteTime is when a terminating pod's grace period runs out. It is zero for other pods.
	DeleteTime time.Time
	// StartUp is how long the pod took to become ready, to the second. It is valid if Ready.
	StartUp    time.Duration
	Grace      time.Duration
	Finalizers []string
	// LastStart is when a container last started, in seconds by the node's clock. Only its changes mean anything.
	LastStart int64

	Requests []Request
	// Claims names the pod's PersistentVolumeClaims.
	Claims    []string
	Placement Placement

	Pending       bool
	Finished      bool
	Ready         bool
	Unschedulable bool
	Mirror        bool
	EmptyDir      bool
	Critical      bool
	DoNotDisrupt  bool
	// Probed means that a container has a readiness probe, or the pod a readiness gate.
	Probed bool
	// Action marks the pod of one of Drydock's own Jobs.
	Action bool
}

// Owner is a pod's controller.
type Owner struct {
	Kind, Name, UID string
	// Custom marks a DaemonSet of another API group than apps, whose existence is not watched.
	Custom bool
}

func (o Owner) String() string {
	if o.Kind == "" {
		return ""
	}
	return o.Kind + "/" + o.Name
}

// Request is how much of one resource a pod asks for, in the units of Node.Allocatable.
type Request struct {
	Resource string
	Amount   int64
}

// Key is "{namespace}/{name}".
func (p *Pod) Key() string { return p.Namespace + "/" + p.Name }

// Subject names the pod in a blocker.
func (p *Pod) Subject() string { return "pods/" + p.Key() }

// Terminating reports whether the pod has been told to stop.
func (p *Pod) Terminating() bool { return !p.DeleteTime.IsZero() }

// Live reports whether the pod is running or is meant to.
func (p *Pod) Live() bool { return !p.Finished && !p.Terminating() }

// TemplateHashLabel ties a pod to one ReplicaSet of its Deployment.
const TemplateHashLabel = "pod-template-hash"

// Deployment names the Deployment that the pod belongs to, or is "" if it belongs to none.
func (p *Pod) Deployment() string {
	hash, found := p.Labels.Lookup(TemplateHashLabel)
	if p.Owner.Kind != "ReplicaSet" || !found {
		return ""
	}
	if name, found := strings.CutSuffix(p.Owner.Name, "-"+hash); found {
		return name
	}
	return ""
}

// Label is one key and value.
type Label struct {
	Key, Value string
}

// Labels is a label set that selectors can match.
type Labels []Label

// Lookup implements labels.Labels.
func (l Labels) Lookup(key string) (string, bool) {
	if at := slices.IndexFunc(l, func(label Label) bool { return label.Key == key }); at >= 0 {
		return l[at].Value, true
	}
	return "", false
}

// Has implements labels.Labels.
func (l Labels) Has(key string) bool {
	_, found := l.Lookup(key)
	return found
}

// Get implements labels.Labels.
func (l Labels) Get(key string) string {
	value, _ := l.Lookup(key)
	return value
}

// Placement is a pod's node selector, required node affinity and tolerations. Pods that agree on
// them share one copy, and their Placements are equal.
type Placement struct {
	encoded unique.Handle[string]
}

// PlacementOf keeps the placement of a pod spec.
func PlacementOf(spec *corev1.PodSpec) Placement {
	kept := corev1.PodSpec{NodeSelector: spec.NodeSelector, Tolerations: spec.Tolerations}
	if spec.Affinity != nil && spec.Affinity.NodeAffinity != nil {
		kept.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution,
		}}
	}
	encoded, err := kept.Marshal()
	if err != nil {
		return Placement{}
	}
	return Placement{encoded: unique.Make(string(encoded))}
}

// Spec returns a pod spec with only the placement set.
func (p Placement) Spec() corev1.PodSpec {
	var spec corev1.PodSpec
	if p == (Placement{}) || spec.Unmarshal([]byte(p.encoded.Value())) != nil {
		return corev1.PodSpec{}
	}
	return spec
}
