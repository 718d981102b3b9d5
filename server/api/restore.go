package api

import (
	"context"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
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
		answer := &v1.Restore{DetectTime: timeToProto(rules.RestoreTime), Traces: each(traces, traceToProto)}
		ended, err := booking.CatchUp(ctx, w, traces)
		for _, task := range ended {
			if task.Outcome == maintenance.TaskSkipped {
				answer.SkippedTasks = append(answer.SkippedTasks, task.Name())
			} else {
				answer.FailedTasks = append(answer.FailedTasks, task.Name())
			}
		}
		return answer, err
	})
}

func traceToProto(t maintenance.Trace) *v1.Restore_Trace {
	return &v1.Restore_Trace{
		Cluster: t.Cluster, Node: t.Node, Window: t.Window, Done: t.Done, Time: timeToProto(t.Time), Message: t.Message,
		Actions: each(t.Actions, func(a maintenance.LostAction) *v1.Restore_LostAction {
			task := maintenance.Task{Window: a.Window, ID: a.Task}
			return &v1.Restore_LostAction{Task: task.Name(), State: enumToProto[v1.Task_State](a.State)}
		}),
	}
}
