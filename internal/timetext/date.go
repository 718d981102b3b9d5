package timetext

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Each of these ends in what follows the date: nothing, or a time of day.
const afterDate = `(?:,?((?: |T\d).*))?$`

var (
	yearFirst  = regexp.MustCompile(`(?i)^(\d{4})[/.-](\d\d?)[/.-](\d\d?)` + afterDate)
	yearLast   = regexp.MustCompile(`(?i)^(\d\d?)[/.-](\d\d?)[/.-](\d{4})` + afterDate)
	dayFirst   = regexp.MustCompile(`(?i)^(\d\d?)(?:st|nd|rd|th|\.)?[ /-]+([a-z]{3,9})[.,]?[ /-]+(\d{4})` + afterDate)
	monthFirst = regexp.MustCompile(`(?i)^([a-z]{3,9})\.? +(\d\d?)(?:st|nd|rd|th)?,? +(\d{4})` + afterDate)
)

// isoDate rewrites the date that a text begins with as year-month-day, if it can mean one day only.
func isoDate(text string) string {
	number := func(digits string) int {
		n, _ := strconv.Atoi(digits) // The patterns admit digits only.
		return n
	}
	var year, rest string
	var month, date int
	if m := yearFirst.FindStringSubmatch(text); m != nil {
		year, month, date, rest = m[1], number(m[2]), number(m[3]), m[4]
	} else if m := dayFirst.FindStringSubmatch(text); m != nil {
		year, month, date, rest = m[3], monthNamed(m[2]), number(m[1]), m[4]
	} else if m := monthFirst.FindStringSubmatch(text); m != nil {
		year, month, date, rest = m[3], monthNamed(m[1]), number(m[2]), m[4]
	} else if m := yearLast.FindStringSubmatch(text); m != nil {
		if a, b := number(m[1]), number(m[2]); a == b || max(a, b) > 12 {
			year, month, date, rest = m[3], min(a, b), max(a, b), m[4]
		}
	}
	if month == 0 {
		return text
	}
	return fmt.Sprintf("%s-%02d-%02d%s", year, month, date, rest)
}

// monthNamed takes an English name or its beginning, and is 0 for any other word.
func monthNamed(word string) int {
	for month := time.January; month <= time.December; month++ {
		if strings.HasPrefix(strings.ToLower(month.String()), strings.ToLower(word)) {
			return int(month)
		}
	}
	return 0
}
