package server

import (
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// feed makes one, and returns the request that reads it.
func (a *timeAPI) feed(id string) string {
	a.Helper()
	return "GET " + strings.TrimPrefix(a.ok("POST /v1/feeds?feedId="+id, "{}").Get("url").String(), a.url)
}

func dailyFromTomorrow() string {
	return `{"rrule": "FREQ=DAILY", "startTime": "` + inDays(1) + `", "duration": "1h", "leadTime": "36h",
		"window": {` + allOfEast + `}}`
}

func TestARevokedTokenLeavesNothingAtWork(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	leaked := a.as("leaked", `"role": "admin"`)
	leaked.as("child", `"role": "admin"`).as("grandchild", `"role": "viewer"`)
	a.as("unrelated", `"role": "viewer"`)
	theirs, ours := leaked.feed("theirs"), a.feed("ours")
	leaked.ok("POST /v1/schedules?scheduleId=made", dailyFromTomorrow())
	a.ok("POST /v1/schedules?scheduleId=edited", dailyFromTomorrow())
	a.ok("POST /v1/schedules?scheduleId=untouched", dailyFromTomorrow())
	leaked.ok("PATCH /v1/schedules/edited", `{"duration": "2h"}`)
	const booked = `GET /v1/windows?filter=schedule="made"`
	a.await(booked, "windows.#.state", "PLANNED")
	a.text(theirs, "")

	left := a.ok("DELETE /v1/tokens/leaked", "")
	a.is(left.Get("remainingTokens"), "tokens/child tokens/grandchild")
	a.is(left.Get("deletedFeeds"), "feeds/theirs")
	a.is(left.Get("pausedSchedules"), "schedules/edited schedules/made")
	a.refuses(404, theirs, "")
	a.text(ours, "")
	a.is(a.ok(booked, "").Get("windows.#.state"), "CANCELLING")
	a.is(a.ok("GET /v1/schedules", "").Get("schedules.#.paused"), "true true false")
	a.says(a.ok("GET /v1/schedules/made", "").Get("statusMessage").String(), "token:leaked", ":resume")

	heir := a.as("heir", `"role": "operator"`)
	a.is(heir.ok("POST /v1/schedules/made:resume", "{}").Get("[creator,paused,statusMessage]"), "token:heir false ")
	a.is(heir.ok("PATCH /v1/schedules/edited", `{"paused": false}`).Get("[creator,editor]"), "admin token:heir")
}

func TestANewTokenOwnsNothingOfAnOldOneWithItsID(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	old, window := a.as("desk", `"role": "requester"`), "{"+allOfEast+`, "startTime": "`+inDays(2)+`"}`
	old.ok("POST /v1/windows?windowId=w&requestId=first", window)
	old.ok("POST /v1/schedules?scheduleId=s", dailyFromTomorrow())
	a.ok("DELETE /v1/tokens/desk", "")

	fresh := a.as("desk", `"role": "requester"`)
	fresh.refuses(403, "POST /v1/windows/w:cancel", "{}", "an earlier token")
	fresh.refuses(403, "PATCH /v1/windows/w", `{"title": "Mine"}`)
	fresh.refuses(403, "POST /v1/schedules/s:resume", "{}", "an earlier token")
	fresh.refuses(409, "POST /v1/windows?windowId=w&requestId=first", window, "already exists")
	fresh.ok("POST /v1/windows?windowId=own", window)
	fresh.ok("POST /v1/windows/own:cancel", "{}")
}

func TestAFeedExpiresWithItsToken(t *testing.T) {
	t.Parallel()
	f := start(t)
	a := &timeAPI{TB: t, url: f.url, token: testToken}
	feed := "GET " +
		a.as("brief", `"role": "requester", "ttl": "1h"`).ok("POST /v1/feeds?feedId=f", "{}").Get("url").String()
	a.text(feed, "")
	f.exec(`UPDATE definitions SET spec = spec || '{"expireTime": "2001-01-01T00:00:00Z"}' WHERE id = 'brief'`)
	a.refuses(404, feed, "")
}

func TestALateCallOfATicketChangesNothing(t *testing.T) {
	t.Parallel()
	a, began := startTimeAPI(t), time.Now().Add(-time.Hour)
	const sync = "POST /v1/tickets:sync"
	call := func(ticket string, minute, day int, cancel string) string {
		updated := maintenance.Stamp(began.Add(time.Duration(minute) * time.Minute))
		return `{"updateTime": "` + updated + `", "cancel": ` + cancel +
			`, "window": {` + allOfEast + `, "ticket": "` + ticket + `", "startTime": "` +
			maintenance.Stamp(began.AddDate(0, 0, day)) + `"}}`
	}
	ignored := func(body string) {
		t.Helper()
		a.says(a.ok(sync, body).Get("warnings").Raw, "changed nothing")
	}
	states := func(ticket, want string) {
		t.Helper()
		a.is(a.ok(`GET /v1/windows?orderBy=createTime&filter=ticket="`+ticket+`"`, "").Get("windows.#.state"), want)
	}

	a.ok(sync, call("A", 1, 2, "false"))
	a.ok(sync, call("A", 3, 2, "true"))
	ignored(call("A", 2, 5, "false"))
	ignored(call("A", 3, 5, "false"))
	states("A", "CANCELLING")
	a.ok(sync, call("A", 4, 6, "false"))
	ignored(call("A", 3, 2, "true"))
	// An update that changes nothing in the window still counts as the newest.
	a.ok(sync, call("A", 6, 6, "false"))
	ignored(call("A", 5, 7, "false"))
	states("A", "CANCELLING PLANNED")

	// The cancellation overtakes the booking.
	a.ok(sync, call("B", 2, 2, "true"))
	ignored(call("B", 1, 2, "false"))
	states("B", "")

	a.as("stranger", `"role": "requester"`).ok(sync, call("C", 9, 2, "true"))
	a.ok(sync, call("C", 1, 2, "false"))
	states("C", "PLANNED")
	a.refuses(400, sync, call("C", 24*60, 2, "false"), "updateTime", "future")
}
