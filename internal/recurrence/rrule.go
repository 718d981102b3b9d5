package recurrence

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/teambition/rrule-go"

	"github.com/drydock-k8s/drydock/internal/timetext"
)

const (
	rruleExample = "FREQ=MONTHLY;BYDAY=2TU;BYHOUR=22;BYMINUTE=0"

	maxCount    = 10000
	maxInterval = 1000
)

func (r *Recurrence) readRRule(rule Rule) error {
	text := strings.ToUpper(strings.Join(strings.Fields(rule.RRule), ""))
	text = strings.TrimSuffix(strings.TrimPrefix(text, "RRULE:"), ";")
	parts, err := rruleParts(text)
	if err != nil {
		return err
	}
	option, err := rrule.StrToROption(text)
	if err != nil {
		return fmt.Errorf("is not an RRULE: %w", err)
	}
	if err := checkRRule(option, parts); err != nil {
		return err
	}
	if rule.Anchor.IsZero() {
		return errors.New("needs a start time to count from")
	}
	if r.first < firstSecond || r.first > lastSecond {
		return errors.New("has a start time outside the years 0001 to 9999")
	}

	anchor := rule.Anchor.In(r.zone)
	r.wall = newWallClock(newRRuleDays(option, dayAt(anchor.Date())).between, []int64{timeOfDay(option, anchor)})
	if len(option.Byhour) > 0 && len(option.Byminute) == 0 && anchor.Minute() != 0 {
		r.warnings = append(r.warnings, fmt.Sprintf(
			"rrule has BYHOUR but no BYMINUTE, so it fires at %02d:%02d, with the minute of its start time; "+
				"add BYMINUTE=0 to fire on the hour", option.Byhour[0], anchor.Minute()))
	}
	if until, ok := parts["UNTIL"]; ok {
		r.last = min(r.last, untilSecond(until, option.Until, r.zone))
	}
	if option.Count > 0 {
		return r.endAfter(option.Count)
	}
	return nil
}

// rruleParts keeps what rrule-go forgets: which parts were given, and how.
func rruleParts(text string) (map[string]string, error) {
	if strings.Contains(text, "DTSTART") {
		return nil, errors.New("holds a DTSTART; put that in startTime and timeZone")
	}
	parts := map[string]string{}
	for part := range strings.SplitSeq(text, ";") {
		name, value, ok := strings.Cut(part, "=")
		if !ok {
			return nil, errors.New("is not an RRULE: its parts must be NAME=VALUE, separated by semicolons")
		}
		if _, twice := parts[name]; twice {
			return nil, fmt.Errorf("gives %s twice", name)
		}
		parts[name] = value
	}
	return parts, nil
}

func checkRRule(o *rrule.ROption, parts map[string]string) error {
	ordinal := slices.ContainsFunc(o.Byweekday, func(w rrule.Weekday) bool { return w.N() != 0 })
	switch {
	case o.Freq > rrule.DAILY || len(o.Byhour) > 1 || len(o.Byminute) > 1 || len(o.Bysecond) > 1:
		return errors.New("can fire more than once a day; use cron for that")
	case parts["INTERVAL"] != "" && (o.Interval < 1 || o.Interval > maxInterval):
		return fmt.Errorf("needs an INTERVAL from 1 to %d", maxInterval)
	case parts["COUNT"] != "" && (o.Count < 1 || o.Count > maxCount):
		return fmt.Errorf("needs a COUNT from 1 to %d", maxCount)
	case parts["COUNT"] != "" && parts["UNTIL"] != "":
		return errors.New("has both COUNT and UNTIL; keep one")
	case len(o.Byeaster) > 0:
		return errors.New("uses BYEASTER, which is not part of RFC 5545")
	case len(o.Byweekno) > 0 && o.Freq != rrule.YEARLY:
		return errors.New("uses BYWEEKNO, which needs FREQ=YEARLY")
	case ordinal && o.Freq > rrule.MONTHLY:
		return errors.New("numbers a weekday in BYDAY, which needs FREQ=MONTHLY or FREQ=YEARLY")
	}
	if _, err := rrule.NewRRule(*o); err != nil {
		return fmt.Errorf("is out of range: %w", err)
	}
	return nil
}

// timeOfDay fills in from the anchor what the rule leaves out. Unlike RFC 5545
// it drops the anchor's seconds once the rule names an hour or a minute: the
// anchor is often just the moment of creation, and 22:00 should not be 22:00:37.
func timeOfDay(o *rrule.ROption, anchor time.Time) int64 {
	hour, minute, second := anchor.Clock()
	if len(o.Byhour) > 0 {
		hour, second = o.Byhour[0], 0
	}
	if len(o.Byminute) > 0 {
		minute, second = o.Byminute[0], 0
	}
	if len(o.Bysecond) > 0 {
		second = o.Bysecond[0]
	}
	return int64(hour*3600 + minute*60 + second)
}

// untilSecond places an UNTIL that was parsed as UTC. A bare date includes its day.
func untilSecond(text string, parsed time.Time, zone *time.Location) int64 {
	switch {
	case strings.HasSuffix(text, "Z"):
		return parsed.Unix()
	case strings.Contains(text, "T"):
		return timetext.Place(parsed, zone).Unix()
	default:
		return timetext.Place(parsed.AddDate(0, 0, 1), zone).Unix() - 1
	}
}

// endAfter turns COUNT into a last instant, so no later call counts from the anchor.
func (r *Recurrence) endAfter(count int) error {
	seen := 0
	for start := range r.runs(r.first, r.first+lookahead, 0) {
		if seen++; seen == count {
			r.last = start
			return nil
		}
	}
	if seen == 0 {
		return errNeverFires
	}
	return errors.New("takes more than 100 years to reach its COUNT; leave COUNT out")
}
