package server

import (
	"testing"
)

func TestPoliciesAndExclusionsAreChecked(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	const policy, exclusion = "POST /v1/policies?policyId=p", "POST /v1/exclusions?exclusionId=x"
	for fields, word := range map[string]string{
		`"drain": {"skip": true}`: "drain.skip", `"gates": ["slo"]`: "slo",
		`"maxUnavailable": 0`: "maxUnavailable", `"maxZones": -1`: "maxZones", `"topologyKey": "rack"`: "maxZones",
		`"hours": [{"cron": "0 2 * * *"}]`: "hours[0].duration", `"nodeSelector": "a b"`: "nodeSelector",
	} {
		a.refuses(400, policy, `{"clusters": ["east"], `+fields+`}`, word)
	}
	a.refuses(400, policy, `{"clusters": ["north"]}`, "north")
	a.refuses(400, policy, `{"maxZones": 1}`, "clusterSelector")
	a.refuses(400, exclusion, `{"clusters": ["east"]}`, "endTime")
	a.is(a.ok("GET /v1/policies", "").Get("policies"), "")

	a.ok("POST /v1/gates?gateId=slo", `{"webhook": {"url": "`+a.url+`"}}`)
	const fridays = `{"clusterSelector": "env=prod", "gates": ["gates/slo"],
		"hours": [{"cron": "0 21 * * FRI", "duration": "8h"}]}`
	a.is(a.ok(policy, fridays).Get("warnings"), "")
	a.refuses(400, "DELETE /v1/gates/slo", "", "policies/p")
	const nightly = `{"hours": [{"cron": "0 21 * * *", "duration": "3h"}]}`
	a.says(a.ok("PATCH /v1/policies/p?validateOnly=true", nightly).Get("warnings").Raw, "east", "48 hours")
	a.says(a.ok(exclusion, `{"clusters": ["east", "west"], "endTime": "`+inDays(60)+`"}`).Get("warnings").Raw,
		"leave east under 48 hours")

	// A span that opened before the policy existed is open.
	a.ok("POST /v1/policies?policyId=always",
		`{"clusters": ["west"], "hours": [{"rrule": "FREQ=DAILY;BYHOUR=23;BYMINUTE=59", "duration": "24h"}]}`)
	a.ok("DELETE /v1/exclusions/x", "")
	slot := a.ok("GET /v1/slots?clusters=west&duration=1h", "").Get("slots.0")
	if slot.Get("startTime").String() > inDays(0) {
		t.Errorf("the first slot is %s, want now", slot)
	}
}

func TestBookingSaysWhenItCannotAndWhenItCould(t *testing.T) {
	t.Parallel()
	a := startTimeAPI(t)
	a.ok("POST /v1/policies?policyId=nights",
		`{"clusters": ["east"], "hours": [{"cron": "0 21 * * FRI", "duration": "8h"}]}`)
	a.ok("POST /v1/exclusions?exclusionId=sale",
		`{"clusters": ["east"], "startTime": "2055-01-08", "endTime": "2055-01-09", "timeZone": "UTC"}`)
	const frozen = `"startTime": "2055-01-08T22:00:00Z", "endTime": "2055-01-09T02:00:00Z"`
	const closed = `"startTime": "2055-01-12T02:00:00Z", "endTime": "2055-01-12T04:00:00Z"`
	const try = "POST /v1/windows?validateOnly=true"
	a.refuses(400, "POST /v1/windows", "{"+allOfEast+","+frozen+"}", "exclusions/sale",
		"2055-01-15T21:00:00Z to 2055-01-16T01:00:00Z")
	a.refuses(400, "POST /v1/windows", "{"+allOfEast+","+closed+"}", "policies/nights",
		"2055-01-15T21:00:00Z to 2055-01-15T23:00:00Z")
	a.is(a.ok("GET /v1/windows", "").Get("windows"), "")
	a.ok(try, "{"+allOfEast+","+frozen+`, "changeType": "REPAIR"}`)
	a.ok(try, "{"+allOfEast+","+frozen+`, "deadline": "2055-01-10T00:00:00Z", "overrideBefore": "1d"}`)
	a.says(a.ok(try, `{"clusters": ["east", "west"], "allNodes": true,`+frozen+"}").Get("warnings").Raw,
		"no permitted time in east")

	a.ok("POST /v1/windows?windowId=w",
		"{"+allOfEast+`, "startTime": "2055-01-15T21:00:00Z", "endTime": "2055-01-15T23:00:00Z"}`)
	a.refuses(400, "PATCH /v1/windows/w", "{"+closed+"}", "policies/nights")
	a.says(a.ok(try, "{"+allOfEast+`, "startTime": "2055-01-12T02:00:00Z"}`).Get("warnings").Raw, "overlaps windows/w")

	const slots = "GET /v1/slots?clusters=east&clusters=west&startTime=2055-01-04T00:00:00Z&count=2&duration="
	a.is(a.ok(slots+"4h", "").Get("slots.#.startTime"), "2055-01-15T21:00:00Z 2055-01-22T21:00:00Z")
	a.is(a.ok(slots+"4h&avoidWindows=true", "").Get("slots.0.[startTime,endTime,closeTime]"),
		"2055-01-15T23:00:00Z 2055-01-16T03:00:00Z 2055-01-16T05:00:00Z")
	a.is(a.ok(slots+"9h", "").Get("slots"), "")
	a.is(a.ok(slots+"9h&changeType=emergency", "").Get("slots.#.startTime"), "2055-01-04T00:00:00Z")
}
