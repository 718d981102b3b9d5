package simulation

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const oldKernel = "6.1"

// cluster is an API server and its controllers.
type cluster struct {
	*world
	id string
	// version is the API server's.
	version string
	// truth is what the API server holds.
	truth     *inventory.Inventory
	machines  []*machine
	workloads []*workload
	// loop is nil while no replica owns the cluster.
	loop *loop
	// down means that Drydock cannot reach the API server.
	down bool
	// leasesHidden means that Drydock may not read Leases.
	leasesHidden bool
	reconciling  bool
}

// machine is what outlasts a node's registration.
type machine struct {
	name   string
	labels map[string]string
	power  *power
	// slots is how many pods fit, DaemonSets aside.
	slots int
	// kubelet is its version, and upgraded when that was last set.
	kubelet  string
	upgraded time.Time
	// retired means that it has been given up for good.
	retired bool
	// theirCordon means that a person cordoned the node while Drydock had not.
	theirCordon bool
	// meddled is when a person last uncordoned, deleted or replaced the node.
	meddled time.Time
	// revived is when a person last gave it a new boot.
	revived time.Time
	// unready is when the node last stopped being Ready.
	unready time.Time
}

func (w *world) addCluster(id string) *cluster {
	c := &cluster{world: w, id: id, version: firstVersion, truth: inventory.New()}
	w.clusters = append(w.clusters, c)
	w.store.changeRules(func(rules *maintenance.Rules) {
		rules.Clusters[id] = &maintenance.Cluster{
			Meta: maintenance.Meta{ID: id}, Status: maintenance.ClusterStatus{Reachable: true, Version: firstVersion},
		}
	})
	c.startLoop()
	return c
}

func (w *world) cluster(id string) *cluster {
	return w.clusters[slices.IndexFunc(w.clusters, func(c *cluster) bool { return c.id == id })]
}

func (c *cluster) addMachine(name string, slots int, labels map[string]string) {
	m := &machine{name: name, labels: labels, slots: slots, kubelet: firstVersion}
	c.machines = append(c.machines, m)
	c.register(m)
}

func (c *cluster) machine(name string) *machine {
	return c.machines[slices.IndexFunc(c.machines, func(m *machine) bool { return m.name == name })]
}

// register gives the machine a new node, which has none of the old one's marks.
func (c *cluster) register(m *machine) {
	if m.retired {
		return
	}
	c.deleteNode(m)
	c.switchOn(m)
	id := strconv.FormatUint(c.next(), 10)
	c.putNode(&inventory.Node{
		Name: m.name, UID: "node-" + id, BootID: "boot-" + id, Labels: m.labels, Ready: true, KernelVersion: oldKernel,
		KubeletVersion: m.kubelet,
		Allocatable:    map[string]int64{"pods": int64(m.slots)},
	})
}

func (c *cluster) deleteNode(m *machine) {
	if c.truth.Nodes[m.name] == nil {
		return
	}
	m.meddled, m.unready, m.theirCordon = c.now, c.now, false
	delete(c.truth.Nodes, m.name)
	c.publish(nodeStream, touch{nodes: true}, func(cache *inventory.Inventory) { delete(cache.Nodes, m.name) })
	for _, pod := range slices.Clone(c.truth.PodsOn(m.name)) {
		c.workloadOf(pod).whole = time.Time{}
		c.dropPod(pod)
	}
}

// editNode changes a copy of the node, if there is one, since readers keep the old value.
func (c *cluster) editNode(name string, change func(*inventory.Node)) *inventory.Node {
	old := c.truth.Nodes[name]
	if old == nil {
		return nil
	}
	node := *old
	node.Conditions = slices.Clone(old.Conditions)
	change(&node)
	if old.Ready && !node.Ready {
		c.machine(name).unready = c.now
	}
	c.putNode(&node)
	return &node
}

func (c *cluster) putNode(node *inventory.Node) {
	node.Version = c.next()
	c.truth.PutNode(node)
	c.publish(nodeStream, touch{nodes: true}, func(cache *inventory.Inventory) {
		if old := cache.Nodes[node.Name]; old == nil || old.Version < node.Version {
			cache.PutNode(node)
		}
	})
	c.reconcileSoon()
}

func patchNode(node *inventory.Node, patch inventory.NodePatch) {
	if patch.Unschedulable != nil {
		node.Unschedulable = *patch.Unschedulable
	}
	if patch.Taints != nil {
		node.Taints = *patch.Taints
	}
	node.Labels, node.Annotations = patched(node.Labels, patch.Labels), patched(node.Annotations, patch.Annotations)
	if text, changed := patch.Annotations[inventory.ClaimAnnotation]; changed && text == nil {
		node.Claim = nil
	} else if changed {
		node.Claim = inventory.ParseClaim(*text)
	}
}

func patched(old map[string]string, patch map[string]*string) map[string]string {
	if len(patch) == 0 {
		return old
	}
	fresh := map[string]string{}
	maps.Copy(fresh, old)
	for key, value := range patch {
		if delete(fresh, key); value != nil {
			fresh[key] = *value
		}
	}
	return fresh
}

func setCondition(node *inventory.Node, condition inventory.Condition) {
	if have := node.Condition(condition.Type); have != nil {
		*have = condition
	} else {
		node.Conditions = append(node.Conditions, condition)
	}
}

func (c *cluster) setReady(name string, ready bool) {
	c.editNode(name, func(node *inventory.Node) { node.Ready = ready })
}
