package server

import (
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

func TestTasksAreListedAcrossWindows(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.use(restConn{f.url})
	f.addCluster("east", map[string]string{"env": "prod"})
	f.addCluster("west", map[string]string{"env": "dev"})
	for _, id := range []string{"a", "b"} {
		got(f.book(id, `"clusters": ["east", "west"], "changeType": "CONTROL_PLANE_PATCH"`))(f)
	}
	names := func(request *v1.ListTasksRequest, selector string) string {
		ctx, found := f.ctx, []string{}
		if selector != "" {
			ctx = f.as("scoped", auth.Viewer, selector)
		}
		for request.Parent, request.PageSize = "windows/-", 1; ; {
			page := got(f.tasks.ListTasks(ctx, request))(f)
			for _, task := range page.GetTasks() {
				found = append(found, strings.Split(task.GetName(), "/")[1]+":"+task.GetCluster())
			}
			if request.PageToken = page.GetNextPageToken(); request.GetPageToken() == "" {
				return strings.Join(found, " ")
			}
		}
	}
	f.equal(names(&v1.ListTasksRequest{}, ""), "a:east a:west b:east b:west")
	f.equal(names(&v1.ListTasksRequest{}, "env=dev"), "a:west b:west")

	for i, task := range got(f.tasks.ListTasks(f.ctx, &v1.ListTasksRequest{Parent: "windows/b"}))(f).GetTasks() {
		_, id, _ := strings.Cut(task.GetName(), "/tasks/")
		f.edit("b", func(e *store.Edit) {
			run := &got(e.Task(f.ctx, id))(f).Run
			if run.Number, run.Action = 1, "manual"; i == 0 {
				run.State = maintenance.RunClosed
			}
		})
	}
	f.equal(names(&v1.ListTasksRequest{Filter: `action = "manual"`}, ""), "b:west")
}
