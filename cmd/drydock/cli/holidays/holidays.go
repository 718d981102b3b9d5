// Package holidays reads the events of an iCalendar file as exclusions.
package holidays

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/timetext"
)

// Holiday is an event of the file, or one occurrence that departs from its event's rule.
type Holiday struct {
	// Exclusion has neither an ID nor a scope.
	maintenance.Exclusion
	// UID is the event's. Part tells apart the holidays that share one, and is empty for the event itself.
	UID, Part string
	// Void says why it freezes nothing, if that is so.
	Void string

	wholeDays bool
}

// lineEnd has the spaces that an editor may leave there, but not those before a fold, which are part of the text.
var lineEnd = regexp.MustCompile(`[ \t]*(?:\r\n|\r|\n)([^ \t\n])|\r\n?`)

// Read returns the holidays of a file, or all that is wrong with it. zone, which may be nil, is that of whole days and
// of times that have none.
func Read(text []byte, zone *time.Location) ([]*Holiday, error) {
	text = lineEnd.ReplaceAll(bytes.TrimSpace(text), []byte("\n$1"))
	if !bytes.HasPrefix(text, []byte("BEGIN:VCALENDAR")) {
		return nil, errors.New("this is not an iCalendar file, which begins with BEGIN:VCALENDAR")
	}
	if !bytes.HasSuffix(text, []byte("END:VCALENDAR")) {
		return nil, errors.New("the file is cut short, since it does not end with END:VCALENDAR")
	}
	calendar, err := ics.ParseCalendarWithOptions(bytes.NewReader(text),
		ics.WithUnknownPropertyHandler(ics.AcceptUnknownPropertyHandler))
	if err != nil {
		return nil, fmt.Errorf("the calendar cannot be read: %w", err)
	}
	var all []*Holiday
	var problems []error
	var changes []change
	for _, event := range calendar.Events() {
		found, replaced, err := readEvent(event, zone)
		if err != nil {
			problems = append(problems, fmt.Errorf("event %q: %w", titleOf(event), err))
			// Every other whole day would say the same.
			if errors.Is(err, errNoZone) {
				break
			}
		}
		all, changes = append(all, found...), append(changes, replaced...)
	}
	if len(all)+len(problems) == 0 {
		return nil, errors.New("the calendar has no events")
	}
	for _, c := range changes {
		c.apply(all)
	}
	return distinct(all), errors.Join(problems...)
}

func valueOf(event *ics.VEvent, name ics.ComponentProperty) string {
	if property := event.GetProperty(name); property != nil {
		return strings.TrimSpace(property.Value)
	}
	return ""
}

func titleOf(event *ics.VEvent) string {
	return maintenance.Shorten(strings.Join(strings.Fields(valueOf(event, ics.ComponentPropertySummary)), " "), 1000)
}

// change is an occurrence that another entry of the file moves or cancels.
type change struct {
	uid string
	at  moment
}

func (c change) apply(all []*Holiday) {
	for _, h := range all {
		zone, _ := timetext.LoadZone(h.TimeZone)
		at := c.at
		// Outlook names a whole day by its midnight in the organiser's zone, which need not be ours.
		at.wholeDay = at.wholeDay || h.wholeDays && at.wall.Equal(at.wall.Truncate(24*time.Hour))
		switch date := at.date(zone); {
		case h.UID != c.uid || strings.HasPrefix(h.Part, movedPart):
		case h.RRule != "":
			h.ExceptDates = append(h.ExceptDates, date)
		case h.StartTime.In(zone).Format(time.DateOnly) == date:
			h.Void = "is left out by its event"
		}
	}
}

const movedPart = "for-"

