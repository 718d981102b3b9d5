package store

import (
	"context"
	"encoding/json"
	"errors"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// windowRows gathers what edits write, by table, so that one statement serves any number of windows.
type windowRows struct {
	windows db.InsertWindowsParams
	tasks   db.PutTasksParams
	shares  db.PutSharesParams
	// Filters read these copies of titles and labels.
	titles struct{ windows, texts []string }
	labels struct{ windows, keys, texts []string }
}

// addWindow takes a new window, which starts at version and revision 1.
func (r *windowRows) addWindow(w *maintenance.Window, spec, control, status []byte) {
	put := &r.windows
	put.Ids = append(put.Ids, w.ID)
	put.Uids = append(put.Uids, w.UID)
	put.States = append(put.States, string(w.State))
	put.Tickets = append(put.Tickets, w.Spec.Ticket)
	put.StartTimes = append(put.StartTimes, w.Spec.StartTime)
	put.EndTimes = append(put.EndTimes, w.Spec.EndTime)
	put.FinishTimes = append(put.FinishTimes, w.Status.FinishTime)
	put.Specs = append(put.Specs, spec)
	put.Controls = append(put.Controls, control)
	put.Statuses = append(put.Statuses, status)
	if w.Spec.Title != "" {
		r.addTitle(w)
	}
	r.addLabels(w)
}

func (r *windowRows) addTitle(w *maintenance.Window) {
	r.titles.windows, r.titles.texts = append(r.titles.windows, w.ID), append(r.titles.texts, strings.ToLower(w.Spec.Title))
}

func (r *windowRows) addLabels(w *maintenance.Window) {
	put := &r.labels
	for key, text := range w.Spec.Labels {
		put.windows, put.keys, put.texts = append(put.windows, w.ID), append(put.keys, key), append(put.texts, text)
	}
}

func (r *windowRows) addTask(window string, revision int64, task *maintenance.Task) error {
	data, err := json.Marshal(task)
	if err != nil {
		return err
	}
	put := &r.tasks
	put.WindowIds = append(put.WindowIds, window)
	put.Revisions = append(put.Revisions, revision)
	put.Ids = append(put.Ids, task.ID)
	put.ClusterIds = append(put.ClusterIds, task.Cluster)
	put.Nodes = append(put.Nodes, task.Node)
	put.States = append(put.States, string(task.State))
	put.Holds = append(put.Holds, task.Holds)
	put.Data = append(put.Data, data)
	return nil
}

func (r *windowRows) addShare(window string, share *maintenance.Share, data []byte) {
	put := &r.shares
	put.WindowIds = append(put.WindowIds, window)
	put.ClusterIds = append(put.ClusterIds, share.Cluster)
	put.Opens = append(put.Opens, share.Open())
	put.Data = append(put.Data, data)
}

// putWindowRows writes the rows that have gathered.
func (t *tx) putWindowRows(ctx context.Context) (err error) {
	r := t.rows
	t.rows = windowRows{}
	if ids := r.windows.Ids; len(ids) > 0 {
		r.windows.Now = t.now
		if err = t.later.InsertWindows(ctx, r.windows); len(ids) == 1 {
			t.pipeline.ifTaken(maintenance.Refuse(maintenance.AlreadyExists, "ALREADY_EXISTS",
				"windows/%s already exists; choose another windowId, or leave it out to have one generated", ids[0]))
		}
	}
	if len(r.titles.windows) > 0 {
		err = errors.Join(err, t.later.PutTitles(ctx, r.titles.windows, r.titles.texts))
	}
	if len(r.labels.windows) > 0 {
		err = errors.Join(err, t.later.PutLabels(ctx, r.labels.windows, r.labels.keys, r.labels.texts))
	}
	if len(r.tasks.Ids) > 0 {
		err = errors.Join(err, t.later.PutTasks(ctx, r.tasks))
	}
	if len(r.shares.WindowIds) > 0 {
		err = errors.Join(err, t.later.PutShares(ctx, r.shares))
	}
	return err
}
