package holidays

import (
	"errors"
	"fmt"
	"strings"
	"time"

	ics "github.com/arran4/golang-ical"

	"github.com/drydock-k8s/drydock/internal/timetext"
)

var errNoZone = errors.New("is in no zone; say with --time-zone where the days begin, such as Europe/Berlin")

// moment is a date or a time of a calendar, as the clock shows it. The library's own would put a date into this
// machine's zone.
type moment struct {
	wall     time.Time
	zone     *time.Location
	wholeDay bool
}

func (m moment) instant() time.Time { return timetext.Place(m.wall, m.zone) }

// plus counts whole days by the clock, and the rest as elapsed time, as RFC 5545 does.
func (m moment) plus(d time.Duration) time.Time {
	days := d.Truncate(24 * time.Hour)
	return timetext.Place(m.wall.Add(days), m.zone).Add(d - days)
}

// date is the day on which the moment falls in a zone.
func (m moment) date(zone *time.Location) string {
	if m.wholeDay {
		return m.wall.Format(time.DateOnly)
	}
	return m.instant().In(zone).Format(time.DateOnly)
}

// moments reads every value of a property. zone, which may be nil, serves those that have none.
func moments(event *ics.VEvent, name ics.ComponentProperty, zone *time.Location) (all []moment, err error) {
	for _, property := range event.GetProperties(name) {
		for text := range strings.SplitSeq(property.Value, ",") {
			m, err := readMoment(strings.TrimSpace(text), strings.Join(property.ICalParameters["TZID"], ","), zone)
			if err != nil {
				return nil, fmt.Errorf("%s %q %w", name, timetext.Shorten(text), err)
			}
			all = append(all, m)
		}
	}
	return all, nil
}

func readMoment(text, zoneID string, zone *time.Location) (m moment, err error) {
	text, inUTC := strings.CutSuffix(text, "Z")
	layout := "20060102T150405"
	if m.wholeDay = !strings.Contains(text, "T"); m.wholeDay {
		layout = "20060102"
	}
	if m.wall, err = time.Parse(layout, text); err != nil {
		return m, errors.New("is not a date such as 20271224, or a time such as 20271224T180000")
	}
	switch m.zone = zone; {
	case inUTC && !m.wholeDay:
		m.zone = time.UTC
	case zoneID != "" && (!m.wholeDay || zone == nil):
		if m.zone = zoneCalled(zoneID); m.zone == nil {
			return m, fmt.Errorf("is in the zone %q, which has no known name; "+
				"replace that in the file with one such as Europe/Berlin", timetext.Shorten(zoneID))
		}
	case zone == nil:
		return m, errNoZone
	}
	return m, nil
}

// zoneCalled takes a name of Windows or of IANA, also after a path such as /mozilla.org/20050126_1/.
func zoneCalled(name string) *time.Location {
	if zone := ics.WindowsTimezoneToIANA(name); zone != nil {
		return zone
	}
	for more := true; more && name != ""; _, name, more = strings.Cut(name, "/") {
		if zone, err := timetext.LoadZone(name); err == nil {
			return zone
		}
	}
	return nil
}
