// Package infra is an infrastructure and a bootstrap provider for Cluster API, whose machines are simulated nodes.
// Like a cloud, it only switches a machine off: deleting the Node is left to Cluster API.
package infra

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/tools/cache"

	"github.com/drydock-k8s/drydock/internal/sandbox"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

const (
	finalizer = "simulated.drydock.dev/machine"
	// PoolLabel is on a node, and has its SimulatedMachine's spec.pool.
	PoolLabel = "pool"
	// QuotaMessage is what a machine says while its pool is OverQuota.
	QuotaMessage = "the quota of 8 cores is used up"
)

// Fault is what goes wrong with the new machines of a pool.
type Fault int

// The faults.
const (
	None Fault = iota
	// OverQuota makes no machine until it is lifted.
	OverQuota
	// NeverJoins makes machines that register no node.
	NeverJoins
)

type object = map[string]any

var (
	machines          = resource("cluster.x-k8s.io", "Machine")
	simulatedMachines = resource(infrastructureGroup, "SimulatedMachine")
	simulatedConfigs  = resource(bootstrapGroup, "SimulatedConfig")
)

// Cloud is both providers.
type Cloud struct {
	management dynamic.Interface
	// clusters are by the name of their Cluster object.
	clusters map[string]*sandbox.Cluster

	mu      sync.Mutex
	faults  map[string]Fault
	ordered map[string][]string
}

// New returns a cloud without faults.
func New(management dynamic.Interface, clusters map[string]*sandbox.Cluster) *Cloud {
	return &Cloud{
		management: management, clusters: clusters, faults: map[string]Fault{}, ordered: map[string][]string{},
	}
}

// Break gives a pool a fault, or None.
func (c *Cloud) Break(pool string, fault Fault) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.faults[pool] = fault
}

// Ordered lists every machine that a pool has been asked for, whatever became of it.
func (c *Cloud) Ordered(pool string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.ordered[pool])
}

func (c *Cloud) note(pool, name string) Fault {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !slices.Contains(c.ordered[pool], name) {
		c.ordered[pool] = append(c.ordered[pool], name)
	}
	return c.faults[pool]
}

// Run serves until ctx ends. What fails is tried again in the next round.
func (c *Cloud) Run(ctx context.Context) {
	factory := dynamicinformer.NewDynamicSharedInformerFactory(c.management, 0)
	configs := factory.ForResource(simulatedConfigs).Informer().GetStore()
	hosts := factory.ForResource(simulatedMachines).Informer().GetStore()
	owners := factory.ForResource(machines).Informer().GetStore()
	factory.Start(ctx.Done())
	defer factory.Shutdown()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		for _, item := range configs.List() {
			_ = c.bootstrap(ctx, item.(*unstructured.Unstructured))
		}
		for _, item := range hosts.List() {
			_ = c.serve(ctx, item.(*unstructured.Unstructured), owners)
		}
	}, 100*time.Millisecond)
}

func (c *Cloud) bootstrap(ctx context.Context, config *unstructured.Unstructured) error {
	if text(config, "status", "dataSecretName") != "" {
		return nil
	}
	return c.patch(ctx, config, object{"status": object{
		"dataSecretName": config.GetName(), "initialization": object{"dataSecretCreated": true},
	}})
}

func (c *Cloud) serve(ctx context.Context, host *unstructured.Unstructured, owners cache.Store) error {
	pool, name := text(host, "spec", "pool"), host.GetName()
	fault, cluster := c.note(pool, name), c.clusters[host.GetLabels()["cluster.x-k8s.io/cluster-name"]]
	owner, owned, _ := owners.GetByKey(host.GetNamespace() + "/" + name)
	switch {
	case host.GetDeletionTimestamp() != nil:
		// One that never joined has no kubelet to stop.
		_ = cluster.Kubelets.PowerOff(name)
		return c.patch(ctx, host, object{"metadata": object{"finalizers": nil}})
	case !owned || cluster == nil || text(host, "spec", "providerID") != "" ||
		text(owner.(*unstructured.Unstructured), "spec", "bootstrap", "dataSecretName") == "":
		return nil
	case len(host.GetFinalizers()) == 0:
		return c.patch(ctx, host, object{"metadata": object{"finalizers": []string{finalizer}}})
	case fault == OverQuota && host.Object["status"] != nil:
		return nil
	case fault == OverQuota:
		return c.patch(ctx, host, object{"status": object{"conditions": ready("False", "QuotaExceeded", QuotaMessage)}})
	}
	id := "simulated://" + name
	if fault != NeverJoins {
		version := text(owner.(*unstructured.Unstructured), "spec", "version")
		if err := join(ctx, cluster, host, id, version); err != nil {
			return err
		}
	}
	return c.patch(ctx, host, object{
		"spec":   object{"providerID": id},
		"status": object{"initialization": object{"provisioned": true}, "conditions": ready("True", "Running", "")},
	})
}

// join registers the node with the taint that kubeadm's bootstrap provider gives it, which Cluster API lifts.
func join(ctx context.Context, cluster *sandbox.Cluster, host *unstructured.Unstructured, id, version string) error {
	nodes := cluster.Client.CoreV1().Nodes()
	_, err := nodes.Get(ctx, host.GetName(), metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		err = cluster.Kubelets.Register(ctx, kubelet.Node{
			Name: host.GetName(), Zone: "a", Labels: map[string]string{PoolLabel: text(host, "spec", "pool")},
			Versions: kubelet.Versions{Kubelet: version},
			Taints: []corev1.Taint{
				{Key: "node.cluster.x-k8s.io/uninitialized", Effect: corev1.TaintEffectNoSchedule},
			},
		})
	}
	if err != nil {
		return err
	}
	patch := []byte(`{"spec": {"providerID": "` + id + `"}}`)
	_, err = nodes.Patch(ctx, host.GetName(), types.MergePatchType, patch, metav1.PatchOptions{})
	return err
}

func ready(status, reason, message string) []object {
	return []object{{
		"type": "Ready", "status": status, "reason": reason, "message": message, "lastTransitionTime": metav1.Now(),
	}}
}

func (c *Cloud) patch(ctx context.Context, o *unstructured.Unstructured, change object) error {
	body, err := json.Marshal(change)
	if err != nil {
		return err
	}
	_, err = c.management.Resource(resource(o.GroupVersionKind().Group, o.GetKind())).Namespace(o.GetNamespace()).
		Patch(ctx, o.GetName(), types.MergePatchType, body, metav1.PatchOptions{})
	return err
}

func text(o *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(o.Object, path...)
	return value
}
