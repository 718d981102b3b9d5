package store

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// save writes what the edit changed, settles the window, and wakes the clusters that must hear of it.
func (e *Edit) save(ctx context.Context) (err error) {
	defer func(before windowRows) {
		if err != nil {
			e.tx.rows = before
		}
	}(e.tx.rows)
	affected := map[string]bool{}
	dropped, err := e.saveTasks(affected)
	if err != nil {
		return fmt.Errorf("encode the tasks of %s: %w", e.Window.Name(), err)
	}
	if err := e.saveShares(affected); err != nil {
		return fmt.Errorf("encode the shares of %s: %w", e.Window.Name(), err)
	}
	rollout := e.Window.Status.Rollout
	if err := e.checkAffected(ctx, affected); err != nil {
		return err
	}
	e.tx.record(e.Window.Settle(e.Shares, e.tx.now)...)
	if err := e.saveWindow(ctx, len(affected) > 0, !rollout.Equal(e.Window.Status.Rollout)); err != nil {
		return fmt.Errorf("store %s: %w", e.Window.Name(), err)
	}
	if len(dropped) > 0 {
		if err := e.tx.later.DropTasks(ctx, e.Window.ID, dropped); err != nil {
			return fmt.Errorf("drop the tasks of %s: %w", e.Window.Name(), err)
		}
	}
	for _, share := range e.Shares {
		outdated := e.Window.Version != e.stored.Version && share.Open()
		if share.Cluster != e.author && (outdated || affected[share.Cluster]) {
			e.tx.wakeups = append(e.tx.wakeups, Wakeup{Cluster: share.Cluster, Window: e.Window.ID})
		}
	}
	if e.tx.gathering {
		return nil
	}
	return e.tx.putWindowRows(ctx)
}

func (e *Edit) nextRevision() int64 { return e.stored.Revision + 1 }

func (e *Edit) saveTasks(affected map[string]bool) (dropped []string, err error) {
	for _, id := range slices.Sorted(maps.Keys(e.tasks)) {
		before, after := e.tasks[id].Before, e.tasks[id].After
		if reflect.DeepEqual(before, after) {
			continue
		}
		task := after
		if task == nil {
			task, dropped = before, append(dropped, id)
		}
		affected[task.Cluster] = true
		share := e.Share(task.Cluster)
		share.Progress.Count(before, -1)
		share.Progress.Count(after, 1)
		if after == nil {
			continue
		}
		if after.Stage == maintenance.Waiting {
			share.Finished, share.DoneTime = false, time.Time{}
		}
		after.Waits = maintenance.NoteWaits(after.Waits, after.Blockers, e.tx.now)
		e.Record(e.Window.PowerOffNotice(before, after)...)
		if err := e.tx.rows.addTask(e.Window.ID, e.nextRevision(), after); err != nil {
			return nil, err
		}
	}
	return dropped, nil
}

func (e *Edit) saveShares(affected map[string]bool) error {
	for _, share := range e.Shares {
		share.Waits = maintenance.NoteWaits(share.Waits, share.Blockers, e.tx.now)
		data, err := encodeIfChanged(share, e.storedShares[share.Cluster])
		if err != nil {
			return err
		}
		if data != nil {
			affected[share.Cluster] = true
			e.tx.rows.addShare(e.Window.ID, share, data)
		}
	}
	return nil
}

func (e *Edit) saveWindow(ctx context.Context, partsChanged, rolledOn bool) error {
	w := e.Window
	spec, specErr := encodeIfChanged(&w.Spec, e.stored.Spec)
	control, controlErr := encodeIfChanged(&w.Control, e.stored.Control)
	status, statusErr := json.Marshal(&w.Status)
	if err := errors.Join(specErr, controlErr, statusErr); err != nil {
		return err
	}
	if err := e.CheckReach(ctx); err != nil && (spec != nil || control != nil) {
		return err
	}
	if spec != nil || control != nil || rolledOn || string(w.State) != e.stored.State {
		w.Version, w.UpdateTime = e.stored.Version+1, e.tx.now
	} else if !partsChanged {
		return nil
	}
	e.revision = e.nextRevision()
	if e.stored.State == "" {
		if control == nil {
			control = e.stored.Control
		}
		e.tx.rows.addWindow(w, spec, control, status)
		return nil
	}
	err := e.tx.later.UpdateWindow(ctx, db.UpdateWindowParams{
		ID: w.ID, Version: w.Version, Revision: e.revision, UpdateTime: w.UpdateTime, State: string(w.State),
		Ticket: w.Spec.Ticket, StartTime: w.Spec.StartTime, EndTime: optionalTime(w.Spec.EndTime),
		FinishTime: optionalTime(w.Status.FinishTime), Spec: spec, Control: control, Status: status,
	})
	if err != nil || spec == nil {
		return err
	}
	e.tx.rows.addTitle(w)
	e.tx.rows.addLabels(w)
	return e.tx.later.DropLabels(ctx, w.ID)
}

// encodeIfChanged returns the JSON of a value, or nil if stored already says the same. Postgres
// reorders keys, so the stored text is decoded and encoded again before the two are compared.
func encodeIfChanged[T any](value *T, stored []byte) ([]byte, error) {
	fresh, err := json.Marshal(value)
	if err != nil || stored == nil {
		return fresh, err
	}
	old := new(T)
	if err := json.Unmarshal(stored, old); err != nil {
		return nil, err
	}
	if stored, err = json.Marshal(old); err != nil || bytes.Equal(fresh, stored) {
		return nil, err
	}
	return fresh, nil
}
