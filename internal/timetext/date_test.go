package timetext

import (
	"testing"
	"time"
)

func TestADateWithOneMeaningIsRead(t *testing.T) {
	for text, want := range map[string]string{
		"2027/12/20": "2027-12-20", "2027.1.2": "2027-01-02", "2027-1-2": "2027-01-02",
		"20 Dec 2027": "2027-12-20", "2 december 2027": "2027-12-02", "02-DEC-2027": "2027-12-02",
		"Dec 2, 2027": "2027-12-02", "Sept. 2nd 2027": "2027-09-02", "20.12.2027": "2027-12-20",
		"12/20/2027": "2027-12-20", "20/12/2027": "2027-12-20", "5.5.2027": "2027-05-05",
	} {
		day, err := ParseDayStart(text, time.UTC)
		if err != nil || !IsDate(text) || day.Format(time.DateOnly) != want {
			t.Errorf("%q: got %v, %v, want %s", text, day, err, want)
		}
		for _, clock := range []string{" 14:30+01:00", ", 14:30 +01:00"} {
			if at, err := ParseTime(text+clock, nil); err != nil || at.Format(time.RFC3339) != want+"T13:30:00Z" {
				t.Errorf("%q: got %v, %v", text+clock, at, err)
			}
		}
	}
}

func TestADateWithTwoMeaningsOrNoneIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"02.12.2027 02:00Z": "ambiguous", "20/12/27 02:00Z": "ambiguous", "20 Dec 27 02:00Z": "not a time",
		"31.02.2027 02:00Z": "does not exist", "20 Ju 2027 02:00Z": "not a time", "20.12.20271": "ambiguous",
		"2027/13/01 02:00Z": "does not exist", "20 Dec 2027": "no time of day",
	} {
		_, err := ParseTime(text, nil)
		wantRefusal(t, text, err, want)
	}
}
