package server

import (
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

func TestLeavingPodsUnderAnActionTakesAnAdmin(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	const leave = allOfEast + `, "drain": {"leave": [{"selector": "!absent"}]}`
	operator := f.as("operator", auth.Operator, "")
	book := func(fields string) error {
		return errOf(f.windows.CreateWindow(operator, &v1.CreateWindowRequest{Window: parse(f, &v1.Window{}, fields)}))
	}
	f.must(book(leave))
	f.refused(book(leave+`, "action": "reboot"`), "ROLE_REQUIRED", "drain.leave")
	f.refused(book(leave+`, "steps": [{"phase": "AFTER_ACTION", "action": "reboot"}]`), "ROLE_REQUIRED", "drain.leave")
	got(f.book("w", leave+`, "action": "reboot"`))(f)
	f.equal(f.eventTypes("window = w"), "window.created window.overridden")
}

func TestARollbackOutlivesItsTicket(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	requester, tickets := f.as("desk", auth.Requester, ""), v1.NewTicketServiceClient(f.conn)
	sent := parse(f, &v1.Window{}, allOfEast+`, "ticket": "CHG1", "steps": [{"phase": "ROLLBACK", "action": "manual"}]`)
	name := got(tickets.SyncTicket(requester, &v1.SyncTicketRequest{Window: sent}))(f).GetName()
	f.edit(strings.TrimPrefix(name, "windows/"), func(e *store.Edit) { e.Share("east").BeginTime = e.Now() })
	got(f.windows.RollbackWindow(f.ctx, &v1.RollbackWindowRequest{Name: name}))(f)

	reply := got(tickets.SyncTicket(requester, &v1.SyncTicketRequest{Window: sent, Cancel: true}))(f)
	f.equal(reply.GetState(), v1.Window_ROLLING_BACK)
	f.equal(len(reply.GetWarnings()), 1)
	f.refused(errOf(f.windows.CancelWindow(requester, &v1.CancelWindowRequest{Name: name})),
		"ROLE_REQUIRED", "rollback")
}

func TestALimitedTokenCannotReachPastItsClusters(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", map[string]string{"env": "prod"})
	f.addCluster("west", map[string]string{"env": "staging"})
	staging := f.as("staging", auth.Admin, "env=staging")
	got(f.book("w",
		`"clusters": ["east", "west"], "changeType": "CONTROL_PLANE_PATCH", "waves": [{"clusters": ["west"]}]`))(f)
	f.edit("w", func(e *store.Edit) {
		task := got(e.Task(f.ctx, "west_cluster"))(f)
		task.Outcome, task.Stage = maintenance.TaskFailed, maintenance.Done
	})
	f.refused(errOf(f.tasks.SkipTask(staging, &v1.SkipTaskRequest{Name: "windows/w/tasks/west_cluster"})),
		"CLUSTER_NOT_ALLOWED")

	silence := parse(f, &v1.Cluster{},
		`"name": "west", "nodeSettings": {"silence": {"gate": "alerts", "labels": {"cluster": "east"}}}`)
	f.refused(errOf(f.clusters.UpdateCluster(staging, &v1.UpdateClusterRequest{Cluster: silence})),
		"CLUSTER_NOT_ALLOWED", "silence")
}

func TestWorkOnAClusterTakesItsOwnBoundsAndWarnings(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	const upgrade = `"clusters": ["east"], "changeType": "CONTROL_PLANE_MINOR", "verify": `
	got(f.book("slow", upgrade+`{"timeout": "7200s", "minReady": "60s"}`))(f)
	f.refused(errOf(f.book("odd", upgrade+`{"timeout": "7200s", "noPressure": true}`)),
		"INVALID_FIELD", "verify.noPressure")
	for verify, warns := range map[string]bool{`{}`: true, `{"credentialChanged": true}`: false} {
		warnings := got(f.book("", allOfEast+`, "changeType": "ROTATION", "verify": `+verify))(f).GetWarnings()
		f.equal(strings.Contains(strings.Join(warnings, " "), "credentialChanged"), warns)
	}
}
