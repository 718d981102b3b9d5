package api

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

type restoreService struct {
	v1.UnimplementedRestoreServiceServer
	store *store.Store
}

func (s *restoreService) GetRestore(ctx context.Context, _ *v1.GetRestoreRequest) (*v1.Restore, error) {
	rules, err := s.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	traces, err := s.store.Traces(ctx)
	return &v1.Restore{
		Held: !rules.RestoreTime.IsZero(), DetectTime: timeToProto(rules.RestoreTime),
		Traces: each(traces, traceToProto),
	}, err
}

func (s *restoreService) ResumeRestore(ctx context.Context, _ *v1.ResumeRestoreRequest) (*v1.Restore, error) {
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Restore, error) {
		rules, err := w.LockRules(ctx)
		if err != nil {
			return nil, err
		}
		if rules.RestoreTime.IsZero() {
			return nil, maintenance.Refuse(maintenance.WrongState, "NOT_HELD",
				"no cluster has shown that the database has gone back in time, so no work is held")
		}
		traces, err := w.EndRestore(ctx)
		if err != nil {
			return nil, err
		}
		w.Record(maintenance.Event{
			Type: maintenance.RestoreResumed, Subject: "restore", Message: "Work goes on after the restore.",
		})
		skipped, err := skipDone(ctx, w, traces)
		return &v1.Restore{
			DetectTime: timeToProto(rules.RestoreTime), Traces: each(traces, traceToProto), SkippedTasks: skipped,
		}, err
	})
}

// skipDone keeps an action from running again on a node that says that it has run.
func skipDone(ctx context.Context, w *store.Writer, traces []maintenance.Trace) (skipped []string, err error) {
	done := map[string][]maintenance.Trace{}
	for _, trace := range traces {
		if trace.Done {
			done[trace.Window] = append(done[trace.Window], trace)
		}
	}
	// The database may never have heard of the window or the task, or have the task in its action.
	passable := func(err error) error {
		if _, refused := errors.AsType[*maintenance.Error](err); refused {
			return nil
		}
		return err
	}
	for _, id := range slices.Sorted(maps.Keys(done)) {
		_, err := w.Windows.Edit(ctx, id, func(edit *store.Edit) error {
			for _, trace := range done[id] {
				task, err := edit.Task(ctx, maintenance.NewNodeTask(id, trace.Cluster, trace.Node, "").ID)
				var events []maintenance.Event
				if err == nil && task.Stage != maintenance.Done {
					events, err = edit.Window.SkipTask(task, w.Actor())
				}
				if passable(err) != nil {
					return err
				}
				for _, event := range events {
					event.Message += " Its node says that the work was done after the backup."
					edit.Record(event)
					skipped = append(skipped, task.Name())
				}
			}
			return nil
		})
		if passable(err) != nil {
			return nil, err
		}
	}
	return skipped, nil
}

func traceToProto(t maintenance.Trace) *v1.Restore_Trace {
	return &v1.Restore_Trace{
		Cluster: t.Cluster, Node: t.Node, Window: t.Window, Done: t.Done, Time: timeToProto(t.Time), Message: t.Message,
	}
}
