package recurrence

import (
	"errors"
	"strings"
	"testing"
	"time"
)

const berlin = "Europe/Berlin"

// A Friday, with the stray seconds of an anchor that defaulted to now.
var created = at("2027-01-01 09:41").Add(37500 * time.Millisecond)

var occurrences = []struct {
	name  string
	rule  Rule
	after string
	want  []string // in UTC; "" where the rule has ended
}{
	{"spring gap", Rule{Cron: "30 2 * * *", TimeZone: berlin},
		"2027-03-27 12:00", []string{"2027-03-28 01:30", "2027-03-29 00:30"}},
	{"autumn repeat", Rule{Cron: "30 2 * * *", TimeZone: berlin},
		"2027-10-30 12:00", []string{"2027-10-31 00:30", "2027-11-01 01:30"}},
	{"moved onto another", Rule{Cron: "30 2,3 * * *", TimeZone: berlin},
		"2027-03-27 12:00", []string{"2027-03-28 01:30", "2027-03-29 00:30"}},
	{"moved past another", Rule{Cron: "15,35 2 * * *", TimeZone: "Australia/Lord_Howe"},
		"2027-10-02 00:00", []string{"2027-10-02 15:35", "2027-10-02 15:45"}},
	{"midnight gap", Rule{Cron: "@daily", TimeZone: "America/Sao_Paulo"},
		"2018-11-03 12:00", []string{"2018-11-04 03:00", "2018-11-05 02:00"}},
	{"skipped day", Rule{Cron: "0 12 * * FRI", TimeZone: "Pacific/Apia"},
		"2011-12-28 00:00", []string{"2011-12-30 22:00", "2012-01-05 22:00"}},
	{"end of a far leap year", Rule{Cron: "0 12 * * *", TimeZone: berlin},
		"2040-12-30 12:00", []string{"2040-12-31 11:00", "2041-01-01 11:00"}},
	{"weekday 7", Rule{Cron: "0 2 * * 7"}, "2027-01-01 00:00", []string{"2027-01-03 02:00", "2027-01-10 02:00"}},
	{"range to Sunday", Rule{Cron: "0 2 * * SAT-SUN"}, "2027-01-01 00:00",
		[]string{"2027-01-02 02:00", "2027-01-03 02:00", "2027-01-09 02:00"}},
	{"steps to 7", Rule{Cron: "0 2 * * 1-7/3"}, "2027-01-01 00:00",
		[]string{"2027-01-03 02:00", "2027-01-04 02:00", "2027-01-07 02:00"}},
	{"either day", Rule{Cron: "0 2 1-7 * SAT"}, "2027-01-06 12:00", []string{"2027-01-07 02:00", "2027-01-09 02:00"}},
	{"leap day", Rule{Cron: "0 0 29 2 *"}, "2096-03-01 00:00", []string{"2104-02-29 00:00"}},
	{"cron anchor", Rule{Cron: "* * * * *", Anchor: created}, "1990-01-01 00:00", []string{"2027-01-01 09:42"}},
	{"second Tuesday", Rule{RRule: rruleExample, Anchor: created},
		"2026-01-01 00:00", []string{"2027-01-12 22:00", "2027-02-09 22:00"}},
	{"as pasted", Rule{RRule: "rrule:freq=weekly; interval=2;\r\n", Anchor: at("2027-01-01 05:00")},
		"2027-01-01 05:00", []string{"2027-01-15 05:00"}},
	{"RRULE in the gap", Rule{RRule: "FREQ=DAILY", TimeZone: berlin, Anchor: at("1970-01-01 01:30")},
		"2027-03-27 12:00", []string{"2027-03-28 01:30", "2027-03-29 00:30"}},
	{"plain and numbered weekdays", Rule{RRule: "FREQ=MONTHLY;BYDAY=MO,1TU", Anchor: at("2027-01-01 00:00")},
		"2027-01-01 00:00", []string{"2027-01-04 00:00", "2027-01-05 00:00", "2027-01-11 00:00", "2027-01-18 00:00"}},
	{"count", Rule{RRule: "FREQ=DAILY;COUNT=2;BYHOUR=2;BYMINUTE=0", Anchor: created},
		"2027-01-01 00:00", []string{"2027-01-02 02:00", "2027-01-03 02:00", ""}},
	{"until a date", Rule{
		RRule: "FREQ=DAILY;UNTIL=20270102", TimeZone: "America/New_York", Anchor: at("2027-01-02 03:00"),
	}, "2027-01-02 03:00", []string{"2027-01-03 03:00", ""}},
	{"until an instant", Rule{
		RRule: "FREQ=DAILY;UNTIL=20270102T030000Z", TimeZone: berlin, Anchor: at("2027-01-01 03:00"),
	}, "2027-01-01 03:00", []string{"2027-01-02 03:00", ""}},
	{"end of time", Rule{Cron: "@yearly"}, "9998-06-01 00:00", []string{"9999-01-01 00:00", ""}},
}

