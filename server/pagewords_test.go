package server

import (
	"html"
	"regexp"
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

var (
	htmlTag = regexp.MustCompile(`<[^>]*>`)
	jargon  = regexp.MustCompile(`\d\dT\d\d:\d\d|\b(start|end)Time|\betag|requestId|Selector| :[a-z]+|` +
		`maxUnavailable|(windows|exclusions|policies)/|[A-Z]+_[A-Z]+`)
)

// says checks the text that a person reads, which must have the words and none of the API's own.
func (s shown) says(code int, words ...string) shown {
	s.f.Helper()
	read := s
	read.text = "<main>" + html.UnescapeString(htmlTag.ReplaceAllString(s.text, ""))
	if found := jargon.FindString(read.is(code, words...).text); found != "" {
		s.f.Errorf("%s says %q: %s", s.Request.URL, found, read.text)
	}
	return s
}

// button finds the value of the button with this name.
func (s shown) button(name string) string {
	s.f.Helper()
	found := regexp.MustCompile(`<button [^>]*name="` + name + `" value="([^"]+)"`).FindStringSubmatch(s.text)
	if found == nil {
		s.f.Fatalf("%s has no button %s: %s", s.Request.URL, name, htmlTag.ReplaceAllString(s.text, " "))
	}
	return found[1]
}

func (f *fixture) freeze(id, fields string) {
	f.Helper()
	got(v1.NewExclusionServiceClient(f.conn).CreateExclusion(f.ctx, &v1.CreateExclusionRequest{
		ExclusionId: id, Exclusion: parse(f, &v1.Exclusion{}, `"clusters": ["east"], `+fields),
	}))(f)
}

// startPages has the cluster east, and an admin who is signed in.
func startPages(t *testing.T) (*fixture, *visitor) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", map[string]string{"env": "prod"})
	return f, f.signedIn(testToken)
}

const (
	bookInTokyo = "/book?tz=Asia/Tokyo"
	launch      = `"title": "Launch", "startTime": "2055-02-01T00:00:00Z", "endTime": "2055-02-03T00:00:00Z"`
)

// simpleBooking is the fields of the booking form, with some more.
func simpleBooking(more ...string) []string {
	return append([]string{
		"title", "Kernel", "clusters", "east", "pick", "allNodes",
		"startTime", "2055-01-12T10:00", "endTime", "2055-01-12T14:00",
	}, more...)
}

func TestRefusalsHaveTitlesLabelsAndLocalTimes(t *testing.T) {
	f, v := startPages(t)
	f.freeze("x1", launch)
	form := v.get(bookInTokyo)
	for _, c := range []struct{ fields, words []string }{
		{
			[]string{"endTime", "2055-01-12T09:00"},
			[]string{"Check “End”", "Tue 12 Jan 2055, 09:00 JST is not after “Start”, Tue 12 Jan 2055, 10:00 JST"},
		},
		{[]string{"clusters", ""}, []string{"“Clusters” or “Cluster labels” is required", "!["}},
		{[]string{"pick", "nodes"}, []string{"“Node names” or “Node labels” or “All nodes” is required"}},
		{[]string{"waves", "1", "waves[0].soak", "long"}, []string{"Check “Wave 1: Soak”"}},
		{[]string{"strategy", "surge"}, []string{"“Strategy: Surge: Adds a node” is required"}},
		{[]string{"repeat", "rule", "rule", "0 25 * * *"}, []string{"Check “Rule”"}},
		{[]string{"repeat", "FREQ=DAILY", "maxUnavailable", "x"}, []string{"Check “Nodes at once”"}},
	} {
		v.submit(form, bookInTokyo, simpleBooking(c.fields...)...).says(400, c.words...)
	}

	frozen := simpleBooking("startTime", "2055-02-01T10:00", "endTime", "2055-02-01T14:00")
	refused := v.submit(form, bookInTokyo, frozen...).
		says(400, "No work is permitted", "the freeze “Launch” (until Wed 3 Feb 2055, 09:00 JST)")
	v.submit(refused, bookInTokyo, append(frozen, "slot", refused.button("slot"))...).
		is(200, `value="2055-02-03T09:00"`, `value="2055-02-03T13:00"`, "Book the window")

	got(f.book("w", allOfEast+in2055+`, "title": "Disks"`))(f)
	v.get("/windows/w/approve").says(403, "Someone else has to approve", "the window “Disks”")
	v.submit(v.get("/windows/w/cancel"), "/windows/w/cancel").is(200)
	v.get("/windows/w/pause").says(400, "The window “Disks” is cancel")
}

