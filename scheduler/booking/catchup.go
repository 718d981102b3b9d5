package booking

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// lostAction is one that a cluster has told of.
type lostAction struct {
	maintenance.LostAction
	cluster string
}

// CatchUp ends the tasks whose actions the traces show to have run, and returns them.
func CatchUp(ctx context.Context, w *store.Writer, traces []maintenance.Trace) (ended []*maintenance.Task, err error) {
	windows := map[string][]lostAction{}
	for _, trace := range traces {
		for _, action := range trace.Actions {
			windows[action.Window] = append(windows[action.Window], lostAction{action, trace.Cluster})
		}
	}
	for _, id := range slices.Sorted(maps.Keys(windows)) {
		// Several nodes may tell of one task, and the latest knows most.
		actions := windows[id]
		slices.SortStableFunc(actions, func(a, b lostAction) int {
			return cmp.Or(strings.Compare(a.Task, b.Task), b.Time.Compare(a.Time))
		})
		actions = slices.CompactFunc(actions, func(a, b lostAction) bool { return a.Task == b.Task })
		_, err := w.Windows.Edit(ctx, id, func(edit *store.Edit) error {
			for _, action := range actions {
				task, err := lostTask(ctx, edit, action)
				if err != nil {
					return err
				}
				if task == nil {
					continue
				}
				if events, changed := edit.Window.CatchUp(task, action.LostAction, w.Actor(), edit.Now()); changed {
					edit.Record(events...)
					ended = append(ended, task)
				}
			}
			return nil
		})
		// A window that was booked after the backup is gone, and runs nothing.
		if err != nil && !isMissing(err) {
			return nil, err
		}
	}
	return ended, nil
}

// lostTask returns the action's task, or nil if the window has none and cannot be given it.
func lostTask(ctx context.Context, edit *store.Edit, action lostAction) (*maintenance.Task, error) {
	window := edit.Window
	at := slices.IndexFunc(edit.Shares, func(share *maintenance.Share) bool { return share.Cluster == action.cluster })
	if at >= 0 && edit.Shares[at].Progress.Total > 0 {
		// Work has begun, which fixes the nodes: those that have taken the place of others are not to be replaced.
		edit.Shares[at].BeginTime = cmp.Or(edit.Shares[at].BeginTime, action.Time)
	}
	task, err := edit.Task(ctx, action.Task)
	if !isMissing(err) {
		return task, err
	}
	if node, own := strings.CutPrefix(action.Task, action.cluster+"."); own && at >= 0 {
		task = maintenance.NewNodeTask(window.ID, action.cluster, node, action.NodeUID)
		edit.AddTask(task)
	} else if !window.Control.Paused && window.Pause() == nil {
		edit.Record(window.Event(maintenance.WindowBlocked, "The window is paused, because cluster "+action.cluster+
			" shows that its task "+action.Task+" has run, and the restored database has no such task."))
	}
	return task, nil
}

func isMissing(err error) bool {
	refusal := refusalIn(err)
	return refusal != nil && refusal.Kind == maintenance.NotFound
}
