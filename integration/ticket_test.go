package integration_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
)

func TestTicketsWholeLifeLosesNoEvent(t *testing.T) {
	t.Parallel()
	const number = "CHG0030001"
	s := newScene(t, 2)
	s.Deploy(s.Workload("web", 2).Deployment())
	admin := s.server

	var implementing atomic.Bool
	serviceNow := harness.NewReceiver(t)
	serviceNow.Respond(func(harness.Call) harness.Reply {
		state := map[bool]string{false: "-2", true: "-1"}[implementing.Load()]
		return harness.Reply{
			Status: http.StatusOK,
			Body:   fmt.Sprintf(`{"result": [{"sys_id": "c0ffee", "number": %q, "state": %q}]}`, number, state),
		}
	})
	// The receiver fails at first, and later sits on a delivery until the server is dead.
	var holding atomic.Bool
	killed, audit := make(chan struct{}), harness.NewReceiver(t)
	audit.Script(harness.Reply{Status: http.StatusServiceUnavailable},
		harness.Reply{Status: http.StatusInternalServerError})
	audit.Respond(func(call harness.Call) harness.Reply {
		if call.Get("data.type").String() == "task.safe_to_power_off" && !holding.Swap(true) {
			return harness.Reply{Status: http.StatusOK, After: killed}
		}
		return harness.Reply{Status: http.StatusOK}
	})
	admin.Post("/v1/subscriptions?subscriptionId=audit",
		object{"filter": `ticket = "` + number + `"`, "webhook": object{"url": audit.URL}})
	admin.Post("/v1/subscriptions?subscriptionId=notes", object{"serviceNow": object{"url": serviceNow.URL}})
	admin.Post("/v1/gates?gateId=change", object{"serviceNow": object{"url": serviceNow.URL}, "interval": "1s"})
	admin.Post("/v1/policies?policyId=approval", object{"clusters": []string{s.Cluster.Name}, "requireApproval": true})
	ticketing := admin.WithToken(admin.Post("/v1/tokens?tokenId=servicenow",
		object{"role": "requester"}).Get("secret").String())
	operator := admin.WithToken(admin.Post("/v1/tokens?tokenId=oncall",
		object{"role": "operator"}).Get("secret").String())
	send := func(start time.Time) harness.Response {
		return ticketing.Post("/v1/tickets:sync", object{"window": s.window(object{
			"ticket": number, "action": "manual", "gates": []string{"change"},
			"startTime": start.UTC().Format(time.DateTime), "timeZone": "UTC",
		})})
	}

	planned := time.Now().Add(time.Hour)
	name := send(planned).Get("name").String()
	id := strings.TrimPrefix(name, "windows/")
	admin.Await("/v1/events?filter=type%3D%22window.upcoming%22", "events.0.window", id)
	again, moved := send(planned).Get("name").String(), send(time.Now()).Get("name").String()
	if again != name || moved != name {
		t.Fatalf("the ticket has %s, then %s after a retry, and %s after its move", name, again, moved)
	}
	s.awaitWindow(id, "PENDING_APPROVAL")
	operator.Post("/v1/"+name+":approve", object{})
	s.awaitBlocker(id, "GateClosed", number, "Scheduled")
	implementing.Store(true)

	harness.Eventually(t, func() error {
		if !holding.Load() {
			return fmt.Errorf("no node is safe to power off after %d deliveries", len(audit.Calls()))
		}
		return nil
	})
	admin.Kill()
	close(killed)
	admin.Start()
	for range s.Nodes {
		waiting := admin.AwaitFunc("/v1/"+name+"/tasks?filter=state%3DMAINTAINING", "a node in maintenance",
			func(r harness.Response) bool { return r.Get("tasks.0").Exists() })
		task := "/v1/" + waiting.Get("tasks.0.name").String()
		admin.WithToken(operator.Token).Post(task+":complete", object{})
		admin.Await(task, "state", "SUCCEEDED")
	}
	s.awaitWindow(id, "SUCCEEDED")
	s.requireClean()

	report := admin.Get("/v1/" + name + ":report")
	if report.Get("approvals.0.actor").String() != "token:oncall" || report.Get("entries.#").Int() != 2 ||
		!slices.Contains(report.Strings("waits.#.blocker.reason"), "GateClosed") ||
		!strings.Contains(report.Get("entries.0.waits").Raw, "ManualAction") {
		t.Errorf("the report lacks the approval, a node or a blocker that has cleared: %s", report)
	}
	for _, format := range []string{"csv", "markdown"} {
		text := string(admin.Get("/v1/" + name + ":export?format=" + format).Body)
		if !containsAll(text, []string{s.Nodes[1], "SUCCEEDED", "GateClosed", "token:oncall", "/web-"}) {
			t.Errorf("the %s report is incomplete:\n%s", format, text)
		}
	}
	// Not even the first call, arriving once more after the ticket is closed, runs the work again.
	ticketing = admin.WithToken(ticketing.Token)
	if closed := send(planned); closed.Get("name").String() != name || closed.Get("state").String() != "SUCCEEDED" {
		t.Errorf("closing the ticket gave %s", closed)
	}

	for _, subscription := range []string{"audit", "notes"} {
		admin.Await("/v1/subscriptions/"+subscription+"/deliveries?filter=state!%3DDELIVERED", "deliveries.#", "0")
	}
	log := admin.Get("/v1/events?pageSize=1000&filter=ticket%3D%22" + number + "%22")
	var accepted []string
	for _, call := range audit.Calls()[2:] {
		accepted = append(accepted, call.Get("data.cursor").String())
	}
	want := log.Strings("events.#.cursor")
	if !slices.Equal(slices.Compact(slices.Clone(accepted)), want) || len(accepted) == len(want) {
		t.Errorf("the receiver accepted %v, want %v with the interrupted one twice", accepted, want)
	}
	if types := log.Strings("events.#.type"); types[0] != "window.created" || types[1] != "window.pending_approval" {
		t.Errorf("the events are %v, want the booking and then a call for approval", types)
	}
	var notes strings.Builder
	for _, call := range serviceNow.Calls() {
		notes.WriteString(call.Get("work_notes").String())
	}
	if !containsAll(notes.String(),
		[]string{"pending approval", "safe to power off", "2 succeeded", name + ":export"}) {
		t.Errorf("the work notes are incomplete:\n%s", notes.String())
	}
}
