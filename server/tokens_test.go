package server

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

func (f *fixture) watchAs(ctx context.Context, cursor string) v1.EventService_WatchEventsClient {
	f.Helper()
	stream := got(f.events.WatchEvents(ctx, &v1.WatchEventsRequest{Cursor: cursor}))(f)
	got(stream.Header())(f)
	return stream
}

func endOf(stream v1.EventService_WatchEventsClient) (err error) {
	for err == nil {
		_, err = stream.Recv()
	}
	return err
}

// exec changes what no call can, such as the time.
func (f *fixture) exec(sql string) {
	f.Helper()
	conn := got(pgx.Connect(f.ctx, f.database))(f)
	defer conn.Close(f.ctx)
	got(conn.Exec(f.ctx, sql))(f)
}

func TestTokensEndOnEveryReplicaAndInOpenStreams(t *testing.T) {
	t.Parallel()
	f := start(t)
	other := startOn(t, f.database)
	other.use(restConn{other.url})
	tokens, elsewhere := v1.NewTokenServiceClient(f.conn), v1.NewTokenServiceClient(other.conn)
	mint := func(ctx context.Context, id, fields string) (*v1.Token, error) {
		return tokens.CreateToken(ctx, &v1.CreateTokenRequest{TokenId: id, Token: parse(f, &v1.Token{}, fields)})
	}
	made := got(mint(f.ctx, "ci", `"role": "ADMIN", "ttl": "3600s"`))(f)
	ci := bearing(t.Context(), made.GetSecret())
	me := got(elsewhere.WhoAmI(ci, &v1.WhoAmIRequest{}))(f)
	f.equal(me.GetActor()+" "+me.GetRole().String(), "token:ci ADMIN")
	f.equal(got(tokens.GetToken(f.ctx, &v1.GetTokenRequest{Name: "tokens/ci"}))(f).GetSecret(), "")
	f.equal(strings.Contains(f.dump()+f.log.String(), made.GetSecret()[len("drydock_ci_"):]), false)
	f.refused(errOf(mint(ci, "heir", `"role": "VIEWER"`)), "OUTLIVES_CREATOR")
	f.refused(errOf(mint(f.ctx, "bad", ``)), "INVALID_FIELD", "role")
	f.refused(errOf(mint(f.ctx, "bad", `"role": "VIEWER", "expireTime": "2001-01-01T00:00:00Z"`)),
		"INVALID_FIELD", "has passed")
	f.refused(errOf(mint(f.ctx, "bad", `"role": "VIEWER", "clusterSelector": " "`)), "INVALID_FIELD", "blank")

	streams := []v1.EventService_WatchEventsClient{f.watchAs(ci, ""), other.watchAs(ci, "")}
	got(tokens.DeleteToken(f.ctx, &v1.DeleteTokenRequest{Name: "tokens/ci"}))(f)
	// The name is free again, and does not bring the old secret back.
	renewed := bearing(t.Context(), got(mint(f.ctx, "ci", `"role": "VIEWER"`))(f).GetSecret())
	f.refused(errOf(elsewhere.WhoAmI(ci, &v1.WhoAmIRequest{})), "TOKEN_INVALID")
	for _, stream := range streams {
		f.refused(endOf(stream), "TOKEN_INVALID")
	}

	stream := other.watchAs(renewed, "")
	f.exec(`UPDATE definitions SET spec = spec || '{"expireTime": "2001-01-01T00:00:00Z"}' WHERE id = 'ci'`)
	f.refused(errOf(tokens.WhoAmI(renewed, &v1.WhoAmIRequest{})), "TOKEN_EXPIRED")
	f.refused(endOf(stream), "TOKEN_EXPIRED")

	brief := got(tokens.CreateToken(f.ctx, &v1.CreateTokenRequest{
		TokenId: "brief", Token: &v1.Token{Role: v1.Token_VIEWER, Ttl: durationpb.New(time.Second / 2)},
	}))(f)
	f.refused(endOf(f.watchAs(bearing(t.Context(), brief.GetSecret()), "")), "TOKEN_EXPIRED")
}

