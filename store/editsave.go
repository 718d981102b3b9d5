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
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// save writes what the edit changed, settles the window, and wakes the clusters that must hear of it.
// An edit that is refused has written nothing.
func (e *Edit) save(ctx context.Context) error {
	affected := map[string]bool{}
	tasks, dropped, err := e.changedTasks(affected)
	if err != nil {
		return fmt.Errorf("encode the tasks of %s: %w", e.Window.Name(), err)
	}
	shares, err := e.changedShares(affected)
	if err != nil {
		return fmt.Errorf("encode the shares of %s: %w", e.Window.Name(), err)
	}
	rollout := e.Window.Status.Rollout
	if err := e.checkAffected(ctx, affected); err != nil {
		return err
	}
	e.tx.Record(e.Window.Settle(e.Shares, e.tx.now)...)
	err = e.saveWindow(ctx, len(affected) > 0, !rollout.Equal(e.Window.Status.Rollout))
	if err == nil && len(dropped) > 0 {
		err = e.tx.q.DropTasks(ctx, e.Window.ID, dropped)
	}
	if err == nil && len(tasks.Ids) > 0 {
		err = e.tx.q.PutTasks(ctx, tasks)
	}
	if err == nil && len(shares.ClusterIds) > 0 {
		err = e.tx.q.PutShares(ctx, shares)
	}
	if err != nil {
		return fmt.Errorf("store %s: %w", e.Window.Name(), err)
	}
	for _, share := range e.Shares {
		outdated := e.Window.Version != e.stored.Version && share.Open()
		if share.Cluster != e.author && (outdated || affected[share.Cluster]) {
			e.tx.wakeups = append(e.tx.wakeups, Wakeup{Cluster: share.Cluster, Window: e.Window.ID})
		}
	}
	return nil
}

func (e *Edit) nextRevision() int64 { return e.stored.Revision + 1 }

func (e *Edit) changedTasks(affected map[string]bool) (put db.PutTasksParams, dropped []string, err error) {
	put.WindowID, put.Revision = e.Window.ID, e.nextRevision()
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
		data, err := json.Marshal(after)
		if err != nil {
			return put, nil, err
		}
		put.Ids = append(put.Ids, after.ID)
		put.ClusterIds = append(put.ClusterIds, after.Cluster)
		put.Nodes = append(put.Nodes, after.Node)
		put.States = append(put.States, string(after.State()))
		put.Holds = append(put.Holds, after.Holds())
		put.Data = append(put.Data, data)
	}
	return put, dropped, nil
}

func (e *Edit) changedShares(affected map[string]bool) (db.PutSharesParams, error) {
	put := db.PutSharesParams{WindowID: e.Window.ID}
	for _, share := range e.Shares {
		share.Waits = maintenance.NoteWaits(share.Waits, share.Blockers, e.tx.now)
		data, err := encodeIfChanged(share, e.storedShares[share.Cluster])
		if err != nil {
			return put, err
		}
		if data != nil {
			affected[share.Cluster] = true
			put.ClusterIds = append(put.ClusterIds, share.Cluster)
			put.Opens = append(put.Opens, share.Open())
			put.Data = append(put.Data, data)
		}
	}
	return put, nil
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
		return e.insertWindow(ctx, spec, control, status)
	}
	err := e.tx.q.UpdateWindow(ctx, db.UpdateWindowParams{
		ID: w.ID, Version: w.Version, Revision: e.revision, UpdateTime: w.UpdateTime, State: string(w.State),
		Ticket: w.Spec.Ticket, StartTime: w.Spec.StartTime, EndTime: optionalTime(w.Spec.EndTime),
		FinishTime: optionalTime(w.Status.FinishTime), Spec: spec, Control: control, Status: status,
	})
	if err != nil || spec == nil {
		return err
	}
	if err := e.tx.q.DropLabels(ctx, w.ID); err != nil {
		return err
	}
	return e.copyForFilters(ctx)
}

func (e *Edit) insertWindow(ctx context.Context, spec, control, status []byte) error {
	w := e.Window
	if control == nil {
		control = e.stored.Control
	}
	inserted, err := e.tx.q.InsertWindow(ctx, db.InsertWindowParams{
		ID: w.ID, Uid: w.UID, Now: e.tx.now, State: string(w.State),
		Ticket: w.Spec.Ticket, StartTime: w.Spec.StartTime, EndTime: optionalTime(w.Spec.EndTime),
		FinishTime: optionalTime(w.Status.FinishTime), Spec: spec, Control: control, Status: status,
	})
	if err != nil {
		return err
	}
	if inserted == 0 {
		return maintenance.Refuse(maintenance.AlreadyExists, "ALREADY_EXISTS",
			"%s already exists; choose another windowId, or leave it out to have one generated", w.Name())
	}
	return e.copyForFilters(ctx)
}

// copyForFilters puts the title and the labels where indexes can find them.
func (e *Edit) copyForFilters(ctx context.Context) error {
	w := e.Window
	if w.Spec.Title != "" || e.stored.State != "" {
		if err := e.tx.q.PutTitle(ctx, w.ID, strings.ToLower(w.Spec.Title)); err != nil {
			return err
		}
	}
	if len(w.Spec.Labels) == 0 {
		return nil
	}
	var keys, texts []string
	for key, text := range w.Spec.Labels {
		keys, texts = append(keys, key), append(texts, text)
	}
	return e.tx.q.PutLabels(ctx, w.ID, keys, texts)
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
