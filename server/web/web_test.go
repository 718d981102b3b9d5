package web

import (
	"net/http/httptest"
	"net/url"
	"slices"
	"testing"
	"time"

	"google.golang.org/protobuf/types/known/durationpb"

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

func TestForecast(t *testing.T) {
	ran := func(cluster string, start, end int) *v1.Task {
		return &v1.Task{
			Cluster: cluster, Wave: 1, State: v1.Task_SUCCEEDED, StartTime: stampOf(minute(start)),
			EndTime: stampOf(minute(end)),
		}
	}
	running := &v1.Task{Cluster: "a", Wave: 1, State: v1.Task_DRAINING, StartTime: stampOf(minute(-4))}
	waiting := func(cluster string, wave int32, n int) []*v1.Task {
		return slices.Repeat([]*v1.Task{{Cluster: cluster, Wave: wave, State: v1.Task_PLANNED}}, n)
	}
	waves := []*v1.Wave{{Soak: durationpb.New(time.Hour)}, {}}
	for name, c := range map[string]struct {
		window *v1.Window
		tasks  []*v1.Task
		want   time.Time
	}{
		"nothing timed": {&v1.Window{}, append(waiting("a", 1, 2), running), time.Time{}},
		"one at a time": {&v1.Window{}, append(waiting("a", 1, 2), ran("a", -14, -4), running), minute(26)},
		"two at a time": {
			&v1.Window{}, append(waiting("a", 1, 3), ran("a", -10, 0), ran("a", -10, 0)), minute(20),
		},
		"held below its budget": {
			&v1.Window{MaxUnavailable: "5"},
			append(waiting("a", 1, 3), ran("a", -20, -10), ran("a", -10, 0)), minute(30),
		},
		"clusters side by side": {
			&v1.Window{MaxUnavailable: "50%"},
			slices.Concat(waiting("a", 1, 1), waiting("b", 1, 6), []*v1.Task{ran("a", -10, 0)}), minute(20),
		},
		"a soak ahead": {
			&v1.Window{Waves: waves},
			slices.Concat(waiting("a", 1, 1), waiting("b", 2, 2), []*v1.Task{ran("a", -10, 0)}), minute(90),
		},
		"in a soak": {
			&v1.Window{Waves: waves, SoakEndTime: stampOf(minute(15))},
			append(waiting("b", 2, 2), ran("a", -55, -45)), minute(35),
		},
	} {
		if got := forecast(c.window, c.tasks, noon); !got.Equal(c.want) {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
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
	v := &visit{clock: inBerlin(t), r: httptest.NewRequestWithContext(t.Context(), "GET", "/", nil)}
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
