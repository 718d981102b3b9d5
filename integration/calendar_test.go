package integration_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp/kb"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/issuer"
)

// calendarScene has four nodes. A disruption budget pins a pod to the last.
type calendarScene struct {
	*scene
	operator string
}

// The parts run in turn, on one server. Each keeps to its own windows and days.
func TestCalendarInABrowser(t *testing.T) {
	t.Parallel()
	provider, err := issuer.Start("")
	harness.Must(t, err)
	t.Cleanup(provider.Close)
	provider.SetClaims(object{"groups": "sre"})
	pool := harness.NewPool(t, 4)
	pinned := pool.WorkloadOn(pool.Nodes[3], "pinned", 1)
	pool.Deploy(pinned.Deployment(), pinned.MaxUnavailable("0"))
	s := sceneOn(t, pool, harness.ServerOptions{
		Kubeconfig: pool.Cluster.KubeconfigPath(),
		Args: []string{
			"--oidc-issuer", provider.URL, "--oidc-client-id", issuer.ClientID, "--oidc-role", "sre=operator",
		},
	})
	s.observer = s.Observe()
	operator := s.server.Post("/v1/tokens?tokenId=operator", object{"role": "operator"}).Get("secret").String()
	for _, part := range []struct {
		name string
		run  func(*calendarScene)
	}{
		{"signing in and out", (*calendarScene).signsIn},
		{"a day on which the clocks change", (*calendarScene).drawsTheLongDay},
		{"users' text", (*calendarScene).keepsTextAsText},
		{"booking and freezing", (*calendarScene).books},
		{"a slow check and a lost answer", (*calendarScene).keepsEdits},
		{"a rollout and a schedule", (*calendarScene).booksARollout},
		{"a freeze of no node", (*calendarScene).warnsOfAnIdleFreeze},
		{"the inbox and a window", (*calendarScene).worksTheInbox},
		{"blockers and the cluster", (*calendarScene).showsWhatBlocks},
		{"a window's verbs", (*calendarScene).steersAWindow},
		{"a failed node", (*calendarScene).releasesAFailedNode},
		{"a retry after the end", (*calendarScene).retriesAfterTheEnd},
		{"an unhealthy node", (*calendarScene).followsANode},
		{"the keyboard and live updates", (*calendarScene).staysLive},
	} {
		t.Run(part.name, func(t *testing.T) {
			own, server := *s, s.server.Client
			own.t, s.server.Client = t, server.For(t)
			defer func() { s.server.Client = server }()
			part.run(&calendarScene{&own, operator})
		})
	}
}

func (s *calendarScene) tab() *tab { return newTab(s.t, s.server.URL).signIn(s.operator) }

func (s *calendarScene) signsIn() {
	b := newTab(s.t, s.server.URL)
	b.open("/clusters")
	b.click("#oidc")
	b.sees("#account-menu", "oidc:user")
	b.await(`location.pathname === "/clusters" && !document.cookie.includes("session")`)
	b.click(`[action="/signout"] button`)
	b.sees("#signin")

	b.open("/clusters")
	token := s.server.Post("/v1/tokens?tokenId=wall", object{"role": "viewer"}).Get("secret").String()
	b.run(`$("[name=token]").focus()`)
	b.press(token + kb.Enter)
	b.awaitLive()
	b.lacks("#book")
	s.server.Delete("/v1/tokens/wall")
	b.sees("#problem", "revoked")

	// A form outlives its session, out of sight. Its request ID outlives a refusal.
	brief := func() string {
		return s.server.Post("/v1/tokens?tokenId=brief", object{"role": "operator"}).Get("secret").String()
	}
	b.signIn(brief())
	b.tolerate("status of 40")
	b.click("#add-freeze")
	b.fill("title", "Kept", "startTime", "2038-01-10T12:00", "endTime", "2038-01-10T18:00")
	requestID := b.run(`return $("dialog [name=requestId]").value`)
	b.click("dialog #confirm")
	b.sees("dialog #problem", "Check “Clusters”")
	b.await(`$("dialog [name=requestId]").value === %s`, requestID)
	b.click("dialog [name=clusters]")
	s.server.Delete("/v1/tokens/brief")
	b.sees("#problem", "revoked")
	b.await(`$("#kept") && !$("dialog[open], dialog *, .masthead, #calendar")`)
	b.run(`fetch("/signin", {method: "POST", body: new URLSearchParams({token: %s})})`, brief())
	b.await(`$("dialog[open] [name=title]").value === "Kept" && $("#calendar")`)
	b.click("dialog #confirm")
	s.server.Await("/v1/exclusions", "exclusions.#.title", "Kept")
	b.await(`location.search.includes("2038-01-10") && !$("dialog[open]")`)

	// A page that is not live ends with its session too.
	b.open("/book")
	b.sees("h1", "Book a window")
	s.server.Delete("/v1/tokens/brief")
	b.sees("#problem", "revoked")
}

