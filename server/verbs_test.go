package server

import (
	"net/http"
	"testing"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

const taskName = "windows/w/tasks/east.node-01"

// begin books the window w, and gives it one task that waits for its action.
func (f *fixture) begin() *v1.Window {
	window := got(f.book("w", allOfEast))(f)
	f.edit("w", func(e *store.Edit) {
		task := maintenance.NewNodeTask("w", "east", "node-01", "uid")
		task.Stage, task.Times.Maintain, task.Hold.Since = maintenance.Acting, e.Now(), e.Now()
		task.Run = maintenance.Run{Number: 2, Step: maintenance.Step{Phase: maintenance.PhaseMain, Action: "manual"}}
		e.AddTask(task)
		e.Share("east").BeginTime = e.Now()
	})
	return window
}

func TestAFailedWindowIsExtendedAndRetried(t *testing.T) {
	overBoth(t, func(f *fixture) {
		f.begin()
		update := func(fields string) error {
			return errOf(f.windows.UpdateWindow(f.ctx, &v1.UpdateWindowRequest{
				Window: parse(f, &v1.Window{}, `"name": "windows/w", `+fields),
			}))
		}
		f.refused(update(`"action": "none"`), "WRONG_WINDOW_STATE", "action cannot change")
		f.refused(update(`"drain": {"skip": true}`), "WRONG_WINDOW_STATE", "drain.skip")
		f.refused(errOf(f.windows.ApproveWindow(f.ctx, &v1.ApproveWindowRequest{Name: "windows/w"})), "SELF_APPROVAL")
		f.equal(got(f.tasks.GetTask(f.ctx, &v1.GetTaskRequest{Name: taskName}))(f).GetAction(), "manual")
		f.refused(errOf(f.tasks.CompleteTask(f.ctx, &v1.CompleteTaskRequest{Name: taskName, Attempt: 2})),
			"STALE_ATTEMPT")
		got(f.tasks.CompleteTask(f.ctx, &v1.CompleteTaskRequest{Name: taskName, Error: "no disk"}))(f)
		f.edit("w", func(e *store.Edit) {
			task := got(e.Task(f.ctx, "east.node-01"))(f)
			task.Stage, task.Outcome = maintenance.Stuck, maintenance.TaskFailed
			e.Share("east").Finished, e.Window.Spec.EndTime = true, e.Now()
			e.Share("east").Blockers = []maintenance.Blocker{{Reason: maintenance.GateClosed}}
		})
		f.refused(errOf(f.windows.DeleteWindow(f.ctx, &v1.DeleteWindowRequest{Name: "windows/w"})),
			"WRONG_WINDOW_STATE", "holds a node")
		f.refused(errOf(f.tasks.RetryTask(f.ctx, &v1.RetryTaskRequest{Name: taskName})), "WRONG_WINDOW_STATE", "extend")
		f.must(update(`"endTime": "2100-01-01T00:00:00Z"`))
		task := got(f.tasks.RetryTask(f.ctx, &v1.RetryTaskRequest{Name: taskName}))(f)
		f.equal(task.GetAttempt(), int32(2))
		f.equal(task.GetBlockers()[0].GetReason(), "GateClosed")
		f.equal(f.eventTypes("window = w AND actor = admin"),
			"window.created task.completed window.updated task.retried window.running")
	})
}

func TestEditsWithdrawApprovalAndOverrides(t *testing.T) {
	f := start(t)
	f.addCluster("east", nil)
	got(f.book("w", allOfEast+`, "changeType": "REPAIR", "startTime": "2100-01-01T00:00:00Z"`))(f)
	f.edit("w", func(e *store.Edit) { got(e.Window.Approve("someone", e.Now()))(f) })
	started := got(f.windows.StartNowWindow(f.ctx, &v1.StartNowWindowRequest{Name: "w"}))(f)
	f.equal(started.GetStartNow().GetActor()+started.GetApproval().GetActor(), "adminsomeone")
	moved := got(f.windows.UpdateWindow(f.ctx,
		parse(f, &v1.UpdateWindowRequest{}, `"window": {"name": "w", "startTime": "2100-02-01T00:00:00Z"}`)))(f)
	f.equal(moved.GetStartNow() == nil && moved.GetApproval() == nil, true)
	f.equal(f.eventTypes("window = w"), "window.created window.overridden window.overridden window.updated")
}

func TestSelectorsAdmitClustersUntilWorkBegins(t *testing.T) {
	f := start(t)
	prod := map[string]string{"env": "prod"}
	f.addCluster("east", prod)
	f.addCluster("west", nil)
	for overlaps, id := range []string{"begun", "waiting"} {
		booked := got(f.book(id, `"clusterSelector": "env=prod", "changeType": "CONTROL_PLANE_PATCH"`))(f)
		f.equal(len(booked.GetWarnings()), 1+overlaps)
	}
	f.edit("begun", func(e *store.Edit) { e.Share("east").BeginTime = e.Now() })
	total := func(id string) int32 {
		return got(f.windows.GetWindow(f.ctx, &v1.GetWindowRequest{Name: id}))(f).GetProgress().GetTotal()
	}
	f.addCluster("north", prod)
	got(f.clusters.UpdateCluster(f.ctx, &v1.UpdateClusterRequest{Cluster: &v1.Cluster{Name: "west", Labels: prod}}))(f)
	f.equal(total("begun"), int32(1))
	f.equal(total("waiting"), int32(3))

	got(f.book("named", `"clusters": ["east"], "changeType": "CONTROL_PLANE_PATCH"`))(f)
	f.edit("named", func(e *store.Edit) { e.Share("west").Finished = true })
	got(f.windows.UpdateWindow(f.ctx, &v1.UpdateWindowRequest{
		Window: &v1.Window{Name: "named", Clusters: []string{"east", "west", "north"}},
	}))(f)
	f.equal(total("named"), int32(3))
	f.edit("named", func(e *store.Edit) { f.equal(e.Share("west").Finished, false) })
}

func TestCallbackTokenCompletesItsOwnRunOnly(t *testing.T) {
	overBoth(t, func(f *fixture) {
		uid := f.begin().GetUid()
		token := func(uid, task string, run int) string {
			return action.CallbackToken(f.server.store.Keys.SigningKey(action.CallbackPurpose), action.Callback{
				Window: "w", WindowUID: uid, Task: task, Run: run,
			})
		}
		complete := func(token string) error {
			return errOf(f.tasks.CompleteTask(bearing(f.ctx, token), &v1.CompleteTaskRequest{Name: taskName}))
		}
		good := token(uid, "east.node-01", 2)
		f.refused(complete(token(uid, "east.node-02", 2)), "CALLBACK_ONLY")
		f.refused(complete(token("earlier", "east.node-01", 2)), "CALLBACK_ONLY")
		f.refused(complete(token(uid, "east.node-01", 1)), "STALE_ATTEMPT")
		f.refused(complete(good+"x"), "TOKEN_INVALID")
		f.refused(errOf(f.tasks.GetTask(bearing(f.ctx, good), &v1.GetTaskRequest{Name: taskName})), "CALLBACK_ONLY")
		for query, want := range map[string]int{testToken: http.StatusUnauthorized, good: http.StatusOK} {
			code, _ := f.http("POST /v1/"+taskName+":complete?token="+query, "")
			f.equal(code, want)
		}
		f.must(complete(good))
		f.equal(f.eventTypes(`actor = "action:callback"`), "task.completed")
	})
}
