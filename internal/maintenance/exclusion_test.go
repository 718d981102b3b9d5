package maintenance

import (
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/internal/timetext"
)

func TestAnExclusionRecursByTheClock(t *testing.T) {
	berlin, _ := timetext.LoadZone("Europe/Berlin")
	at := func(text string) time.Time {
		parsed, err := timetext.ParseTime(text, berlin)
		if err != nil {
			t.Fatal(err)
		}
		return parsed
	}
	for _, c := range []struct{ start, end, rule, except, want string }{
		// The clocks go forward on 28 March.
		{"03-07 00:00", "03-08 00:00", "FREQ=WEEKLY", "", "03-21 00:00+24h 03-28 00:00+23h 04-04 00:00+24h"},
		{"03-05 18:00", "03-08 06:00", "FREQ=WEEKLY", "2 Apr 2027", "03-19 18:00+60h 03-26 18:00+59h"},
		{"03-21 00:00", "03-22 00:00", "FREQ=WEEKLY;COUNT=2", "21.3.2027", "03-28 00:00+23h"},
		{"03-23 00:00", "03-24 00:00", "FREQ=MONTHLY;BYMONTHDAY=1", "", "03-23 00:00+24h 04-01 00:00+24h"},
		{"03-01 00:00", "03-02 00:00", "FREQ=DAILY;UNTIL=20270320", "", ""},
	} {
		e := &Exclusion{
			Scope: Scope{Clusters: []string{"east"}}, StartTime: at("2027-" + c.start), EndTime: at("2027-" + c.end),
			TimeZone: "Europe/Berlin", RRule: c.rule,
		}
		if c.except != "" {
			e.ExceptDates = []string{c.except}
		}
		if e.Normalize(time.Time{}); e.Check() != nil {
			t.Fatal(e.Check())
		}
		var got []string
		for p := range e.Periods(recurrence.Interval{Start: at("2027-03-21 12:00"), End: at("2027-04-05 00:00")}) {
			length := strings.TrimSuffix(p.Duration().String(), "0m0s")
			got = append(got, p.Start.In(berlin).Format("01-02 15:04+")+length)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", c.rule, got, c.want)
		}
	}
}

func TestAnExclusionWhoseRuleCannotBeReadNeverEnds(t *testing.T) {
	start := time.Date(2027, time.March, 1, 0, 0, 0, 0, time.UTC)
	e := &Exclusion{StartTime: start, EndTime: start.Add(day), RRule: "FREQ=SOMETIMES"}
	later := start.AddDate(5, 0, 3)
	if period, _ := e.PeriodAfter(later); !period.Contains(later) {
		t.Errorf("got %v", period)
	}
}
