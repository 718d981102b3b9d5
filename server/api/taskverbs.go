package api

import (
	"context"
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

const (
	announcementWait = 5 * time.Second
	announcementPoll = 25 * time.Millisecond
)

func (s *taskService) CompleteTask(ctx context.Context, req *v1.CompleteTaskRequest) (*v1.Task, error) {
	if req.GetAttempt() < 0 {
		return nil, maintenance.InvalidField("attempt", strconv.Itoa(int(req.GetAttempt())), "is negative", "1")
	}
	if req.GetRun() < 0 {
		return nil, maintenance.InvalidField("run", strconv.Itoa(int(req.GetRun())), "is negative", "1")
	}
	completion := maintenance.Completion{
		Attempt: int(req.GetAttempt()), Run: int(req.GetRun()), Error: req.GetError(), Node: req.GetNode(),
		Outputs: req.GetOutputs(),
	}
	callback := auth.PrincipalOf(ctx).Callback
	switch {
	case callback == nil:
		s.awaitRun(ctx, req.GetName())
	case completion.Run != 0 && completion.Run != callback.Run:
		return nil, auth.ErrCallbackOnly
	default:
		completion.Run = callback.Run
	}
	return s.verb(ctx, req.GetName(), func(edit *store.Edit, task *maintenance.Task) ([]maintenance.Event, error) {
		if callback != nil && callback.WindowUID != edit.Window.UID {
			return nil, auth.ErrCallbackOnly
		}
		return completeWithGroup(ctx, edit, task, completion)
	})
}

// awaitRun covers the moment in which the node already says MaintenanceInProgress and the task has
// yet to store its run. Whoever acts on the condition is right, and must not be refused.
func (s *taskService) awaitRun(ctx context.Context, name string) {
	window, id, err := splitTaskName(name)
	if err != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, announcementWait)
	defer cancel()
	for {
		if task, _, err := s.store.Tasks.Get(ctx, window, id); err != nil || task.Stage != maintenance.Announcing {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(announcementPoll):
		}
	}
}

func (s *taskService) RetryTask(ctx context.Context, req *v1.RetryTaskRequest) (*v1.Task, error) {
	return s.verb(ctx, req.GetName(), func(edit *store.Edit, task *maintenance.Task) ([]maintenance.Event, error) {
		return edit.Window.RetryTask(task, edit.Now())
	})
}

func (s *taskService) SkipTask(ctx context.Context, req *v1.SkipTaskRequest) (*v1.Task, error) {
	return s.verb(ctx, req.GetName(), func(edit *store.Edit, task *maintenance.Task) ([]maintenance.Event, error) {
		if skipSteersWindow(edit.Window, task) {
			if err := edit.CheckReach(ctx); err != nil {
				return nil, err
			}
		}
		return edit.Window.SkipTask(task, auth.PrincipalOf(ctx).Name)
	})
}

// skipSteersWindow is true of a failure whose skipping lets later waves start, as :resume does.
func skipSteersWindow(window *maintenance.Window, task *maintenance.Task) bool {
	return len(window.Spec.Waves) > 0 && task.State() == maintenance.TaskFailed
}

func (s *taskService) ReleaseTask(ctx context.Context, req *v1.ReleaseTaskRequest) (*v1.Task, error) {
	return s.verb(ctx, req.GetName(), func(edit *store.Edit, task *maintenance.Task) ([]maintenance.Event, error) {
		return edit.Window.ReleaseTask(task, auth.PrincipalOf(ctx).Name, edit.Now())
	})
}

func (s *taskService) verb(
	ctx context.Context, name string, do func(*store.Edit, *maintenance.Task) ([]maintenance.Event, error),
) (*v1.Task, error) {
	window, id, err := splitTaskName(name)
	if err != nil {
		return nil, err
	}
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Task, error) {
		// A retry can reopen a share, which must not cross the deletion of its cluster.
		rules, err := w.PinRules(ctx)
		if err != nil {
			return nil, err
		}
		var task *maintenance.Task
		edit, err := w.Windows.Edit(ctx, window, func(edit *store.Edit) (err error) {
			if task, err = edit.Task(ctx, id); err != nil {
				return err
			}
			events, err := do(edit, task)
			if err == nil && task.Stage == maintenance.Waiting && rules.Clusters[task.Cluster] == nil {
				return maintenance.Refuse(maintenance.WrongState, "WRONG_TASK_STATE",
					"%s cannot run again, since clusters/%s has been deleted", task.Name(), task.Cluster)
			}
			edit.Record(events...)
			return err
		})
		if err != nil {
			return nil, err
		}
		return fullTaskToProto(task, edit.Share(task.Cluster)), nil
	})
}
