package server

import "testing"

func TestALaterPeriodOfAnExclusionBindsAsTheFirstDoes(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	const first = `"clusters": ["east"], "startTime": "24 Dec 2050", "endTime": "26.12.2050", "timeZone": "UTC"`
	booking := func(year, more string) string {
		return "{" + allOfEast + `, "startTime": "` + year + `-12-25T00:00:00Z"` + more + "}"
	}
	a.ok("POST /v1/windows?windowId=w", booking("2055", `, "endTime": "2055-12-26T00:00:00Z"`))
	made := a.ok("POST /v1/exclusions?exclusionId=x",
		"{"+first+`, "rrule": "FREQ=YEARLY", "exceptDates": ["2052/12/24"]}`)
	a.is(made.Get("nextTimes.2"), "2053-12-24T00:00:00Z")

	a.refuses(400, "POST /v1/windows", booking("2056", `, "endTime": "2056-12-26T00:00:00Z"`),
		"no permitted time", "exclusions/x (until 2056-12-27T00:00:00Z)")
	a.ok("POST /v1/windows", booking("2052", `, "endTime": "2052-12-26T00:00:00Z"`))
	slots := a.ok("GET /v1/slots?clusters=east&duration=4h&startTime=2057-12-25T00:00:00Z", "")
	a.is(slots.Get("slots.0.startTime"), "2057-12-27T00:00:00Z")
	a.says(slots.Get("obstacles").Raw, "from 2057-12-24T00:00:00Z until 2057-12-27T00:00:00Z")

	const years = "?kinds=EXCLUSION&startTime=2054-12-26T00:00:00Z&endTime=2056-01-01T00:00:00Z"
	a.is(a.ok("GET /v1/calendar"+years, "").Get("entries.#.startTime"), "2054-12-24T00:00:00Z 2055-12-24T00:00:00Z")
	a.says(a.text("GET /v1/calendar.ics"+years, ""), "UID:exclusion.x.2681683200@", "DTSTART:20551224T000000Z")
	a.says(a.text("GET /freezes/x", ""), "Every year", "2052-12-24")

	a.refuses(400, "PATCH /v1/exclusions/x", `{"rrule": "FREQ=HOURLY"}`, "rrule", "once a day")
	a.refuses(400, "PATCH /v1/exclusions/x", `{"exceptDates": ["01/02/2053"]}`, "exceptDates")
	a.refuses(400, "PATCH /v1/exclusions/x", `{"endTime": "2060-01-01"}`, "endTime", "UNTIL")
	a.refuses(400, "PATCH /v1/exclusions/x", `{"rrule": null}`, "exceptDates", "without rrule")
}
