package server

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/drydock-k8s/drydock/internal/gate"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
	"github.com/drydock-k8s/drydock/store/listing"
)

type letter struct {
	*http.Request
	time time.Time
	body []byte
}

func (l letter) field(name string) string {
	var fields map[string]any
	_ = json.Unmarshal(l.body, &fields)
	return fmt.Sprint(fields[name])
}

// mailbox is a receiver that keeps every request but GETs.
type mailbox struct {
	url     string
	mu      sync.Mutex
	letters []letter
}

func (f *fixture) mailbox(answer http.HandlerFunc) *mailbox {
	m := &mailbox{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); r.Method != http.MethodGet {
			m.mu.Lock()
			m.letters = append(m.letters, letter{r.Clone(r.Context()), time.Now(), body})
			m.mu.Unlock()
		}
		if answer != nil {
			answer(w, r)
		}
	}))
	f.Cleanup(func() { f.stop(); server.Close() })
	m.url = server.URL
	return m
}

func (m *mailbox) all() []letter {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.letters)
}

func (m *mailbox) await(f *fixture, n int) []letter {
	f.Helper()
	f.waitUntil(fmt.Sprint(n, " requests"), func() bool { return len(m.all()) >= n })
	return m.all()
}

func (f *fixture) waitUntil(what string, holds func() bool) {
	f.Helper()
	for end := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(end) {
			f.Fatalf("still waiting for %s\n%s", what, f.log.String())
		}
	}
}

func (f *fixture) subscribe(id, fields string, args ...any) (*v1.Subscription, error) {
	request := &v1.CreateSubscriptionRequest{
		SubscriptionId: id, Subscription: parse(f, &v1.Subscription{}, fmt.Sprintf(fields, args...)),
	}
	return v1.NewSubscriptionServiceClient(f.conn).CreateSubscription(f.ctx, request)
}

func (f *fixture) deliveries(id, filter string) []*v1.Delivery {
	f.Helper()
	req := &v1.ListDeliveriesRequest{Parent: id, Filter: filter}
	return got(v1.NewSubscriptionServiceClient(f.conn).ListDeliveries(f.ctx, req))(f).GetDeliveries()
}

func TestWebhookSubscriptions(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	subscriptions := v1.NewSubscriptionServiceClient(restConn{f.url})
	var calls atomic.Int32
	busy := f.mailbox(func(w http.ResponseWriter, _ *http.Request) {
		if calls.Add(1) == 1 {
			w.Header().Set("Retry-After", "2")
			w.WriteHeader(http.StatusTooManyRequests)
		}
	})
	dead := f.mailbox(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	gone := f.mailbox(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusGone) })
	f.refused(errOf(f.subscribe("bad", `"filter": "colour = 1", "webhook": {"url": %q}`, busy.url)),
		"INVALID_FIELD", "filter")
	f.refused(errOf(f.subscribe("bad", `"slack": {"url": %q}, "jira": {"url": %[1]q}`, busy.url)),
		"INVALID_FIELD", "exactly one")
	got(f.subscribe("dead", `"webhook": {"url": %q}`, dead.url))(f)
	got(f.subscribe("gone", `"webhook": {"url": %q}`, gone.url))(f)
	secret := got(f.subscribe("busy", `"filter": "window = \"w\"", "webhook": {"url": %q,
		"headers": {"X-Automation-Webhook-Token": "static"}}`, busy.url))(f).GetWebhook().GetSecret()

	got(f.book("unwanted", allOfEast))(f)
	got(f.windows.CreateWindow(f.ctx, &v1.CreateWindowRequest{
		WindowId: "w", Window: parse(f, &v1.Window{}, allOfEast), ValidateOnly: true,
	}))(f)
	got(f.book("w", allOfEast))(f)
	got(f.windows.PauseWindow(f.ctx, &v1.PauseWindowRequest{Name: "w"}))(f)
	letters := busy.await(f, 3)
	f.equal(strings.Join(each(letters, func(l letter) string { return l.field("type") }), " "),
		"dev.drydock.window.created dev.drydock.window.created dev.drydock.window.paused")
	f.equal(letters[1].time.Sub(letters[0].time) >= 2*time.Second, true)
	for _, l := range letters {
		f.must(got(standardwebhooks.NewWebhook(secret))(f).Verify(l.body, l.Header))
		f.equal(l.Header.Get("Content-Type")+" "+l.Header.Get("X-Automation-Webhook-Token")+" "+l.field("specversion"),
			"application/cloudevents+json static 1.0")
		f.equal(l.Header.Get("Webhook-Id"), l.field("id"))
	}
	f.waitUntil("both deliveries", func() bool { return len(f.deliveries("busy", "state = DELIVERED")) == 2 })
	first := f.deliveries("busy", `type = "window.created"`)[0]
	f.equal(first.GetAttempts(), int32(2))
	got(subscriptions.ResendDelivery(f.ctx, &v1.ResendDeliveryRequest{Name: first.GetName()}))(f)
	f.equal(busy.await(f, 4)[3].field("id"), letters[0].field("id"))
	trial := &v1.TestSubscriptionRequest{Name: "subscriptions/busy"}
	f.equal(got(subscriptions.TestSubscription(f.ctx, trial))(f).GetDelivered(), true)
	f.equal(len(f.deliveries("dead", "state != PENDING")), 0)

	f.waitUntil("410 to disable", func() bool { return f.eventTypes(`type = "subscription.disabled"`) != "" })
	f.equal(len(gone.all()), 1)
	// What was pending goes to the new address.
	moved := f.mailbox(nil)
	update := parse(f, &v1.UpdateSubscriptionRequest{}, fmt.Sprintf(`"updateMask": "disabled,webhook.url",
		"subscription": {"name": "subscriptions/gone", "webhook": {"url": %q}}`, moved.url))
	got(subscriptions.UpdateSubscription(f.ctx, update))(f)
	f.equal(moved.await(f, 1)[0].field("id"), gone.all()[0].field("id"))
}

