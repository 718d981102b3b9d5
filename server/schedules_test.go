package server

import (
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

func dailyFrom(start time.Time, fields string) string {
	return `{"rrule": "FREQ=DAILY", "startTime": "` + maintenance.Stamp(start) + `", "duration": "2h", "window": {` +
		allOfEast + `}` + fields + `}`
}

func occurrenceID(schedule string, at time.Time) string {
	return schedule + at.UTC().Format("-20060102-1504")
}

func TestChangesToAScheduleReachItsWindows(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	first := time.Now().UTC().Add(time.Hour).Truncate(time.Second)
	second := first.AddDate(0, 0, 1)
	one, two := occurrenceID("s", first), occurrenceID("s", second)
	a.ok("POST /v1/schedules?scheduleId=s", dailyFrom(first, `, "leadTime": "2d"`))
	a.await("GET /v1/schedules/s", "windows", "windows/"+one+" windows/"+two)
	a.is(a.ok("GET /v1/windows/"+one, "").Get("[schedule,creator,endTime]"),
		"s admin "+maintenance.Stamp(first.Add(2*time.Hour)))
	day := "GET /v1/calendar?endTime=" + maintenance.Stamp(second.AddDate(0, 0, 1).Add(time.Second))
	entries := a.ok(day, "").Get("entries")
	a.is(entries.Get("#.kind"), "WINDOW WINDOW OCCURRENCE")

	a.refuses(400, "POST /v1/schedules/s:skip", `{"startTime": "`+maintenance.Stamp(first.Add(time.Minute))+`"}`,
		"not a future occurrence")
	a.is(a.ok("POST /v1/schedules/s:skip", "{}").Get("[nextTimes.0,windows.#]"), maintenance.Stamp(second)+" 1")
	a.is(a.ok("GET /v1/windows", "").Get("windows.#.state"), "CANCELLING PLANNED")
	a.finish(one)

	a.ok("PATCH /v1/schedules/s", `{"window": {"ticket": "CHG2"}}`)
	a.finish(two)
	a.await("GET /v1/windows/"+two, "[state,ticket]", "PLANNED CHG2")
	a.is(a.ok(day, "").Get("entries.0.uid"), entries.Get("1.uid").String())

	// A window that a person cancelled stays so through a pause.
	a.ok("POST /v1/windows/"+two+":cancel", "{}")
	a.finish(two)
	a.is(a.ok("POST /v1/schedules/s:pause", "{}").Get("nextTimes"), "")
	a.ok("POST /v1/schedules/s:skip", `{"undo": true, "startTime": "`+maintenance.Stamp(first)+`"}`)
	a.ok("POST /v1/schedules/s:resume", "{}")
	a.await("GET /v1/windows", "windows.#.state", "PLANNED CANCELLED")

	a.ok("DELETE /v1/schedules/s", "")
	a.is(a.ok("GET /v1/windows", "").Get("windows.#.state"), "CANCELLING CANCELLED")
}

func TestAnOutageGivesOneWindowOrAMiss(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	now := time.Now().UTC().Truncate(time.Second)
	for id, latest := range map[string]time.Time{"open": now.Add(-time.Hour), "over": now.Add(-3 * time.Hour)} {
		// This is the schedule as an outage of ten days leaves it.
		schedule := &maintenance.Schedule{Meta: maintenance.Meta{ID: id}, Duration: 2 * time.Hour, Creator: "admin"}
		schedule.RRule, schedule.Anchor = "FREQ=DAILY", latest.AddDate(0, 0, -10)
		schedule.Window.Clusters, schedule.Window.AllNodes = []string{"east"}, true
		_, err := a.db.Write(t.Context(), store.Request{Actor: "admin"}, func(w *store.Writer) ([]byte, error) {
			return nil, maintenance.FirstError(
				w.Definitions.Create(t.Context(), schedule),
				w.Schedules.SaveSeries(t.Context(), id, &maintenance.Series{Cursor: schedule.Anchor}, now),
			)
		})
		a.must(err)
	}
	a.await("GET /v1/schedules/over", "lastMissTime", maintenance.Stamp(now.Add(-3*time.Hour)))
	a.await("GET /v1/windows", "windows.#.name", "windows/"+occurrenceID("open", now.Add(-time.Hour)))
	a.is(a.ok(`GET /v1/events?filter=type="schedule.missed"`, "").Get("events.#"), "2")
}

func TestSchedulesAreChecked(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	for fields, word := range map[string]string{
		`"clusters": ["north"], "allNodes": true`:         "window.clusters[0]",
		allOfEast + `, "action": "patch"`:                 "window.action",
		allOfEast + `, "endTime": "2055-01-01T00:00:00Z"`: "window.endTime", `"clusters": ["east"]`: "window.nodes",
	} {
		a.refuses(400, "POST /v1/schedules?scheduleId=s",
			`{"cron": "0 2 * * *", "duration": "1h", "window": {`+fields+`}}`, word)
	}
	a.ok("POST /v1/actions?actionId=patch", `{"webhook": {"url": "`+a.url+`"}}`)
	a.ok("POST /v1/schedules?scheduleId=s", `{"cron": "0 2 * * *", "startTime": "2055-01-01T00:00:00Z",
		"duration": "1h", "window": {"clusterSelector": "env=prod", "allNodes": true, "action": "patch"}}`)
	a.refuses(400, "DELETE /v1/actions/patch", "", "schedules/s")
	a.is(a.ok("GET /v1/windows", "").Get("windows"), "")

	// A window of that name is in the way, which the schedule says.
	at := time.Now().Add(time.Hour)
	a.ok("POST /v1/windows?windowId="+occurrenceID("t", at), "{"+allOfEast+"}")
	a.ok("POST /v1/schedules?scheduleId=t", dailyFrom(at, ""))
	a.await("GET /v1/schedules", `schedules.#(statusMessage%"*already exists*").name`, "schedules/t")
}