// In Berlin, 25 October 2037 has 25 hours, and begins at 22:00 UTC on the day before.
func (s *calendarScene) drawsTheLongDay() {
	east := []string{s.Cluster.Name}
	s.book("long-day",
		object{"title": "Across the change", "startTime": "2037-10-25T00:00:00Z", "endTime": "2037-10-25T03:00:00Z"})
	s.server.Post("/v1/exclusions?exclusionId=evening",
		object{"clusters": east, "startTime": "2037-10-25T18:00:00Z", "endTime": "2037-10-26T18:00:00Z"})
	s.server.Post("/v1/schedules?scheduleId=noon", object{
		"rrule": "FREQ=DAILY;COUNT=1", "startTime": "2037-10-25T11:00:00Z", "duration": "2h", "window": s.window(nil),
	})
	s.server.Post("/v1/policies?policyId=hours", object{
		"clusters": east, "hours": []object{{"cron": "0 6 * * *", "timeZone": "Europe/Berlin", "duration": "4h"}},
	})
	defer s.server.Delete("/v1/policies/hours")

	b := s.tab()
	b.open("/?view=day&date=2037-10-25&tz=Europe/Berlin")
	b.await(`$$(".ticks b").map((hour) => hour.textContent).join(" ").startsWith("00 01 02 02 03")`)
	for selector, want := range map[string]string{
		".bar.blue .body": "2.0 to 5.0", ".hours path": "7.0 to 11.0",
		".bar.outline .body": "13.0 to 15.0", ".hatch": "20.0 to 25.0",
	} {
		const inHours = `const line = $(".track").getBoundingClientRect(), box = $(%s).getBoundingClientRect();
			return [box.left, box.right].map((x) => ((x - line.left) / line.width * 25).toFixed(1)).join(" to ")`
		if got := b.run(inHours, selector); got != want {
			s.t.Errorf("%s is drawn over the hours %s, want %s", selector, got, want)
		}
	}
	b.await(`$(".bar.blue").ariaLabel.includes("Planned · Sun 25 Oct 2037, 02:00 CEST – 04:00 CET")`)

	b.run(`const form = $("#zones").closest("form"); form.elements.tz.value = "los angeles"; form.submit()`)
	b.sees("#zone-menu", "Los_Angeles")
	b.lacks(".bar.blue")
	b.click("#view-grid")
	b.sees("#day-2037-10-24", "17:00", "Across the change")
	b.run(`$("[name=hide][value=freezes]").checked = true; $("#filter-menu form").submit()`)
	b.await(`$("#filters") && !$(".cell.hatch") && ` +
		`["view=grid", "hide=freezes", "Los_Angeles"].every((part) => location.search.includes(part))`)

	b.click("#view-agenda")
	b.click(`.agenda a[href^="/schedules/noon"]`)
	b.click("dialog #confirm")
	b.sees(".agenda .skipped", "Skipped")
	b.click(`.agenda a[href^="/schedules/noon"]`)
	b.sees("dialog #confirm", "Undo the skip")
	b.click("dialog #confirm")
	b.sees(".agenda .outline", "Recurring")
}

func (s *calendarScene) keepsTextAsText() {
	const text = `<b id="bold">"Q&A"</b> </a><script>alert(1)</script>`
	s.book("text", object{
		"title": text, "ticket": text, "message": text,
		"startTime": "2037-03-02T08:00:00Z", "endTime": "2037-03-02T20:00:00Z",
	})
	b := s.tab()
	for _, path := range []string{
		"/?view=day&date=2037-03-02&tz=UTC", "/?view=grid&date=2037-03-02",
		"/?view=agenda&date=2037-03-01&q=" + `"Q%26A"</b>`, "/windows/text",
	} {
		b.open(path)
		b.sees("main", text)
		b.lacks("#bold, main script")
	}
	b.click(byID("windows/text:cancel"))
	b.sees("dialog", text)
	b.lacks("#bold")
}