func TestNotesForPeopleAreEscapedAndSummarised(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	var state atomic.Value
	state.Store("-2")
	slack, jira := f.mailbox(nil), f.mailbox(nil)
	serviceNow := f.mailbox(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Basic c2VjcmV0":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Query().Get("sysparm_query") == "number=CHG1":
			fmt.Fprintf(w, `{"result": [{"sys_id": "abc123", "number": "CHG1", "state": %q}]}`, state.Load())
		default:
			fmt.Fprint(w, `{"result": []}`)
		}
	})
	system := fmt.Sprintf(`{"url": %q, "headers": {"Authorization": "Basic c2VjcmV0"}}`, serviceNow.url)
	tickets := []string{"CHG404", "CHG1^ORnumber=CHG2", "OPS-7", "CHG1"}
	for i, ticket := range tickets {
		got(f.book(fmt.Sprint("w", i), allOfEast+`, "ticket": "`+ticket+`"`))(f)
	}
	got(f.subscribe("slack", `"slack": {"url": "%s/services/hook-secret"}`, slack.url))(f)
	got(f.subscribe("jira", `"jira": {"url": %q}`, jira.url))(f)
	got(f.subscribe("snow", `"serviceNow": %s`, system))(f)
	f.equal(strings.Contains(f.dump(), "hook-secret"), false)
	for i := range tickets {
		f.edit(fmt.Sprint("w", i), func(e *store.Edit) {
			e.Record(e.Window.Event(maintenance.WindowBlocked, "<!channel> &\n[code]x[/code] {noformat} \u202e\x1b\a"))
			for node := range 200 {
				e.Record(e.Window.TaskEvent(maintenance.NewNodeTask(e.Window.ID, "east", fmt.Sprint("n", node), ""),
					maintenance.TaskDrained, "Drained."))
			}
		})
	}
	for _, id := range []string{"slack", "jira", "snow"} {
		f.waitUntil(id, func() bool { return len(f.deliveries(id, "state = PENDING")) == 0 })
	}
	says := func(text string, parts ...string) {
		t.Helper()
		for _, part := range append(parts, `\u202e\u001b\u0007`, "200 times task.drained: east/n0") {
			if !strings.Contains(text, part) {
				t.Errorf("%q does not say %q", text, part)
			}
		}
	}
	posts := slack.all()
	f.equal(len(posts) <= len(tickets), true)
	says(posts[0].field("text"), "&lt;!channel&gt; &amp; [code]")
	note, comment := serviceNow.all(), jira.all()
	f.equal(fmt.Sprint(len(note), note[0].Method, note[0].URL.Path), "1PATCH/api/now/table/change_request/abc123")
	says(note[0].field("work_notes"), "(code)x(/code)")
	f.equal(fmt.Sprint(len(comment), comment[0].URL.Path), "1/rest/api/2/issue/OPS-7/comment")
	says(comment[0].field("body"), "(noformat}")
	failed := f.deliveries("snow", `state = FAILED AND ticket = "CHG404"`)
	f.equal(strings.Contains(failed[0].GetResult(), "no such ticket"), true)

	got(f.gates.CreateGate(f.ctx, &v1.CreateGateRequest{
		GateId: "change", Gate: parse(f, &v1.Gate{}, `"serviceNow": `+system),
	}))(f)
	change := got(f.server.store.Rules(f.ctx))(f).Gates["change"]
	for _, c := range []struct{ ticket, state, why string }{
		{"CHG1", "-1", ""}, {"CHG1", "-2", "Scheduled"}, {"CHG1", "4", "Canceled"},
		{"CHG404", "-1", "no such ticket"}, {tickets[1], "-1", "not the number"}, {"", "-1", "no ticket"},
	} {
		state.Store(c.state)
		open, why := gate.NewClient("").Read(f.ctx, gate.Call{
			Gate: change, Window: &maintenance.Window{Spec: maintenance.WindowSpec{Ticket: c.ticket}},
		})
		if open != (c.why == "") || !strings.Contains(why, c.why) {
			t.Errorf("%+v: the gate says %v, %q", c, open, why)
		}
	}
}

