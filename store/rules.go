package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Rules returns the current rules. While they do not change that costs one small query, and every
// caller gets the same value, which none may alter.
func (s *Store) Rules(ctx context.Context) (*maintenance.Rules, error) {
	revision, err := s.queries.GetRulesRevision(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the rules: %w", err)
	}
	if cached := s.rules.Load(); cached != nil && cached.Revision == revision {
		return cached, nil
	}
	// Every cluster's loop asks at once after a change, and one reading serves them all.
	select {
	case s.readingRules <- struct{}{}:
		defer func() { <-s.readingRules }()
	case <-ctx.Done():
		return nil, fmt.Errorf("read the rules: %w", ctx.Err())
	}
	if cached := s.rules.Load(); cached != nil && cached.Revision == revision {
		return cached, nil
	}
	var rules *maintenance.Rules
	err = s.read(ctx, func(q *db.Queries) (err error) {
		rules, err = s.loadRules(ctx, q)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("read the rules: %w", err)
	}
	s.rules.Store(rules)
	return rules, nil
}

func (s *Store) loadRules(ctx context.Context, q *db.Queries) (*maintenance.Rules, error) {
	revision, err := q.GetRulesRevision(ctx)
	if err != nil {
		return nil, err
	}
	rows, err := q.ClusterSpecs(ctx)
	if err != nil {
		return nil, err
	}
	clusters, clustersErr := fromRows(rows, func(row *db.ClusterSpecsRow) (*maintenance.Cluster, error) {
		return clusterFromRow(&db.Cluster{
			ID: row.ID, Version: row.Version, CreateTime: row.CreateTime, UpdateTime: row.UpdateTime,
			Spec: row.Spec, Status: []byte("{}"),
		})
	})
	actions, actionsErr := allDefinitions[maintenance.Action](ctx, q, s.vault)
	gates, gatesErr := allDefinitions[maintenance.Gate](ctx, q, s.vault)
	policies, policiesErr := allDefinitions[maintenance.Policy](ctx, q, s.vault)
	exclusions, exclusionsErr := allDefinitions[maintenance.Exclusion](ctx, q, s.vault)
	channels, channelsErr := allDefinitions[maintenance.Channel](ctx, q, s.vault)
	if err := errors.Join(clustersErr, channelsErr, actionsErr, gatesErr, policiesErr, exclusionsErr); err != nil {
		return nil, err
	}
	restored, err := q.GetRestoreTime(ctx)
	if err != nil {
		return nil, err
	}
	return &maintenance.Rules{
		RestoreTime: *cmp.Or(restored, &time.Time{}),
		Revision:    revision,
		Clusters:    byID(clusters),
		Actions:     byID(append(actions, maintenance.BuiltInActions()...)),
		Gates:       byID(gates),
		Channels:    byID(channels),
		Policies:    policies,
		Exclusions:  exclusions,
	}, nil
}

func allDefinitions[T any, P definition[T]](ctx context.Context, q *db.Queries, v *vault) ([]P, error) {
	rows, err := q.DefinitionsIn(ctx, P(new(T)).Collection())
	if err != nil {
		return nil, err
	}
	return fromRows(rows, func(row *db.Definition) (P, error) { return definitionFromRow[T, P](v, row) })
}

func byID[T interface{ Metadata() *maintenance.Meta }](resources []T) map[string]T {
	index := make(map[string]T, len(resources))
	for _, resource := range resources {
		index[resource.Metadata().ID] = resource
	}
	return index
}

// Cluster returns one cluster with its status and its decrypted kubeconfig.
func (s *Store) Cluster(ctx context.Context, id string) (*maintenance.Cluster, error) {
	return s.cluster(ctx, s.queries, id)
}

// ClustersIn is Cluster for several, sorted by ID. It leaves out one that is beyond reach or has just been deleted.
func (s *Store) ClustersIn(ctx context.Context, ids []string) ([]*maintenance.Cluster, error) {
	rows, err := s.queries.ClustersIn(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read the clusters: %w", err)
	}
	rows = slices.DeleteFunc(rows, func(row db.Cluster) bool { return !ReachOf(ctx).Has(row.ID) })
	return fromRows(rows, s.openCluster)
}

func (s *Store) cluster(ctx context.Context, q *db.Queries, id string) (*maintenance.Cluster, error) {
	row, err := q.GetCluster(ctx, id)
	if errors.Is(err, pgx.ErrNoRows) || !ReachOf(ctx).Has(id) {
		return nil, maintenance.Missing(clusterName(id))
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", clusterName(id), err)
	}
	return s.openCluster(&row)
}

func (s *Store) openCluster(row *db.Cluster) (*maintenance.Cluster, error) {
	cluster, err := clusterFromRow(row)
	if err != nil {
		return nil, err
	}
	kubeconfig, err := s.vault.open(clusterName(row.ID), row.Kubeconfig)
	cluster.Kubeconfig = string(kubeconfig)
	return cluster, err
}
