package server

import (
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

func TestPagesOfferNothingThatSpansOtherClusters(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", map[string]string{"env": "prod"})
	f.addCluster("west", map[string]string{"env": "dev"})
	a := &timeAPI{TB: t, url: f.url, token: testToken}
	a.ok("POST /v1/policies?policyId=p", `{"clusterSelector": "env", "requireApproval": true}`)
	for id, clusters := range map[string]string{"own": `"clusters": ["east"]`, "both": `"clusters": ["east", "west"]`} {
		a.ok("POST /v1/windows?windowId="+id,
			`{"changeType": "CONTROL_PLANE_PATCH", "waves": [{"clusterSelector": "env"}], `+clusters+in2055+"}")
		a.ok("POST /v1/exclusions?exclusionId="+id,
			`{"startTime": "2056-01-01T00:00:00Z", "endTime": "2056-01-02T00:00:00Z", `+clusters+"}")
		a.ok("POST /v1/schedules?scheduleId="+id, `{"cron": "0 0 1 1 *", "startTime": "2057-01-01T00:00:00Z",
			"duration": "1h",
			"window": {"allNodes": true, `+clusters+"}}")
	}
	scoped := f.signedIn(f.mint("scoped", &v1.Token{Role: v1.Token_OPERATOR, ClusterSelector: "env=prod"}))
	const confirm, hidden = `id="confirm"`, "Part of this window is hidden"
	scoped.get("/inbox").is(200, "windows/own:approve", "!windows/both:approve", "Partly hidden")
	scoped.get("/freezes/own").is(200, confirm)
	scoped.get("/freezes/both").is(200, "!"+confirm)
	scoped.get("/schedules/own?at=2745532800").is(200, confirm)
	scoped.get("/schedules/both?at=2745532800").is(200, "!"+confirm)

	scoped.get("/windows/both").is(200, hidden, "east_cluster:skip")
	for _, id := range []string{"own", "both"} {
		f.edit(id, func(e *store.Edit) {
			task := got(e.Task(f.ctx, "east_cluster"))(f)
			task.Outcome, task.Stage = maintenance.TaskFailed, maintenance.Done
		})
	}
	scoped.get("/windows/own").is(200, "!"+hidden, "east_cluster:skip")
	scoped.get("/windows/both").is(200, hidden, "east_cluster:retry", "!east_cluster:skip")
}

func TestTheSignInPageSaysThatATokenHasExpired(t *testing.T) {
	t.Parallel()
	f := start(t)
	a := &timeAPI{TB: t, url: f.url, token: testToken}
	v := f.signedIn(a.as("brief", `"role": "viewer", "ttl": "1h"`).token)
	// Two hours pass.
	f.exec(`UPDATE sessions SET expire_time = expire_time - interval '2 hours'`)
	f.exec(`UPDATE definitions SET spec = spec || '{"expireTime": "2001-01-01T00:00:00Z"}' WHERE id = 'brief'`)
	v.get("/inbox").is(200, signInForm, "has expired")
}
