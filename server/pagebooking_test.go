package server

import (
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
)

// checkAndBook sends the booking form twice, as a person does.
func (v *visitor) checkAndBook(fields ...string) (review shown) {
	v.Helper()
	review = v.submit(v.get(bookInTokyo), bookInTokyo, fields...).says(200)
	v.submit(review, bookInTokyo, append(fields, "confirm", review.button("confirm"))...).is(200, `!id="check"`)
	return review
}

func TestTheFormBooksStepsWavesGatesAndAStrategy(t *testing.T) {
	f, v := startPages(t)
	got(f.gates.CreateGate(f.ctx, &v1.CreateGateRequest{
		GateId: "g", Gate: parse(f, &v1.Gate{}, `"webhook": {"url": "http://127.0.0.1:1/"}`),
	}))(f)
	steps := simpleBooking("steps", "2", "steps[0].name", "first", "steps[1].name", "second")
	v.submit(v.get("/book"), "/book", append(steps, "remove", "steps[0]")...).
		is(200, `name="steps[0].name" value="second"`, "!steps[1]", `!id="problem"`)
	v.submit(v.get("/book"), "/book", append(steps, "add", "steps")...).is(200, `name="steps[2].name" value=""`)

	v.checkAndBook(simpleBooking(
		"action", "manual", "maxUnavailable", "2", "gates", "g", "strategy", "blueGreen", "strategy.maxSurge", "3",
		"strategy.provision", "manual", "strategy.retire", "manual", "strategy.poolSoak", "1h",
		"steps", "1", "steps[0].phase", "BEFORE_DRAIN", "steps[0].action", "manual", "steps[0].name", "Look",
		"steps[0].parameters", "a=b", "waves", "1", "waves[0].clusterSelector", "env=prod", "waves[0].soak", "1d",
		"waves[0].gates", "g", "waves[0].requireApproval", "yes",
	)...)
	w := got(f.windows.ListWindows(f.ctx, &v1.ListWindowsRequest{}))(f).GetWindows()[0]
	have := &v1.Window{
		Action: w.GetAction(), MaxUnavailable: w.GetMaxUnavailable(), Gates: w.GetGates(), Steps: w.GetSteps(),
		Waves: w.GetWaves(), Strategy: w.GetStrategy(),
	}
	if want := parse(f, &v1.Window{}, `"maxUnavailable": "2", "gates": ["g"],
		"steps": [{"phase": "BEFORE_DRAIN", "action": "manual", "name": "Look", "parameters": {"a": "b"}}],
		"waves": [{"clusterSelector": "env=prod", "soak": "86400s", "gates": ["g"], "requireApproval": true}],
		"strategy": {"blueGreen": {"provision": "manual", "retire": "manual", "poolSoak": "3600s"}}`,
	); !proto.Equal(have, want) {
		t.Errorf("booked %v, want %v", have, want)
	}

	// The form's usual 1 must not retire a node ahead of its successor.
	v.checkAndBook(simpleBooking("title", "Surge", "maxUnavailable", "1", "strategy", "surge",
		"strategy.provision", "manual", "strategy.retire", "manual")...)
	surges := got(f.windows.ListWindows(f.ctx, &v1.ListWindowsRequest{Filter: `title = "Surge"`}))(f)
	f.equal(surges.GetWindows()[0].GetMaxUnavailable(), "0")
}

func TestTheFormBooksASchedule(t *testing.T) {
	f, v := startPages(t)
	form := v.get(bookInTokyo)
	for second, repeat := range map[string][]string{
		"Wed 13 Jan 2055, 10:00 JST": {"repeat", "FREQ=DAILY"},
		"Tue 26 Jan 2055, 10:00 JST": {"repeat", "FREQ=WEEKLY;INTERVAL=2"},
		"Tue 9 Feb 2055, 10:00 JST":  {"repeat", "monthly"},
		"Fri 22 Jan 2055, 21:00 JST": {"repeat", "rule", "rule", "0 21 * * FRI"},
	} {
		v.submit(form, bookInTokyo, simpleBooking(repeat...)...).says(200, "JST\n"+second, "Book the schedule")
	}
	v.submit(form, bookInTokyo, simpleBooking("repeat", "FREQ=DAILY", "endTime", "")...).says(400, "Check “End”")
	local := func(d time.Duration) string { return time.Now().UTC().Add(d).Format("2006-01-02T15:04") }
	open := simpleBooking("repeat", "FREQ=DAILY", "startTime", local(-time.Minute), "endTime", local(4*time.Hour))
	v.submit(form, "/book?tz=UTC", open...).says(200, "Work begins at once")

	weekly := simpleBooking("repeat", "FREQ=WEEKLY")
	review := v.checkAndBook(weekly...)
	v.submit(review, bookInTokyo, append(weekly, "title", "Edited")...).
		says(200, "The schedule “Kernel” already exists")
	f.equal(f.eventTypes(`type = "schedule.*" OR type = "window.*"`), "schedule.created")
	v.get("/?view=agenda&date=2055-01-18&tz=Asia/Tokyo").says(200, "Kernel", "10:00", "– 14:00")
}

func TestAnEditedFormSaysThatItsWindowExists(t *testing.T) {
	f, v := startPages(t)
	review := v.checkAndBook(simpleBooking()...)
	edited := simpleBooking("title", "Second")
	told := v.submit(review, bookInTokyo, edited...).says(200, "The window “Kernel” already exists", "!Book the window")
	review = v.submit(told, bookInTokyo, edited...).says(200, "It overlaps the window “Kernel”")
	v.submit(review, bookInTokyo, append(edited, "confirm", review.button("confirm"))...).is(200, "<h1>Second</h1>")
	f.equal(f.eventTypes(`type = "window.*"`), "window.created window.created")
}

func TestOverlapsAreOnlyOfWindowsThatMayShareANode(t *testing.T) {
	f, _ := startPages(t)
	for _, pool := range []string{"gpu", "work"} {
		got(f.book(pool, `"clusters": ["east"], "nodeSelector": "pool=`+pool+`"`+in2055))(f)
	}
	// The first warning is that east does not answer.
	f.equal(len(got(f.book("same", `"clusters": ["east"], "nodeSelector": "pool=gpu"`+in2055))(f).GetWarnings()), 1+1)
	f.equal(len(got(f.book("all", allOfEast+in2055))(f).GetWarnings()), 1+3)
}
