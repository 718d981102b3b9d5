package recurrence

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/robfig/cron/v3"
)

const (
	cronExample = "0 2 * * SAT"

	// wildcard is the bit that robfig/cron sets in a field written as * or ?.
	wildcard = 1 << 63
)

func (r *Recurrence) readCron(rule Rule) error {
	text, err := prepareCron(rule.Cron)
	if err != nil {
		return err
	}
	parsed, err := cron.ParseStandard(text)
	if err != nil {
		return fmt.Errorf("is not a cron expression: %w", err)
	}
	spec, ok := parsed.(*cron.SpecSchedule)
	if !ok {
		return errors.New("names no time of day")
	}

	var times []int64
	for hour := range int64(24) {
		for minute := int64(0); minute < 60 && has(spec.Hour, hour); minute++ {
			if has(spec.Minute, minute) {
				times = append(times, hour*3600+minute*60)
			}
		}
	}
	days := cronDays{spec: spec, either: (spec.Dom|spec.Dow)&wildcard == 0}
	r.wall = newWallClock(days.between, times)
	if days.either {
		r.warnings = append(r.warnings, fmt.Sprintf(
			"cron %q restricts both the day of the month and the weekday, so it fires on days that match either; "+
				"to require both, use an RRULE, "+
				"such as FREQ=MONTHLY;BYDAY=1SA;BYHOUR=2;BYMINUTE=0 for the first Saturday",
			rule.Cron))
	}
	return nil
}

// prepareCron refuses what robfig/cron would panic on or misread, and rewrites
// what it would wrongly refuse.
func prepareCron(text string) (string, error) {
	fields := strings.Fields(strings.ToLower(text))
	switch {
	case strings.HasPrefix(fields[0], "tz=") || strings.HasPrefix(fields[0], "cron_tz="):
		return "", errors.New("names a zone; put that in timeZone")
	case strings.Contains(strings.ToLower(text), "freq="):
		return "", errors.New("is an RRULE; put it in rrule")
	case fields[0] == "@every":
		return "", errors.New("has no fixed starting point; name the times, or use an RRULE with INTERVAL")
	case strings.HasPrefix(text, "@"):
		return strings.Join(fields, " "), nil
	case len(fields) != 5:
		return "",
			fmt.Errorf("needs 5 fields (minute, hour, day of month, month, "+
				"weekday) but has %d; there is none for seconds or years", len(fields))
	case strings.Contains(text, "#") || strings.HasSuffix(fields[2], "l") ||
		strings.HasSuffix(fields[2], "w") || strings.HasSuffix(fields[4], "l"):
		return "", errors.New("uses L, W or #, which standard cron lacks; use an RRULE such as FREQ=MONTHLY;BYDAY=-1FR")
	}
	for n, field := range fields {
		items := strings.Split(field, ",")
		for i, item := range items {
			if err := checkCronItem(item, cronFieldSizes[n]); err != nil {
				return "", err
			}
			if n == 4 {
				items[i] = sundayAsZero(item)
			}
		}
		fields[n] = strings.Join(items, ",")
	}
	return strings.Join(fields, " "), nil
}

var cronFieldSizes = [5]int{60, 24, 31, 12, 7}

func checkCronItem(item string, size int) error {
	span, stepText, _ := strings.Cut(item, "/")
	if span == "" || len(span) > 1 && strings.ContainsAny(span, "*?") {
		return fmt.Errorf("has %q where a value, a range or * belongs", span)
	}
	if step, err := strconv.Atoi(stepText); err == nil && step > size {
		return fmt.Errorf("steps by %d in a field of %d values; steps do not carry into the next field", step, size)
	}
	return nil
}

var cronWeekdays = []string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}

// sundayAsZero lists the days of an item that ends on Sunday (7, 5-7, fri-sun,
// 1-7/2) with Sunday as 0. Anything else is left for the parser to judge.
func sundayAsZero(item string) string {
	span, stepText, stepped := strings.Cut(item, "/")
	lowText, highText, ranged := strings.Cut(span, "-")
	low, err := strconv.Atoi(lowText)
	if err != nil {
		low = slices.Index(cronWeekdays, lowText)
	}
	step := 1
	if stepped {
		step, _ = strconv.Atoi(stepText)
	}
	endsOnSunday := highText == "7" || highText == "sun" && low > 0 || !ranged && low == 7
	if !endsOnSunday || low < 0 || low > 7 || step < 1 || step > 7 {
		return item
	}
	var days []string
	for d := low; d <= 7; d += step {
		days = append(days, strconv.Itoa(d%7))
	}
	return strings.Join(days, ",")
}

type cronDays struct {
	spec   *cron.SpecSchedule
	either bool // both day fields are restricted, so one match is enough
}

func (c cronDays) between(first, last day) iter.Seq[day] {
	return func(yield func(day) bool) {
		for d := first; d <= last; d++ {
			if c.matches(d) && !yield(d) {
				return
			}
		}
	}
}

func (c cronDays) matches(d day) bool {
	onWeekday := has(c.spec.Dow, d.weekday())
	if !onWeekday && !c.either {
		return false
	}
	_, month, date := d.time().Date()
	return has(c.spec.Month, month) && (has(c.spec.Dom, date) || c.either && onWeekday)
}

func has[N ~int | ~int64](bits uint64, n N) bool { return bits>>n&1 == 1 }
