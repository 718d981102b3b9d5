package integration_test

import (
	"github.com/chromedp/chromedp/kb"
)

// openBooking fills in the simple case, on a day of the calendar.
func (s *calendarScene) openBooking(day, title string) *tab {
	b := s.tab()
	b.open("/?view=day&tz=Asia/Tokyo&date=" + day)
	b.click("#book")
	b.fill("title", title, "nodeSelector", s.Selector, "action", "hook",
		"startTime", day+"T10:00", "endTime", day+"T14:00")
	return b
}

func (s *calendarScene) keepsEdits() {
	b := s.openBooking("2037-07-01", "Slow")
	b.holdAnswer()
	b.click("#check")
	b.run(`$("dialog [name=ticket]").focus()`)
	b.press("CHG1")
	b.run("deliver()")
	b.sees("#review", "4 nodes")
	b.press("2")
	b.await(`$("dialog [name=ticket]").value === "CHG12"`)
	b.shows("dialog #confirm", false)

	b.press(kb.Enter)
	b.shows("dialog #confirm", true)
	b.holdAnswer()
	b.click("dialog #confirm")
	b.run("lose()")
	b.sees("dialog #problem", "did not answer")
	b.fill("title", "Slow, edited")
	b.click("#check")
	b.sees("dialog #booked", "The window “Slow” already exists")
	b.click("dialog #booked a")
	b.sees("#details", "CHG12")
}

func (s *calendarScene) booksARollout() {
	s.server.Post("/v1/gates?gateId=green", object{"webhook": object{"url": s.NewReceiver().URL}})
	b := s.openBooking("2037-07-08", "Rollout")
	b.shows("dialog :is([name=repeat], [name=gates], [name=strategy], #add-steps, #add-waves)", false)
	b.click("#more")
	b.click("dialog [name=gates]")
	b.shows(`dialog [name="strategy.provision"]`, false)
	b.fill("strategy", "surge", "strategy.provision", "hook", "strategy.retire", "hook")
	b.shows(`dialog [name="strategy.maxSurge"]`, true)
	b.shows("dialog :is([name=action], [name=maxUnavailable])", false)
	b.click("#add-steps")
	b.await(`document.activeElement.id === "steps[0]"`)
	b.fill("steps[0].phase", "AFTER_VERIFY", "steps[0].action", "hook")
	b.click("#add-waves")
	b.fill("waves[0].soak", "2h")
	b.click(`dialog [name="waves[0].clusters"]`)
	b.click("#check")
	b.click("dialog #confirm")
	b.sees("#details", "Replace, by surge", "After verify: hook", "green")
	b.sees("#waves", "soaks 2 h")
	b.click(".back")
	b.sees("h1", "Wednesday 8 July 2037")

	b = s.openBooking("2037-07-15", "Weekly")
	b.fill("repeat", "FREQ=WEEKLY")
	b.click("#check")
	b.sees("#review", "Wed 22 Jul 2037, 10:00 JST", "4 nodes")
	b.click("dialog #confirm")
	b.sees(".bar.outline", "Weekly")
	b.click(".bar.outline")
	b.click("dialog #delete")
	b.lacks(".bar.outline")
}

func (s *calendarScene) warnsOfAnIdleFreeze() {
	b := s.tab()
	b.open("/?view=day&date=2037-09-09&tz=UTC")
	b.click("#add-freeze")
	b.fill("title", "Typo", "startTime", "2037-09-09T00:00", "endTime", "2037-09-10T00:00", "nodeSelector", "pool=wrk")
	b.click("dialog [name=clusters]")
	b.click("dialog #confirm")
	b.sees("dialog .notice", `“Node labels” "pool=wrk" matches no node in `+s.Cluster.Name)
	b.click("dialog #done")
	b.sees(".bar.partial", "Typo · pool=wrk")
	b.lacks(".track .hatch")

	freeze := "/v1/" + s.server.Get("/v1/exclusions").Get(`exclusions.#(title=="Typo").name`).String()
	for selector, want := range map[string]int64{s.Selector: 0, "pool=wrko": 1} {
		if got := s.server.Patch(freeze, object{"nodeSelector": selector}); got.Get("warnings.#").Int() != want {
			s.t.Errorf("the selector %s has the warnings %s, want %d", selector, got.Get("warnings"), want)
		}
	}
}
