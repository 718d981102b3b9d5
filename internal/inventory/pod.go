package inventory

import (
	"slices"
	"strings"
	"time"
	"unique"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Pod is a trimmed Kubernetes pod. There can be 150,000 of them, so it has no map.
type Pod struct {
	Namespace string
	Name      string
	UID       string
	Version   uint64
	// Node is empty until the pod is bound.
	Node   string
	Labels Labels
	// Owner is the controller. It is zero for a pod that nothing would recreate.
	Owner Owner
	// Budgets names the PodDisruptionBudgets that select the pod.
	Budgets []string
	// Workload is "{kind}/{name}" of the Deployment or other controller whose replica the pod is. It is
	// empty for a pod that runs to its end, or that belongs to its node.
	Workload string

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
	Claims []string
	// Placement has its rules about nodes, and Neighbours those about other pods.
	Placement, Neighbours Placement
	// Unschedulable is the Kubernetes scheduler's reason, while that finds no node for the pod.
	Unschedulable string
	// LocalData names the emptyDir volumes that may contain more than scratch files, with spaces between.
	LocalData string
	// Asks is what its own annotations say, and Wishes that on top of its namespace's. Both are nil for most pods.
	Asks, Wishes *maintenance.Wishes
	// DisruptAfter is when DoNotDisrupt ends, in Unix seconds, or zero if it does not.
	DisruptAfter int64
	// IndexFailures is how often the pod's index has failed, in an indexed Job.
	IndexFailures int32

	Pending      bool
	Finished     bool
	Ready        bool
	Mirror       bool
	Critical     bool
	DoNotDisrupt bool
	// NotSafeToEvict is what its annotation for the cluster autoscaler says.
	NotSafeToEvict bool
	// CannotStart means that it is Pending on an image or a setting that the kubelet cannot get.
	CannotStart bool
	// RunsToEnd means that its containers are not started again once they have succeeded.
	RunsToEnd       bool
	ToleratesCordon bool
	// Probed means that a container has a readiness probe, or the pod a readiness gate.
	Probed bool
	// Action marks the pod of one of Drydock's own Jobs.
	Action bool
}

// Owner is a pod's controller.
type Owner struct {
	APIVersion, Kind, Name, UID string
	// Custom marks an operator's own kind, whose objects are not watched.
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

// LeavesOnlyAsSeen reports whether an eviction of the pod must miss if the pod has changed. One that is not ready, or
// is detached from its controller, costs its workload nothing. But it may be ready, or have been put back, by the time
// the eviction arrives. A PodDisruptionBudget is left to judge for itself, since it would count an eviction that
// missed.
func (p *Pod) LeavesOnlyAsSeen() bool {
	return len(p.Budgets) == 0 && (!p.Ready && p.Workload != "" || p.Owner.Kind == "")
}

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

// Controller is "{kind}/{name}" of what the pod's owners would look at: its Deployment, its controller, or itself.
func (p *Pod) Controller() string {
	switch {
	case p.Workload != "":
		return p.Workload
	case p.Owner.Kind != "":
		return p.Owner.String()
	default:
		return "Pod/" + p.Name
	}
}

// ReadyTime is when the pod became ready, to the second. It is zero for one that is not.
func (p *Pod) ReadyTime() time.Time {
	if !p.Ready {
		return time.Time{}
	}
	return p.CreateTime.Add(p.StartUp)
}

func (p *Pod) workload() string {
	switch deployment := p.Deployment(); {
	case p.RunsToEnd || p.Mirror || p.Owner.Kind == "DaemonSet":
		return ""
	case deployment != "":
		return unique.Make("Deployment/" + deployment).Value()
	default:
		return unique.Make(p.Owner.String()).Value()
	}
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
