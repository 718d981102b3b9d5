package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/drydock-k8s/drydock/internal/filter"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
	"github.com/drydock-k8s/drydock/store/listing"
	"github.com/drydock-k8s/drydock/store/vault"
)

// Clusters reads the clusters.
type Clusters struct{ source }

var clusterListing = listing.Table[db.Cluster]{
	Name: "clusters",
	Columns: listing.Columns{
		"name":        listing.IDColumn("id", "clusters"),
		"displayName": {SQL: "coalesce(spec ->> 'displayName', '')"},
		"labels":      listing.MapColumn("SELECT FROM jsonb_each_text(spec -> 'labels') l WHERE true"),
		"paused":      {Kind: filter.Bool, SQL: "spec ? 'paused'"},
		"reachable":   {Kind: filter.Bool, SQL: "status ? 'reachable'"},
		"version":     {SQL: "coalesce(status ->> 'version', '')"},
		"createTime":  {Kind: filter.Time, SQL: "create_time"},
	},
	InClusters: "id = ANY(%s)",
	Example:    `labels.env = "prod" AND reachable = true`,
	Orders:     map[string]listing.Order[db.Cluster]{"name": {}},
	ID:         func(row *db.Cluster) any { return row.ID },
	Size:       func(row *db.Cluster) int { return len(row.Spec) + len(row.Status) },
}

// List returns one page of clusters, without their kubeconfigs.
func (s Clusters) List(ctx context.Context, query listing.Query) (listing.Page[*maintenance.Cluster], error) {
	return list(ctx, s.source, &clusterListing, query, nil, clusterFromRow)
}

// Duplicates maps each duplicate entry to the one that stands for its real cluster.
func (s Clusters) Duplicates(ctx context.Context) (map[string]string, error) {
	rows, err := s.q.DuplicateClusters(ctx)
	if err != nil {
		return nil, fmt.Errorf("list duplicate clusters: %w", err)
	}
	duplicates := make(map[string]string, len(rows))
	for _, row := range rows {
		duplicates[row.ID] = row.Original
	}
	return duplicates, nil
}

// Busy lists the clusters in which a task holds anything.
func (s Clusters) Busy(ctx context.Context) ([]string, error) {
	return s.q.BusyClusters(ctx)
}

// Get returns one cluster with its status and its decrypted kubeconfig.
func (s Clusters) Get(ctx context.Context, id string) (*maintenance.Cluster, error) {
	row, err := s.q.GetCluster(ctx, id)
	if err != nil || !ReachOf(ctx).Has(id) {
		return nil, unread(clusterName(id), err)
	}
	return s.open(&row)
}

// GetMany is Get for several, sorted by ID. It leaves out one that is beyond reach or has just been deleted.
func (s Clusters) GetMany(ctx context.Context, ids []string) ([]*maintenance.Cluster, error) {
	rows, err := s.q.ClustersIn(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read the clusters: %w", err)
	}
	rows = slices.DeleteFunc(rows, func(row db.Cluster) bool { return !ReachOf(ctx).Has(row.ID) })
	return fromRows(rows, s.open)
}

func (s Clusters) open(row *db.Cluster) (*maintenance.Cluster, error) {
	cluster, err := clusterFromRow(row)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := s.store.Keys.Open(vault.ClusterName(row.ID), row.Kubeconfig)
	cluster.Kubeconfig = string(kubeconfig)
	return cluster, err
}
