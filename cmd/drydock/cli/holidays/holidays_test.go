package holidays

import (
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
)

// calendar takes events whose lines are separated by " | ".
func calendar(events ...string) []byte {
	text := "BEGIN:VCALENDAR | VERSION:2.0"
	for _, event := range events {
		text += " | BEGIN:VEVENT | SUMMARY:Closed | " + event + " | END:VEVENT"
	}
	return []byte(strings.ReplaceAll(text+" | END:VCALENDAR | ", " | ", "\r\n"))
}

func TestEventsFreezeWhatTheirCalendarShows(t *testing.T) {
	berlin, _ := timetext.LoadZone("Europe/Berlin")
	const windows = `TZID="Pacific Standard Time"`
	for _, c := range []struct {
		name, want string
		events     []string
	}{
		{"a day", "12-24 00:00 24h", []string{"DTSTART;VALUE=DATE:20271224"}},
		{"a day that ends on itself", "12-24 00:00 24h", []string{"DTSTART:20271224 | DTEND:20271224"}},
		{"several days", "03-26 00:00 95h", []string{"DTSTART;VALUE=DATE:20270326 | DTEND;VALUE=DATE:20270330"}},
		{"a duration", "03-28 00:00 23h", []string{"DTSTART;VALUE=DATE:20270328 | DURATION:P1D"}},
		{"UTC", "07-01 12:00 2h", []string{"DTSTART:20270701T100000Z | DTEND:20270701T120000Z"}},
		{"a path", "07-01 03:00 1h", []string{"DTSTART;TZID=/x.org/1/Asia/Tokyo:20270701T100000 | DURATION:PT1H"}},
		{"an old series", "05-01 00:00 24h", []string{"DTSTART;VALUE=DATE:19000501 | RRULE:FREQ=YEARLY"}},
		{"more dates", "01-06 00:00 24h, 03-28 00:00 23h", []string{"DTSTART:20270106 | RDATE:20270106,20270328"}},
		{"cancelled", "", []string{"DTSTART:20271224 | STATUS:CANCELLED"}},
		{"a shared UID", "01-01 00:00 24h, 01-06 00:00 24h", []string{
			"UID:a | DTSTART:20270101", "UID:a | DTSTART:20270106", "UID:a | DTSTART:20270106",
		}},
		{"a series with exceptions", "03-05 18:00 8h, 03-26 17:00 8h, 03-20 17:00 1h", []string{
			"UID:a | DTSTART;" + windows + ":20270305T090000 | DTEND;" + windows + ":20270305T170000 | " +
				"RRULE:FREQ=WEEKLY;UNTIL=20270402T160000Z;BYDAY=FR | EXDATE:20270312T170000Z",
			"UID:a | RECURRENCE-ID;" + windows + ":20270319T090000 | DTSTART:20270320T160000Z | DURATION:PT1H",
			"UID:a | RECURRENCE-ID;" + windows + ":20270402T090000 | DTSTART:20270402T160000Z | STATUS:CANCELLED",
		}},
	} {
		all, err := Read(calendar(c.events...), berlin)
		var got []string
		for _, h := range all {
			if h.Normalize(time.Time{}); h.StartTime.Year() < 1971 {
				t.Errorf("%s starts at %v", c.name, h.StartTime)
			}
			year := time.Date(2027, time.January, 1, 0, 0, 0, 0, berlin)
			for p := range h.Periods(recurrence.Interval{Start: year, End: year.AddDate(1, 0, 0)}) {
				if h.Void == "" {
					length := strings.TrimSuffix(p.Duration().String(), "0m0s")
					got = append(got, p.Start.In(berlin).Format("01-02 15:04 ")+length)
				}
			}
		}
		if err != nil || strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, %v, want %s", c.name, got, err, c.want)
		}
	}
}

// Outlook writes the exceptions and the end of a series of whole days as midnights of the organiser's, or of UTC.
func TestWholeDaysAreTheSameInEveryZone(t *testing.T) {
	const days, midnight = "UID:a | DTSTART;VALUE=DATE:20271224 | RRULE:FREQ=DAILY;", `;TZID="W. Europe Standard Time":`
	for _, c := range []struct {
		want   string
		events []string
	}{
		{"24 26", []string{days + "COUNT=3 | EXDATE" + midnight + "20271225T000000"}},
		{"24 26", []string{days + "COUNT=3 | EXDATE:20271225T000000Z"}},
		{"24 26 28", []string{
			days + "COUNT=3", "UID:a | RECURRENCE-ID" + midnight + "20271225T000000 | DTSTART;VALUE=DATE:20271228",
		}},
		{"24 25 26", []string{days + "UNTIL=20271226T000000Z"}},
		{"24 25 26", []string{days + "UNTIL=20271225T230000Z"}},
		{"24 26 25", []string{days + "COUNT=3 | EXDATE:20271225", "UID:a | DTSTART;VALUE=DATE:20271225"}},
	} {
		for _, name := range []string{"America/New_York", "Europe/London", "Europe/Berlin", "Asia/Tokyo"} {
			zone, _ := timetext.LoadZone(name)
			all, err := Read(calendar(c.events...), zone)
			var got []string
			for _, h := range all {
				h.Normalize(time.Time{})
				for p := range h.Periods(recurrence.Interval{Start: h.StartTime, End: h.StartTime.AddDate(1, 0, 0)}) {
					if h.Void == "" {
						got = append(got, p.Start.In(zone).Format("02"))
					}
				}
			}
			if err != nil || strings.Join(got, " ") != c.want {
				t.Errorf("%q in %s: got %q, %v, want %s", c.events, name, got, err, c.want)
			}
		}
	}
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	whole := calendar("DTSTART:20271224T000000Z")
	for want, text := range map[string][]byte{
		"--time-zone":      calendar("DTSTART;VALUE=DATE:20271224"),
		`"Custom Zone"`:    calendar("DTSTART;TZID=Custom Zone:20271224T000000"),
		`"24.12.2027"`:     calendar("DTSTART:24.12.2027"),
		"needs one DTSTAR": calendar("UID:a"),
		"RANGE":            calendar("DTSTART:20271224T000000Z | RECURRENCE-ID;RANGE=THISANDFUTURE:20271224T000000Z"),
		"no events":        calendar(),
		"cut short":        whole[:len(whole)-20],
		"not an iCalendar": []byte("<html>Sign in</html>"),
	} {
		if _, err := Read(text, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestLineEndsMakeNoDifference(t *testing.T) {
	clean := strings.Replace(string(calendar("DTSTART:20271224")), "Closed", "Closed \r\n all day", 1)
	for _, text := range []string{
		clean, strings.ReplaceAll(clean, "\r\n", "\r"), strings.ReplaceAll(clean, "\r\nD", "  \r\n\r\nD"),
		strings.Replace(clean, "\r\n", " \t\n", 2),
	} {
		if all, err := Read([]byte(text), time.UTC); err != nil || all[0].Title != "Closed all day" {
			t.Errorf("%q: got %v, %v", text, all, err)
		}
	}
}
