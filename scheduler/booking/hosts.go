package booking

import (
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Hosts reads a cluster's nodes live, and lists those that the selector matches, by name.
func (b *Booker) Hosts(ctx context.Context, id string, selector labels.Selector) ([]maintenance.Host, error) {
	cluster, err := b.store.Clusters.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, nodesTimeout)
	defer cancel()
	inv := b.read(ctx, cluster, false)
	if inv == nil {
		return nil, maintenance.Refuse(maintenance.WrongState, "CLUSTER_UNREACHABLE",
			"the nodes of cluster %s cannot be read: %s", id, cluster.Status.Error)
	}
	var hosts []maintenance.Host
	for _, name := range slices.Sorted(maps.Keys(inv.Nodes)) {
		if node := inv.Nodes[name]; selector.Matches(labels.Set(node.Labels)) {
			hosts = append(hosts, node.Host())
		}
	}
	return hosts, nil
}
