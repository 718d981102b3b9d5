package server

import (
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

// underApproval is a server whose cluster east needs approval.
func underApproval(t *testing.T) (f *fixture, admin, author, reviewer *timeAPI) {
	f = start(t)
	f.addCluster("east", nil)
	admin = &timeAPI{TB: t, url: f.url, token: testToken, db: f.server.store}
	admin.ok("POST /v1/policies?policyId=p", `{"clusters": ["east"], "requireApproval": true}`)
	return f, admin, admin.as("author", `"role": "operator"`), admin.as("reviewer", `"role": "operator"`)
}

func (f *fixture) beginWork(window string) {
	f.Helper()
	f.edit(window, func(e *store.Edit) { e.Share("east").BeginTime = e.Now() })
}

func TestAnEditOfWorkUnderWayWaitsForApproval(t *testing.T) {
	t.Parallel()
	f, a, author, reviewer := underApproval(t)
	editor := a.as("editor", `"role": "operator"`)
	author.ok("POST /v1/windows?windowId=w", "{"+allOfEast+`, "maxUnavailable": 5}`)
	reviewer.ok("POST /v1/windows/w:approve", "{}")
	f.beginWork("w")

	const shown = "[state,approval.actor,maxUnavailable,drain.ignoreDoNotDisrupt,pendingEdit.actor]"
	edited := editor.ok("PATCH /v1/windows/w", `{"maxUnavailable": 2, "drain": {"ignoreDoNotDisrupt": true}}`)
	a.is(edited.Get(shown), "RUNNING token:reviewer 2 token:editor")
	a.says(edited.Get("warnings").Raw, ":approve")
	a.is(author.ok("PATCH /v1/windows/w", `{"drain": {"timeout": "2h"}}`).Get("unapprovedChanges.#.field"),
		"drain.ignoreDoNotDisrupt drain.timeout")
	editor.refuses(403, "POST /v1/windows/w:approve", "{}", "someone else")
	f.signedIn(editor.token).get("/inbox").is(200, "An edit by token:author", "!windows/w:approve")
	f.signedIn(reviewer.token).get("/inbox").is(200, "windows/w:approve")

	a.is(a.ok("POST /v1/windows/w:approve", "{}").Get(shown), "RUNNING admin 2 true")
	approvals := a.ok("GET /v1/windows/w:report", "").Get("approvals")
	a.is(approvals.Get(`#.[actor,settings.maxUnavailable,settings.drain\.timeout]|@flatten`),
		"token:reviewer 5 admin 2 2h")
	a.says(a.text("GET /v1/windows/w:export", ""), "| admin | drain.ignoreDoNotDisrupt | true |")

	safer := author.ok("PATCH /v1/windows/w", `{"drain": {"ignoreDoNotDisrupt": false}}`)
	a.is(safer.Get("[approval.actor,pendingEdit.actor]"), "admin")
	author.ok("PATCH /v1/windows/w", `{"maxUnavailable": 9}`)
	a.is(author.ok("PATCH /v1/windows/w", `{"maxUnavailable": 2}`).Get("pendingEdit.actor"), "")
	author.ok("PATCH /v1/windows/w", `{"maxUnavailable": 9}`)
	a.is(author.ok("POST /v1/windows/w:cancel", "{}").Get("[maxUnavailable,pendingEdit.actor]"), "2")
}

func TestOnlyASaferEditKeepsAnApproval(t *testing.T) {
	t.Parallel()
	_, a, author, reviewer := underApproval(t)
	a.ok("POST /v1/gates?gateId=g", `{"webhook": {"url": "https://ops.example/ok"}}`)
	for edit, state := range map[string]string{
		`"maxUnavailable": 2`: "PLANNED", `"maxUnavailable": 4`: "PENDING_APPROVAL",
		`"maxUnavailable": "2%"`: "PENDING_APPROVAL", `"nodes": ["a"]`: "PLANNED",
		`"nodes": ["a", "c"]`: "PENDING_APPROVAL", `"endTime": "` + inDays(3) + `"`: "PLANNED",
		`"endTime": null`: "PENDING_APPROVAL", `"startTime": "` + inDays(2) + `"`: "PENDING_APPROVAL",
		`"drain": {"evictUnmanaged": false}`: "PLANNED", `"drain": {"deleteEmptyDirData": true}`: "PENDING_APPROVAL",
		`"gates": ["g"], "verify": {"noPressure": true}`: "PLANNED",
		`"gates": ["g"], "ticket": "CHG2"`:               "PENDING_APPROVAL",
	} {
		window := "/v1/" + author.ok("POST /v1/windows", `{"clusters": ["east"], "nodes": ["a", "b"],
			"maxUnavailable": 3,
			"drain": {"evictUnmanaged": true},
			"startTime": "`+inDays(1)+`", "endTime": "`+inDays(4)+`"}`).Get("name").String()
		reviewer.ok("POST "+window+":approve", "{}")
		if have := author.ok("PATCH "+window, "{"+edit+"}").Get("state").String(); have != state {
			t.Errorf("after %s the window is %s, want %s", edit, have, state)
		}
	}
}

func TestTheApproverSeesAllThatWillRun(t *testing.T) {
	t.Parallel()
	f, a, author, reviewer := underApproval(t)
	a.ok("POST /v1/actions?actionId=wipe",
		`{"webhook": {"url": "https://ops.example/wipe"}, "parameters": [{"name": "disk"}]}`)
	author.ok("POST /v1/windows?windowId=w", `{"clusters": ["east"], "nodes": ["n1", "n2", "n3", "n4", "n5", "n6"],
		"action": "reboot",
		"drain": {"deleteEmptyDirData": true}, "waves": [{"clusters": ["east"], "canary": 1}],
		"steps": [{"phase": "AFTER_ACTION", "action": "wipe", "parameters": {"disk": "sdb"}}]}`)
	v := f.signedIn(reviewer.token)
	v.get("/inbox").is(200, "n1", "Action: reboot, and 1 step", "Wave 1")
	v.get("/windows/w/approve").is(200, "n6", "Evict pods with emptyDir data", "Step 1: Action", "wipe", "sdb",
		"Wave 1: Canary nodes", `!id="changes"`)

	reviewer.ok("POST /v1/windows/w:approve", "{}")
	author.ok("PATCH /v1/windows/w", `{"drain": {"evictUnmanaged": true}}`)
	author.ok("PATCH /v1/windows/w", `{"maxUnavailable": 3}`)
	v.get("/windows/w/approve").is(200, "Changed since the last approval",
		"Drain: Evict pods without a controller</dt><dd>unset → true", "1 → 3")
}

func TestEditsRecordOldAndNewValuesButNoSecret(t *testing.T) {
	t.Parallel()
	_, a, _, _ := underApproval(t)
	a.ok("POST /v1/windows?windowId=w", "{"+allOfEast+`, "drain": {"timeout": "1h"}}`)
	a.ok("POST /v1/schedules?scheduleId=s",
		`{"cron": "0 0 1 1 *", "startTime": "2057-01-01T00:00:00Z", "duration": "1h", "window": {`+allOfEast+`}}`)
	a.ok("POST /v1/gates?gateId=g", `{"webhook": {"url": "https://ops.example/a"}}`)
	a.ok("POST /v1/subscriptions?subscriptionId=s", `{"disabled": true, "webhook": {"url": "https://ops.example/a"}}`)
	for resource, edit := range map[string]struct{ body, changes string }{
		"windows/w": {`{"drain": {"timeout": "90m"}}`, "drain.timeout 1h 1h30m"},
		"policies/p": {
			`{"requireApproval": false, "maxUnavailable": "10%"}`, "maxUnavailable  10% requireApproval true ",
		},
		"schedules/s":   {`{"cron": "0 0 2 1 *"}`, "cron 0 0 1 1 * 0 0 2 1 *"},
		"clusters/east": {`{"labels": {"env": "prod"}}`, "labels.env  prod"},
		"gates/g": {
			`{"webhook": {"url": "https://ops.example/b", "headers": {"X-Key": "hush"}}}`,
			"webhook.url https://ops.example/a https://ops.example/b",
		},
		"subscriptions/s": {`{"webhook": {"url": "https://ops.example/hush"}}`, ""},
	} {
		a.ok("PATCH /v1/"+resource, edit.body)
		event := a.ok(`GET /v1/events?filter=type="*.updated" AND subject="`+resource+`"`, "").Get("events.0")
		a.is(event.Get("changes.#.[field,oldValue,newValue]|@flatten"), edit.changes)
		if !event.Exists() || strings.Contains(event.Raw, "hush") {
			t.Errorf("the edit of %s left the event %s", resource, event.Raw)
		}
	}
	a.says(a.text("GET /v1/windows/w:export", ""), "drain.timeout from 1h to 1h30m")
}

func TestAStartThatIsLongPastIsRefused(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	a, lastYear, later := &timeAPI{TB: t, url: f.url, token: testToken}, `"startTime": "`+inDays(-300)+`"`, inDays(9)
	a.refuses(400, "POST /v1/windows", "{"+allOfEast+", "+lastYear+"}", "startTime", "more than a day")
	a.refuses(400, "POST /v1/tickets:sync",
		`{"window": {"ticket": "T", `+allOfEast+", "+lastYear+"}}", "more than a day")
	a.ok("POST /v1/windows?windowId=w", "{"+allOfEast+`, "startTime": "`+later+`"}`)
	a.refuses(400, "PATCH /v1/windows/w", "{"+lastYear+"}", "more than a day")
	a.refuses(400, "PATCH /v1/windows/w", `{"startTime": null}`, "cannot be cleared")
	a.refuses(400, "PATCH /v1/windows/w?updateMask=*", "{"+allOfEast+"}", "cannot be cleared")

	v := f.signedIn(testToken)
	const reschedule = "/windows/w/reschedule"
	anHourAgo := store.Now().Add(-time.Hour).Format("2006-01-02T15:04")
	v.submit(v.get(reschedule), reschedule, "startTime", "").is(400, "Say when the window starts")
	asked := v.submit(v.get(reschedule), reschedule, "startTime", anHourAgo).is(400, "begin at once", `name="atOnce"`)
	a.is(a.ok("GET /v1/windows/w", "").Get("startTime"), later)
	v.submit(asked, reschedule, "startTime", anHourAgo, "atOnce", "yes").is(200)
	a.is(a.ok("GET /v1/windows/w", "").Get("startTime"), anHourAgo+":00Z")
	v.submit(v.get("/book"), "/book", "clusters", "east", "pick", "allNodes").is(200,
		"Work begins at once", "Book and start now")

	// A window that has been waiting for days can still be edited, and a long occurrence be booked.
	f.edit("w", func(e *store.Edit) { e.Window.Spec.StartTime = e.Now().AddDate(0, 0, -5) })
	a.ok("PATCH /v1/windows/w", `{"title": "Late"}`)
	a.ok("POST /v1/schedules?scheduleId=s",
		`{"rrule": "FREQ=YEARLY", "startTime": "`+inDays(-3)+`", "duration": "7d", "window": {`+allOfEast+`}}`)
	a.await("GET /v1/windows?filter=schedule=s", "windows.#", "1")
}

func TestACompletionNamesItsRun(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	got(f.book("w", `"clusters": ["east"], "changeType": "CONTROL_PLANE_PATCH"`))(f)
	step := func(number int, name string) {
		f.startRun("w", maintenance.Run{
			Number: number, Step: maintenance.Step{Name: name, Phase: maintenance.PhaseAfterAction, Action: "manual"},
		})
	}
	const form = "/windows/w/tasks/east_cluster/complete"
	first, second := f.signedIn(testToken), f.signedIn(testToken)
	step(2, "Swap the disk")
	mine, theirs := first.get(form).is(200, "Swap the disk"), second.get(form)
	first.submit(mine, form).is(200)
	step(3, "Close the rack")
	second.submit(theirs, form).is(400, "The task has moved on", "Close the rack")

	const name = "windows/w/tasks/east_cluster"
	f.refused(errOf(f.tasks.CompleteTask(f.ctx, &v1.CompleteTaskRequest{Name: name, Run: 2})), "STALE_ATTEMPT")
	task := got(f.tasks.GetTask(f.ctx, &v1.GetTaskRequest{Name: name}))(f)
	f.equal(task.GetStep(), "Close the rack")
	got(f.tasks.CompleteTask(f.ctx, &v1.CompleteTaskRequest{Name: name, Run: task.GetRun()}))(f)
}

func TestOnlyAnAdminDeletesTheRecordOfWork(t *testing.T) {
	t.Parallel()
	f, a, operator, _ := underApproval(t)
	for _, id := range []string{"worked", "idle"} {
		a.ok("POST /v1/windows?windowId="+id, "{"+allOfEast+"}")
		if id == "worked" {
			f.beginWork(id)
		}
		a.finish(id)
	}
	operator.ok("DELETE /v1/windows/idle", "")
	operator.refuses(403, "DELETE /v1/windows/worked", "", "admin")
	a.ok("DELETE /v1/windows/worked", "")
}

func TestControlCharactersAreSpelledOut(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	a := &timeAPI{TB: t, url: f.url, token: testToken}
	a.ok("POST /v1/windows?windowId=w", "{"+allOfEast+`, "title": "a\u202eb\u001b[2Jc\u0007"}`)
	for _, path := range []string{
		"/", "/windows/w", "/windows/w/cancel", "/v1/windows/w:export",
		"/v1/windows/w:export?format=csv", "/v1/calendar.ics",
	} {
		text := a.text("GET "+path, "")
		if strings.ContainsAny(text, "\u202e\x1b\a") || !strings.Contains(text, `\u202eb`) {
			t.Errorf("%s shows the title raw, or not at all: %.2000q", path, text)
		}
	}
}

func TestANamedNodeStaysInItsCluster(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	a.refuses(400, "POST /v1/windows", `{"clusterSelector": "env", "nodes": ["n1"]}`,
		"more than one cluster", "east/n1")
	a.is(a.ok("POST /v1/windows", `{"clusters": ["east", "west"], "nodes": ["clusters/west/nodes/n1"]}`).Get("nodes"),
		"west/n1")
	a.ok("POST /v1/windows?windowId=named", `{"clusterSelector": "env=prod", "nodes": ["n1"]}`)
	a.ok("POST /v1/windows?windowId=all", `{"clusterSelector": "env=prod", "allNodes": true}`)
	a.addCluster("north", "prod")
	a.is(a.ok("GET /v1/windows?filter=cluster=north", "").Get("windows.#.name"), "windows/all")
}
