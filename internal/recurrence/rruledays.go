package recurrence

import (
	"iter"
	"slices"
	"time"

	"github.com/teambition/rrule-go"
)

// rruleDays picks the days of an RRULE. Its periods (days, weeks, months or
// years) are numbered, so a search starts at any date without walking from the anchor.
type rruleDays struct {
	freq         rrule.Frequency
	interval     int64
	anchorPeriod int64
	weekOrigin   day // any day on which a week begins

	weekdays                              [7][]int // by time.Weekday: the ordinals wanted, 0 for every one
	months, dates, yearDays, weeks, picks []int
}

func newRRuleDays(o *rrule.ROption, anchor day) *rruleDays {
	// rrule-go counts weekdays from Monday.
	const aMonday = day(4)
	r := &rruleDays{
		freq: o.Freq, interval: int64(max(o.Interval, 1)), weekOrigin: aMonday + day(o.Wkst.Day()),
		months: o.Bymonth, dates: o.Bymonthday, yearDays: o.Byyearday, weeks: o.Byweekno, picks: o.Bysetpos,
	}
	r.anchorPeriod = r.period(anchor)
	for _, w := range o.Byweekday {
		weekday := (w.Day() + 1) % 7
		r.weekdays[weekday] = append(r.weekdays[weekday], w.N())
	}
	if len(o.Byweekday) > 0 {
		return r
	}
	if len(r.dates)+len(r.yearDays) == 0 {
		_, month, date := anchor.time().Date()
		if r.freq == rrule.WEEKLY || len(r.weeks) > 0 {
			r.weekdays[anchor.weekday()] = []int{0}
			return r
		}
		if r.freq != rrule.DAILY {
			r.dates = []int{date}
		}
		if r.freq == rrule.YEARLY && len(r.months) == 0 {
			r.months = []int{int(month)}
		}
	}
	for weekday := range r.weekdays {
		r.weekdays[weekday] = []int{0}
	}
	return r
}

func (r *rruleDays) period(d day) int64 {
	year, month, _ := d.time().Date()
	switch r.freq {
	case rrule.YEARLY:
		return int64(year)
	case rrule.MONTHLY:
		return int64(year)*12 + int64(month) - 1
	case rrule.WEEKLY:
		return floorDiv(int64(d-r.weekOrigin), 7)
	default:
		return int64(d)
	}
}

func (r *rruleDays) periodStart(p int64) day {
	switch r.freq {
	case rrule.YEARLY:
		return dayAt(int(p), time.January, 1)
	case rrule.MONTHLY:
		return dayAt(0, time.Month(p+1), 1)
	case rrule.WEEKLY:
		return r.weekOrigin + day(p*7)
	default:
		return day(p)
	}
}

func (r *rruleDays) between(first, last day) iter.Seq[day] {
	return func(yield func(day) bool) {
		p := r.period(first)
		p += floorMod(r.anchorPeriod-p, r.interval)
		var found []day
		for ; r.periodStart(p) <= last; p += r.interval {
			from, to := r.periodStart(p), r.periodStart(p+1)-1
			if len(r.picks) == 0 { // Only BYSETPOS has to see the whole period.
				from, to = max(from, first), min(to, last)
			}
			found = found[:0]
			for d := from; d <= to; d++ {
				if r.matches(d) {
					found = append(found, d)
				}
			}
			for n, d := range found {
				if d >= first && d <= last && selects(r.picks, n+1, len(found)) && !yield(d) {
					return
				}
			}
		}
	}
}

func (r *rruleDays) matches(d day) bool {
	ordinals := r.weekdays[d.weekday()]
	if len(ordinals) == 0 {
		return false
	}
	t := d.time()
	year, month, date := t.Date()
	if !selects(r.months, int(month), 12) || !selects(r.dates, date, monthLength(year, month)) ||
		!selects(r.yearDays, t.YearDay(), yearLength(year)) {
		return false
	}
	if len(r.weeks) > 0 {
		// A week belongs to the year that contains its fourth day.
		fourth := (d - day(floorMod(int64(d-r.weekOrigin), 7)) + 3).time()
		if !selectsNth(r.weeks, fourth.YearDay(), yearLength(fourth.Year())) {
			return false
		}
	}
	switch {
	case slices.Contains(ordinals, 0):
		return true
	case r.freq == rrule.YEARLY && len(r.months) == 0:
		return selectsNth(ordinals, t.YearDay(), yearLength(year))
	default:
		return selectsNth(ordinals, date, monthLength(year, month))
	}
}

// selects reports whether a BY list takes the nth of total things. Negative
// entries count from the end, and an empty list takes all.
func selects(list []int, n, total int) bool {
	return len(list) == 0 || slices.Contains(list, n) || slices.Contains(list, n-total-1)
}

// selectsNth is selects among the days that share a weekday with the nth day.
func selectsNth(list []int, n, days int) bool {
	nth := (n-1)/7 + 1
	return selects(list, nth, nth+(days-n)/7)
}

func yearLength(year int) int {
	if year%4 == 0 && (year%100 != 0 || year%400 == 0) {
		return 366
	}
	return 365
}

func monthLength(year int, month time.Month) int {
	if month == time.February {
		return yearLength(year) - 337
	}
	return [...]int{31, 0, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}[month-1]
}
