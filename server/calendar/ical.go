package calendar

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	ics "github.com/arran4/golang-ical"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// openEnded is the length shown for a window whose end is not known.
const openEnded = time.Hour

var summaryPrefix = map[maintenance.EntryKind]string{
	maintenance.HoursEntry: "Permitted hours: ", maintenance.ExclusionEntry: "Freeze: ",
}

// WriteICal writes entries as RFC 5545 events. The installation's ID keeps their UIDs apart from another's.
func WriteICal(w io.Writer, title, installation string, c *Calendar) error {
	calendar := ics.NewCalendarFor("Drydock")
	calendar.SetMethod(ics.MethodPublish)
	calendar.SetName(oneLine(cmp.Or(title, "Drydock")))
	calendar.SetXPublishedTTL("PT15M")
	for i := range c.Entries {
		for _, e := range byWave(&c.Entries[i]) {
			describe(calendar.AddEvent(e.UID+"@"+installation+".drydock"), e)
		}
	}
	// An event is the only thing that calendar programs show.
	for i, omission := range c.Omissions {
		event := calendar.AddEvent("omission." + strconv.Itoa(i) + "@" + installation + ".drydock")
		event.SetDtStampTime(time.Now())
		event.SetAllDayStartAt(omission.From)
		event.SetSummary("Not everything is shown: " + omission.Message)
		event.SetTimeTransparency(ics.TransparencyTransparent)
	}
	return calendar.SerializeTo(w, ics.WithNewLineWindows)
}

// byWave splits a window into its waves. The first keeps the window's UID. Clusters whose work will not fit keep its
// times.
func byWave(e *maintenance.Entry) (parts []*maintenance.Entry) {
	for number, wave := range e.ShownWaves {
		part := *e
		part.Title, part.Clusters = e.Title+" (wave "+strconv.Itoa(number)+")", wave.Clusters
		if part.StartTime, part.EndTime = wave.StartTime, wave.EndTime; len(parts) > 0 {
			part.UID += ".wave-" + strconv.Itoa(number)
		}
		parts = append(parts, &part)
	}
	rest := *e
	if len(parts) > 0 {
		rest.UID, rest.Clusters = e.UID+".rest", slices.DeleteFunc(slices.Clone(e.Clusters), func(id string) bool {
			has := func(part *maintenance.Entry) bool { return slices.Contains(part.Clusters, id) }
			return slices.ContainsFunc(parts, has)
		})
	}
	if len(parts) == 0 || len(rest.Clusters) > 0 && e.Forecast != nil && len(e.Forecast.Unfit) > 0 {
		parts = append(parts, &rest)
	}
	return parts
}

// endOf is the forecast's for a window that has no set end, if nothing about it is unknown.
func endOf(e *maintenance.Entry) time.Time {
	if f := e.Forecast; e.EndTime.IsZero() && f != nil && len(f.Unknowns)+len(f.Unfit) == 0 && !f.EndTime.IsZero() {
		return f.EndTime
	}
	return cmp.Or(e.EndTime, e.StartTime.Add(openEnded))
}

func describe(event *ics.VEvent, e *maintenance.Entry) {
	event.SetDtStampTime(e.UpdateTime)
	event.SetModifiedAt(e.UpdateTime)
	event.SetSequence(int(e.Version))
	event.SetStartAt(e.StartTime)
	// RFC 5545 wants an end later than the start, in whole seconds.
	if end := endOf(e); end.Unix() > e.StartTime.Unix() {
		event.SetEndAt(end)
	}
	event.SetSummary(summaryPrefix[e.Kind] + oneLine(e.Title))
	event.AddCategory(string(e.Kind))
	event.SetTimeTransparency(ics.TransparencyTransparent)
	switch {
	case e.State == maintenance.WindowCancelled || e.State == maintenance.WindowCancelling:
		event.SetStatus(ics.ObjectStatusCancelled)
	case e.State == maintenance.WindowPendingApproval || e.Kind == maintenance.OccurrenceEntry:
		event.SetStatus(ics.ObjectStatusTentative)
	default:
		event.SetStatus(ics.ObjectStatusConfirmed)
	}
	lines := []string{e.Name}
	for _, detail := range [][2]string{
		{"Clusters", strings.Join(e.Clusters, ", ")}, {"Nodes", e.NodeSelector}, {"Change", string(e.ChangeType)},
		{"State", string(e.State)}, {"Stops", string(e.Stops)},
		{"Workloads", strings.Join(e.Workloads, ", ")},
		{"Ticket", strings.TrimSpace(e.Ticket + " " + e.TicketURL)},
	} {
		if detail[1] != "" {
			lines = append(lines, detail[0]+": "+oneLine(detail[1]))
		}
	}
	if e.EndTime.IsZero() {
		lines = append(lines, "The window has no set end.")
	}
	if e.Forecast != nil {
		lines = append(lines, e.Forecast.Summary())
	}
	event.SetDescription(strings.Join(lines, "\n"))
}

// oneLine takes out control characters. The library escapes what iCalendar can, but passes a carriage
// return through, which some readers take for the end of a property.
func oneLine(text string) string {
	return maintenance.Printable(strings.Join(strings.FieldsFunc(text, unicode.IsControl), " "))
}
