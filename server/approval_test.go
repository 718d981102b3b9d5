package server

import (
	"strings"
	"testing"
)

// as returns a client with a new token.
func (a *timeAPI) as(id, fields string) *timeAPI {
	other := *a
	other.token = a.ok("POST /v1/tokens?tokenId="+id, "{"+fields+"}").Get("secret").String()
	return &other
}

func TestApprovalTakesASecondPerson(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	author, reviewer := a.as("author", `"role": "OPERATOR"`), a.as("reviewer", `"role": "OPERATOR"`)
	const policy = `{"clusters": ["east"], "requireApproval": true}`
	author.refuses(403, "POST /v1/policies?policyId=p", policy, "admin")
	a.ok("POST /v1/policies?policyId=p", policy)

	a.is(author.ok("POST /v1/windows?windowId=w", "{"+allOfEast+"}").Get("state"), "PENDING_APPROVAL")
	author.refuses(403, "POST /v1/windows/w:approve", "{}", "someone else")
	a.is(reviewer.ok("POST /v1/windows/w:approve", "{}").Get("state"), "PLANNED")
	a.is(author.ok("PATCH /v1/windows/w", `{"maxUnavailable": 5}`).Get("state"), "PENDING_APPROVAL")

	author.ok("POST /v1/schedules?scheduleId=s",
		`{"rrule": "FREQ=YEARLY", "duration": "1h", "window": {`+allOfEast+`}}`)
	a.await("GET /v1/windows?filter=schedule=s", "windows.#.state", "PENDING_APPROVAL")
	approve := "POST /v1/" + a.ok("GET /v1/schedules/s", "").Get("windows.0").String() + ":approve"
	author.refuses(403, approve, "{}", "someone else")
	a.is(reviewer.ok(approve, "{}").Get("state"), "PLANNED")
}

func TestSchedulesFreezesAndCalendarsKeepToATokensRights(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	requester := a.as("requester", `"role": "REQUESTER"`)
	tester := a.as("tester", `"role": "OPERATOR", "clusterSelector": "env=test"`)
	const schedule = "POST /v1/schedules?scheduleId=s"
	const rule = `{"cron": "0 2 * * *", "startTime": "2055-01-01T00:00:00Z", "duration": "1h", "window": {` + allOfEast
	requester.refuses(403, schedule, rule+`, "changeType": "EMERGENCY"}}`, "operator")
	tester.refuses(403, schedule, rule+"}}", "env=test")
	a.ok(schedule, rule+"}}")
	requester.refuses(403, "DELETE /v1/schedules/s", "", "operator")
	requester.refuses(403, "POST /v1/schedules/s:skip", "{}", "operator")

	end := `, "endTime": "` + inDays(1) + `"}`
	requester.refuses(403, "POST /v1/exclusions?exclusionId=x", `{"clusters": ["west"]`+end, "operator")
	tester.refuses(403, "POST /v1/exclusions?exclusionId=x", `{"clusters": ["east"]`+end, "env=test")
	a.ok("POST /v1/exclusions?exclusionId=both", `{"clusterSelector": "env"`+end)
	tester.refuses(403, "DELETE /v1/exclusions/both", "", "env=test")
	tester.refuses(403, "PATCH /v1/exclusions/both", `{"clusterSelector": "env=test"}`, "env=test")

	a.ok("POST /v1/windows?windowId=w", "{"+allOfEast+"}")
	a.is(tester.ok("GET /v1/calendar", "").Get("entries.#.clusters|@flatten"), "west")
	feed := tester.ok("POST /v1/feeds?feedId=f", "{}").Get("url").String()[len(a.url):]
	for _, text := range []string{a.text("GET "+feed, ""), tester.text("GET /v1/calendar.ics", "")} {
		if a.says(text, "exclusions/both"); strings.Contains(text, "east") {
			t.Errorf("the calendar shows another cluster:\n%s", text)
		}
	}
	requester.refuses(403, "DELETE /v1/feeds/f", "", "admin")
}
