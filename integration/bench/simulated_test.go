package bench

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// simulated is the state of a cluster that exists only in the benchmark. It takes every write on
// trust, and an evicted pod is gone at once and for good.
type simulated struct {
	population
	identity int
	// deletions feeds the one watch of pods.
	deletions chan *corev1.Pod

	mutex   sync.Mutex
	version int
	written map[int]*corev1.Node
	evicted map[int]bool
}

func newSimulated(identity int, p population) *simulated {
	return &simulated{population: p, identity: identity, deletions: make(chan *corev1.Pod,
		p.pods), version: 1, written: map[int]*corev1.Node{}, evicted: map[int]bool{}}
}

// indexOf reads the number at the end of a node's or a pod's name.
func indexOf(name string) int {
	i, _ := strconv.Atoi(name[strings.LastIndexByte(name, '-')+1:])
	return i
}

func (s *simulated) node(i int) *corev1.Node {
	if node := s.written[i]; node != nil {
		return node
	}
	labels := map[string]string{
		corev1.LabelHostname: nodeName(i), corev1.LabelOSStable: "linux", corev1.LabelArchStable: "amd64",
		corev1.LabelTopologyZone: fmt.Sprintf("zone-%d", i%3), corev1.LabelInstanceTypeStable: "large",
	}
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: nodeName(i), UID: uid(2, i), ResourceVersion: "1", Labels: labels},
		Status: corev1.NodeStatus{
			Allocatable: corev1.ResourceList{
				"cpu": resource.MustParse("16"), "memory": resource.MustParse("64Gi"),
				"pods": resource.MustParse("110"),
			},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
		},
	}
}

func (s *simulated) runningPod(i int) *corev1.Pod {
	pod := s.pod(i)
	pod.UID, pod.ResourceVersion, pod.CreationTimestamp = uid(3, i), "1", metav1.Unix(1e9, 0)
	pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning,
		Conditions: []corev1.PodCondition{
			{Type: corev1.PodReady, Status: corev1.ConditionTrue, LastTransitionTime: metav1.Unix(1e9+5, 0)},
		},
	}
	return pod
}

// patchNode takes a merge patch of a node, or an apply of its conditions.
func (s *simulated) patchNode(r *http.Request) (runtime.Object, error) {
	var patch struct {
		Metadata struct{ Annotations map[string]*string }
		Spec     json.RawMessage
		Status   corev1.NodeStatus
	}
	if err := json.NewDecoder(r.Body).Decode(&patch); err != nil {
		return nil, err
	}
	i := indexOf(r.PathValue("name"))
	node := s.node(i).DeepCopy()
	for key, value := range patch.Metadata.Annotations {
		if delete(node.Annotations, key); value != nil {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, key, *value)
		}
	}
	if patch.Spec != nil {
		var spec, changes object
		old, _ := json.Marshal(node.Spec)
		if json.Unmarshal(old, &spec) != nil || json.Unmarshal(patch.Spec, &changes) != nil {
			return nil, fmt.Errorf("the spec %s is no object", patch.Spec)
		}
		maps.Copy(spec, changes)
		node.Spec = corev1.NodeSpec{}
		if err := runtime.DefaultUnstructuredConverter.FromUnstructured(spec, &node.Spec); err != nil {
			return nil, err
		}
	} else {
		node.Status.Conditions = append(node.Status.Conditions[:1], patch.Status.Conditions...)
		node.ManagedFields = ownedBy(r.FormValue("fieldManager"), patch.Status.Conditions)
	}
	s.version++
	node.ResourceVersion, s.written[i] = strconv.Itoa(s.version), node
	return node, nil
}

func ownedBy(manager string, conditions []corev1.NodeCondition) []metav1.ManagedFieldsEntry {
	owned := object{}
	for _, c := range conditions {
		owned[`k:{"type":"`+string(c.Type)+`"}`] = map[string]struct{}{
			"f:type": {}, "f:status": {}, "f:reason": {}, "f:message": {}, "f:lastTransitionTime": {},
		}
	}
	raw, _ := json.Marshal(object{"f:status": object{"f:conditions": owned}})
	return []metav1.ManagedFieldsEntry{{Manager: manager, FieldsV1: metav1.NewFieldsV1(string(raw))}}
}

func (s *simulated) evict(r *http.Request) (runtime.Object, error) {
	if i := indexOf(r.PathValue("name")); !s.evicted[i] {
		s.evicted[i] = true
		s.deletions <- s.runningPod(i)
	}
	return &metav1.Status{Status: metav1.StatusSuccess}, nil
}

// count returns how many nodes have been written to and match.
func (s *simulated) count(match func(*corev1.Node) bool) (n int) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, node := range s.written {
		if match(node) {
			n++
		}
	}
	return n
}
