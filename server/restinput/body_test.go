package restinput

import (
	"strings"
	"testing"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

const oneAM = `{"startTime": "2027-01-09T01:00:00Z"}`

var accepted = []struct{ name, message, body, clean string }{
	{"empty", "Window", "", `{}`},
	{"blank", "Window", "\ufeff \r\n", `{}`},
	{"null", "Window", "null", `{}`},
	{"null fields", "Window", `{"startTime": null, "clusters": null, "first": null}`, `{}`},
	{"BOM, CRLF and snake_case", "Window", "\ufeff{\r\n\"all_nodes\": true\r\n}\r\n", `{"allNodes": true}`},
	{"lower-case enum", "Window", `{"changeType": "emergency"}`, `{"changeType": "EMERGENCY"}`},
	{"title-case enum", "Window", `{"changeType": " Patch upgrade "}`, `{"changeType": "PATCH_UPGRADE"}`},
	{"enum number", "Window", `{"changeType": 1}`, `{"changeType": "EMERGENCY"}`},
	{
		"spaces around names", "Window", `{"clusters": [" east\r\n"], "nodeSelector": " a=b "}`,
		`{"clusters": ["east"], "nodeSelector": "a=b"}`,
	},
	{"free text", "Window", `{"title": " a\r\nb \ud83d\ude00\ufffd\\ud800"}`, `{"title": " a\r\nb 😀\ufffd\\ud800"}`},
	{
		"data", "Webhook", `{"secret": " s ", "kubeconfig": " k\n", "args": [" "]}`,
		`{"secret": " s ", "kubeconfig": " k\n", "args": [" "]}`,
	},
	{
		"map", "Window", `{"labels": {" a ": " b ", "n": 1.10, "t": true}}`,
		`{"labels": {"a": " b ", "n": "1.10", "t": "true"}}`,
	},
	{"number for a string", "Window", `{"maxUnavailable": 5}`, `{"maxUnavailable": "5"}`},
	{"numbers", "Window", `{"maxFailures": 2.0, "size": "18446744073709551615", "ratio": 0.5, "slots": "0"}`,
		`{"maxFailures": 2, "size": "18446744073709551615", "ratio": 0.5, "slots": 0}`},
	{
		"bytes and struct", "Window", `{"blob": "-w", "extra": {"a": [1, null]}}`,
		`{"blob": "+w==", "extra": {"a": [1, null]}}`,
	},
	{"offset", "Window", `{"startTime": "2027-01-09 02:00+01:00"}`, oneAM},
	{"Jira", "Window", `{"startTime": "2027-01-09T02:00:00.0+0100"}`, oneAM},
	{"ServiceNow", "Window", `{"startTime": "2027-01-09 02:00:00", "time_zone": " Europe/Berlin "}`,
		`{"startTime": "2027-01-09T01:00:00Z", "timeZone": "Europe/Berlin"}`},
	{"parent's zone", "Schedule", `{"window": {"startTime": "2027-01-09 02:00"}, "timeZone": "Europe/Berlin"}`,
		`{"window": ` + oneAM + `, "timeZone": "Europe/Berlin"}`},
	{"nearest zone", "Schedule", `{"window": {"startTime": "2027-01-09 01:00", "timeZone": "UTC"},
		"startTime": "2027-01-09 02:00", "timeZone": "Europe/Berlin"}`,
		`{"window": {"startTime": "2027-01-09T01:00:00Z", "timeZone": "UTC"},
			"startTime": "2027-01-09T01:00:00Z", "timeZone": "Europe/Berlin"}`},
	{"whole days", "Exclusion", `{"startTime": "2027-03-28", "endTime": "2027-03-28", "timeZone": "Europe/Berlin"}`,
		`{"startTime": "2027-03-27T23:00:00Z", "endTime": "2027-03-28T22:00:00Z", "timeZone": "Europe/Berlin"}`},
	{
		"durations", "Window", `{"waves": [{"soak": "PT4H"}, {"soak": "2d"}, {"soak": "1.5s"}]}`,
		`{"waves": [{"soak": "14400s"}, {"soak": "172800s"}, {"soak": "1.5s"}]}`,
	},
	{"mask", "Update", `{"updateMask": "end_time, first.maxFailures"}`, `{"updateMask": "endTime,first.maxFailures"}`},
	{"null beside a oneof", "Action", `{"webhook": null, "job": {}}`, `{"job": {}}`},
}

var refused = []struct{ name, message, body, want string }{
	{
		"misspelt field", "Window", `{"maxUnavailible": 5}`,
		"maxUnavailible is not a known field; did you mean maxUnavailable?",
	},
	{
		"nested field", "Window", `{"waves": [{}, {"zzzzzz": 1}]}`,
		"waves[1].zzzzzz is not a known field; Wave has soak, clusters",
	},
	{"line break in a key", "Window", `{"a\nb": 1}`, `a\nb is not a known field`},
	{
		"enum name", "Window", `{"changeType": "urgent"}`,
		`changeType: "urgent" is not one of EMERGENCY, PATCH_UPGRADE (example: "EMERGENCY")`,
	},
	{"enum number", "Window", `{"changeType": 9}`, "is not one of"},
	{"duplicate", "Window", `{"title": "a", "title": "b"}`, "title is given twice"},
	{
		"two spellings", "Window", `{"allNodes": true, "all_nodes": null}`,
		"allNodes is given twice, as allNodes and as all_nodes",
	},
	{"duplicate map key", "Window", `{"labels": {"a": "1", "a ": "2"}}`, "labels.a is given twice"},
	{"oneof", "Action", `{"webhook": {}, "job": {}}`, "job cannot be set together with webhook"},
	{"string for a list", "Window", `{"clusters": "east"}`, `clusters: "east" must be a list (example: ["text"])`},
	{"null in a list", "Window", `{"clusters": [null]}`, "clusters[0] must be a string"},
	{"null in a map", "Window", `{"labels": {"a": null}}`, "labels.a must be a string"},
	{"boolean for a string", "Window", `{"nodeSelector": true}`, "must be a string"},
	{"string for a boolean", "Window", `{"allNodes": "no"}`, "must be true or false"},
	{"fraction", "Window", `{"maxFailures": 1.5}`, `maxFailures: "1.5" must be a whole number`},
	{"overflow", "Window", `{"maxFailures": 2147483648}`, "fits 32 bits"},
	{"NaN", "Window", `{"ratio": "NaN"}`, "finite"},
	{"list for the body", "Window", `[]`, "the request body must be a JSON object"},
	{"no zone", "Window", `{"endTime": "2027-01-09 02:00:00"}`, "send timeZone"},
	{"child's zone", "Schedule", `{"window": {"timeZone": "UTC"}, "endTime": "2027-01-09 02:00"}`, "send timeZone"},
	{"unknown zone", "Window", `{"timeZone": "Mars/Base"}`, `timeZone: "Mars/Base" is not an IANA time zone`},
	{"regional date", "Window", `{"startTime": "01/02/2027 02:00"}`, `startTime: "01/02/2027 02:00" is ambiguous`},
	{"empty time, which is not now", "Window", `{"startTime": ""}`, "startTime is not a time"},
	{"date in a window", "Window", `{"startTime": "2027-01-09", "timeZone": "UTC"}`, "only an exclusion"},
	{"date with no zone", "Exclusion", `{"startTime": "2027-01-09"}`, "send timeZone"},
	{"no unit", "Wave", `{"soak": 30}`, `soak: "30" has a number with no unit`},
	{"NUL", "Window", `{"title": "a\u0000"}`, "title holds a NUL"},
	{"Latin-1", "Window", "{\"title\": \"caf\xe9\"}", "title holds text that is not valid UTF-8"},
	{"half a surrogate pair", "Window", `{"title": "\ud83d"}`, "not valid UTF-8"},
	{"UTF-16", "Window", "\xff\xfe{\x00}\x00", "UTF-16"},
	{"trailing data", "Window", `{} {}`, "more data"},
	{"trailing comma", "Window", "{\n\"title\": \"a\",}", "not valid JSON near line 2"},
	{"cut short", "Window", `{"title": "a"`, "ends too early"},
	{"deep", "Window", strings.Repeat("[", 100), "deeper than the limit"},
	{"secret in a list", "Webhook", `{"secret": ["hunter2"]}`, "secret must be a string"},
	{"misspelt secret", "Webhook", `{"secert": "hunter2"}`, "did you mean secret?"},
	{
		"URL for a webhook", "Action", `{"webhook": "https://chat.example/hunter2"}`,
		`webhook must be a JSON object (example: {"url": "text"})`,
	},
	{"long value", "Wave", `{"soak": "` + strings.Repeat("x", 200) + `hunter2"}`, `xxx..." is not a duration`},
}

func TestBodyGivesTheCleanResult(t *testing.T) {
	for _, c := range accepted {
		t.Run(c.name, func(t *testing.T) {
			got := blank(c.message)
			if err := Body([]byte(c.body), got); err != nil {
				t.Fatal(err)
			}
			wantMessage(t, got, c.clean)
		})
	}
}

func TestBodyRefusesByName(t *testing.T) {
	for _, c := range refused {
		t.Run(c.name, func(t *testing.T) { wantRefusal(t, Body([]byte(c.body), blank(c.message)), c.want) })
	}
}

func TestBodyLimits(t *testing.T) {
	names := func(n int) []byte { return []byte(`{"clusters": [` + strings.Repeat(`"a",`, n-1) + `"a"]}`) }
	if err := Body(names(MaxListItems), blank("Window")); err != nil {
		t.Error(err)
	}
	wantRefusal(t, Body(names(MaxListItems+1), blank("Window")), "clusters has more than the limit of 10000")
	wantRefusal(t, Body(make([]byte, MaxBodyBytes+1), blank("Window")), "4 MiB")
}

// FuzzBody checks that whatever is accepted can be written out and read back unchanged.
func FuzzBody(f *testing.F) {
	for _, c := range accepted {
		f.Add(c.body)
	}
	for _, c := range refused {
		f.Add(c.body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		body = strings.ReplaceAll(body, "hunter2", "x")
		for _, name := range []string{"Window", "Schedule", "Exclusion", "Action"} {
			got, again := blank(name), blank(name)
			if err := Body([]byte(body), got); err != nil {
				wantRefusal(t, err, "")
				continue
			}
			clean, err := protojson.Marshal(got)
			if err != nil {
				t.Fatal(err)
			}
			if err := Body(clean, again); err != nil || !proto.Equal(got, again) {
				t.Fatalf("%s read back as %v, %v", clean, again, err)
			}
		}
	})
}
