package server

import (
	"html"
	"regexp"
	"testing"
	"time"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

// follow opens the first link whose tag matches.
func (v *visitor) follow(from shown, tag string) shown {
	v.Helper()
	found := regexp.MustCompile(`<a [^>]*` + tag + `[^>]* href="([^"]+)"`).FindStringSubmatch(from.text)
	if found == nil {
		v.Fatalf("%s has no link like %s", from.Request.URL, tag)
	}
	return v.get(html.UnescapeString(found[1])).is(200)
}

func TestTheViewIsKept(t *testing.T) {
	f, v := startPages(t)
	got(f.book("w", allOfEast+in2055))(f)
	const query = "date=2055-01-20&selector=env%3Dprod&tz=Europe/Berlin&view=month"
	month := v.get("/?" + query)
	f.equal(v.follow(v.follow(month, `class="bar`), `class="back"`).Request.URL.RawQuery, query)
	f.equal(v.follow(v.get("/windows/w"), `class="back"`).Request.URL.RawQuery, "date=2055-01-09&tz=UTC")

	for day, want := range map[string]string{
		"2055-01-03": query, "2055-03-03": "date=2055-03-03&selector=env%3Dprod&tz=Europe/Berlin&view=month",
	} {
		added := v.submit(v.follow(month, `id="add-freeze"`), "/freeze?tz=Europe/Berlin",
			"clusters", "east", "startTime", day+"T00:00", "endTime", day+"T12:00")
		f.equal(added.is(200).Request.URL.RawQuery, want)
	}

	for typed, zone := range map[string]string{
		"Tokyo": "Asia/Tokyo", "new+york": "America/New_York", "europe/paris": "Europe/Paris", "utc": "UTC",
	} {
		v.get("/?view=month&date=2055-01-20&tz="+typed).is(200, "January 2055", `data-zone="`+zone+`"`)
	}
	v.get("/?view=month&date=2055-01-20&tz=Atlantis&tzBefore=Europe/Berlin").
		is(400, "is not a known zone", "January 2055", `data-zone="Europe/Berlin"`)
	v.submit(v.get("/freeze"), "/freeze?tz=Atlantis", "clusters", "east").is(400, "Atlantis")
}

func TestFreezesAreFoundAndShowWhatTheyStop(t *testing.T) {
	f, v := startPages(t)
	f.freeze("full", launch)
	f.freeze("pool",
		`"nodeSelector": "pool=gpu", "startTime": "2055-03-01T00:00:00Z", "endTime": "2055-03-09T00:00:00Z"`)
	f.freeze("minor", `"scope": "MINOR", "startTime": "2055-03-10T00:00:00Z", "endTime": "2055-03-20T00:00:00Z"`)
	v.get("/?date=2055-02-01&q=launch").is(200, "lane-east", `class="hatch`, "!Partial")
	v.get("/?date=2055-02-01&q=lunch").is(200, "Nothing matches")
	for _, view := range []string{"month", "grid"} {
		v.get("/?date=2055-03-01&view="+view).
			is(200, "pool · pool=gpu<", "minor · minor upgrades only<", "Partial freeze", "!hatch")
	}
}

func TestASkippedOccurrenceStaysInSight(t *testing.T) {
	f, v := startPages(t)
	got(v1.NewScheduleServiceClient(f.conn).CreateSchedule(f.ctx, &v1.CreateScheduleRequest{
		ScheduleId: "s", Schedule: parse(f, &v1.Schedule{}, `"cron": "0 2 * * *", "duration": "3600s",
			"startTime": "2055-01-01T00:00:00Z", "window": {"clusterSelector": "env=prod", "allNodes": true}`),
	}))(f)
	const day = "/?view=day&date=2055-01-09"
	v.submit(v.follow(v.get(day), `class="bar`), "/schedules/s").is(200)
	v.get("/?view=agenda&date=2055-01-09&selector=env%3Ddev").is(200, "!skipped")
	v.get(day+"&hide=recurring").is(200, "!skipped")
	dialog := v.follow(v.get(day).is(200, "s · skipped"), `class="bar`).says(200, "This time is skipped")
	v.submit(dialog, "/schedules/s", "undo", dialog.button("undo")).is(200)
	v.get(day).is(200, "bar outline", "!skipped")
}

func TestAWindowThatOverrunsStaysOnTheCalendar(t *testing.T) {
	f, v := startPages(t)
	for id, finished := range map[string]bool{"overrunning": false, "over": true} {
		got(f.book(id, allOfEast))(f)
		f.edit(id, func(e *store.Edit) {
			spec := &e.Window.Spec
			spec.StartTime, spec.EndTime = e.Now().Add(-50*time.Hour), e.Now().Add(-48*time.Hour)
			e.Share("east").BeginTime, e.Share("east").Finished = spec.StartTime, finished
		})
	}
	for _, filter := range []string{"selector=env%3Dprod", "state=running"} {
		v.get("/?view=day&"+filter).is(200, "overrunning · past its end", "1 window<", "!windows/over?")
	}
	v.get("/?view=day&date=2055-01-01").is(200, "!past its end")
}
