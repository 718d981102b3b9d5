package server

import (
	"fmt"
	"strings"
	"testing"

	"google.golang.org/protobuf/types/known/fieldmaskpb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

func TestListsFilterOrderAndPage(t *testing.T) {
	overBoth(t, func(f *fixture) {
		f.addCluster("west", nil)
		for id, fields := range map[string]string{
			"a": allOfEast + `, "startTime": "2100-01-03T00:00:00Z",
				"ticket": "CHG1", "title": "Kernel 100%", "labels": {"team": "db"}`,
			"b": allOfEast +
				`, "startTime": "2100-01-01T00:00:00Z", "ticket": "it's", "endTime": "2100-02-01T00:00:00Z"`,
			"c": `"clusters": ["east", "west"], "allNodes": true, "startTime": "2100-01-01T00:00:00Z",
				"ticket": "CHG2", "title": "Old", "labels": {"rack": "r1"}`,
			"d": `"clusters": ["west"], "changeType": "CONTROL_PLANE_PATCH", "startTime": "2100-01-02T00:00:00Z",
				"labels": {"rack": "r1", "gone": "x"}`,
			"e": allOfEast + `, "startTime": "2100-01-01T00:00:00Z"`,
		} {
			got(f.book(id, fields))(f)
		}
		got(f.windows.PauseWindow(f.ctx, &v1.PauseWindowRequest{Name: "windows/e"}))(f)
		edit := func(field string, window *v1.Window) {
			got(f.windows.UpdateWindow(f.ctx, &v1.UpdateWindowRequest{
				Window: window, UpdateMask: &fieldmaskpb.FieldMask{Paths: []string{field}},
			}))(f)
		}
		edit("title", &v1.Window{Name: "windows/b", Title: "Über Nacht"})
		edit("title", &v1.Window{Name: "windows/c"})
		edit("labels", &v1.Window{Name: "windows/d", Labels: map[string]string{"rack": "r2", "bare": ""}})
		list := func(filter, order string) (ids string) {
			for req := (&v1.ListWindowsRequest{Filter: filter, OrderBy: order, PageSize: 2}); ; {
				page := got(f.windows.ListWindows(f.ctx, req))(f)
				for _, w := range page.GetWindows() {
					ids += strings.TrimPrefix(w.GetName(), "windows/")
				}
				if req.PageToken = page.GetNextPageToken(); req.GetPageToken() == "" {
					return ids
				}
			}
		}
		for order, want := range map[string]string{
			"": "abcde", "name desc": "edcba", "start_time": "bceda", "startTime desc": "adecb",
		} {
			f.equal(list("", order), want)
		}
		for filter, want := range map[string]string{
			`ticket = "CHG1"`: "a", `ticket = "CHG*"`: "ac", `ticket = "it's"`: "b", `ticket = "' OR true --"`: "",
			`state = PAUSED`: "e", `state != "paused"`: "abcd", `change_type = CONTROL_PLANE_PATCH`: "d",
			`cluster = "clusters/west"`: "cd", `cluster != west`: "abe", `clusters:east clusters:west`: "c",
			`title:"KERNEL"`: "a", `title:"%"`: "a", `title:"_"`: "", `labels.team = db`: "a", `labels:team`: "a",
			`labels.team != db`: "bcde", `title:"üBER"`: "b", `title:"old"`: "", `NOT title:"kernel"`: "bcde",
			`title:"kernel" OR ticket = CHG2`: "ac", `title = "Über Nacht"`: "b", `labels.team = web`: "",
			`labels.owner = db`: "", `labels:db`: "", `NOT labels:team`: "bcde", `labels.team = "d*"`: "a",
			`labels.team:*`: "a", `labels.rack = r1`: "c", `labels.rack = r2`: "d", `labels:gone`: "",
			`labels:bare`: "d", `labels.rack:"R"`: "cd", `labels:rack labels:bare`: "d", `endTime:*`: "b",
			`NOT endTime < "2100-03-01T00:00:00Z"`: "acde", `startTime > "2100-01-01T01:00:00+01:00"`: "ad",
			`cluster = east AND ticket = CHG2 OR state = PAUSED`: "ce",
		} {
			f.equal(fmt.Sprint(filter, " -> ", list(filter, "")), fmt.Sprint(filter, " -> ", want))
		}
		for _, filter := range []string{
			`tikcet = "a"`, `state = DONE`, `kernel`, `ticket = `, `title < "a"`,
			`startTime > "soon"`, `labels = a`, `ticket = a,b`, `title = "\u0000"`,
		} {
			f.refused(errOf(f.windows.ListWindows(f.ctx, &v1.ListWindowsRequest{Filter: filter})),
				"INVALID_FIELD", "filter")
		}
		token := got(f.windows.ListWindows(f.ctx, &v1.ListWindowsRequest{PageSize: 1}))(f).GetNextPageToken()
		for _, req := range []*v1.ListWindowsRequest{
			{PageToken: token, Filter: "state = PLANNED"}, {PageToken: "made-up"}, {PageSize: -1}, {OrderBy: "title"},
		} {
			f.refused(errOf(f.windows.ListWindows(f.ctx, req)), "INVALID_FIELD")
		}

		unreachable := &v1.ListClustersRequest{Filter: `labels.env = prod AND reachable = false`}
		f.equal(len(got(f.clusters.ListClusters(f.ctx, unreachable))(f).GetClusters()), 1)
		idle := &v1.ListTasksRequest{Parent: "windows/d", Filter: `kind = CLUSTER AND holdsNode = false`}
		f.equal(len(got(f.tasks.ListTasks(f.ctx, idle))(f).GetTasks()), 1)
		newest := &v1.ListEventsRequest{Filter: "window = e", OrderBy: "time desc", PageSize: 1}
		for _, want := range []string{"window.paused", "window.created"} {
			page := got(f.events.ListEvents(f.ctx, newest))(f)
			f.equal(page.GetEvents()[0].GetType(), want)
			newest.PageToken = page.GetNextPageToken()
		}
		f.equal(newest.GetPageToken(), "")
	})
}

func TestListsCountTheMovedPodsThatATaskAndAReportName(t *testing.T) {
	f := start(t)
	f.addCluster("east", nil)
	got(f.book("w", allOfEast))(f)
	f.edit("w", func(e *store.Edit) {
		moved := maintenance.NewNodeTask("w", "east", "n1", "uid")
		moved.Drain.Moved = []maintenance.MovedPod{{Name: "a"}, {Name: "b"}}
		e.AddTask(moved)
		e.AddTask(maintenance.NewNodeTask("w", "east", "n2", "uid"))
	})
	pods := func(task *v1.Task) string { return fmt.Sprint(task.GetPodsMoved(), "/", len(task.GetMovedPods())) }
	for _, parent := range []string{"windows/w", "windows/-"} {
		listed := got(f.tasks.ListTasks(f.ctx, &v1.ListTasksRequest{Parent: parent}))(f).GetTasks()
		f.equal(strings.Join(each(listed, pods), " "), "2/0 0/0")
	}
	f.equal(pods(got(f.tasks.GetTask(f.ctx, &v1.GetTaskRequest{Name: "windows/w/tasks/east.n1"}))(f)), "2/2")
	report := got(v1.NewReportServiceClient(f.conn).GetReport(f.ctx, &v1.GetReportRequest{Name: "windows/w"}))(f)
	f.equal(pods(report.GetEntries()[0].GetTask()), "2/2")
}
