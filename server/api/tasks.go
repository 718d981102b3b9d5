package api

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/store"
	"github.com/drydock-k8s/drydock/store/listing"
)

type taskService struct {
	v1.UnimplementedTaskServiceServer
	store      *store.Store
	forecaster *forecaster.Forecaster
}

func (s *taskService) GetTask(ctx context.Context, req *v1.GetTaskRequest) (*v1.Task, error) {
	window, id, err := splitTaskName(req.GetName())
	if err != nil {
		return nil, err
	}
	task, share, err := s.store.Tasks.Get(ctx, window, id)
	if err != nil {
		return nil, err
	}
	forecasts := forecastsIf(ctx, s.forecaster, !task.Stage.Settled())
	return addTaskForecast(fullTaskToProto(task, share), task, forecasts), nil
}

func (s *taskService) GetTaskLogs(ctx context.Context, req *v1.GetTaskLogsRequest) (*v1.TaskLogs, error) {
	window, id, err := splitTaskName(req.GetName())
	if err != nil {
		return nil, err
	}
	if req.GetFromRun() < 0 {
		return nil, maintenance.InvalidField("fromRun", strconv.Itoa(int(req.GetFromRun())), "is negative", "1")
	}
	logs, err := s.store.Tasks.Logs(ctx, window, id, int64(req.GetFromRun()))
	if err != nil {
		return nil, err
	}
	return &v1.TaskLogs{Runs: each(logs, func(log store.RunLog) *v1.TaskLogs_Run {
		return &v1.TaskLogs_Run{
			Run: count(int(log.Run)), Action: log.Action, Step: log.Step, Tail: log.Tail,
			UpdateTime: timeToProto(log.UpdateTime),
		}
	})}, nil
}

func (s *taskService) ListTasks(ctx context.Context, req *v1.ListTasksRequest) (*v1.ListTasksResponse, error) {
	window := maintenance.IDIn("windows", req.GetParent())
	if window == "" {
		return nil, maintenance.InvalidField("parent", req.GetParent(), "is required", "windows/kernel-612")
	}
	page, shares, err := s.tasksOf(ctx, window, queryOf(req))
	if err != nil {
		return nil, err
	}
	byPlace := map[[2]string]*maintenance.Share{}
	for window, ofWindow := range shares {
		for _, share := range ofWindow {
			byPlace[[2]string{window, share.Cluster}] = share
		}
	}
	forecasts := forecastsIf(ctx, s.forecaster, slices.ContainsFunc(page.Items, unended))
	tasks := each(page.Items, func(t store.TaskSummary) *v1.Task {
		return addTaskForecast(taskToProto(t, byPlace[[2]string{t.Window, t.Cluster}]), t.Task, forecasts)
	})
	return &v1.ListTasksResponse{Tasks: tasks, NextPageToken: page.Next}, nil
}

// tasksOf takes "-" for every window, as AIP-159 does.
func (s *taskService) tasksOf(
	ctx context.Context, window string, query listing.Query,
) (listing.Page[store.TaskSummary], map[string][]*maintenance.Share, error) {
	if window == "-" {
		return s.store.Tasks.ListAll(ctx, query)
	}
	page, shares, err := s.store.Tasks.List(ctx, window, query)
	return page, map[string][]*maintenance.Share{window: shares}, err
}

func splitTaskName(name string) (window, task string, err error) {
	window, task, _ = strings.Cut(maintenance.IDIn("windows", name), "/tasks/")
	if window == "" || task == "" {
		return "", "", maintenance.InvalidField("name", name,
			"is not the name of a task", "windows/kernel-612/tasks/east.node-01")
	}
	return window, task, nil
}

func taskToProto(t store.TaskSummary, share *maintenance.Share) *v1.Task {
	blockers := t.Blockers
	if t.Stage == maintenance.Waiting && len(blockers) == 0 && share != nil {
		blockers = share.Blockers
	}
	m := &v1.Task{
		Name: t.Name(), Kind: enumToProto[v1.Task_Kind](t.ShownKind()), Cluster: t.Cluster, Node: t.Node,
		State: enumToProto[v1.Task_State](t.State()), Blockers: each(blockers, blockerToProto),
		Attempt: count(t.Attempt), HoldsNode: t.Holds(), Message: t.Message, Output: t.Output,
		PodsMoved: count(t.PodsMoved), StartTime: timeToProto(t.Times.Start),
		DrainedTime: timeToProto(t.Times.Drained), MaintainTime: timeToProto(t.Times.Maintain),
		VerifyTime: timeToProto(t.Times.Verify), EndTime: timeToProto(t.Times.End), Outputs: t.Outputs,
	}
	if m.Successor = t.Successor.Node; t.Undoes() {
		m.Undoes = "windows/" + t.Window + "/tasks/" + t.Undo.Of
	}
	if share != nil {
		m.Wave = count(share.Wave + 1)
	}
	if t.Run.Pending() {
		m.Action, m.Phase = t.Run.Action, enumToProto[v1.Step_Phase](t.Run.Phase)
		m.Run, m.Step = count(t.Run.Number), t.StepName()
	}
	if t.Standing() == maintenance.TaskSkipped {
		m.SkippedBy, m.Current = t.SkippedBy, t.Current
	}
	return m
}

func fullTaskToProto(t *maintenance.Task, share *maintenance.Share) *v1.Task {
	m := taskToProto(store.TaskSummary{Task: t, PodsMoved: len(t.Drain.Moved)}, share)
	m.MovedPods = each(t.Drain.Moved, func(p maintenance.MovedPod) *v1.Task_MovedPod {
		return messageOf[*v1.Task_MovedPod](p)
	})
	return m
}