func TestAdvanceNoticeComesOnceForEachStartTime(t *testing.T) {
	t.Parallel()
	notice := func(c *Config) { c.AdvanceNotice = 24 * time.Hour }
	f := startOn(t, pgtest.URL(t), notice)
	f.addCluster("east", nil)
	at := func(hours int) string {
		return `"startTime": "` + maintenance.Stamp(time.Now().Add(time.Duration(hours)*time.Hour)) + `"`
	}
	got(f.book("soon", allOfEast+", "+at(2)))(f)
	got(f.book("later", allOfEast+", "+at(48)))(f)
	const filter = `type = "window.upcoming"`
	f.waitUntil("the notice", func() bool { return f.eventTypes(filter) != "" })
	notices := got(f.server.store.Events.List(f.ctx, listing.Query{Filter: filter}))(f).Items
	if e := notices[0]; e.Forecast == nil || !strings.Contains(e.Message, maintenance.Stamp(e.Forecast.EndTime)) {
		t.Errorf("the notice %q has the forecast %v", e.Message, e.Forecast)
	}
	f.must(f.server.store.Windows.AnnounceUpcoming(f.ctx, 24*time.Hour, nil))
	f.equal(f.eventTypes(filter), "window.upcoming")
	got(f.windows.UpdateWindow(f.ctx, &v1.UpdateWindowRequest{
		Window: parse(f, &v1.Window{}, `"name": "soon", `+at(3)),
	}))(f)
	var replicas sync.WaitGroup
	for range 3 {
		replicas.Go(func() { _ = f.server.store.Windows.AnnounceUpcoming(f.ctx, 24*time.Hour, nil) })
	}
	replicas.Wait()
	f.equal(f.eventTypes(filter), "window.upcoming window.upcoming")

	// With no scheduler, a cancelled window stays in its state.
	f.edit("later", func(e *store.Edit) { e.Window.Control.Cancelled = true })
	f.must(f.server.store.Windows.AnnounceUpcoming(f.ctx, 72*time.Hour, nil))
	inEast := store.WithReach(f.ctx, &store.Reach{Clusters: []string{"east"}})
	f.equal(len(got(f.server.store.Events.List(inEast, listing.Query{Filter: filter}))(f).Items), 2)
}
