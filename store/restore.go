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

// NoteRestore blocks all work. The watermark catches up with the traces, so that each is reported once.
func (o Owner) NoteRestore(ctx context.Context, traces []maintenance.Trace, watermark time.Time) error {
	data, err := json.Marshal(append([]maintenance.Trace{}, traces...))
	if err != nil {
		return err
	}
	return o.store.Transact(ctx, maintenance.SchedulerActor, func(w *Writer) error {
		if err := w.changeRules(ctx); err != nil {
			return err
		}
		if _, err := o.pinLease(ctx, w); err != nil {
			return err
		}
		w.Record(maintenance.Event{
			Type: maintenance.RestoreDetected, Subject: "restore", Cluster: o.lease.Cluster,
			Message: fmt.Sprintf("The database has gone back in time, so all work is held. "+
				"It lacks what happened in this cluster up to %s; `drydock restore show` lists that.",
				maintenance.Stamp(watermark)),
		})
		return errors.Join(w.q.SetRestoreTime(ctx, &w.now), w.q.AddTraces(ctx, data, o.lease.Cluster),
			w.q.SetWatermark(ctx, o.lease.Cluster, watermark))
	})
}

// Traces returns what the clusters have told since work was last resumed.
func (s *Store) Traces(ctx context.Context) ([]maintenance.Trace, error) {
	return allTraces(ctx, s.q)
}

// EndRestore lets work go on, and returns the traces, which it forgets. It comes after LockRules.
func (w *Writer) EndRestore(ctx context.Context) ([]maintenance.Trace, error) {
	traces, err := allTraces(ctx, w.q)
	if err != nil {
		return nil, err
	}
	return traces, errors.Join(w.q.DropTraces(ctx), w.q.SetRestoreTime(ctx, nil))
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
