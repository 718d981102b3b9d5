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
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

const sightTimeout = 10 * time.Second

func (d *Desk) sightAll(ctx context.Context, clusters []string) (map[string]*maintenance.Sighting, error) {
	seen := make(map[string]*maintenance.Sighting, len(clusters))
	var mu sync.Mutex
	var group errgroup.Group
	group.SetLimit(surveyWorkers)
	for _, id := range clusters {
		group.Go(func() error {
			sighting, err := d.sight(ctx, id)
			mu.Lock()
			defer mu.Unlock()
			seen[id] = sighting
			return err
		})
	}
	return seen, group.Wait()
}

// sight asks the cluster itself, since its stored version may be from before an upgrade.
func (d *Desk) sight(ctx context.Context, id string) (*maintenance.Sighting, error) {
	cluster, err := d.store.Clusters.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	if original := cluster.Status.DuplicateOf; original != "" {
		return &maintenance.Sighting{Error: "it is a second entry for " + original + ", which is the one to subscribe"}, nil
	}
	seen, err := d.versionsIn(ctx, cluster)
	if err != nil {
		return &maintenance.Sighting{Error: strings.TrimSuffix(kube.Describe(err), ".")}, ctx.Err()
	}
	return seen, nil
}

func (d *Desk) versionsIn(ctx context.Context, cluster *maintenance.Cluster) (*maintenance.Sighting, error) {
	ctx, cancel := context.WithTimeout(ctx, sightTimeout)
	defer cancel()
	client, err := d.clients.get(cluster)
	if err != nil {
		return nil, err
	}
	inv, err := client.ReadNodes(ctx, d.store.Installation())
	if err != nil {
		return nil, err
	}
	seen := &maintenance.Sighting{}
	for _, name := range slices.Sorted(maps.Keys(inv.Nodes)) {
		node := inv.Nodes[name]
		seen.Nodes = append(seen.Nodes, maintenance.SightedNode{Name: name, Labels: node.Labels, NodeVersions: planner.Versions(node)})
	}
	seen.Server, err = client.ServerVersion(ctx)
	return seen, err
}
