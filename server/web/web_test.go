package web

import (
	"fmt"
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

var noon = time.Date(2027, 10, 31, 12, 0, 0, 0, time.UTC)

func minute(n int) time.Time { return noon.Add(time.Duration(n) * time.Minute) }

func inBerlin(t *testing.T) clock {
	t.Helper()
	zone, err := timetext.LoadZone("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	return clock{now: noon, zone: zone}
}

func TestARollbackCountsOnlyItsOwnTasks(t *testing.T) {
	w := &v1.Window{
		State: v1.Window_ROLLING_BACK, Rollback: &v1.Window_Decision{}, Waves: []*v1.Wave{{}, {}}, CurrentWave: 2,
	}
	first := wavesOf(w, []*v1.Task{
		{Wave: 1, Cluster: "a", Kind: v1.Task_NODE, State: v1.Task_SUCCEEDED},
		{Wave: 1, Cluster: "a", Kind: v1.Task_ROLLBACK, State: v1.Task_PLANNED},
	})[0]
	if got := first.look(w).label + ", " + doneOfAll(first.progress); got != "Waiting, 0 of 1 done" {
		t.Errorf("the first wave is %q", got)
	}
}

func TestEachWaveIsOnItsOwnDates(t *testing.T) {
	wave := func(number int32, cluster string, from int) *v1.CalendarEntry_WaveSpan {
		return &v1.CalendarEntry_WaveSpan{
			Wave: number, Clusters: []string{cluster},
			StartTime: stampOf(minute(from)), EndTime: stampOf(minute(from + 9)),
		}
	}
	entry := &v1.CalendarEntry{
		Title: "Patch", State: v1.Window_RUNNING, Clusters: []string{"a", "b", "c", "unfit"},
		StartTime: stampOf(minute(-5)), EndTime: stampOf(minute(900)),
		Waves: []*v1.CalendarEntry_WaveSpan{wave(1, "a", -4), wave(2, "b", 50), wave(3, "c", 500)},
	}
	var got []string
	for _, e := range (clock{now: noon}).byWave([]*v1.CalendarEntry{entry}, recurrence.Interval{End: minute(60)}) {
		got = append(got, fmt.Sprint(e.GetTitle(), e.GetClusters(), e.GetState(), timeOf(e.GetEndTime()).Sub(noon)))
	}
	want := []string{
		"Patch[unfit] RUNNING 15h0m0s", "Patch · wave 1[a] RUNNING 5m0s", "Patch · wave 2[b] PLANNED 59m0s",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShadedHoursAreThoseThatEveryPolicyPermits(t *testing.T) {
	span := func(from, to int) recurrence.Interval {
		return recurrence.Interval{Start: minute(from), End: minute(to)}
	}
	hours := []*v1.Policy_Hours{{}}
	rules := hourRules([]*v1.Policy{
		{Name: "prod", ClusterSelector: "env=prod", Hours: hours}, {Name: "a", Clusters: []string{"a"}, Hours: hours},
		{Name: "gpu", Clusters: []string{"a"}, NodeSelector: "gpu", Hours: hours},
		{Name: "next month", Clusters: []string{"closed"}, Hours: hours}, {Name: "budget", Clusters: []string{"free"}},
	}, map[string][]recurrence.Interval{"prod": {span(-10, 40)}, "a": {span(20, 90)}, "gpu": {span(30, 90)}})
	for _, c := range []struct {
		name, env string
		all, some recurrence.Set
	}{
		{"a", "prod", recurrence.Set{span(30, 40)}, recurrence.Set{span(20, 30)}},
		{"b", "prod", recurrence.Set{span(0, 40)}, nil}, {"closed", "test", nil, nil},
		{"free", "test", recurrence.Set{span(0, 60)}, nil},
	} {
		all, some := permitted(rules,
			&v1.Cluster{Name: "clusters/" + c.name, Labels: map[string]string{"env": c.env}}, span(0, 60))
		if !slices.Equal(all, c.all) || !slices.Equal(some, c.some) {
			t.Errorf("%s: got %v and %v, want %v and %v", c.name, all, some, c.all, c.some)
		}
	}
}

func TestAFormKeepsTheSecondOfARepeatedHour(t *testing.T) {
	v := &visit{input: input{inBerlin(t), httptest.NewRequestWithContext(t.Context(), "GET", "/", nil)}}
	v.r.Form = url.Values{}
	second := time.Date(2027, 10, 31, 1, 30, 0, 0, time.UTC)
	v.setTime("at", second)
	if got, err := v.time("at"); v.value("at") != "2027-10-31T02:30" || !got.Equal(second) {
		t.Errorf("%s came back as %s, %v", v.value("at"), got, err)
	}
	v.r.Form.Set("at", "2027-10-31T04:00")
	if got, err := v.time("at"); !got.Equal(second.Add(90 * time.Minute)) {
		t.Errorf("an edited time came back as %s, %v", got, err)
	}
}

func TestWords(t *testing.T) {
	c := inBerlin(t)
	for got, want := range map[string]string{
		c.span(minute(-12*60), minute(-10*60)):                         "Sun 31 Oct, 02:00 CEST – 03:00 CET",
		c.span(noon, time.Time{}):                                      "From Sun 31 Oct, 13:00 CET, no set end",
		c.relative(minute(26*60 + 5)):                                  "in 1 d 2 h",
		words("DeprecatedAPI") + ", " + words(v1.Window_PATCH_UPGRADE): "Deprecated API, Patch upgrade",
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEveryStateHasItsOwnIcon(t *testing.T) {
	checkLooks(t, v1.Window_State_name, windowLooks)
	checkLooks(t, v1.Task_State_name, taskLooks)
	checkLooks(t, v1.Node_State_name, nodeLooks)
	checkLooks(t, v1.Recommendation_Severity_name, severityLooks)
	if len(windowStates) != len(windowLooks) {
		t.Errorf("the legend orders %d of %d states", len(windowStates), len(windowLooks))
	}
}

func checkLooks[S ~int32](t *testing.T, names map[int32]string, looks map[S]look) {
	t.Helper()
	taken := map[string]bool{}
	for number, name := range names {
		l := looks[S(number)]
		if number != 0 && (l.label == "" || icons[l.icon] == "" || taken[l.icon]) {
			t.Errorf("%s looks like %+v, which lacks words or an icon of its own", name, l)
		}
		taken[l.icon] = true
	}
}