func TestClusterSelectorNarrowsReadsAndWrites(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", map[string]string{"env": "prod"})
	f.addCluster("west", map[string]string{"env": "dev"})
	dev, nobody := f.as("dev", auth.Admin, "env=dev"), f.as("nobody", auth.Admin, "env=none")
	live := f.watchAs(dev, "")
	for id, clusters := range map[string]string{"theirs": `"east"`, "both": `"east", "west"`, "ours": `"west"`} {
		got(f.book(id,
			`"changeType": "CONTROL_PLANE_PATCH", "startTime": "2100-01-01T00:00:00Z", "clusters": [`+clusters+`]`))(f)
	}
	f.edit("both", func(e *store.Edit) {
		for _, cluster := range []string{"east", "west"} {
			e.Share(cluster).Blockers = []maintenance.Blocker{
				{Reason: maintenance.GateClosed, Cluster: cluster, Subject: "gates/" + cluster},
			}
		}
	})

	windows := got(f.windows.ListWindows(dev, &v1.ListWindowsRequest{}))(f).GetWindows()
	f.equal(strings.Join(each(windows, (*v1.Window).GetName), " "), "windows/both windows/ours")
	f.equal(strings.Join(each(windows[0].GetBlockers(), (*v1.Blocker).GetCluster), " "), "west")
	f.equal(len(got(f.windows.ListWindows(nobody, &v1.ListWindowsRequest{}))(f).GetWindows()), 0)
	f.equal(len(got(f.clusters.ListClusters(dev, &v1.ListClustersRequest{}))(f).GetClusters()), 1)
	tasks := got(f.tasks.ListTasks(dev, &v1.ListTasksRequest{Parent: "windows/both"}))(f).GetTasks()
	f.equal(strings.Join(each(tasks, (*v1.Task).GetCluster), " "), "west")
	reports := v1.NewReportServiceClient(f.conn)
	exported := got(reports.ExportReport(dev, &v1.ExportReportRequest{Name: "both"}))(f).GetData()
	f.equal(strings.Contains(string(exported), "east"), false)

	schedules := v1.NewScheduleServiceClient(f.conn)
	weekly := parse(f, &v1.Schedule{}, `"cron": "0 2 * * 6", "startTime": "2100-01-01T00:00:00Z", "timeZone": "UTC",
		"duration": "3600s", "window": {`+allOfEast+`}`)
	got(schedules.CreateSchedule(f.ctx, &v1.CreateScheduleRequest{ScheduleId: "theirs", Schedule: weekly}))(f)
	f.equal(len(got(schedules.ListSchedules(dev, &v1.ListSchedulesRequest{}))(f).GetSchedules()), 0)
	stranger := f.as("stranger", auth.Requester, "")
	f.refused(errOf(schedules.PauseSchedule(stranger, &v1.PauseScheduleRequest{Name: "theirs"})), "NOT_OWNER")

	ofTheirs := &v1.ListEventsRequest{Filter: `window = "theirs"`}
	hidden := got(f.events.ListEvents(f.ctx, ofTheirs))(f).GetEvents()[0].GetName()
	for _, err := range []error{
		errOf(f.events.GetEvent(dev, &v1.GetEventRequest{Name: hidden})),
		errOf(v1.NewNodeServiceClient(f.conn).ListNodes(dev, &v1.ListNodesRequest{Parent: "clusters/east"})),
		errOf(v1.NewNodeServiceClient(f.conn).ListRecommendations(dev, &v1.ListRecommendationsRequest{
			Parent: "clusters/east",
		})),
		errOf(schedules.GetSchedule(dev, &v1.GetScheduleRequest{Name: "theirs"})),
		errOf(f.clusters.GetCluster(dev, &v1.GetClusterRequest{Name: "east"})),
		errOf(f.clusters.AbandonCluster(dev, &v1.AbandonClusterRequest{Name: "east"})),
		errOf(f.windows.GetWindow(dev, &v1.GetWindowRequest{Name: "theirs"})),
		errOf(f.windows.CancelWindow(dev, &v1.CancelWindowRequest{Name: "theirs"})),
		errOf(f.tasks.ListTasks(dev, &v1.ListTasksRequest{Parent: "theirs"})),
		errOf(f.tasks.GetTask(dev, &v1.GetTaskRequest{Name: "windows/both/tasks/east_cluster"})),
		errOf(f.tasks.SkipTask(dev, &v1.SkipTaskRequest{Name: "windows/both/tasks/east_cluster"})),
		errOf(reports.GetReport(dev, &v1.GetReportRequest{Name: "theirs"})),
	} {
		f.refused(err, "NOT_FOUND")
	}
	tokens := v1.NewTokenServiceClient(f.conn)
	mint := func(selector string) error {
		return errOf(tokens.CreateToken(dev, &v1.CreateTokenRequest{
			TokenId: "heir", Token: &v1.Token{Role: v1.Token_VIEWER, ClusterSelector: selector},
		}))
	}
	create := func(fields string) error {
		return errOf(f.windows.CreateWindow(dev, &v1.CreateWindowRequest{
			Window: parse(f, &v1.Window{}, `"allNodes": true, `+fields),
		}))
	}
	for _, err := range []error{
		errOf(f.windows.PauseWindow(dev, &v1.PauseWindowRequest{Name: "both"})),
		errOf(f.windows.ApproveWindow(dev, &v1.ApproveWindowRequest{Name: "both"})),
		errOf(f.windows.StartNowWindow(dev, &v1.StartNowWindowRequest{Name: "both"})),
		errOf(f.windows.DeleteWindow(dev, &v1.DeleteWindowRequest{Name: "both"})),
		errOf(f.windows.UpdateWindow(dev, &v1.UpdateWindowRequest{
			Window: &v1.Window{Name: "ours", Clusters: []string{"east"}},
		})),
		errOf(f.clusters.UpdateCluster(dev, &v1.UpdateClusterRequest{
			Cluster: &v1.Cluster{Name: "west", Labels: map[string]string{"env": "prod"}},
		})),
		create(`"clusters": ["east"]`), create(`"clusterSelector": "env!=prod"`), mint(""), mint("env"),
	} {
		f.refused(err, "CLUSTER_NOT_ALLOWED")
	}
	f.must(mint("team=a,env=dev"))
	f.equal(len(got(tokens.ListTokens(dev, &v1.ListTokensRequest{}))(f).GetTokens()), 2)
	f.refused(errOf(tokens.DeleteToken(dev, &v1.DeleteTokenRequest{Name: "nobody"})), "NOT_FOUND")
	got(f.tasks.SkipTask(dev, &v1.SkipTaskRequest{Name: "windows/both/tasks/west_cluster"}))(f)
	got(f.windows.PauseWindow(dev, &v1.PauseWindowRequest{Name: "ours"}))(f)

	listed := got(f.events.ListEvents(dev, &v1.ListEventsRequest{}))(f).GetEvents()
	f.equal(listed[len(listed)-1].GetType(), "window.paused")
	replay := f.watchAs(dev, "0")
	for _, event := range listed {
		foreign := event.GetWindow() == "theirs" || event.GetCluster() == "east"
		f.equal(foreign || strings.HasPrefix(event.GetType(), "token."), false)
		f.equal(got(replay.Recv())(f).GetName(), event.GetName())
		if event.GetWindow() != "" {
			f.equal(got(live.Recv())(f).GetName(), event.GetName())
		}
	}
}

