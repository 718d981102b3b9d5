package booking

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/maintenance"
)

const versionsTimeout = 10 * time.Second

func (b *Booker) readAllVersions(ctx context.Context, clusters []string) (map[string]*maintenance.Sighting, error) {
	seen := make(map[string]*maintenance.Sighting, len(clusters))
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(surveyWorkers)
	for _, id := range clusters {
		group.Go(func() error {
			versions, err := b.readVersions(ctx, id)
			mu.Lock()
			defer mu.Unlock()
			seen[id] = versions
			return err
		})
	}
	return seen, group.Wait()
}

// readVersions asks the cluster itself, since its stored version may be from before an upgrade.
func (b *Booker) readVersions(ctx context.Context, id string) (*maintenance.Sighting, error) {
	cluster, err := b.store.Clusters.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if original := cluster.Status.DuplicateOf; original != "" {
		problem := "it is a second entry for " + original + ", which is the one to subscribe"
		return &maintenance.Sighting{Error: problem}, nil
	}
	seen, err := b.versionsIn(ctx, cluster)
	if err != nil {
		return &maintenance.Sighting{Error: strings.TrimSuffix(kube.Describe(err), ".")}, ctx.Err()
	}
	return seen, nil
}

func (b *Booker) versionsIn(ctx context.Context, cluster *maintenance.Cluster) (*maintenance.Sighting, error) {
	ctx, cancel := context.WithTimeout(ctx, versionsTimeout)
	defer cancel()
	client, err := b.clients.get(cluster)
	if err != nil {
		return nil, err
	}
	inv, err := client.ReadNodes(ctx, b.store.Installation())
	if err != nil {
		return nil, err
	}
	seen := &maintenance.Sighting{}
	for _, name := range slices.Sorted(maps.Keys(inv.Nodes)) {
		node := inv.Nodes[name]
		seen.Nodes = append(seen.Nodes, maintenance.SightedNode{
			Name: name, Labels: node.Labels, NodeVersions: node.Versions(),
		})
	}
	seen.Server, err = client.ServerVersion(ctx)
	return seen, err
}
