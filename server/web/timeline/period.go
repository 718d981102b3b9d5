// Package timeline lays spans of time out along a line: the period that is shown, its columns, and
// the rows of a lane. It does no I/O.
package timeline

import (
	"strconv"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
)

// Whole is the length of the line, in the units of an Extent.
const Whole = 10_000

// Extent is a stretch of the line.
type Extent struct{ Start, Length int }

// End is where the stretch stops.
func (e Extent) End() int { return e.Start + e.Length }

// Scale maps time to the line in proportion, so that a day of 23 or 25 hours is as wide as it is long.
type Scale struct{ recurrence.Interval }

// At is the place of an instant, or the nearer end of the line.
func (s Scale) At(t time.Time) int {
	if s.Empty() {
		return 0
	}
	return int(min(1, max(0, t.Sub(s.Start).Seconds()/s.Duration().Seconds()))*Whole + 0.5)
}

// Of is the part of the line that a span covers.
func (s Scale) Of(start, end time.Time) Extent {
	return Extent{Start: s.At(start), Length: max(0, s.At(end)-s.At(start))}
}

// Path draws a set as an SVG path that is Whole wide and 1 high.
func (s Scale) Path(set recurrence.Set) string {
	var path []byte
	for _, span := range set {
		e := s.Of(span.Start, span.End)
		path = append(path, "M"+strconv.Itoa(e.Start)+" 0H"+strconv.Itoa(e.End())+"V1H"+strconv.Itoa(e.Start)+"z"...)
	}
	return string(path)
}

// Date is a day of the calendar in no zone, kept as its midnight in UTC, where all days are equally long.
type Date struct{ time.Time }

// DateOf is the day that clocks in the zone show at an instant.
func DateOf(t time.Time, zone *time.Location) Date {
	year, month, day := t.In(zone).Date()
	return Date{time.Date(year, month, day, 0, 0, 0, 0, time.UTC)}
}

// Plus is so many months and days later.
func (d Date) Plus(months, days int) Date { return Date{d.AddDate(0, months, days)} }

// Monday is the first day of the date's week.
func (d Date) Monday() Date { return d.Plus(0, -(int(d.Weekday())+6)%7) }

// First is the first day of the date's month.
func (d Date) First() Date { return d.Plus(0, 1-d.Day()) }

// Weekend reports whether it is a Saturday or a Sunday.
func (d Date) Weekend() bool { return d.Weekday() == time.Saturday || d.Weekday() == time.Sunday }

// Begins is the day's first instant in a zone, also where the clocks skip midnight.
func (d Date) Begins(zone *time.Location) time.Time { return timetext.Place(d.Time, zone) }

func (d Date) String() string { return d.Format(time.DateOnly) }

// Period is whole days in a zone, From one up to but not including another.
type Period struct {
	Scale
	From, Until Date
	Zone        *time.Location
}

// NewPeriod returns the days from one up to another.
func NewPeriod(from, until Date, zone *time.Location) Period {
	return Period{
		Scale: Scale{recurrence.Interval{Start: from.Begins(zone), End: until.Begins(zone)}},
		From:  from, Until: until, Zone: zone,
	}
}

// Column is one day or one hour of a period.
type Column struct {
	Extent
	recurrence.Interval
	Date Date
}

// Days returns a column for each day.
func (p Period) Days() (days []Column) {
	for date := p.From; date.Before(p.Until.Time); date = date.Plus(0, 1) {
		days = append(days, p.column(date.Begins(p.Zone), date.Plus(0, 1).Begins(p.Zone), date))
	}
	return days
}

// Hours returns a column for each hour that the clocks show: none for one that they skip, and two
// for one that they repeat.
func (p Period) Hours() (hours []Column) {
	for start := p.Start; start.Before(p.End); {
		// Some clocks move by half an hour.
		end := start.Add(time.Hour - time.Duration(start.In(p.Zone).Minute())*time.Minute)
		hours = append(hours, p.column(start, end, DateOf(start, p.Zone)))
		start = end
	}
	return hours
}

func (p Period) column(start, end time.Time, date Date) Column {
	return Column{Extent: p.Of(start, end), Interval: recurrence.Interval{Start: start, End: end}, Date: date}
}