func (s *calendarScene) books() {
	b := s.tab()
	b.open("/?view=day&date=2037-06-10&tz=Asia/Tokyo")
	b.click("#add-freeze")
	b.tolerate("status of 400")
	b.fill("title", "Launch", "startTime", "2037-06-10T12:00", "endTime", "2037-06-10T18:00")
	b.click("dialog #confirm")
	b.sees("dialog #problem", "Check “Clusters”")
	b.click("dialog [name=clusters]")
	b.click("dialog #confirm")
	b.sees(".bar.frozen", "Launch")

	// Ten in the morning is empty, but four hours from then run into the freeze.
	b.open("/?view=day&date=2037-06-10&tz=Asia/Tokyo")
	var x, y float64
	point := b.run(`const box = $(".track").getBoundingClientRect(); ` +
		`return [box.left + box.width * 10.1 / 24, box.bottom - 4].join(" ")`)
	_, err := fmt.Sscan(point, &x, &y)
	harness.Must(s.t, err)
	b.clickAt(x, y)
	b.await(`$("dialog [name=startTime]").value === "2037-06-10T10:00" && ` +
		`$("dialog [name=clusters]").checked && !$("#confirm")`)
	b.fill("title", "From a slot", "nodeSelector", s.Selector, "action", "hook")
	b.click("#check")
	b.sees("#review",
		"next free slot is Wed 10 Jun 2037, 18:00 – 22:00 JST", "4 nodes", s.Name+"/pinned", "allows no disruption")
	b.click("#use-slot")
	b.sees("#review", "This time is free")
	b.click("dialog #confirm")
	b.sees("#title", "From a slot", "Planned")
	booked := s.server.Get("/v1" + b.run("return location.pathname"))
	if got, want := booked.Get("[startTime,endTime,creator]").String(),
		`["2037-06-10T09:00:00Z","2037-06-10T13:00:00Z","token:operator"]`; got != want {
		s.t.Errorf("booked %s, want %s", got, want)
	}

	b.open("/?view=day&date=2037-06-10&tz=Asia/Tokyo")
	b.click(".bar.frozen")
	b.click("dialog #confirm")
	b.lacks(".hatch")
}

func (s *calendarScene) worksTheInbox() {
	s.server.Post("/v1/policies?policyId=approval",
		object{"clusters": []string{s.Cluster.Name}, "requireApproval": true})
	defer s.server.Delete("/v1/policies/approval")
	b := s.tab()
	b.open("/inbox")
	s.book("by-hand", object{
		"title": "Swap disks", "nodes": s.only(0, 1), "action": "manual", "maxUnavailable": 2,
		"waves": []object{{"clusters": []string{s.Cluster.Name}, "soak": "1h"}},
	})
	b.sees("#approvals", "Swap disks")
	// A form that is longer than the screen opens at what has changed, and a stray Enter approves nothing.
	s.book("long-form", object{"startTime": "2039-01-01T00:00:00Z", "message": strings.Repeat("Read me. ", 100)})
	s.awaitWindow("long-form", "PENDING_APPROVAL")
	s.server.WithToken(s.operator).Post("/v1/windows/long-form:approve", object{})
	s.server.Patch("/v1/windows/long-form", object{"drain": object{"deleteEmptyDirData": true}})
	b.open("/inbox")
	b.click(byID("windows/long-form:approve"))
	b.sees("dialog #changes", "Drain: Evict pods with emptyDir data")
	b.await(`$("dialog").scrollHeight > $("dialog").clientHeight`)
	b.await(`$("dialog").scrollTop === 0 && !document.activeElement.form`)
	b.await(`$("dialog #changes dt").offsetWidth > 200`)
	b.press(kb.Escape)
	b.lacks("dialog[open]")
	s.server.Post("/v1/windows/long-form:cancel", object{})
	b.lacks(byID("windows/long-form"))
	b.confirm("windows/by-hand:approve")

	first := strings.TrimPrefix(s.task("by-hand", s.Nodes[0]), "/v1/")
	second := strings.TrimPrefix(s.task("by-hand", s.Nodes[1]), "/v1/")
	b.sees("#manual", s.Nodes[0], s.Nodes[1])
	// A form that was opened for another step completes nothing.
	b.tolerate("status of 400")
	b.click(byID(first + ":complete"))
	b.fill("run", "7")
	b.click("dialog #confirm")
	b.sees("dialog #problem", "another step")
	b.press(kb.Escape)
	b.lacks("dialog[open]")
	b.confirm(first + ":complete")
	s.awaitTask("by-hand", s.Nodes[0], "SUCCEEDED")
	b.confirm(second+":fail", "error", "The disk is the wrong size")
	b.sees("#failed", s.Nodes[1], "wrong size")
	s.server.Await(s.task("by-hand", s.Nodes[1]), "blockers.#.reason", "TaskFailed")

	// A node that another window holds is busy, and is no claim that has lost its task.
	busy := s.server.Post("/v1/windows?validateOnly=true",
		s.window(object{"nodes": s.only(1)})).Strings("preflight.0.findings.#.reason")
	found := strings.Join(busy, " ")
	if !strings.Contains(found, "NodeBusy") || strings.Contains(found, "UnexplainedClaim") {
		s.t.Errorf("the preflight of a held node finds %s", found)
	}

	b.confirm(second + ":retry")
	b.sees("#manual", s.Nodes[1])
	b.click("#manual .name")
	b.sees("#blockers", "Waiting for a person", "Mark done")
	b.sees("#progress", "1 of 2 done", "If the wait ended now")
	b.sees("#waves", "Wave 1", "1/2", "soaks 1 h")
	b.sees("#events", "token:operator", "wrong size")
	b.sees("#details", "Approved", "token:operator")
	b.await(`$$(%s).length === 3`, byID(first)+" .strip i")
	b.confirm(second + ":complete")
	b.sees("#progress", "2 of 2 done")
	b.run(`fetch($("#report-csv").href).then(async (r) => ` +
		`{ window.report = r.headers.get("Content-Disposition") + await r.text() })`)
	b.await(`["by-hand.csv", %s].every((part) => window.report.includes(part))`, s.Nodes[1])
}