func TestRequesterMayOnlyPauseTheWindowsOfOthers(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	owner, other := f.as("owner", auth.Requester, ""), f.as("other", auth.Requester, "")
	got(f.windows.CreateWindow(owner, &v1.CreateWindowRequest{
		WindowId: "w", Window: parse(f, &v1.Window{}, allOfEast+`, "ticket": "T-1"`),
	}))(f)
	edit := &v1.UpdateWindowRequest{Window: &v1.Window{Name: "w", Title: "New"}}
	f.refused(errOf(f.windows.UpdateWindow(other, edit)), "NOT_OWNER", "token:owner")
	f.refused(errOf(f.windows.CancelWindow(other, &v1.CancelWindowRequest{Name: "w"})), "NOT_OWNER")
	for _, cancel := range []bool{false, true} {
		req := &v1.SyncTicketRequest{Window: &v1.Window{Ticket: "T-1"}, Cancel: cancel}
		f.refused(errOf(v1.NewTicketServiceClient(f.conn).SyncTicket(other, req)), "NOT_OWNER")
	}
	got(f.windows.PauseWindow(other, &v1.PauseWindowRequest{Name: "w"}))(f)
	got(f.windows.UpdateWindow(owner, edit))(f)
	got(f.windows.CancelWindow(owner, &v1.CancelWindowRequest{Name: "w"}))(f)
}
