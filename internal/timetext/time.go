package timetext

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	timeExample = "2027-01-09T02:00:00+01:00"
	dateExample = "2027-01-09"
)

var (
	datePattern = regexp.MustCompile(`^\d{4}-\d\d-\d\d$`)
	timePattern = regexp.MustCompile(`^(\d{4}-\d\d-\d\d)(?:[Tt]| +)(\d\d?:\d\d)(:\d\d(?:[.,]\d+)?)? *([A-Za-z+-].*)?$`)
	// A bare "UTC+1" is left out: POSIX reads that sign the other way round.
	offsetPattern   = regexp.MustCompile(`^([+-])([01]\d|2[0-3])(?::?([0-5]\d))?$`)
	regionalPattern = regexp.MustCompile(`^\d\d?[/.-]\d\d?[/.-]\d\d`)
)

// ParseTime reads a date and time of day, and returns the instant in UTC. The
// zone serves text that has no offset; with a nil zone such text is refused.
func ParseTime(text string, zone *time.Location) (time.Time, error) {
	text = strings.TrimSpace(text)
	parts := timePattern.FindStringSubmatch(isoDate(text))
	if parts == nil {
		return time.Time{}, unreadable(text)
	}
	date, clock, seconds, offset := parts[1], parts[2], parts[3], parts[4]
	if seconds == "" {
		seconds = ":00"
	}
	wall, err := time.Parse(time.DateTime, date+" "+clock+seconds)
	if err != nil {
		return time.Time{}, &Error{text, "names a day or a time of day that does not exist", timeExample}
	}
	if offset != "" {
		if zone = fixedZone(offset); zone == nil {
			return time.Time{}, &Error{
				text, "must use the 24-hour clock and end in Z or a numeric offset; zone abbreviations are ambiguous",
				timeExample,
			}
		}
	}
	if zone == nil {
		return time.Time{}, &Error{
			text,
			"has no offset, so it could be UTC or local time; add an offset, or send timeZone with it", timeExample,
		}
	}
	return inRange(text, Place(wall, zone))
}

// IsDate reports whether text has the form of a bare date, such as 2027-01-09 or 9 Jan 2027.
func IsDate(text string) bool { return datePattern.MatchString(isoDate(strings.TrimSpace(text))) }

// ParseDayStart reads a bare date as the first instant of that day in the zone.
func ParseDayStart(text string, zone *time.Location) (time.Time, error) {
	return midnight(text, 0, zone)
}

// ParseDayEnd reads a bare date as the end of a half-open range that includes
// that day: the first instant of the next one.
func ParseDayEnd(text string, zone *time.Location) (time.Time, error) {
	return midnight(text, 1, zone)
}

func midnight(text string, daysLater int, zone *time.Location) (time.Time, error) {
	text = strings.TrimSpace(text)
	wall, err := time.Parse(time.DateOnly, isoDate(text))
	if err != nil {
		return time.Time{}, &Error{text, "is not an existing date written as year-month-day", dateExample}
	}
	if zone == nil {
		return time.Time{}, &Error{
			text, "is a date, which begins at a different time in each zone; send timeZone with it", timeExample,
		}
	}
	return inRange(text, Place(wall.AddDate(0, 0, daysLater), zone))
}

// ParseLocal reads a time typed at a terminal: "now", "in 2h", or anything that
// ParseTime takes.
func ParseLocal(text string, now time.Time, zone *time.Location) (time.Time, error) {
	text = strings.TrimSpace(text)
	if strings.EqualFold(text, "now") {
		return now.UTC(), nil
	}
	if word, rest, _ := strings.Cut(text, " "); strings.EqualFold(word, "in") {
		wait, err := ParseDuration(rest)
		if err != nil {
			return time.Time{}, err
		}
		return now.Add(wait).UTC(), nil
	}
	return ParseTime(text, zone)
}

// ParsePast is ParseLocal for a time that has been: it also takes a bare date for the start of that day, and a duration
// such as "90d" or "2h ago".
func ParsePast(text string, now time.Time, zone *time.Location) (time.Time, error) {
	if ago, err := ParseDuration(strings.TrimSuffix(strings.TrimSpace(text), " ago")); err == nil {
		return now.Add(-ago).UTC(), nil
	}
	if IsDate(text) {
		return ParseDayStart(text, zone)
	}
	return ParseLocal(text, now, zone)
}

func fixedZone(offset string) *time.Location {
	switch strings.ToUpper(offset) {
	case "Z", "UTC", "GMT":
		return time.UTC
	}
	parts := offsetPattern.FindStringSubmatch(offset)
	if parts == nil {
		return nil
	}
	// The pattern admits digits only, and absent minutes read as zero.
	hours, _ := strconv.Atoi(parts[1] + parts[2])
	minutes, _ := strconv.Atoi(parts[1] + "0" + parts[3])
	return time.FixedZone("", hours*3600+minutes*60)
}

// inRange keeps to the years that RFC 3339 and a protobuf Timestamp both allow.
func inRange(text string, t time.Time) (time.Time, error) {
	if t.Year() < 1 || t.Year() > 9999 {
		return time.Time{}, &Error{text, "is outside the years 0001 to 9999", timeExample}
	}
	return t, nil
}

func unreadable(text string) error {
	problem := "is not a time; write year-month-day, then the time of day"
	switch {
	case IsDate(text):
		problem = "is a date with no time of day; only an exclusion takes whole days"
	case regionalPattern.MatchString(text):
		problem = "is ambiguous: regions differ on whether the day or the month comes first; write year-month-day"
	case text != "" && strings.Trim(text, "0123456789") == "":
		problem = "is ambiguous: a bare number could be seconds, milliseconds or a date"
	}
	return &Error{text, problem, timeExample}
}
