package server

import (
	"fmt"
	"strings"
	"testing"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

func inDays(days int) string { return maintenance.Stamp(time.Now().AddDate(0, 0, days)) }

func TestCalendarShowsEveryKindInOrder(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	a.ok("POST /v1/policies?policyId=p",
		`{"clusterSelector": "env", "hours": [{"cron": "0 21 * * FRI", "duration": "8h"}]}`)
	a.ok("POST /v1/exclusions?exclusionId=x",
		`{"clusters": ["west"], "startTime": "2055-01-01", "endTime": "2055-01-05", "timeZone": "UTC"}`)
	a.ok("POST /v1/windows?windowId=w",
		"{"+allOfEast+`, "ticket": "CHG1", "startTime": "2055-01-08T22:00:00Z", "endTime": "2055-01-09T02:00:00Z"}`)
	a.ok("POST /v1/schedules?scheduleId=s",
		`{"cron": "0 3 * * SAT", "startTime": "2055-01-01T00:00:00Z", "duration": "1h", "window": {`+allOfEast+`}}`)

	const week = "GET /v1/calendar?startTime=2055-01-04T00:00:00Z&endTime=2055-01-11T00:00:00Z"
	entries := a.ok(week, "").Get("entries")
	a.is(entries.Get("#.kind"), "EXCLUSION HOURS WINDOW OCCURRENCE")
	a.is(entries.Get("#.name"), "exclusions/x policies/p windows/w schedules/s")
	a.is(entries.Get("1.clusters"), "east west")
	a.is(entries.Get("2.[state,ticket]"), "PLANNED CHG1")
	a.is(a.ok(week+"&clusters=west", "").Get("entries.#.kind"), "EXCLUSION HOURS")
	a.is(a.ok(week+"&clusterSelector=env=prod&kinds=window&kinds=exclusion", "").Get("entries.#.kind"), "WINDOW")
	a.is(a.ok(week+"&clusterSelector=env=none", "").Get("entries"), "")

	for _, path := range []string{"GET /v1/calendar", "GET /v1/calendar.ics"} {
		a.refuses(400, path+"?startTime=2055-01-01T00:00:00Z&endTime=2057-01-02T00:00:00Z", "", "endTime", "2 years")
		a.refuses(400, path+"?clusters=north", "", "north")
		a.refuses(400, path+"?cluserts=east", "", "cluserts")
	}
}

func TestADenseScheduleCostsTheCalendarLittle(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	requester, feed := a.as("requester", `"role": "requester"`), a.feed("all")
	schedule := func(id, cron, lead string) {
		requester.ok("POST /v1/schedules?scheduleId="+id,
			`{"cron": "`+cron+`", "duration": "30s", "leadTime": "`+lead+`", "window": {`+allOfEast+`}}`)
	}
	schedule("dense", "* * * * *", "10m")
	schedule("denser", "* * * * *", "0s")
	schedule("weekly", "0 3 * * SAT", "0s")
	a.ok("POST /v1/windows?windowId=far", "{"+allOfEast+`, "startTime": "`+inDays(300)+`"}`)

	all := a.ok("GET /v1/calendar", "")
	a.says(all.Get("warnings").Raw, "schedules/dense repeats", "schedules/denser repeats")
	n, weekly := all.Get("entries.#").Int(), all.Get(`entries.#(name=="schedules/weekly")#|#`).Int()
	if n > 2100 || weekly < 51 {
		t.Errorf("there are %d entries, and %d of the weekly schedule", n, weekly)
	}
	for request, words := range map[string][]string{
		feed: {"Not everything is shown", "windows/far"}, "GET /?view=agenda": {"Not everything is shown", "weekly"},
	} {
		text := a.text(request, "")
		if a.says(text, words...); len(text) > 1<<20 {
			t.Errorf("%s has %d bytes", request, len(text))
		}
	}

	a.await("GET /v1/windows?filter=schedule=dense&pageSize=6", "windows.#", "6")
	few := a.ok("GET /v1/calendar?kinds=window&limit=100", "")
	a.is(few.Get(`entries.#(name%"windows/dense-*")#|#`), "5")
	a.says(few.Raw, "windows/far", "The 5 nearest to now")
	a.refuses(400, "GET /v1/calendar?limit=50000", "", "limit")
}

func TestFeedsAreStableEscapedAndRevocable(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	a.ok("POST /v1/windows?windowId=w", "{"+allOfEast+`, "startTime": "`+inDays(2)+`",
		"title": "a; b, c\\d\r\nEND:VEVENT\rBEGIN:VEVENT `+strings.Repeat("é", 90)+`"}`)
	a.ok("POST /v1/exclusions?exclusionId=x", `{"clusters": ["west"], "endTime": "`+inDays(2)+`"}`)
	feed := "GET " +
		strings.TrimPrefix(a.ok("POST /v1/feeds?feedId=prod", `{"clusters": ["east"]}`).Get("url").String(), a.url)
	a.is(a.ok("GET /v1/feeds/prod", "").Get("url"), "")
	stranger := *a
	stranger.token = ""

	onlyEvent := func(text string) *ics.VEvent {
		calendar, err := ics.ParseCalendar(strings.NewReader(text))
		if a.must(err); len(calendar.Events()) != 1 || strings.Count(text, "\r") != strings.Count(text, "\n") {
			t.Fatalf("want one event, in lines that end in CRLF:\n%q", text)
		}
		return calendar.Events()[0]
	}
	text := stranger.text(feed, "")
	a.says(text, `SUMMARY:a\; b\, c\\d END:VEVENT`)
	a.ok("PATCH /v1/windows/w", `{"startTime": "`+inDays(3)+`"}`)
	before, after := onlyEvent(text), onlyEvent(a.text("GET /v1/calendar.ics?clusters=east", ""))
	sequence := ics.ComponentPropertySequence
	if before.Id() != after.Id() || before.GetProperty(sequence).Value >= after.GetProperty(sequence).Value {
		t.Errorf("moving the window changed its UID, or left its SEQUENCE: %v, %v", before, after)
	}

	stranger.refuses(401, "GET /v1/calendar.ics", "")
	stranger.refuses(404, "GET /feeds/prod/wrong.ics", "")
	a.ok("DELETE /v1/feeds/prod", "")
	stranger.refuses(404, feed, "", "revoked")
}

// BenchmarkCalendar reads a year over REST, for 200 clusters that each have weekly hours of their own.
func BenchmarkCalendar(b *testing.B) {
	a := startTimeAPI(b)
	zones := []string{"Europe/Berlin", "America/New_York", "Asia/Tokyo", "UTC"}
	for i := range 200 {
		id := fmt.Sprintf("c%03d", i)
		a.addCluster(id, "fleet")
		a.ok("POST /v1/policies?policyId="+id, fmt.Sprintf(`{"clusters": [%q],
			"hours": [{"cron": "0 %d * * %d", "timeZone": %q, "duration": "8h"}]}`, id, i%24, i%7, zones[i%4]))
	}
	year := "GET /v1/calendar?startTime=" + inDays(0)
	entries := a.ok(year, "").Get("entries.#").Float()
	for b.Loop() {
		a.text(year, "")
	}
	b.ReportMetric(entries, "entries")
}
