package server

import (
	"testing"
)

func TestCancellingATicketSparesTheWindowsOfOthers(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	desk := a.as("desk", `"role": "requester"`)
	window := "{" + allOfEast + `, "ticket": "CHG1", "startTime": "` + inDays(2) + `"}`
	const cancel = `{"cancel": true, "window": {"ticket": "CHG1"}}`
	a.ok("POST /v1/windows?windowId=admins", window)
	desk.refuses(403, "POST /v1/tickets:sync", cancel)

	desk.ok("POST /v1/windows?windowId=own", window)
	a.says(desk.ok("POST /v1/tickets:sync", cancel).Get("warnings").Raw, "only an operator can cancel")
	a.is(a.ok("GET /v1/windows?orderBy=name", "").Get("windows.#.state"), "PLANNED CANCELLING")
}

func TestOnlyItsGranterExtendsAnOverride(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	desk := a.as("desk", `"role": "requester"`)
	desk.ok("POST /v1/windows?windowId=w", "{"+allOfEast+`, "startTime": "`+inDays(1)+`", "endTime": "`+inDays(4)+`"}`)
	a.ok("POST /v1/windows/w:startNow", "{}")
	a.is(a.ok("PATCH /v1/windows/w", `{"endTime": "`+inDays(6)+`"}`).Get("startNow.actor"), "admin")
	a.is(desk.ok("PATCH /v1/windows/w", `{"endTime": "`+inDays(5)+`"}`).Get("startNow.actor"), "admin")
	a.is(desk.ok("PATCH /v1/windows/w", `{"endTime": "`+inDays(7)+`"}`).Get("startNow.actor"), "")
}

func TestClusterSelectorNarrowsFeedsAndMetrics(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	tester := a.as("tester", `"role": "requester", "clusterSelector": "env=test"`)
	a.ok("POST /v1/feeds?feedId=fleet", "{}")
	tester.ok("POST /v1/feeds?feedId=own", "{}")
	a.is(tester.ok("GET /v1/feeds", "").Get("feeds.#.name"), "feeds/own")
	tester.refuses(404, "GET /v1/feeds/fleet", "")
	a.is(a.ok("GET /v1/feeds", "").Get("feeds.#.name"), "feeds/fleet feeds/own")

	tester.refuses(403, "GET /metrics", "")
	a.says(a.as("scraper", `"role": "viewer"`).text("GET /metrics", ""), "drydock_windows")
}
