package integration_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

func TestScheduleBooksOnceAcrossReplicasAndRestarts(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	other := s.server.Replica()
	start := time.Now().UTC().Truncate(time.Second)
	id := func(day int) string { return "daily" + start.AddDate(0, 0, day).Format("-20060102-1504") }
	// Every call is held, since the restart may cut the first one off and have it repeated.
	answer := make(chan struct{})
	s.hook.Respond(func(harness.Call) harness.Reply { return harness.Reply{After: answer} })
	s.server.Post("/v1/schedules?scheduleId=daily", object{
		"rrule": "FREQ=DAILY", "startTime": start, "duration": "1h", "leadTime": "60h", "window": s.window(nil),
	})
	s.server.Restart()
	other.Await("/v1/schedules/daily", "windows.#", "3")
	reached := s.hook.Await(1)[0].Get("node").String()

	// Tomorrow's window was booked ahead. Brought forward, it still waits for today's.
	other.Patch("/v1/windows/"+id(1), object{"startTime": time.Now()})
	s.awaitBlocker(id(1), "EarlierOccurrence", id(0))
	other.Post("/v1/windows/"+id(0)+":cancel", object{})
	close(answer)
	s.awaitWindow(id(1), "SUCCEEDED")

	calls := s.hook.Calls()
	if last := calls[len(calls)-1].Get("node").String(); last != reached {
		t.Errorf("%s went last, want %s, which the first window had reached", last, reached)
	}
	want := []string{id(0), id(1), id(2)}
	created := s.server.Get("/v1/events?pageSize=1000").Strings(`events.#(type=="window.created")#.window`)
	if !slices.Equal(created, want) {
		t.Errorf("the windows %q were booked, want %q", created, want)
	}
}

func TestAFailedNodeHoldsUpItsSchedule(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	start := time.Now().UTC().Truncate(time.Second)
	id := func(day int) string { return "daily" + start.AddDate(0, 0, day).Format("-20060102-1504") }
	s.hook.Script(harness.Reply{Status: http.StatusUnprocessableEntity})
	s.server.Post("/v1/schedules?scheduleId=daily", object{
		"rrule": "FREQ=DAILY", "startTime": start, "duration": "1h", "leadTime": "36h", "window": s.window(nil),
	})
	s.server.Await("/v1/schedules/daily", "windows.#", "2")
	s.awaitWindow(id(0), "FAILED")
	s.server.Patch("/v1/windows/"+id(1), object{"startTime": time.Now()})
	s.awaitBlocker(id(1), "EarlierOccurrence", id(0), ":release")
	s.server.Post(s.task(id(0), s.Nodes[0])+":release", object{})
	s.awaitWindow(id(1), "SUCCEEDED")
}
