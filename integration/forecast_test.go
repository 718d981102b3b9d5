package integration_test

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

func (s *scene) awaitForecast(window, field string) harness.Response {
	s.t.Helper()
	return s.server.AwaitFunc("/v1/windows/"+window, "a forecast with "+field, func(r harness.Response) bool {
		return r.Get("forecast." + field).Exists()
	})
}

func TestAForecastLearnsAnActionAndFollowsTheWork(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	u := userShellFor(t, s.server)
	plan := argv("window plan --cluster east --change-type EMERGENCY --action hook --node-selector", s.Selector)
	u.run(0, plan, "Forecast:", "Not known: NotTimed: The action hook has not been timed yet.")

	release := make(chan struct{})
	s.hook.Script(harness.Reply{After: release})
	s.book("first", object{"nodes": s.only(0)})
	called := s.hook.Await(1)[0].Time
	follow := u.start(argv("window follow first"))
	follow.await("Expected to end at")
	s.server.AwaitFunc(s.task("first", s.Nodes[0]), "an end that slides", func(r harness.Response) bool {
		return r.Get("forecast.endTime").Time().Sub(called) > 2*time.Second
	})
	close(release)
	follow.wait(0)
	if done := s.awaitWindow("first", "SUCCEEDED"); done.Get("forecast").Exists() {
		t.Errorf("a finished window has the forecast %s", done.Get("forecast"))
	}

	second := s.server.Post("/v1/windows?validateOnly=true", s.window(object{"startTime": "2097-01-09T00:00:00Z"}))
	took := second.Get("forecast.endTime").Time().Sub(second.Get("forecast.startTime").Time())
	if second.Get("forecast.unknowns.#").Int() > 0 || took < 3*time.Second {
		t.Errorf("two nodes whose action took about 2 s each have the forecast %s", second.Get("forecast"))
	}
	nodes := second.Get("preflight.0.nodes")
	if nodes.Get("1.forecast.startTime").String() != nodes.Get("0.forecast.endTime").String() {
		t.Errorf("the second node does not follow the first: %s", nodes)
	}
}

func TestEachWaveHasItsOwnDates(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1, 1)
	f.roll(object{"soak": "168h"}, object{}, object{"startTime": "2097-01-09T00:00:00Z", "title": "Patch"})
	window := f.awaitForecast("w", "endTime")
	if got := window.Get("waves.1.forecast.startTime").String(); !strings.HasPrefix(got, "2097-01-16T00:0") {
		t.Errorf("the second wave starts at %s, want a week after the first", got)
	}
	// The window has no end, so only its forecast puts it into a later week.
	const week = "?startTime=2097-01-15T00:00:00Z&endTime=2097-01-22T00:00:00Z"
	f.server.Await("/v1/calendar"+week, "entries.0.waves.1.clusters.0", "east")
	feed := f.server.Get("/v1/calendar.ics" + week).String()
	if !containsAll(feed, []string{"Patch (wave 1)", "Patch (wave 2)", "DTSTART:20970116T000"}) {
		t.Errorf("the feed has no event for each wave:\n%s", feed)
	}
	u := userShellFor(t, f.server)
	u.run(0, argv("window plan w"), "Wave 2: 2097-01-16 09:0")
	u.run(0, argv("get windows"), "FINISH", "~2097-01-16 09:0")
	u.run(0, argv("window show w"), "Forecast:", "to 2097-01-16 09:0")

	b := newTab(t, f.server.URL).signIn(f.server.Options.AdminToken)
	b.open("/?view=day&date=2097-01-16&tz=UTC")
	b.sees("#lane-east .bar", "Patch · wave 2")
	b.lacks("#lane-west .bar")
	b.open("/windows/w")
	b.sees("#finish", "Wed 16 Jan 2097")
	b.await(`document.querySelectorAll(".strip .expected").length === 2`)
}

