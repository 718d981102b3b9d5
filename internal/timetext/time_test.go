package timetext

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func zoneOrNil(t testing.TB, name string) *time.Location {
	t.Helper()
	if name == "" {
		return nil
	}
	zone, err := LoadZone(name)
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

func wantRefusal(t *testing.T, text string, err error, part string) {
	t.Helper()
	if bad := (*Error)(nil); !errors.As(err, &bad) || !strings.Contains(bad.Problem, part) || bad.Example == "" {
		t.Errorf("%q: got %v, want a refusal with %q and an example", text, err, part)
	}
}

var times = []struct{ text, zone, want string }{
	{"2027-01-09T02:00:00+01:00", "", "2027-01-09T01:00:00Z"},
	{"2027-01-09 02:00+01:00", "", "2027-01-09T01:00:00Z"},
	{"2027-01-09T02:00:00.0+0100", "", "2027-01-09T01:00:00Z"},
	{"2027-01-09 02:00:00 +01", "Asia/Tokyo", "2027-01-09T01:00:00Z"},
	{"2027-01-09 02:00-00:30", "", "2027-01-09T02:30:00Z"},
	{" 2027-01-09t01:00:00.25z\r\n", "", "2027-01-09T01:00:00.25Z"},
	{"2027-01-09 1:00 UTC", "", "2027-01-09T01:00:00Z"},
	{"2027-01-09 02:00:00", "Europe/Berlin", "2027-01-09T01:00:00Z"},
	{"2027-03-28 02:30", "Europe/Berlin", "2027-03-28T01:30:00Z"},
	{"2027-10-31 02:30", "Europe/Berlin", "2027-10-31T00:30:00Z"},
	{"2027-03-14 02:30", "America/New_York", "2027-03-14T07:30:00Z"},
	{"2027-11-07 01:30", "America/New_York", "2027-11-07T05:30:00Z"},
	{"2011-12-30 12:00", "Pacific/Apia", "2011-12-30T22:00:00Z"},
}

func TestParseTime(t *testing.T) {
	for _, c := range times {
		if got, err := ParseTime(c.text, zoneOrNil(t, c.zone)); err != nil || got.Format(time.RFC3339Nano) != c.want {
			t.Errorf("%q in %q: got %v, %v, want %s", c.text, c.zone, got, err, c.want)
		}
	}
}

func TestParseTimeNamesTheAmbiguity(t *testing.T) {
	for text, want := range map[string]string{
		"2027-01-09 02:00:00":    "timeZone",
		"01/02/2027 02:00":       "ambiguous",
		"1.2.2027":               "ambiguous",
		"1799456400":             "ambiguous",
		"2027-01-09 02:00 CST":   "abbreviations are ambiguous",
		"2027-01-09 02:00 PM":    "24-hour",
		"2027-01-09 02:00+25:00": "offset",
		"2027-01-09":             "no time of day",
		"2027-02-30T02:00Z":      "does not exist",
		"2027-01-09T24:00Z":      "does not exist",
		"9999-12-31T23:00-05:00": "outside the years",
		"":                       "not a time",
	} {
		_, err := ParseTime(text, nil)
		wantRefusal(t, text, err, want)
	}
}

func TestBareDateIsTheWholeDay(t *testing.T) {
	for _, c := range []struct {
		date, zone, start string
		length            time.Duration
	}{
		{"2027-10-31", "Europe/Berlin", "2027-10-30T22:00:00Z", 25 * time.Hour},
		{"2018-11-04", "America/Sao_Paulo", "2018-11-04T03:00:00Z", 23 * time.Hour},
	} {
		start, startErr := ParseDayStart(c.date, zoneOrNil(t, c.zone))
		end, endErr := ParseDayEnd(c.date, zoneOrNil(t, c.zone))
		err := errors.Join(startErr, endErr)
		if err != nil || start.Format(time.RFC3339) != c.start || end.Sub(start) != c.length {
			t.Errorf("%s in %s: got %v to %v, %v", c.date, c.zone, start, end, err)
		}
	}
	_, err := ParseDayEnd("2027-01-09", nil)
	wantRefusal(t, "2027-01-09", err, "timeZone")
}

func TestParseLocal(t *testing.T) {
	now := time.Date(2027, 1, 9, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Duration{
		"Now": 0, "in 2h": 2 * time.Hour, "in  90 minutes": 90 * time.Minute, "2027-01-09 02:00": time.Hour,
	} {
		if got, err := ParseLocal(text, now, zoneOrNil(t, "Europe/Berlin")); err != nil || got.Sub(now) != want {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	_, err := ParseLocal("in 2", now, time.UTC)
	wantRefusal(t, "in 2", err, "no unit")
}

func TestLoadZone(t *testing.T) {
	for _, name := range []string{"UTC", "Etc/GMT+5", "America/Argentina/Buenos_Aires", "America/Port-au-Prince"} {
		if zone, err := LoadZone(" " + name); err != nil || zone.String() != name {
			t.Errorf("%q: got %v, %v", name, zone, err)
		}
	}
	for _, name := range []string{
		"Local", "localtime", "posixrules", "right/UTC", "Europe//Berlin", "Europe", "+01:00", "CEST",
	} {
		_, err := LoadZone(name)
		wantRefusal(t, name, err, "IANA")
	}
}

func FuzzParseTime(f *testing.F) {
	for _, c := range times {
		f.Add(c.text)
	}
	zone := zoneOrNil(f, "Australia/Lord_Howe")
	f.Fuzz(func(t *testing.T, text string) {
		got, err := ParseTime(text, zone)
		if err != nil {
			wantRefusal(t, text, err, "")
			return
		}
		if standard, err := time.Parse(time.RFC3339, text); err == nil && !standard.Equal(got) {
			t.Errorf("%q: got %v, but RFC 3339 says %v", text, got, standard)
		}
		if again, err := ParseTime(got.Format(time.RFC3339Nano), nil); err != nil || !again.Equal(got) {
			t.Errorf("%v read back as %v, %v", got, again, err)
		}
	})
}
