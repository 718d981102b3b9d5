package web

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/drydock-k8s/drydock/internal/recurrence"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/web/timeline"
)

const (
	outlookDays    = 7
	outlookItems   = 5
	omissionsShown = 3
	// clockSlack allows for a database whose "now", until which work under way lasts, is behind this replica's.
	clockSlack = time.Minute
)

// calendar is what its page shows.
type calendar struct {
	calendarQuery
	timeline.Period
	clusters []*v1.Cluster
	policies []*v1.Policy
	entries  []*v1.CalendarEntry
	// omissions say what entries lacks.
	omissions []string
	// outlook is the days from now on, whatever period is shown.
	outlook []*v1.CalendarEntry
	// refusal is the API's answer to a filter, which is shown beside the form that can mend it.
	refusal error
}

func calendarPage(v *visit) (page, error) {
	q, err := v.calendarQuery(v.r.Form)
	if err != nil {
		return page{}, err
	}
	c := &calendar{calendarQuery: q, Period: q.period(v.zone)}
	var group errgroup.Group
	read := func(req *v1.GetCalendarRequest) (entries []*v1.CalendarEntry, omissions []string, err error) {
		reply, err := v.api.calendar.GetCalendar(v.ctx, req)
		return slices.DeleteFunc(reply.GetEntries(), func(e *v1.CalendarEntry) bool {
			return !q.keeps(e)
		}), reply.GetWarnings(), err
	}
	group.Go(func() (err error) {
		c.entries, c.omissions, err = read(q.request(c.Start, c.End, q.onTimeline()))
		return err
	})
	group.Go(func() (err error) { c.clusters, err = v.api.allClusters(v.ctx); return err })
	group.Go(func() (err error) { v.inbox, err = v.readInbox(); return err })
	if q.onTimeline() {
		group.Go(func() (err error) {
			c.outlook, _, err = read(q.request(v.now.Add(-clockSlack), v.now.AddDate(0, 0, outlookDays), false))
			return err
		})
		group.Go(func() (err error) { c.policies, err = v.api.allPolicies(v.ctx); return err })
	}
	var schedules []*v1.Schedule
	if q.shows("recurring") {
		group.Go(func() (err error) { schedules, err = v.api.allSchedules(v.ctx); return err })
	}
	if err = group.Wait(); err == nil {
		c.entries = v.byWave(c.entries, c.Interval)
		c.addSkipped(schedules)
	}
	if code := status.Code(err); code == codes.InvalidArgument || code == codes.NotFound {
		c.refusal, err = err, nil
	}
	return page{title: q.heading(), section: "Calendar", live: true, refusal: c.refusal, body: calendarView(v, c)}, err
}

// endOf gives a window without an end the time of its forecast, or an hour. One that overruns lasts until now.
func (c clock) endOf(e *v1.CalendarEntry) time.Time {
	if e.GetOverrun() {
		return c.now
	}
	if e.GetEndTime() != nil {
		return timeOf(e.GetEndTime())
	}
	end := timeOf(e.GetForecast().GetEndTime())
	if end.IsZero() || len(e.GetForecast().GetUnknowns()) > 0 {
		end = recurrence.Later(end, timeOf(e.GetStartTime()).Add(time.Hour))
	}
	return recurrence.Later(c.now, end)
}

func (c clock) spanOf(e timed) string {
	return c.span(timeOf(e.GetStartTime()), timeOf(e.GetEndTime()))
}

// describe is all of an entry in words, for a screen reader and for the tooltip.
func (c clock) describe(e *v1.CalendarEntry) string {
	var overrun string
	if e.GetOverrun() {
		overrun = "past its end"
	} else if len(e.GetForecast().GetUnfit()) > 0 {
		overrun = leftOver(e.GetForecast())
	}
	return joined(e.GetTitle(), entryLook(e).label, c.spanOf(e), overrun, e.GetTicket(), limitsOf(e))
}

// captionOf is an entry's title, with what it would be wrong to assume from its place on the calendar.
func captionOf(e *v1.CalendarEntry) string {
	switch {
	case e.GetOverrun():
		return joined(e.GetTitle(), "past its end")
	case len(e.GetForecast().GetUnfit()) > 0:
		return joined(e.GetTitle(), "will not finish")
	case skipped(e):
		return joined(e.GetTitle(), "skipped")
	case partialFreeze(e):
		return joined(e.GetTitle(), limitsOf(e))
	default:
		return e.GetTitle()
	}
}

// limitsOf names the nodes and the changes that an entry is narrowed to.
func limitsOf(e *v1.CalendarEntry) string {
	if e.GetScope() > v1.Exclusion_ALL {
		return joined(e.GetNodeSelector(), strings.ToLower(freezeScopes[e.GetScope()]))
	}
	return e.GetNodeSelector()
}

func partialFreeze(e *v1.CalendarEntry) bool {
	return e.GetKind() == v1.CalendarEntry_EXCLUSION && limitsOf(e) != ""
}

func fullFreeze(e *v1.CalendarEntry) bool {
	return e.GetKind() == v1.CalendarEntry_EXCLUSION && limitsOf(e) == ""
}

func (v *visit) linkToEntry(e *v1.CalendarEntry) string {
	switch e.GetKind() {
	case v1.CalendarEntry_OCCURRENCE:
		return v.link("/"+e.GetName(), "at", unix(timeOf(e.GetStartTime())))
	case v1.CalendarEntry_WINDOW:
		return v.linkFromCalendar(e.GetName())
	default:
		return v.linkTo(e.GetName())
	}
}

func opensInDialog(e *v1.CalendarEntry) bool { return e.GetKind() != v1.CalendarEntry_WINDOW }

func (c *calendar) underWay(v *visit) (windows []*v1.Window) {
	shown := map[string]bool{}
	for _, e := range slices.Concat(c.outlook, c.entries) {
		shown[e.GetName()] = true
	}
	for _, w := range v.inbox.windows {
		if w.GetBeginTime() != nil && (len(c.filters()) == 0 || shown[w.GetName()]) {
			windows = append(windows, w)
		}
	}
	return windows
}

func (c *calendar) comingUp(v *visit) (entries []*v1.CalendarEntry) {
	for _, e := range c.outlook {
		waiting := e.GetState() == v1.Window_PLANNED || timeOf(e.GetStartTime()).After(v.now) && !final(e.GetState())
		if waiting && len(entries) < outlookItems {
			entries = append(entries, e)
		}
	}
	return entries
}

// legend has the common states always, and the others where they are shown.
func (c *calendar) legend() (looks []look) {
	shown := map[v1.Window_State]bool{
		v1.Window_PLANNED: true, v1.Window_RUNNING: true, v1.Window_SUCCEEDED: true, v1.Window_FAILED: true,
	}
	for _, e := range c.entries {
		shown[e.GetState()] = shown[e.GetState()] || !skipped(e)
	}
	for _, state := range windowStates {
		if shown[state] {
			looks = append(looks, windowLooks[state])
		}
	}
	if looks = append(looks, occurrenceLook); slices.ContainsFunc(c.entries, skipped) {
		return append(looks, skippedLook)
	}
	return looks
}