func TestRescheduleOffersASlotAndWarnsFirst(t *testing.T) {
	f, v := startPages(t)
	f.freeze("x1", launch)
	got(f.book("w", allOfEast+in2055))(f)
	got(f.book("other", allOfEast+`, "title": "Firmware", "startTime": "2055-02-03T01:00:00Z"`))(f)
	const path = "/windows/w/reschedule?tz=Asia/Tokyo"
	frozen := []string{"startTime", "2055-02-01T10:00", "endTime", "2055-02-01T14:00"}
	refused := v.submit(v.get(path), path, frozen...).says(400, "the freeze “Launch”")
	warned := v.submit(refused, path, append(frozen, "slot", refused.button("slot"))...).
		says(200, "It overlaps the window “Firmware” (from Wed 3 Feb 2055, 10:00 JST", "anyway")
	warned = v.submit(warned, path, "startTime", "2055-02-03T09:00", "endTime", "2055-02-03T12:00").says(200, "anyway")
	f.equal(f.eventTypes(`type = "window.updated"`), "")
	for range 2 {
		v.submit(warned, path, "startTime", "2055-02-03T09:00", "endTime", "2055-02-03T12:00").
			says(200, "“Start” from Sat 9 Jan 2055, 11:00 JST to Wed 3 Feb 2055, 09:00 JST")
	}
	v.submit(warned, path, "startTime", "2055-03-01T09:00", "endTime", "").says(400, "has already gone through")
	f.equal(f.eventTypes(`type = "window.updated"`), "window.updated")

	// With nothing to warn of, it is done at once, and only once.
	form := v.get(path)
	for range 2 {
		v.submit(form, path, "startTime", "2055-01-20T09:00", "endTime", "2055-01-20T12:00").says(200, "Progress")
	}
	f.equal(f.eventTypes(`type = "window.updated"`), "window.updated window.updated")
}

func TestReportsTakeTheViewersZone(t *testing.T) {
	f, v := startPages(t)
	got(f.book("w", allOfEast+in2055))(f)
	f.edit("w", func(e *store.Edit) {
		task := maintenance.NewNodeTask("w", "east", "n1", "uid")
		task.Message = "It waits until 2055-01-09T03:00:00Z."
		e.AddTask(task)
	})
	v.get("/windows/w?tz=Asia/Tokyo").is(200, "/report/md?tz=Asia/Tokyo", "/report/csv?tz=Asia/Tokyo")
	v.get("/windows/w/report/md?tz=Asia/Tokyo").is(200, "| Planned start | 2055-01-09T11:00:00+09:00 |", "!:00Z")
	v.get("/windows/w/report/csv?tz=Asia/Tokyo").is(200, "until 2055-01-09T12:00:00+09:00")
	reports := v1.NewReportServiceClient(f.conn)
	_, err := reports.ExportReport(f.ctx, parse(f, &v1.ExportReportRequest{}, `"name": "w", "timeZone": "Mars"`))
	f.refused(err, "INVALID_FIELD", "timeZone")
}

func TestAPausedWindowCanBeApproved(t *testing.T) {
	f, _ := startPages(t)
	got(v1.NewPolicyServiceClient(f.conn).CreatePolicy(f.ctx, &v1.CreatePolicyRequest{
		PolicyId: "p", Policy: &v1.Policy{Clusters: []string{"east"}, RequireApproval: true},
	}))(f)
	got(f.book("w", allOfEast+in2055))(f)
	got(f.windows.PauseWindow(f.ctx, &v1.PauseWindowRequest{Name: "w"}))(f)
	v := f.signedIn(f.mint("operator", &v1.Token{Role: v1.Token_OPERATOR}))
	v.get("/inbox").is(200, `id="windows/w:approve"`)
	v.get("/windows/w").is(200, "Paused", `id="windows/w:approve"`)
	v.submit(v.get("/windows/w/approve").says(200, "Nodes at once"), "/windows/w/approve").
		is(200, "Paused", `!id="windows/w:approve"`)
}
