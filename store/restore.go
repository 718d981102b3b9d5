package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Watermark returns a cluster's [maintenance.Watermark].
func (s *Store) Watermark(ctx context.Context, cluster string) (time.Time, error) {
	watermark, err := s.queries.GetWatermark(ctx, cluster)
	if err != nil {
		return watermark, fmt.Errorf("read the watermark of cluster %s: %w", cluster, err)
	}
	return watermark, nil
}

// moveWatermark comes after holdLease.
func (t *tx) moveWatermark(ctx context.Context, cluster string, move maintenance.Watermark) error {
	switch {
	case move.To.IsZero():
		return nil
	case !move.From.Equal(t.watermark):
		return ErrStale
	default:
		return t.SetWatermark(ctx, cluster, move.To)
	}
}

// NoteRestore holds all work. The watermark catches up with the traces, so that each is reported once.
func (s *Store) NoteRestore(ctx context.Context, lease Lease, traces []maintenance.Trace, watermark time.Time) error {
	data, err := json.Marshal(append([]maintenance.Trace{}, traces...))
	if err != nil {
		return err
	}
	return s.write(ctx, maintenance.SchedulerActor, func(t *tx) error {
		if err := errors.Join(t.changeRules(ctx), t.holdLease(ctx, lease)); err != nil {
			return err
		}
		t.record(maintenance.Event{
			Type: maintenance.RestoreDetected, Subject: "restore", Cluster: lease.Cluster,
			Message: fmt.Sprintf("The database has gone back in time, so all work is held. It lacks what happened in this cluster up to %s; `drydock restore show` lists that.",
				maintenance.Stamp(watermark)),
		})
		return errors.Join(t.SetRestoreTime(ctx, &t.now), t.AddTraces(ctx, data, lease.Cluster), t.SetWatermark(ctx, lease.Cluster, watermark))
	})
}

// Traces returns what the clusters have told since work was last resumed.
func (s *Store) Traces(ctx context.Context) ([]maintenance.Trace, error) {
	return allTraces(ctx, s.queries)
}

// EndRestore lets work go on, and returns the traces, which it forgets. It comes after LockRules.
func (w *Writer) EndRestore(ctx context.Context) ([]maintenance.Trace, error) {
	traces, err := allTraces(ctx, w.tx.Queries)
	if err != nil {
		return nil, err
	}
	return traces, errors.Join(w.tx.DropTraces(ctx), w.tx.SetRestoreTime(ctx, nil))
}

func allTraces(ctx context.Context, q *db.Queries) (all []maintenance.Trace, err error) {
	rows, err := q.AllTraces(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the traces of a restore: %w", err)
	}
	for _, row := range rows {
		var traces []maintenance.Trace
		if err := json.Unmarshal(row.Traces, &traces); err != nil {
			return nil, undecodable("the traces of a restore", err)
		}
		for _, trace := range traces {
			trace.Cluster = row.ClusterID
			all = append(all, trace)
		}
	}
	return all, nil
}
