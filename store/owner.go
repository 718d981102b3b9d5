package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Owner is what a cluster's scheduler stores. Each write fails with [ErrLeaseLost] once its lease has gone.
type Owner struct {
	source
	lease Lease
}

// Owner returns the store as the holder of a lease uses it.
func (s *Store) Owner(lease Lease) Owner { return Owner{s.source, lease} }

// write is for a transaction that does not need the rules, whose lock comes before the lease's.
func (o Owner) write(ctx context.Context, body func(*Writer) error) error {
	return o.store.Transact(ctx, maintenance.SchedulerActor, func(w *Writer) error {
		if _, err := o.pinLease(ctx, w); err != nil {
			return err
		}
		return body(w)
	})
}

// pinLease keeps the lease from changing hands until the transaction ends, and returns its watermark.
func (o Owner) pinLease(ctx context.Context, w *Writer) (time.Time, error) {
	watermark, err := w.q.CheckLease(ctx, o.lease.Cluster, o.lease.Owner, o.lease.Epoch)
	if errors.Is(err, pgx.ErrNoRows) {
		return watermark, ErrLeaseLost
	}
	return watermark, err
}

// SaveStatus stores what the cluster's owner sees, if that is news. It returns the status with
// DuplicateOf filled in: the first entry to report an identity keeps it.
func (o Owner) SaveStatus(ctx context.Context, status maintenance.ClusterStatus) (maintenance.ClusterStatus, error) {
	err := o.write(ctx, func(w *Writer) (err error) {
		status, err = w.Clusters.saveStatus(ctx, o.lease.Cluster, status)
		return err
	})
	return status, failedTo("store the status of cluster "+o.lease.Cluster, err)
}

// SavePreflights stores the latest preflights, by window, in the lease's cluster.
func (o Owner) SavePreflights(ctx context.Context, preflights map[string]*maintenance.Preflight) error {
	return o.write(ctx, func(w *Writer) error {
		// Whoever else writes several shares takes them in this order too.
		for _, window := range slices.Sorted(maps.Keys(preflights)) {
			data, err := json.Marshal(preflights[window])
			if err != nil {
				return fmt.Errorf("encode the preflight of window %s: %w", window, err)
			}
			if err := w.q.SetPreflight(ctx, data, window, o.lease.Cluster); err != nil {
				return err
			}
		}
		return nil
	})
}

// Headcounts returns what is remembered of a cluster's workloads that have no budget.
func (o Owner) Headcounts(ctx context.Context) (maintenance.Headcounts, error) {
	data, err := o.q.GetHeadcounts(ctx, o.lease.Cluster)
	if err != nil {
		return nil, fmt.Errorf("read the headcounts of cluster %s: %w", o.lease.Cluster, err)
	}
	var counts maintenance.Headcounts
	return counts, undecodable("the headcounts of cluster "+o.lease.Cluster, json.Unmarshal(data, &counts))
}

// Watermark returns a cluster's [maintenance.Watermark].
func (o Owner) Watermark(ctx context.Context) (time.Time, error) {
	watermark, err := o.q.GetWatermark(ctx, o.lease.Cluster)
	return watermark, failedTo("read the watermark of cluster "+o.lease.Cluster, err)
}

// Disruptions returns, for each policy with a minimum interval, when it last saw a node start or end.
func (o Owner) Disruptions(ctx context.Context) (map[string]time.Time, error) {
	data, err := o.q.GetDisruptions(ctx, o.lease.Cluster)
	if err != nil {
		return nil, fmt.Errorf("read the disruptions of cluster %s: %w", o.lease.Cluster, err)
	}
	var disruptions map[string]time.Time
	return disruptions, undecodable("the disruptions of cluster "+o.lease.Cluster, json.Unmarshal(data, &disruptions))
}

// Release hands one cluster to whichever replica has room.
func (o Owner) Release(ctx context.Context) error {
	return o.store.Transact(ctx, "", func(w *Writer) error {
		w.notify(WorkChannel)
		return w.q.ReleaseLease(ctx, o.lease.Cluster, o.lease.Owner, o.lease.Epoch)
	})
}

// SaveNodes stores the nodes that have changed, and drops those that have gone.
func (o Owner) SaveNodes(ctx context.Context, changed []*maintenance.NodeStatus, gone []string, stale bool) error {
	rows := db.PutNodesParams{ClusterID: o.lease.Cluster, Now: Now()}
	for _, node := range changed {
		data, err := json.Marshal(node)
		if err != nil {
			return fmt.Errorf("encode %s: %w", node.Name(), err)
		}
		rows.Ids, rows.Data = append(rows.Ids, node.Node), append(rows.Data, data)
	}
	return o.write(ctx, func(w *Writer) error {
		if err := w.q.PutNodes(ctx, rows); err != nil {
			return fmt.Errorf("store nodes: %w", err)
		}
		if len(gone) > 0 {
			if err := w.q.DropNodes(ctx, o.lease.Cluster, gone); err != nil {
				return fmt.Errorf("delete nodes: %w", err)
			}
		}
		return w.q.PutNodeSurvey(ctx, o.lease.Cluster, stale)
	})
}

// Record adds an event that goes with no change.
func (o Owner) Record(ctx context.Context, event maintenance.Event) error {
	return o.write(ctx, func(w *Writer) error {
		w.Record(event)
		return nil
	})
}
