package server

import (
	"testing"
)

func TestAPatchReadsTimesInTheStoredZone(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	const berlin = `"startTime": "2055-01-09 02:00", "timeZone": "Europe/Berlin"`
	const later = `{"startTime": "2055-01-09 03:00"}`
	a.ok("POST /v1/windows?windowId=w", "{"+allOfEast+","+berlin+"}")
	a.ok("POST /v1/exclusions?exclusionId=x", `{"clusters": ["west"], "endTime": "2055-01-10", `+berlin+"}")
	a.ok("POST /v1/schedules?scheduleId=s",
		`{"rrule": "FREQ=DAILY", "duration": "1h", "window": {`+allOfEast+"},"+berlin+"}")
	for _, name := range []string{"windows/w", "exclusions/x", "schedules/s", "windows/w?updateMask=startTime"} {
		a.is(a.ok("PATCH /v1/"+name, later).Get("[startTime,timeZone]"), "2055-01-09T02:00:00Z Europe/Berlin")
	}
	a.is(a.ok("PATCH /v1/exclusions/x", `{"endTime": "2055-01-11"}`).Get("endTime"), "2055-01-11T23:00:00Z")

	a.refuses(400, "PATCH /v1/windows/w?updateMask=startTime,timeZone", later, "has no offset")
	a.refuses(400, "PATCH /v1/windows/w", `{"startTime": "2055-01-09 03:00", "timeZone": null}`, "has no offset")
	a.refuses(404, "PATCH /v1/windows/missing", later)
	a.is(a.ok("PATCH /v1/windows/w", `{"startTime": "2055-01-09 03:00", "timeZone": "Asia/Tokyo"}`).Get("startTime"),
		"2055-01-08T18:00:00Z")
	a.ok("PATCH /v1/windows/w", `{"timeZone": null}`)
	a.refuses(400, "PATCH /v1/windows/w", later, "has no offset")
}