func TestOccurrences(t *testing.T) {
	for _, c := range occurrences {
		t.Run(c.name, func(t *testing.T) {
			r, after := mustParse(t, c.rule), at(c.after)
			for _, want := range c.want {
				got, ok := r.Next(after)
				if ok != (want != "") || ok && !got.Equal(at(want)) {
					t.Fatalf("after %v: got %v, %v, want %q", after, got, ok, want)
				}
				after = got
			}
		})
	}
}

func TestSpanCrossesMidnight(t *testing.T) {
	r := mustParse(t, Rule{Cron: "0 21 * * FRI"})
	saturday, friday := at("2027-01-09 00:49"), at("2027-01-08 00:49")
	got := r.Spans(8*time.Hour, Interval{saturday, saturday.AddDate(0, 0, 1)})
	if len(got) != 1 || !sameInterval(got[0], Interval{saturday, at("2027-01-09 05:00")}) {
		t.Errorf("Saturday: got %v", got)
	}
	if got := r.Spans(8*time.Hour, Interval{friday, friday.Add(time.Hour)}); len(got) != 0 {
		t.Errorf("Friday: got %v", got)
	}
}

func TestLimitsStopAnEndlessExpansion(t *testing.T) {
	r := mustParse(t, Rule{Cron: "* * * * *"})
	forever := Interval{at("2027-01-01 00:00"), at("9999-01-01 00:00")}
	if starts, complete := r.Between(forever, 3); len(starts) != 3 || complete {
		t.Errorf("Between: got %v, %v", starts, complete)
	}
	starts, complete := r.Between(Interval{forever.Start, at("2027-01-01 00:03")}, 3)
	if len(starts) != 3 || !complete {
		t.Errorf("Between, exactly at the limit: got %v, %v", starts, complete)
	}
	if spans, complete := r.SpansUpTo(time.Second, forever, 3); len(spans) != 3 || complete {
		t.Errorf("SpansUpTo: got %v, %v", spans, complete)
	}
}

var refusals = []struct {
	rule        Rule
	field, want string
}{
	{Rule{}, "cron", "either cron or rrule"},
	{Rule{Cron: "@daily", RRule: "FREQ=DAILY"}, "rrule", "only one"},
	{Rule{Cron: "@daily", TimeZone: "Local"}, "timeZone", "each machine"},
	{Rule{Cron: "TZ=UTC"}, "cron", "timeZone"},
	{Rule{Cron: "CRON_TZ=UTC 0 2 * * *"}, "cron", "timeZone"},
	{Rule{Cron: "@every 1h"}, "cron", "starting point"},
	{Rule{Cron: "0 0 30 2 *"}, "cron", "never fires"},
	{Rule{Cron: "* * * * * *"}, "cron", "5 fields"},
	{Rule{Cron: "0 2 * * 8"}, "cron", "above maximum"},
	{Rule{Cron: "0 2 * * SAT#1"}, "cron", "RRULE"},
	{Rule{Cron: "*/90 * * * *"}, "cron", "do not carry"},
	{Rule{Cron: "*-5 * * * *"}, "cron", "*-5"},
	{Rule{Cron: ", * * * *"}, "cron", "belongs"},
	{Rule{Cron: "FREQ=DAILY"}, "cron", "put it in rrule"},
	{Rule{RRule: "FREQ=DAILY"}, "rrule", "start time"},
	{Rule{RRule: "FREQ=HOURLY;INTERVAL=2;BYHOUR=2", Anchor: created}, "rrule", "more than once a day"},
	{Rule{RRule: "FREQ=DAILY;BYHOUR=1,2", Anchor: created}, "rrule", "more than once a day"},
	{Rule{RRule: "FREQ=YEARLY;BYMONTH=2;BYMONTHDAY=30;COUNT=9", Anchor: created}, "rrule", "never fires"},
	{Rule{RRule: "FREQ=DAILY;INTERVAL=7;BYDAY=MO", Anchor: created}, "rrule", "never fires"},
	{Rule{RRule: "FREQ=MONTHLY;BYDAY=53MO", Anchor: created}, "rrule", "never fires"},
	{Rule{RRule: "FREQ=DAILY;UNTIL=00010101T000000Z", Anchor: created}, "rrule", "never fires"},
	{Rule{RRule: "FREQ=YEARLY;COUNT=9999", Anchor: created}, "rrule", "100 years"},
	{Rule{RRule: "FREQ=DAILY;COUNT=0", Anchor: created}, "rrule", "COUNT"},
	{Rule{RRule: "FREQ=DAILY;INTERVAL=9223372036854775807", Anchor: created}, "rrule", "INTERVAL"},
	{Rule{RRule: "FREQ=DAILY;FREQ=WEEKLY", Anchor: created}, "rrule", "twice"},
	{Rule{RRule: "FREQ=DAILY;BYHOUR=24", Anchor: created}, "rrule", "byhour"},
	{Rule{RRule: "FREQ=WEEKLY;BYDAY=2TU", Anchor: created}, "rrule", "FREQ=MONTHLY"},
	{Rule{RRule: "FREQ=YEARLY;BYEASTER=999", Anchor: created}, "rrule", "BYEASTER"},
	{Rule{RRule: "DTSTART:20270101T000000Z\nRRULE:FREQ=DAILY", Anchor: created}, "rrule", "startTime"},
}

