package checker

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/drydock-k8s/drydock/integration/harness"
)

const claim = "annotation drydock.dev/claim"

// node is what the watch has shown of one node so far.
type node struct {
	cordoned   bool
	conditions map[string]string
	// marks are labels, annotations and taints, but for the taints that Kubernetes derives.
	marks map[string]string
	// pods are those that a drain has to move.
	pods map[string]bool
}

type nodes map[string]*node

func (n *node) is(condition string) bool { return n.conditions[condition] == "True" }

func (n *node) window() string { return gjson.Get(n.marks[claim], "window").String() }

func (n *node) podNames() []string { return slices.Sorted(maps.Keys(n.pods)) }

var markKinds = map[harness.Kind]string{
	harness.Annotated: "annotation ", harness.Unannotated: "annotation ",
	harness.Labelled: "label ", harness.Unlabelled: "label ",
	harness.Tainted: "taint ", harness.Untainted: "taint ",
}

func (all nodes) apply(e *harness.Event) {
	if e.NodeName == "" {
		return
	}
	if all[e.NodeName] == nil {
		all[e.NodeName] = &node{conditions: map[string]string{}, marks: map[string]string{}, pods: map[string]bool{}}
	}
	switch n := all[e.NodeName]; e.Kind {
	case harness.NodeDeleted:
		delete(all, e.NodeName)
	case harness.Cordoned, harness.Uncordoned:
		n.cordoned = e.Kind == harness.Cordoned
	case harness.Condition, harness.ConditionRemoved:
		n.conditions[e.Key] = e.Value
	case harness.Annotated, harness.Labelled, harness.Tainted:
		if e.Kind != harness.Tainted || !strings.HasPrefix(e.Key, "node.kubernetes.io/") {
			n.marks[markKinds[e.Kind]+e.Key] = e.Value
		}
	case harness.Unannotated, harness.Unlabelled, harness.Untainted:
		delete(n.marks, markKinds[e.Kind]+e.Key)
	case harness.PodArrived:
		if owners := e.Pod.OwnerReferences; len(owners) == 0 || owners[0].Kind != "DaemonSet" {
			n.pods[e.Key] = true
		}
	case harness.PodGone, harness.PodFinished:
		delete(n.pods, e.Key)
	default:
	}
}

// replay shows visit each change, once all of the write that it is part of has been applied. It stops
// at visit's first error, and returns the nodes as they are at the end.
func replay(history harness.History, visit func(*harness.Event, nodes) error) (nodes, error) {
	all := nodes{}
	for start, end := 0, 0; start < len(history); start = end {
		for ; end < len(history) && history[end].Revision == history[start].Revision; end++ {
			all.apply(&history[end])
		}
		for i := start; i < end; i++ {
			if history[i].Initial || visit == nil {
				continue
			}
			if err := visit(&history[i], all); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// firstCalls leaves out the repeats, which may come at any time, and sorts the rest by revision.
func (e *Evidence) firstCalls() (first []Call) {
	seen := map[string]bool{}
	for _, call := range slices.SortedStableFunc(slices.Values(e.Calls), func(a, b Call) int {
		return int(a.Revision - b.Revision)
	}) {
		if !seen[call.ID] {
			first, seen[call.ID] = append(first, call), true
		}
	}
	return first
}

// releasedAt is the revision before which a failed node must stay cordoned.
func (w *Window) releasedAt(node string) int64 {
	if revision, released := w.Released[node]; released {
		return revision
	}
	return math.MaxInt64
}