func TestARuleSaysWhichWindowsItStops(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	night := object{"title": "Patch", "startTime": "2097-01-09T22:00:00Z", "endTime": "2097-01-10T04:00:00Z"}
	s.book("w", night)
	s.awaitForecast("w", "endTime")

	hours := s.server.Post("/v1/policies?policyId=days&validateOnly=true", object{
		"clusters": []string{"east"}, "hours": []object{{"cron": "0 9 * * *", "timeZone": "UTC", "duration": "8h"}},
	})
	if got := hours.Get("unfitWindows").String(); got != `["windows/w"]` {
		t.Errorf("narrower hours stop %s, and warn: %s", got, hours.Get("warnings"))
	}
	const freeze = "exclusion create sale --cluster east --start 2097-01-09T00:00:00Z --end 2097-01-12T00:00:00Z"
	userShellFor(t, s.server).atTerminal("n\n").run(1, argv(freeze), "can no longer finish", "2 nodes", "Go on?")

	b := newTab(t, s.server.URL).signIn(s.server.Options.AdminToken)
	b.open("/?view=day&date=2097-01-09&tz=UTC")
	b.click("#add-freeze")
	b.fill("title", "Sale", "startTime", "2097-01-09T00:00", "endTime", "2097-01-12T00:00")
	b.click("dialog [name=clusters]")
	b.click("dialog #confirm")
	b.sees("dialog #harm", "“Patch” can no longer finish")
	if stored := s.server.Get("/v1/exclusions").Get("exclusions.#").Int(); stored > 0 {
		t.Fatalf("%d freezes were stored before anyone confirmed", stored)
	}
	b.click("dialog #confirm")
	b.sees(".bar.frozen", "Sale")

	window := s.server.Await("/v1/windows/w", "preflight.0.findings.0.reason", "NotEnoughTime")
	if got := window.Get("forecast.unfit.0.[reason,count]").String(); got != `["Exclusion",2]` {
		t.Errorf("the forecast is %s", window.Get("forecast"))
	}
	b.open("/inbox")
	b.sees("#unfit", "Patch", "2 tasks will be left undone", "“Sale”")
	b.open("/windows/w")
	b.sees("#finish", "Will not finish")
}

func TestASlotIsFreeForTheNodesThatAreAskedFor(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	s.server.Post("/v1/policies?policyId=gpu", object{
		"clusters": []string{"east"}, "nodeSelector": "kubernetes.io/hostname=" + s.Nodes[1],
		"hours": []object{{"cron": "0 20 * * *", "timeZone": "UTC", "duration": "4h"}},
	})
	s.server.Post("/v1/schedules?scheduleId=noon", object{
		"cron": "0 12 * * *", "timeZone": "UTC", "duration": "1h", "startTime": "2097-01-01T00:00:00Z",
		"window": s.window(object{"nodes": s.only(2)}),
	})
	for i, want := range []string{
		`["2097-01-09T12:00:00Z",[]]`, `["2097-01-09T20:00:00Z",["policies/gpu"]]`,
		`["2097-01-09T13:00:00Z",["schedules/noon"]]`,
	} {
		query := url.Values{
			"clusters": {"east"}, "nodes": s.only(i), "duration": {"2h"}, "avoidWindows": {"true"},
			"startTime": {"2097-01-09T12:00:00Z"},
		}
		found := s.server.Get("/v1/slots?" + query.Encode())
		if got := found.Get("[slots.0.startTime,obstacles.#.subject]").String(); got != want {
			t.Errorf("node %d: got %s, want %s", i, got, want)
		}
	}

	s.server.Post("/v1/exclusions?exclusionId=morning",
		object{"clusters": []string{"east"}, "startTime": "2097-01-09T00:00:00Z", "endTime": "2097-01-09T12:00:00Z"})
	refusal := s.server.Expect(http.StatusBadRequest, http.MethodPost, "/v1/windows",
		s.window(object{"nodes": s.only(2), "startTime": "2097-01-09T08:00:00Z", "endTime": "2097-01-09T10:00:00Z"}))
	if message := refusal.Get("message").String(); !strings.Contains(message, "fits is from 2097-01-09T13:00:00Z") {
		t.Errorf("the refusal offers no slot after the occurrence: %s", message)
	}
}
