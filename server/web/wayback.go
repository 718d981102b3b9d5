package web

import (
	"cmp"
	"net/url"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/server/web/timeline"
)

// fromParameter has the query of the calendar from which a window's page was opened.
const fromParameter = "from"

type timed interface {
	GetStartTime() *timestamppb.Timestamp
	GetEndTime() *timestamppb.Timestamp
}

// linkFromCalendar is for the calendar's own page.
func (v *visit) linkFromCalendar(window string) string {
	return v.linkToWindow(window, v.r.URL.Query())
}

func (v *visit) linkToWindow(name string, calendar url.Values) string {
	// Even the plainest view has to differ from none.
	calendar.Set("view", cmp.Or(calendar.Get("view"), "week"))
	return v.link("/"+name, fromParameter, without(calendar, "tz").Encode())
}

// backToCalendar leads to the view that the window was opened from, or else to its week.
func (v *visit) backToCalendar(w timed) string {
	if from, err := url.ParseQuery(v.value(fromParameter)); err == nil && len(from) > 0 {
		return v.linkWith("/", from)
	}
	return v.linkWith("/", v.viewOf(w))
}

// viewOf is the query of the calendar from which a form was opened. Its date changes only if it would
// not show what the form has added.
func (v *visit) viewOf(added timed) url.Values {
	query := url.Values{}
	if next, err := url.Parse(v.value("next")); err == nil && next.Path == "/" {
		query = without(next.Query())
	}
	q, err := v.calendarQuery(query)
	if err != nil {
		clear(query)
	}
	start, end := timeOf(added.GetStartTime()), timeOf(added.GetEndTime())
	if p := q.period(v.zone); err != nil || !start.Before(p.End) || start.Before(p.Start) && !end.After(p.Start) {
		query.Set("date", timeline.DateOf(start, v.zone).String())
	}
	return query
}
