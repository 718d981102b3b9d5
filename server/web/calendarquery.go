package web

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/web/timeline"
)

const (
	agendaDays = 14
	// The agenda gives each entry a whole row, and so takes fewer of each kind.
	agendaLimit = 2000
	viewLimit   = 10_000
)

// view is one way to see the calendar.
type view struct {
	name, label, key string
	// months and days are one step forward.
	months, days int
}

var views = []view{
	{"day", "Day", "d", 0, 1}, {"week", "Week", "w", 0, 7}, {"month", "Month", "m", 1, 0},
	{"grid", "Grid", "g", 1, 0}, {"agenda", "Agenda", "a", 0, agendaDays},
}

// layers are what the address can hide, by its words for them.
var layers = []option{{"recurring", "Recurring"}, {"hours", "Permitted hours"}, {"freezes", "Freezes"}}

var filterNames = []string{"cluster", "selector", "q", "state", "hide"}

// calendarQuery is all that the calendar's address says.
type calendarQuery struct {
	view     view
	date     timeline.Date
	clusters []string
	selector string
	search   string
	state    v1.Window_State
	hidden   []string
}

func (c clock) calendarQuery(query url.Values) (q calendarQuery, err error) {
	value := func(name string) string { return strings.TrimSpace(query.Get(name)) }
	q = calendarQuery{
		date: c.today(), clusters: filled(query["cluster"]), selector: value("selector"),
		search: value("q"), hidden: filled(query["hide"]),
	}
	at := slices.IndexFunc(views, func(known view) bool { return known.name == cmp.Or(value("view"), "week") })
	if at < 0 {
		return q, notOneOf("view", value("view"), "day, week, month, grid or agenda")
	}
	q.view = views[at]
	if text := value("date"); text != "" {
		q.date.Time, err = time.Parse(time.DateOnly, text)
		if err != nil || q.date.Year() < 1971 || q.date.Year() > 9000 {
			return q, notOneOf("date", text, "a date such as "+c.today().String())
		}
	}
	if text := value("state"); text != "" {
		if q.state = v1.Window_State(v1.Window_State_value[strings.ToUpper(text)]); q.state == 0 {
			return q, notOneOf("state", text, "a window's state, such as RUNNING")
		}
	}
	for _, text := range q.hidden {
		if !slices.ContainsFunc(layers, func(o option) bool { return o.value == text }) {
			return q, notOneOf("hide", text, "recurring, hours or freezes")
		}
	}
	return q, nil
}

func notOneOf(field, value, expected string) error {
	return invalid(field, fmt.Errorf("%q is not %s", maintenance.Shorten(value, 100), expected))
}

func (q *calendarQuery) onTimeline() bool { return q.view.name != "grid" && q.view.name != "agenda" }

func (q *calendarQuery) period(zone *time.Location) timeline.Period {
	switch q.view.name {
	case "week":
		// Last night and the days ahead matter on any day, which a week from Monday would not show on a Friday.
		return timeline.NewPeriod(q.date.Plus(0, -1), q.date.Plus(0, 6), zone)
	case "month":
		return timeline.NewPeriod(q.date.First(), q.date.First().Plus(1, 0), zone)
	case "grid":
		return timeline.NewPeriod(q.date.First().Monday(), q.date.First().Plus(1, 6).Monday(), zone)
	default:
		return timeline.NewPeriod(q.date, q.date.Plus(0, q.view.days), zone)
	}
}

func (q *calendarQuery) step(n int) timeline.Date {
	if q.view.months > 0 {
		return q.date.First().Plus(n, 0)
	}
	return q.date.Plus(0, n*q.view.days)
}

func (q *calendarQuery) heading() string {
	p := q.period(time.UTC)
	switch last := p.Until.Plus(0, -1); {
	case q.view.months > 0:
		return q.date.Format("January 2006")
	case q.view.days == 1:
		return q.date.Format("Monday 2 January 2006")
	case last.Month() == p.From.Month():
		return p.From.Format("2") + " – " + last.Format("2 January 2006")
	default:
		return p.From.Format("2 Jan") + " – " + last.Format("2 Jan 2006")
	}
}

func (q *calendarQuery) shows(layer string) bool { return !slices.Contains(q.hidden, layer) }

func (q *calendarQuery) request(start, end time.Time, hours bool) *v1.GetCalendarRequest {
	req := &v1.GetCalendarRequest{
		StartTime: stampOf(start), EndTime: stampOf(end), Clusters: q.clusters, ClusterSelector: q.selector,
		Kinds: []v1.CalendarEntry_Kind{v1.CalendarEntry_WINDOW}, Limit: viewLimit,
	}
	if q.view.name == "agenda" {
		req.Limit = agendaLimit
	}
	for kind, wanted := range map[v1.CalendarEntry_Kind]bool{
		v1.CalendarEntry_OCCURRENCE: q.shows("recurring"), v1.CalendarEntry_EXCLUSION: q.shows("freezes"),
		v1.CalendarEntry_HOURS: hours && q.shows("hours"),
	} {
		if wanted {
			req.Kinds = append(req.Kinds, kind)
		}
	}
	return req
}

// admits reports whether the filters leave a cluster in.
func (q *calendarQuery) admits(cluster *v1.Cluster) bool {
	return (len(q.clusters) == 0 || slices.Contains(q.clusters, idOf(cluster.GetName()))) &&
		maintenance.Selector(q.selector).Matches(labels.Set(cluster.GetLabels()))
}

// searches reports whether the query picks among entries, and not only among clusters.
func (q *calendarQuery) searches() bool { return q.search != "" || q.state != 0 }

// keeps leaves hours and freezes in, since they explain the windows that are found.
func (q *calendarQuery) keeps(e *v1.CalendarEntry) bool {
	return !q.searches() || !isWork(e) || q.finds(e)
}

func (q *calendarQuery) finds(e *v1.CalendarEntry) bool {
	text := strings.ToLower(e.GetTitle() + "\n" + e.GetTicket() + "\n" + idOf(e.GetName()))
	return (q.state == 0 || e.GetState() == q.state) && strings.Contains(text, strings.ToLower(q.search))
}

func isWork(e *v1.CalendarEntry) bool {
	return e.GetKind() == v1.CalendarEntry_WINDOW || e.GetKind() == v1.CalendarEntry_OCCURRENCE
}

// filters says in words what narrows the calendar.
func (q *calendarQuery) filters() (all []string) {
	for _, f := range [][2]string{
		{"Clusters: ", few(q.clusters)}, {"Labels: ", q.selector}, {"Search: ", q.search},
		{"State: ", windowLooks[q.state].label}, {"Hidden: ", few(q.hidden)},
	} {
		if f[1] != "" {
			all = append(all, f[0]+f[1])
		}
	}
	return all
}

func (v *visit) unfiltered() string {
	return v.linkWith("/", without(v.r.URL.Query(), filterNames...))
}