func TestRefusals(t *testing.T) {
	for _, c := range refusals {
		_, err := Parse(c.rule)
		if bad := (*RuleError)(nil); !errors.As(err, &bad) || bad.Field != c.field ||
			!strings.Contains(bad.Problem, c.want) || bad.Example == "" {
			t.Errorf("%+v: got %v, want %s with %q", c.rule, err, c.field, c.want)
		}
	}
}

func TestWarnings(t *testing.T) {
	for rule, want := range map[Rule]string{
		{Cron: "0 2 1-7 * SAT"}:                          "BYDAY=1SA",
		{Cron: "0 2 * * SAT"}:                            "",
		{RRule: "FREQ=DAILY;BYHOUR=22", Anchor: created}: "fires at 22:41",
		{RRule: rruleExample, Anchor: created}:           "",
	} {
		got := strings.Join(mustParse(t, rule).Warnings(), " ")
		if !strings.Contains(got, want) || (got == "") != (want == "") {
			t.Errorf("%+v: got %q, want %q", rule, got, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for n, c := range occurrences {
		f.Add(c.rule.Cron, c.rule.RRule, uint8(n), c.rule.Anchor.Unix())
	}
	for n, c := range refusals {
		f.Add(c.rule.Cron, c.rule.RRule, uint8(n), c.rule.Anchor.Unix())
	}
	f.Fuzz(func(t *testing.T, cron, rrule string, zone uint8, anchor int64) {
		rule := Rule{cron, rrule, zoneNames[int(zone)%len(zoneNames)], time.Unix(anchor, 0)}
		r, err := Parse(rule)
		if err != nil {
			if bad := (*RuleError)(nil); !errors.As(err, &bad) || strings.Contains(err.Error(), "\n") {
				t.Fatalf("got %q, want a one-line *RuleError", err)
			}
			return
		}
		first, ok := r.Next(time.Time{}.Add(-time.Second))
		if !ok || first.Unix() < anchor {
			t.Fatalf("first occurrence %v, %v", first, ok)
		}
		if _, open := r.Spans(time.Hour, Interval{first, first.AddDate(0, 1, 0)}).At(first); !open {
			t.Fatalf("closed at %v", first)
		}
	})
}

func BenchmarkYearOfSpansFor200Clusters(b *testing.B) {
	year := Interval{at("2027-01-01 00:00"), at("2028-01-01 00:00")}
	for name, rule := range map[string]Rule{
		"weekly cron":  {Cron: "0 21 * * FRI", TimeZone: berlin},
		"every minute": {Cron: "* * * * *", TimeZone: berlin},
		"old RRULE":    {RRule: "FREQ=WEEKLY;BYDAY=FR", TimeZone: berlin, Anchor: at("1970-01-01 20:00")},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for range 200 {
					mustParse(b, rule).Spans(8*time.Hour, year)
				}
			}
		})
	}
}