func readEvent(event *ics.VEvent, zone *time.Location) (found []*Holiday, changes []change, err error) {
	starts, err := moments(event, ics.ComponentPropertyDtStart, zone)
	if err != nil || len(starts) != 1 {
		return nil, nil, cmp.Or(err, errors.New("needs one DTSTART"))
	}
	start := starts[0]
	end, endErr := endOf(event, start)
	more, moreErr := moments(event, ics.ComponentPropertyRdate, start.zone)
	except, exceptErr := moments(event, ics.ComponentPropertyExdate, start.zone)
	replaced, replacedErr := moments(event, ics.ComponentPropertyRecurrenceId, start.zone)
	if err := cmp.Or(endErr, moreErr, exceptErr, replacedErr, unsupported(event)); err != nil {
		return nil, nil, err
	}
	h := &Holiday{Exclusion: maintenance.Exclusion{
		Title: titleOf(event), StartTime: start.instant(), EndTime: end, TimeZone: start.zone.String(),
		RRule: valueOf(event, ics.ComponentPropertyRrule),
	}}
	if h.wholeDays = start.wholeDay; h.wholeDays {
		h.RRule = withLastDay(h.RRule, start.zone)
	}
	h.UID = cmp.Or(valueOf(event, ics.ComponentPropertyUniqueId), h.Title+start.date(start.zone))
	switch {
	case strings.EqualFold(valueOf(event, ics.ComponentPropertyStatus), string(ics.ObjectStatusCancelled)):
		h.Void = "is cancelled"
	case end.Equal(h.StartTime):
		h.Void = "has no length"
	}
	if len(replaced) > 0 {
		h.Part, h.RRule = movedPart+replaced[0].wall.Format("20060102"), ""
	}
	for _, at := range replaced {
		changes = append(changes, change{h.UID, at})
	}
	found = append(found, h)
	for _, at := range more {
		extra := *h
		extra.Part, extra.RRule, extra.StartTime = at.wall.Format("20060102"), "", at.instant()
		if extra.EndTime = extra.StartTime.Add(end.Sub(h.StartTime)); at.wholeDay {
			extra.EndTime = at.plus(end.Sub(h.StartTime).Round(24 * time.Hour))
		}
		if !extra.StartTime.Equal(h.StartTime) {
			found = append(found, &extra)
		}
	}
	// Not among the changes, since another event may have been given the same UID.
	for _, at := range except {
		change{h.UID, at}.apply(found)
	}
	h.leaveThePast()
	return found, changes, nil
}

// untilMidnight may be a midnight somewhere, and is not the last minute or second of a day.
var untilMidnight = regexp.MustCompile(`UNTIL=\d{8}T\d\d(00|15|30|45)00Z`)

// withLastDay keeps the last of a series of whole days, whose UNTIL is its midnight in a zone ahead of ours.
func withLastDay(rule string, zone *time.Location) string {
	return untilMidnight.ReplaceAllStringFunc(rule, func(part string) string {
		until, err := time.Parse("UNTIL=20060102T150405Z", part)
		if last := until.Round(24 * time.Hour); err == nil && timetext.Place(last, zone).After(until) {
			return last.Format("UNTIL=20060102")
		}
		return part
	})
}

func endOf(event *ics.VEvent, start moment) (end time.Time, err error) {
	ends, err := moments(event, ics.ComponentPropertyDtEnd, start.zone)
	switch length := valueOf(event, ics.ComponentPropertyDuration); {
	case err != nil:
		return end, err
	case len(ends) > 0:
		end = ends[0].instant()
	case length != "":
		d, err := timetext.ParseDuration(strings.TrimPrefix(length, "+"))
		if err != nil {
			return end, fmt.Errorf("DURATION %w", err)
		}
		end = start.plus(d)
	default:
		end = start.instant()
	}
	// Some sites end a single day on that same day.
	if start.wholeDay && end.Equal(start.instant()) {
		end = start.plus(24 * time.Hour)
	}
	return end, nil
}

func unsupported(event *ics.VEvent) error {
	replaced := event.GetProperty(ics.ComponentPropertyRecurrenceId)
	switch {
	case len(event.GetProperties(ics.ComponentPropertyRrule)) > 1 || valueOf(event, ics.ComponentPropertyExrule) != "":
		return errors.New("has an EXRULE or a second RRULE; make an event for each rule")
	case replaced != nil && len(replaced.ICalParameters["RANGE"]) > 0:
		return errors.New("changes all later occurrences with RANGE; end the series there, and begin another")
	default:
		return nil
	}
}

// leaveThePast moves the first period of a series that begins before any time that the service takes.
func (h *Holiday) leaveThePast() {
	earliest := time.Date(1971, time.January, 1, 0, 0, 0, 0, time.UTC)
	if h.StartTime.Before(earliest) && h.RRule != "" && !strings.Contains(strings.ToUpper(h.RRule), "COUNT") {
		if period, found := h.PeriodAfter(earliest); found && period.Start.After(h.StartTime) {
			h.StartTime, h.EndTime = period.Start, period.End
		}
	}
}

// distinct drops repeats, and tells apart the events to which a site has given one UID.
func distinct(all []*Holiday) (kept []*Holiday) {
	sharing := map[[2]string]int{}
	for _, h := range all {
		sharing[[2]string{h.UID, h.Part}]++
	}
	seen := map[string]bool{}
	for _, h := range all {
		if sharing[[2]string{h.UID, h.Part}] > 1 {
			h.Part += h.StartTime.Format("20060102150405") + h.EndTime.Format("20060102150405") + h.RRule
		}
		if key := h.UID + "\n" + h.Part + "\n" + h.Void; !seen[key] {
			kept, seen[key] = append(kept, h), true
		}
	}
	return kept
}
