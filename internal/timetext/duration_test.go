package timetext

import (
	"math"
	"testing"
	"time"
)

var durations = map[string]time.Duration{
	"14400s": 4 * time.Hour, "4h": 4 * time.Hour, "PT4H": 4 * time.Hour, " 4 Hours ": 4 * time.Hour,
	"90m": 90 * time.Minute, "1h30m": 90 * time.Minute, "1H 30M": 90 * time.Minute,
	"1.5h": 90 * time.Minute, "pt90m": 90 * time.Minute,
	"2d": 2 * day, "P1DT12H": 36 * time.Hour, "P2W": 14 * day,
	"0": 0, "0s": 0, "010s": 10 * time.Second, "0.000000001s": 1,
}

func TestParseDuration(t *testing.T) {
	for text, want := range durations {
		if got, err := ParseDuration(text); err != nil || got != want {
			t.Errorf("%q: got %v, %v, want %v", text, got, err, want)
		}
	}
	for text, want := range map[string]string{
		"30": "no unit", "1h30": "no unit", "-1h": "negative", "P1M": "months",
		"P1Y": "years", "1M": "ambiguous", "200000d": "longer",
		"": "not a duration", "PT": "not a duration", "1h1h": "not a duration",
		"04:00": "not a duration", "3mo": "not a duration",
	} {
		_, err := ParseDuration(text)
		wantRefusal(t, text, err, want)
	}
}

func TestFormatDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		0: "0s", 90 * time.Minute: "1h30m", 2 * day: "2d", day + 1500*time.Millisecond: "1d1.5s", -time.Hour: "-1h",
		math.MinInt64: "-106751d23h47m16.854775808s",
	} {
		if got := FormatDuration(d); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzParseDuration(f *testing.F) {
	for text := range durations {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseDuration(text)
		if err != nil {
			wantRefusal(t, text, err, "")
			return
		}
		if again, err := ParseDuration(FormatDuration(got)); err != nil || again != got {
			t.Errorf("%v read back as %v, %v", got, again, err)
		}
	})
}
