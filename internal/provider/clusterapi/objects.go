package clusterapi

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Cluster API's own labels and annotations.
const (
	clusterNameKey      = "cluster.x-k8s.io/cluster-name"
	clusterNamespaceKey = "cluster.x-k8s.io/cluster-namespace"
	machineKey          = "cluster.x-k8s.io/machine"
	controlPlaneKey     = "cluster.x-k8s.io/control-plane"
	machinePoolKey      = "cluster.x-k8s.io/pool-name"
	ownerKindKey        = "cluster.x-k8s.io/owner-kind"
	pausedKey           = "cluster.x-k8s.io/paused"
	skipRemediationKey  = "cluster.x-k8s.io/skip-remediation"
	topologyKey         = "topology.cluster.x-k8s.io/owned"
	autoscalerMinKey    = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size"
	autoscalerMaxKey    = "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size"
)

// Drydock's hooks on a Machine.
const (
	// holdHook keeps a deletion from draining the node.
	holdHook = "pre-drain.delete.hook.machine.cluster.x-k8s.io/drydock"
	// removalHook keeps a deleted Machine in its set's count until the set has been made smaller.
	removalHook = "pre-terminate.delete.hook.machine.cluster.x-k8s.io/drydock"
)

// markPrefix starts the value of each annotation that Drydock puts on a Machine. The installation follows.
const markPrefix = "drydock-"

// object has the fields that are read of any of Cluster API's kinds.
type object struct {
	Kind              string `json:"kind"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		ClusterName string `json:"clusterName"`
		Paused      bool   `json:"paused"`
		Replicas    int    `json:"replicas"`
		Rollout     struct {
			Strategy struct {
				Type string `json:"type"`
			} `json:"strategy"`
		} `json:"rollout"`
	} `json:"spec"`
	Status struct {
		Conditions []metav1.Condition `json:"conditions"`
		NodeRef    struct {
			Name string `json:"name"`
		} `json:"nodeRef"`
	} `json:"status"`
}

// title is such as "Machine fleet/workers-x7k2p".
func (o *object) title() string { return o.Kind + " " + o.Namespace + "/" + o.Name }

func (o *object) annotated(key string) bool { return metav1.HasAnnotation(o.ObjectMeta, key) }

func (o *object) labelled(key string) bool { return metav1.HasLabel(o.ObjectMeta, key) }

func (o *object) deleting() bool { return o.DeletionTimestamp != nil }

func (o *object) paused() bool { return o.Spec.Paused || o.annotated(pausedKey) }

func (o *object) is(condition string) bool {
	return meta.IsStatusConditionTrue(o.Status.Conditions, condition)
}

func (o *object) isNot(condition string) bool {
	return meta.IsStatusConditionFalse(o.Status.Conditions, condition)
}

// noticed reports whether the object's controller has seen its spec. status.observedGeneration would not do, since
// that stands still for as long as the controller meets any error.
func (o *object) noticed() bool {
	return slices.ContainsFunc(o.Status.Conditions, func(c metav1.Condition) bool {
		return c.ObservedGeneration >= o.Generation
	})
}

// says returns a condition's message on one line, to follow a sentence.
func (o *object) says(condition string) string {
	if c := meta.FindStatusCondition(o.Status.Conditions, condition); c != nil && c.Message != "" {
		return " Cluster API says: " + strings.Join(strings.Fields(c.Message), " ")
	}
	return ""
}

// markedBy returns the installation that has written the annotation, or "".
func (o *object) markedBy(key string) string {
	if installation, ours := strings.CutPrefix(o.Annotations[key], markPrefix); ours {
		return installation
	}
	return ""
}

// machine is a Machine. Its set and its pool are nil unless a MachineDeployment has it.
type machine struct {
	*object
	set  *object
	pool *pool
}

func (m *machine) node() string { return m.Status.NodeRef.Name }

// pool is a MachineDeployment with what it owns.
type pool struct {
	*object
	record record
	// unreadable means that the record's annotation does not parse.
	unreadable bool
	sets       []*object
	machines   []*machine
}

func (p *pool) machine(name string) *machine {
	for _, m := range p.machines {
		if m.Name == name {
			return m
		}
	}
	return nil
}

// live counts the Machines that are not being deleted, in one set or with nil in all.
func (p *pool) live(set *object) (count int) {
	for _, m := range p.machines {
		if !m.deleting() && (set == nil || m.set == set) {
			count++
		}
	}
	return count
}
