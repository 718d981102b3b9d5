package server

import (
	"strconv"
	"testing"
)

func TestTimesAsPeopleSendThem(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	const window = "POST /v1/windows?validateOnly=true"
	for fields, want := range map[string]string{
		`"startTime": "2055-01-09T02:00:00+01:00"`:                        "2055-01-09T01:00:00Z",
		`"startTime": "2055-01-09 02:00+01:00"`:                           "2055-01-09T01:00:00Z",
		`"startTime": "2055-01-09T02:00:00.0+0100"`:                       "2055-01-09T01:00:00Z",
		`"startTime": "2055-01-09 02:00:00", "timeZone": "Europe/Berlin"`: "2055-01-09T01:00:00Z",
	} {
		a.is(a.ok(window, "{"+allOfEast+","+fields+"}").Get("startTime"), want)
	}
	a.refuses(400, window, "{"+allOfEast+`, "startTime": "2055-01-09 02:00:00"}`, "startTime", "timeZone")
	a.refuses(400, window, "{"+allOfEast+`, "startTime": "01/02/2055 02:00", "timeZone": "UTC"}`,
		"startTime", "ambiguous")
	for _, body := range []string{
		"{" + allOfEast + `, "changeType": "emergency"}`,
		"\ufeff{\r\n\"clusters\": [\" east \"], \"all_nodes\": true,\r\n\"change_type\": \"Emergency\"}\r\n",
	} {
		a.is(a.ok(window, body).Get("[changeType,clusters.0]"), "EMERGENCY east")
	}
	for text, want := range map[string]string{
		"14400s": "14400s", "4h": "14400s", "90m": "5400s", "1h30m": "5400s", "2d": "172800s", "PT4H": "14400s",
	} {
		policy := `{"clusters": ["east"], "minInterval": "` + text + `"}`
		a.is(a.ok("POST /v1/policies?policyId=p&validateOnly=true", policy).Get("minInterval"), want)
	}

	freeze := a.ok("POST /v1/exclusions?exclusionId=x",
		`{"clusters": ["east"], "startTime": "2055-03-27", "endTime": "2055-03-28", "timeZone": "Europe/Berlin"}`)
	a.is(freeze.Get("[startTime,endTime,scope]"), "2055-03-26T23:00:00Z 2055-03-28T22:00:00Z ALL")
	const query = "GET /v1/calendar?start_time=2055-03-28 23:30&endTime=2055-04-01T00:00:00.0+0100" +
		"&timeZone=Europe/Berlin"
	a.is(a.ok(query, "").Get("entries.#.name"), "exclusions/x")
	a.is(a.ok("GET /v1/calendar?startTime=2055-03-29 00:00+02:00", "").Get("entries"), "")
}

func TestRecurrenceOverREST(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	const berlin = `"cron": "30 2 * * *", "timeZone": "Europe/Berlin", "duration": "1h"`
	const friday = `"cron": "0 21 * * FRI", "duration": "8h"`
	for i, c := range []struct{ hours, from, to, want string }{
		{berlin, "2055-03-28T00:00:00Z", "2055-03-29T00:00:00Z", "2055-03-28T01:30:00Z"},
		{berlin, "2055-10-31T00:00:00Z", "2055-11-01T00:00:00Z", "2055-10-31T00:30:00Z"},
		{friday, "2055-01-09T00:49:00Z", "2055-01-09T00:50:00Z", "2055-01-08T21:00:00Z"},
		{friday, "2055-01-08T00:49:00Z", "2055-01-08T00:50:00Z", ""},
		{
			`"cron": "0 2 * * 7", "duration": "1h"`, "2055-01-04T00:00:00Z", "2055-01-11T00:00:00Z",
			"2055-01-10T02:00:00Z",
		},
		{
			`"rrule": "FREQ=MONTHLY;BYDAY=2TU;BYHOUR=22;BYMINUTE=0",
			"startTime": "2055-01-01T00:00:00Z", "duration": "1h"`,
			"2055-01-01T00:00:00Z", "2055-03-01T00:00:00Z", "2055-01-12T22:00:00Z 2055-02-09T22:00:00Z",
		},
	} {
		id := "p" + strconv.Itoa(i)
		a.ok("POST /v1/policies?policyId="+id, `{"clusters": ["east"], "hours": [{`+c.hours+`}]}`)
		a.is(a.ok("GET /v1/calendar?startTime="+c.from+"&endTime="+c.to, "").Get("entries.#.startTime"), c.want)
		a.ok("DELETE /v1/policies/"+id, "")
	}

	const schedule, rest = "POST /v1/schedules?scheduleId=s&validateOnly=true", `, "duration": "1h", "window": {` +
		allOfEast + `}}`
	const overTheGap = `{"cron": "30 2 * * *", "timeZone": "Europe/Berlin", "startTime": "2055-03-27 12:00"`
	a.is(a.ok(schedule, overTheGap+rest).Get("nextTimes.0"), "2055-03-28T01:30:00Z")
	a.says(a.ok(schedule, `{"cron": "0 2 1-7 * SAT"`+rest).Get("warnings").Raw, "BYDAY")
	for rule, word := range map[string]string{
		`"cron": "TZ=UTC"`: "cron", `"cron": "0 0 30 2 *"`: "never fires", `"cron": "@every 1h"`: "@every",
		`"cron": "* * * * * *"`: "cron", `"rrule": "FREQ=HOURLY"`: "once a day",
		`"rrule": "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30"`:  "never fires",
		`"cron": "0 2 * * *", "timeZone": "Mars/Olympus"`: "timeZone",
	} {
		a.refuses(400, schedule, "{"+rule+rest, word)
		a.refuses(400, "POST /v1/policies?policyId=p",
			`{"clusters": ["east"], "hours": [{`+rule+`, "duration": "1h"}]}`, "hours[0].", word)
	}
}
