package clusterapi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// home names a Cluster object.
type home struct{ namespace, name string }

// homeOf finds the Cluster that most nodes name. A node can edit its own annotations, so no single one is believed.
func homeOf(nodes map[string]*inventory.Node) home {
	votes := map[home]int{}
	for _, node := range nodes {
		if named := (home{node.Annotations[clusterNamespaceKey], node.Annotations[clusterNameKey]}); named.name != "" &&
			named.namespace != "" {
			votes[named]++
		}
	}
	ranked := slices.SortedFunc(maps.Keys(votes), func(a, b home) int { return cmp.Compare(votes[b], votes[a]) })
	if len(ranked) == 0 || len(ranked) > 1 && votes[ranked[0]] == votes[ranked[1]] {
		return home{}
	}
	return ranked[0]
}

// ClusterOf returns "{namespace}/{name}" of the Cluster that most nodes name, or "".
func ClusterOf(nodes map[string]*inventory.Node) string {
	if found := homeOf(nodes); found != (home{}) {
		return maintenance.Shorten(found.namespace+"/"+found.name, 320)
	}
	return ""
}

// homeOnRecord is for a cluster whose last node has been removed ahead of its successor.
func (c *client) homeOnRecord(ctx context.Context, owner Owner) (home, error) {
	deployments, err := c.list(ctx, "MachineDeployment", "", metav1.ListOptions{})
	if err != nil {
		return home{}, err
	}
	for _, o := range deployments {
		if slices.ContainsFunc(newPool(o).record.Changes, func(c *change) bool { return c.Owner == owner }) {
			return home{o.Namespace, o.Spec.ClusterName}, nil
		}
	}
	return home{}, waitError("The nodes' annotations name no Cluster of Cluster API.")
}

// view is one reading of a Cluster and all that it has.
type view struct {
	*client
	cluster  *object
	pools    []*pool
	machines []*machine
	// nodes is nil if the cluster itself could not be seen.
	nodes map[string]*inventory.Node
}

// read takes the MachineDeployments first. A write that is guarded by one's version then cannot rest on Machines that
// are older than its record.
func (c *client) read(ctx context.Context, at home, nodes map[string]*inventory.Node) (*view, error) {
	found := map[string][]*object{}
	for _, kind := range []string{"Cluster", "MachineDeployment", "MachineSet", "Machine"} {
		options := metav1.ListOptions{LabelSelector: clusterNameKey + "=" + at.name}
		if kind == "Cluster" {
			options = metav1.ListOptions{FieldSelector: "metadata.name=" + at.name}
		}
		var err error
		if found[kind], err = c.list(ctx, kind, at.namespace, options); err != nil {
			return nil, err
		}
	}
	if len(found["Cluster"]) == 0 {
		return nil, waitError(fmt.Sprintf(
			"The nodes belong to the Cluster %s/%s, which the management cluster does not have.",
			at.namespace, at.name))
	}
	v := &view{client: c, cluster: found["Cluster"][0], nodes: nodes}
	pools, sets := map[types.UID]*pool{}, map[types.UID]*object{}
	for _, o := range found["MachineDeployment"] {
		pools[o.UID] = newPool(o)
		v.pools = append(v.pools, pools[o.UID])
	}
	for _, set := range found["MachineSet"] {
		if p := pools[controller(set)]; p != nil {
			sets[set.UID], p.sets = set, append(p.sets, set)
		}
	}
	for _, o := range found["Machine"] {
		m := &machine{object: o, set: sets[controller(o)]}
		if v.machines = append(v.machines, m); m.set != nil {
			m.pool = pools[controller(m.set)]
			m.pool.machines = append(m.pool.machines, m)
		}
	}
	return v, nil
}

func newPool(o *object) *pool {
	p := &pool{object: o}
	if o.annotated(recordKey) {
		if json.Unmarshal([]byte(o.Annotations[recordKey]), &p.record) != nil || !p.record.valid() {
			p.record, p.unreadable = record{}, true
		}
	}
	return p
}

func controller(o *object) types.UID {
	if owner := metav1.GetControllerOfNoCopy(o); owner != nil {
		return owner.UID
	}
	return ""
}

// hosts reports whether the Machine and a node name each other. A Machine that is slow to go may name a node whose
// name has been taken by another since.
func (v *view) hosts(m *machine) bool {
	node := v.nodes[m.node()]
	return node != nil && node.Annotations[machineKey] == m.Name
}

// machineOf returns the Machine of the node with this name and UID, or nil.
func (v *view) machineOf(node, uid string) *machine {
	for _, m := range v.machines {
		if m.node() == node && v.hosts(m) && v.nodes[node].UID == uid {
			return m
		}
	}
	return nil
}

// change returns a task's change with the pool that has it on record, or nils.
func (v *view) change(id changeID) (*pool, *change) {
	for _, p := range v.pools {
		if c := p.record.change(id); c != nil {
			return p, c
		}
	}
	return nil, nil
}
