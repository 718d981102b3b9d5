package maintenance

import (
	"cmp"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
)

const maxExceptDates = 1000

// endOfTime is later than any time that the API takes.
var endOfTime = time.Date(2300, time.January, 1, 0, 0, 0, 0, time.UTC)

// Exclusion is a freeze. Ask it for its Periods, since StartTime and EndTime are only those of the first.
type Exclusion struct {
	Meta  `json:"-"`
	Title string `json:"title,omitzero"`
	Scope
	StartTime time.Time      `json:"startTime"`
	EndTime   time.Time      `json:"endTime"`
	TimeZone  string         `json:"timeZone,omitzero"`
	Stops     ExclusionScope `json:"scope"`
	// RRule repeats the first period. ExceptDates are the days on which no period begins.
	RRule       string   `json:"rrule,omitzero"`
	ExceptDates []string `json:"exceptDates,omitempty"`
}

// Collection implements Definition.
func (*Exclusion) Collection() string { return "exclusions" }

// Normalize fills in the defaults, and turns references into plain IDs.
func (e *Exclusion) Normalize(now time.Time) {
	e.Clusters, e.TimeZone = IDsIn("clusters", e.Clusters), strings.TrimSpace(e.TimeZone)
	e.Stops, e.RRule = cmp.Or(e.Stops, ExcludeAll), strings.TrimSpace(e.RRule)
	if e.StartTime.IsZero() {
		e.StartTime = now
	}
	for i, text := range e.ExceptDates {
		if date, err := timetext.ParseDayStart(text, time.UTC); err == nil {
			e.ExceptDates[i] = date.Format(time.DateOnly)
		}
	}
	slices.Sort(e.ExceptDates)
	e.ExceptDates = slices.Compact(e.ExceptDates)
}

// Check refuses a normalized exclusion that is wrong whatever else exists.
func (e *Exclusion) Check() error {
	if _, err := timetext.LoadZone(e.TimeZone); err != nil {
		return InvalidField("timeZone", e.TimeZone, "is not an IANA time zone", "Europe/Berlin")
	}
	switch example := Stamp(e.StartTime.Add(7 * day)); {
	case e.EndTime.IsZero():
		return WrongField("endTime", "is required; for example "+example)
	case !e.EndTime.After(e.StartTime):
		return InvalidField("endTime", Stamp(e.EndTime), "is not after startTime, "+Stamp(e.StartTime), example)
	}
	return FirstError(e.checkRule(), e.Scope.Check(), CheckText("title", e.Title, 1000))
}

func (e *Exclusion) checkRule() error {
	switch {
	case e.RRule == "" && len(e.ExceptDates) > 0:
		return WrongField("exceptDates", "would have no effect without rrule")
	case e.RRule == "":
		return nil
	case len(e.ExceptDates) > maxExceptDates:
		return WrongField("exceptDates", "has more than 1,000 entries")
	case e.EndTime.Sub(e.StartTime) > 366*day:
		return InvalidField("endTime", Stamp(e.EndTime), "is over a year after startTime, but with rrule it ends "+
			"only the first period; UNTIL in the rule ends them all", Stamp(e.StartTime.Add(day)))
	}
	for _, text := range e.ExceptDates {
		if _, err := time.Parse(time.DateOnly, text); err != nil {
			return InvalidField("exceptDates", text, "is not a date, or could be two", "2027-12-24")
		}
	}
	_, err := e.starts()
	if bad, refused := errors.AsType[*recurrence.RuleError](err); refused {
		return InvalidField("rrule", bad.Value, strings.TrimSuffix(bad.Problem, "; use cron for that"), "FREQ=YEARLY")
	}
	return err
}

func (e *Exclusion) starts() (*recurrence.Recurrence, error) {
	return recurrence.Parse(recurrence.Rule{
		RRule: e.RRule, TimeZone: e.TimeZone, Anchor: e.StartTime.Truncate(time.Second),
	})
}

// Warnings says if a valid exclusion may not do what its author thinks.
func (e *Exclusion) Warnings(now time.Time) (warnings []string) {
	_, lasts := e.PeriodAfter(now)
	switch {
	case !lasts && e.RRule == "":
		return []string{fmt.Sprintf("The exclusion ended at %s, so it stops nothing.", Stamp(e.EndTime))}
	case !lasts:
		return []string{"The exclusion does not recur again, so it stops nothing."}
	}
	if starts, err := e.starts(); err == nil {
		warnings = starts.Warnings()
	}
	return warnings
}

// MayLast reports whether any period may end after t. It costs nothing, and so errs for a rule that has run out.
func (e *Exclusion) MayLast(t time.Time) bool { return e.RRule != "" || e.EndTime.After(t) }

// PeriodAfter returns the first period that ends after t, which may contain t.
func (e *Exclusion) PeriodAfter(t time.Time) (recurrence.Interval, bool) {
	return e.PeriodIn(recurrence.Interval{Start: t, End: endOfTime})
}

// PeriodIn returns the first period that shares time with an interval.
func (e *Exclusion) PeriodIn(within recurrence.Interval) (recurrence.Interval, bool) {
	for period := range e.Periods(within) {
		return period, true
	}
	return recurrence.Interval{}, false
}

// Periods yields, whole and by their starts, those that share time with an interval. Each lasts as long on the clock as
// the first, so that a day stays a day when the clocks change. A rule that cannot be read never ends its first.
func (e *Exclusion) Periods(within recurrence.Interval) iter.Seq[recurrence.Interval] {
	return func(yield func(recurrence.Interval) bool) {
		offer := func(p recurrence.Interval) bool {
			return !p.End.After(within.Start) || !p.Start.Before(within.End) || yield(p)
		}
		first := recurrence.Interval{Start: e.StartTime, End: e.EndTime}
		if e.RRule == "" {
			offer(first)
			return
		}
		starts, err := e.starts()
		if err != nil {
			offer(recurrence.Interval{Start: e.StartTime, End: endOfTime})
			return
		}
		zone, _ := timetext.LoadZone(e.TimeZone) // The rule has been read in it.
		wanted := func(start time.Time) bool {
			_, excepted := slices.BinarySearch(e.ExceptDates, start.In(zone).Format(time.DateOnly))
			return !excepted
		}
		// As in RFC 5545, the first counts even if the rule does not name it.
		if wanted(first.Start) && !offer(first) {
			return
		}
		length := wallTime(first.End, zone).Sub(wallTime(first.Start, zone))
		from := recurrence.Later(first.Start.Add(time.Nanosecond), within.Start.Add(-first.Duration()-day))
		for start := range starts.In(recurrence.Interval{Start: from, End: within.End}) {
			end := timetext.Place(wallTime(start, zone).Add(length), zone)
			if !end.After(start) {
				end = start.Add(first.Duration())
			}
			if wanted(start) && !offer(recurrence.Interval{Start: start, End: end}) {
				return
			}
		}
	}
}

// wallTime is what clocks in the zone show at t, as if it were UTC.
func wallTime(t time.Time, zone *time.Location) time.Time {
	_, offset := t.In(zone).Zone()
	return t.UTC().Add(time.Duration(offset) * time.Second)
}
