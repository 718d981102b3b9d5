package store

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// SaveClusterStatus stores what the cluster's owner sees, if that is news. It returns the status with
// DuplicateOf filled in: the first entry to report an identity keeps it.
func (s *Store) SaveClusterStatus(ctx context.Context, lease Lease, status maintenance.ClusterStatus) (maintenance.ClusterStatus, error) {
	err := s.write(ctx, maintenance.SchedulerActor, func(t *tx) (err error) {
		if err := t.holdLease(ctx, lease); err != nil {
			return err
		}
		status, err = t.saveClusterStatus(ctx, lease.Cluster, status)
		return err
	})
	if err != nil {
		return status, fmt.Errorf("store the status of cluster %s: %w", lease.Cluster, err)
	}
	return status, nil
}

func (t *tx) saveClusterStatus(ctx context.Context, id string, status maintenance.ClusterStatus) (maintenance.ClusterStatus, error) {
	if err := t.Lock(ctx, identityLock); err != nil {
		return status, err
	}
	cluster, err := t.store.cluster(ctx, t.Queries, id)
	if err != nil {
		return status, err
	}
	if status.Identity == "" {
		// A cluster that cannot be reached is still the cluster that it was.
		status.Identity, status.Version = cluster.Status.Identity, cluster.Status.Version
	}
	owners, err := t.IdentityOwner(ctx, status.Identity)
	if err != nil {
		return status, err
	}
	identity := status.Identity
	status.DuplicateOf = ""
	if len(owners) > 0 && owners[0] != id {
		status.DuplicateOf, identity = owners[0], ""
	}
	status.ChangeTime = cluster.Status.ChangeTime
	if !status.ChangeTime.IsZero() && reflect.DeepEqual(status, cluster.Status) {
		return status, nil
	}
	status.ChangeTime = t.now
	data, err := json.Marshal(status)
	if err != nil {
		return status, err
	}
	if summary := status.Summary(); cluster.Status.ChangeTime.IsZero() || summary != cluster.Status.Summary() {
		t.record(maintenance.Event{Type: maintenance.ClusterChanged, Subject: clusterName(id), Cluster: id, Message: summary})
	}
	return status, t.SetClusterStatus(ctx, data, identity, id)
}

// SavePreflights stores the latest preflights, by window, in the lease's cluster.
func (s *Store) SavePreflights(ctx context.Context, lease Lease, preflights map[string]*maintenance.Preflight) error {
	return s.write(ctx, maintenance.SchedulerActor, func(t *tx) error {
		if err := t.holdLease(ctx, lease); err != nil {
			return err
		}
		// Whoever else writes several shares takes them in this order too.
		for _, window := range slices.Sorted(maps.Keys(preflights)) {
			data, err := json.Marshal(preflights[window])
			if err != nil {
				return fmt.Errorf("encode the preflight of window %s: %w", window, err)
			}
			if err := t.SetPreflight(ctx, data, window, lease.Cluster); err != nil {
				return err
			}
		}
		return nil
	})
}