func (s *calendarScene) showsWhatBlocks() {
	s.book("pinned", object{"nodes": s.only(3)})
	b := s.tab()
	b.open("/windows/pinned")
	b.sees("#blockers", "disruption budget", s.Name+"/pinned")
	b.await(`$("#blockers").offsetTop < $("#progress").offsetTop`)
	b.confirm("windows/pinned:cancel", "reason", "Not today")
	b.sees("#title", "Cancelled")
	b.lacks("#verbs a")

	s.book("held", object{"nodes": s.only(2), "action": "manual"})
	b.open("/clusters/" + s.Cluster.Name)
	tile := byID("clusters/" + s.Cluster.Name + "/nodes/" + s.Nodes[2])
	b.sees(byID("zone-"+s.Node(s.Nodes[2]).Labels["topology.kubernetes.io/zone"])+" "+tile, "In maintenance")
	b.sees("#advice li", "Blocking", s.Name+"/pinned")
	s.awaitTask("held", s.Nodes[2], "MAINTAINING")
	s.server.Await("/v1/clusters/"+s.Cluster.Name+"/nodes/"+s.Nodes[2],
		`conditions.#(type=="MaintenanceInProgress").status`, "True")
	b.click(tile)
	b.sees("dialog", "MaintenanceInProgress=True", "held")
	s.server.Post(s.task("held", s.Nodes[2])+":complete", object{})
	s.awaitWindow("held", "SUCCEEDED")
}

func (s *calendarScene) staysLive() {
	book := func(id string, hour int) {
		start := time.Date(2037, 8, 5, hour, 0, 0, 0, time.UTC)
		s.book(id, object{"startTime": start, "endTime": start.Add(6 * time.Hour)})
	}
	book("first", 12)
	b := s.tab()
	b.resize(700, 400)
	b.open("/?date=2037-08-04&tz=UTC")
	b.press("d")
	b.sees("h1", "Tuesday 4 August")
	b.press("n")
	b.sees("h1", "Wednesday 5 August")
	b.press("f")
	b.await(`document.activeElement.name === "q"`)
	b.press(kb.Escape)
	b.run(`$(".lane .name").focus()`)
	b.press(kb.ArrowRight + kb.ArrowRight)
	b.await(`document.activeElement.ariaLabel.startsWith("first")`)

	// The new window takes the first row, and pushes the one in focus down.
	b.run(`$("#timeline").scrollLeft = 150; scrollTo(0, 90)`)
	book("second", 10)
	b.sees(".bar", "second")
	b.await(
		`document.activeElement.ariaLabel.startsWith("first") && $("#timeline").scrollLeft === 150 && scrollY >= 90`)

	b.press("b")
	b.await(`document.activeElement.name === "title"`)
	b.press("half")
	b.tolerate("net::ERR_")
	b.tolerate("status of 50")
	s.server.Stop()
	b.sees("#pulse", "Reconnecting")
	s.server.Start()
	book("third", 1)
	b.sees(".bar", "third")
	b.awaitLive()
	b.press(" done")
	b.await(`$("dialog[open] [name=title]").value === "half done"`)
	b.press(kb.Escape)
	b.await(`document.activeElement.id === "book"`)
}
