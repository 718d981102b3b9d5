package restinput

import (
	"net/url"
	"strings"
	"testing"

	"github.com/grpc-ecosystem/grpc-gateway/v2/utilities"
	"google.golang.org/protobuf/proto"
)

func query(t *testing.T, raw string, into proto.Message) error {
	t.Helper()
	values, err := url.ParseQuery(raw)
	if err != nil {
		t.Fatal(err)
	}
	return Query(values, into, utilities.NewDoubleArray([][]string{{"name"}}))
}

var acceptedQueries = map[string]string{
	"startTime=2027-01-09T02:00:00%2B01:00": oneAM,
	"startTime=2027-01-09T02:00:00+01:00":   oneAM,
	"start_time=2027-01-09T02:00:00.0+0100": oneAM,
	"startTime=2027-01-09+02:00+01:00":      oneAM,
	"startTime=2027-01-09+02:00&timeZone=Europe/Berlin": `{"startTime": "2027-01-09T01:00:00Z",
		"timeZone": "Europe/Berlin"}`,
	"allNodes=True&maxFailures=3&changeType=emergency": `{"allNodes": true, "maxFailures": 3,
		"changeType": "EMERGENCY"}`,
	"clusters=a&clusters=+b":         `{"clusters": ["a", "b"]}`,
	"labels[a.b/c]=1&labels[d]=2":    `{"labels": {"a.b/c": "1", "d": "2"}}`,
	"first.soak=2d&first.clusters=a": `{"first": {"soak": "172800s", "clusters": ["a"]}}`,
}

func TestQueryGivesTheCleanResult(t *testing.T) {
	for raw, clean := range acceptedQueries {
		t.Run(raw, func(t *testing.T) {
			got := blank("Window")
			if err := query(t, raw, got); err != nil {
				t.Fatal(err)
			}
			wantMessage(t, got, clean)
		})
	}
}

func TestQueryRefusesByName(t *testing.T) {
	for raw, want := range map[string]string{
		"alNodes=true":                 "alNodes is not a known query parameter; did you mean allNodes?",
		"allNodes":                     "allNodes must be true or false",
		"allNodes=true&allNodes=false": "exactly once",
		"allNodes=true&all_nodes=true": "given twice",
		"name=other":                   "name belongs in the URL's path",
		"labels=a":                     "labels[key]=value",
		"clusters[]=a":                 "repeat the parameter",
		"startTime.seconds=1":          "not a known query parameter",
		"first=1&first.soak=1h":        "first.soak",
		"startTime=2027-01-09+02:00":   "send timeZone",
		"title=%00":                    "NUL",
		"labels[%ff]=a":                "UTF-8",
	} {
		t.Run(raw, func(t *testing.T) { wantRefusal(t, query(t, raw, blank("Window")), want) })
	}
}

func TestQueryReplacesTheDerivedMaskAndKeepsTheRest(t *testing.T) {
	got := blank("Update")
	if err := Body([]byte(`{"window": {"name": "w"}, "updateMask": "name"}`), got); err != nil {
		t.Fatal(err)
	}
	if err := query(t, "updateMask=end_time,maxUnavailable&window.title=t", got); err != nil {
		t.Fatal(err)
	}
	wantMessage(t, got, `{"window": {"name": "w", "title": "t"}, "updateMask": "endTime,maxUnavailable"}`)
}

func FuzzQuery(f *testing.F) {
	for raw := range acceptedQueries {
		f.Add(raw)
	}
	f.Fuzz(func(t *testing.T, raw string) {
		values, _ := url.ParseQuery(strings.ReplaceAll(raw, "hunter2", "x"))
		got := blank("Window")
		if err := Query(values, got, nil); err != nil {
			wantRefusal(t, err, "")
		} else if _, err := proto.Marshal(got); err != nil {
			t.Fatal(err)
		}
	})
}
