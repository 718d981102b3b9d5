package harness

import (
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

// Kind is what happened in an [Event].
type Kind string

// An object that is seen for the first time gets an event for each thing that is true of it.
const (
	NodeAdded   Kind = "NodeAdded"
	NodeDeleted Kind = "NodeDeleted"
	Cordoned    Kind = "Cordoned"
	Uncordoned  Kind = "Uncordoned"
	// Booted is a change of the node's boot ID.
	Booted Kind = "Booted"
	// Condition has the type as its Key and the status as its Value. Losing one is ConditionRemoved.
	Condition        Kind = "Condition"
	ConditionRemoved Kind = "ConditionRemoved"
	// Annotated, Labelled and Tainted have the mark's Key and Value. A taint's Value is its effect.
	Annotated   Kind = "Annotated"
	Unannotated Kind = "Unannotated"
	Labelled    Kind = "Labelled"
	Unlabelled  Kind = "Unlabelled"
	Tainted     Kind = "Tainted"
	Untainted   Kind = "Untainted"

	// PodArrived is a pod's binding to a node. All events of pods have the pod's name as their Key.
	PodArrived  Kind = "PodArrived"
	PodReady    Kind = "PodReady"
	PodNotReady Kind = "PodNotReady"
	// PodEvicted is the eviction API accepting a running pod. PodTerminating follows it.
	PodEvicted     Kind = "PodEvicted"
	PodTerminating Kind = "PodTerminating"
	PodFinished    Kind = "PodFinished"
	PodGone        Kind = "PodGone"

	// Gap says that a watch could not be resumed, as after a restart of the API server. The events
	// that follow at once give only the net change.
	Gap Kind = "Gap"
)

// Event is one change in a cluster. The changes of one write share a Revision.
type Event struct {
	// Revision is etcd's, which orders all writes to one cluster.
	Revision int64
	// Time is when the observer learned of it.
	Time time.Time
	// Initial marks what was already so when the observer started.
	Initial    bool
	Kind       Kind
	Key, Value string
	// NodeName is the node that changed, or that the pod is on.
	NodeName string
	// Node or Pod is the object after the change. Do not modify it.
	Node *corev1.Node
	Pod  *corev1.Pod
}

// String gives "Cordoned", "PodGone web-0" or "Condition Drained=True".
func (e Event) String() string {
	text := string(e.Kind)
	if e.Key != "" {
		text += " " + e.Key
	}
	if e.Value != "" {
		text += "=" + e.Value
	}
	return text
}

// Is reports whether pattern is the event's kind, its kind and key, or all of its [Event.String].
func (e Event) Is(pattern string) bool {
	return pattern == string(e.Kind) || pattern == string(e.Kind)+" "+e.Key || pattern == e.String()
}

// nodeEvents takes nil for a node that does not exist.
func nodeEvents(before, after *corev1.Node) (events []Event) {
	if after == nil {
		return []Event{{Kind: NodeDeleted, NodeName: before.Name, Node: before}}
	}
	add := func(kind Kind, key, value string) {
		events = append(events, Event{Kind: kind, Key: key, Value: value, NodeName: after.Name, Node: after})
	}
	compare := func(before, after map[string]string, set, unset Kind) {
		for _, key := range slices.Sorted(maps.Keys(after)) {
			if old, had := before[key]; !had || old != after[key] {
				add(set, key, after[key])
			}
		}
		for _, key := range slices.Sorted(maps.Keys(before)) {
			if _, has := after[key]; !has {
				add(unset, key, "")
			}
		}
	}
	if before == nil {
		add(NodeAdded, "", "")
		before = &corev1.Node{}
	}
	if after.Spec.Unschedulable && !before.Spec.Unschedulable {
		add(Cordoned, "", "")
	}
	if !after.Spec.Unschedulable && before.Spec.Unschedulable {
		add(Uncordoned, "", "")
	}
	if was := before.Status.NodeInfo.BootID; was != "" && was != after.Status.NodeInfo.BootID {
		add(Booted, "", "")
	}
	compare(before.Annotations, after.Annotations, Annotated, Unannotated)
	compare(before.Labels, after.Labels, Labelled, Unlabelled)
	compare(taints(before), taints(after), Tainted, Untainted)
	compare(Conditions(before), Conditions(after), Condition, ConditionRemoved)
	return events
}

// Conditions returns the status of each of a node's conditions, by type.
func Conditions(node *corev1.Node) map[string]string {
	statuses := map[string]string{}
	for _, c := range node.Status.Conditions {
		statuses[string(c.Type)] = string(c.Status)
	}
	return statuses
}

func taints(node *corev1.Node) map[string]string {
	effects := map[string]string{}
	for _, taint := range node.Spec.Taints {
		if effects[taint.Key] != "" {
			effects[taint.Key] += ","
		}
		effects[taint.Key] += string(taint.Effect)
	}
	return effects
}

// podEvents takes nil for a pod that does not exist.
func podEvents(before, after *corev1.Pod) (events []Event) {
	if after == nil {
		return []Event{{Kind: PodGone, Key: before.Name, NodeName: before.Spec.NodeName, Pod: before}}
	}
	if before == nil {
		before = &corev1.Pod{}
	}
	add := func(kind Kind) {
		events = append(events, Event{Kind: kind, Key: after.Name, NodeName: after.Spec.NodeName, Pod: after})
	}
	became := func(kind Kind, holds func(*corev1.Pod) bool) {
		if holds(after) && !holds(before) {
			add(kind)
		}
	}
	became(PodArrived, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" })
	became(PodReady, workload.Ready)
	became(PodEvicted, evicted)
	became(PodTerminating, func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
	became(PodNotReady, func(pod *corev1.Pod) bool { return !workload.Ready(pod) })
	became(PodFinished, workload.Finished)
	return events
}

func evicted(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget &&
			c.Status == corev1.ConditionTrue && c.Reason == "EvictionByEvictionAPI"
	})
}

// revisionOf relies on the API server being backed by etcd, whose revisions are integers.
func revisionOf(resourceVersion string) int64 {
	revision, _ := strconv.ParseInt(resourceVersion, 10, 64)
	return revision
}
