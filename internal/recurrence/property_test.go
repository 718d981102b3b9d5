package recurrence

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
	"github.com/teambition/rrule-go"
	"pgregory.net/rapid"

	"github.com/drydock-k8s/drydock/internal/timetext"
)

// The libraries are right in UTC, so there they are the reference for wall
// times, which timetext.Place then puts in the zone one by one.

var zoneNames = []string{
	"Australia/Lord_Howe", "Pacific/Apia", "America/Sao_Paulo",
	"Europe/Berlin", "America/New_York", "America/Nuuk", "America/Havana",
	"America/St_Johns", "Africa/Casablanca", "Antarctica/Troll",
	"Asia/Kathmandu", "Asia/Tehran", "Europe/Dublin", "Pacific/Chatham", "UTC",
}

func drawZone(t *rapid.T) *time.Location {
	zone, err := timetext.LoadZone(rapid.SampledFrom(zoneNames).Draw(t, "zone"))
	if err != nil {
		t.Fatal(err)
	}
	return zone
}

// drawNearChange returns an interval that starts or ends close to a clock change.
func drawNearChange(t *rapid.T, zone *time.Location) Interval {
	year := rapid.SampledFrom([]int{2011, 2018, 2027, 2040}).Draw(t, "year")
	change := time.Date(year, time.Month(rapid.IntRange(1, 12).Draw(t, "month")), 15, 0, 0, 0, 0, zone)
	if _, end := change.ZoneBounds(); !end.IsZero() {
		change = end
	}
	start := change.Add(time.Duration(rapid.IntRange(-3000, 120).Draw(t, "minutes")) * time.Minute)
	return Interval{start, start.Add(time.Duration(rapid.IntRange(1, 6000).Draw(t, "width")) * time.Minute)}
}

func pick(t *rapid.T, choices ...string) string { return rapid.SampledFrom(choices).Draw(t, "part") }

func placed(walls []time.Time, zone *time.Location, within Interval) (starts []time.Time) {
	for _, wall := range walls {
		if start := timetext.Place(wall, zone); within.Contains(start) {
			starts = append(starts, start)
		}
	}
	slices.SortFunc(starts, time.Time.Compare)
	return slices.CompactFunc(starts, time.Time.Equal)
}

// checkExpansion needs walls to reach well beyond within on both sides.
func checkExpansion(t *rapid.T, r *Recurrence, anchor time.Time, walls []time.Time, within Interval) {
	want := placed(walls, r.zone, Interval{Later(anchor, within.Start), within.End})
	if got, complete := r.Between(within, len(want)); !complete || !slices.EqualFunc(got, want, time.Time.Equal) {
		t.Fatalf("Between: got %v, %v, want %v", got, complete, want)
	}
	after := within.Start.Add(-1)
	for _, start := range want {
		if got, _ := r.Next(after); !got.Equal(start) {
			t.Fatalf("Next(%v): got %v, want %v", after, got, start)
		}
		after = start
	}

	length := time.Duration(rapid.IntRange(1, 3000).Draw(t, "half minutes")) * 30 * time.Second
	var spans []Interval
	for _, start := range placed(walls, r.zone, Interval{anchor, within.End}) {
		spans = append(spans, Interval{start, start.Add(length)})
	}
	if got, want := r.Spans(length, within), NewSet(spans...).Clip(within); !slices.EqualFunc(got, want, sameInterval) {
		t.Fatalf("Spans: got %v, want %v", got, want)
	}
}

func TestCronAgreesWithTheReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := drawZone(t)
		within := drawNearChange(t, zone)
		text := strings.Join([]string{
			pick(t, "0", "15,35", "*/20", "59", "*"), pick(t, "*", "0", "1-3", "2", "23", "*/5"),
			pick(t, "*", "*", "1-7", "*/2", "25-31"), pick(t, "*", "*", "3,10-12"), pick(t, "*", "?", "SUN", "5-6"),
		}, " ")
		r, err := Parse(Rule{Cron: text, TimeZone: zone.String()})
		if err != nil {
			t.Fatal(err)
		}
		reference, err := cron.ParseStandard("TZ=UTC " + text)
		if err != nil {
			t.Fatal(err)
		}
		var walls []time.Time
		for wall := within.Start.UTC().AddDate(0, 0, -3); wall.Before(within.End.AddDate(0, 0, 2)); {
			wall = reference.Next(wall)
			walls = append(walls, wall)
		}
		checkExpansion(t, r, time.Time{}, walls, within)
	})
}

func TestRRuleAgreesWithTheReference(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		zone := drawZone(t)
		within := drawNearChange(t, zone)
		within.End = within.End.AddDate(rapid.IntRange(0, 3).Draw(t, "years"), 0, 0)
		anchor := within.Start.In(zone).AddDate(0, 0, -rapid.IntRange(14, 2000).Draw(t, "age"))
		text := pick(t,
			"FREQ=DAILY", "FREQ=DAILY;BYMONTH=3,10;BYDAY=SU,MO", "FREQ=DAILY;BYMONTHDAY=-1,4",
			"FREQ=WEEKLY", "FREQ=WEEKLY;BYDAY=SU,TU,FR", "FREQ=WEEKLY;BYDAY=MO,SA,SU;BYSETPOS=-1",
			"FREQ=MONTHLY", "FREQ=MONTHLY;BYDAY=-1SU,2TU,5FR",
			"FREQ=MONTHLY;BYMONTHDAY=31,-3", "FREQ=MONTHLY;BYDAY=FR;BYMONTHDAY=13",
			"FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=2,-1", "FREQ=YEARLY", "FREQ=YEARLY;BYMONTH=3,10",
			"FREQ=YEARLY;BYMONTH=3,10;BYDAY=-1SU",
			"FREQ=YEARLY;BYDAY=20MO,-2SA", "FREQ=YEARLY;BYYEARDAY=60,366,-100", "FREQ=YEARLY;BYWEEKNO=1,20,-1",
			"FREQ=YEARLY;BYDAY=SU;BYSETPOS=13",
		) + pick(t, "", ";INTERVAL=2", ";INTERVAL=5") + pick(t, "", ";WKST=SU", ";WKST=TH") +
			fmt.Sprintf(";BYHOUR=%s;BYMINUTE=%s;BYSECOND=0", pick(t, "0", "1", "2", "23"), pick(t, "0", "15", "45"))
		r, err := Parse(Rule{RRule: text, TimeZone: zone.String(), Anchor: anchor})
		if err != nil {
			t.Fatal(err)
		}
		option, err := rrule.StrToROption(text)
		if err != nil {
			t.Fatal(err)
		}
		option.Dtstart = dayAt(anchor.Date()).time()
		// The reference takes all seven days of a numbered week.
		if len(option.Byweekno) > 0 {
			week := []rrule.Weekday{rrule.SU, rrule.MO, rrule.TU, rrule.WE, rrule.TH, rrule.FR, rrule.SA}
			option.Byweekday = []rrule.Weekday{week[anchor.Weekday()]}
		}
		reference, err := rrule.NewRRule(*option)
		if err != nil {
			t.Fatal(err)
		}
		checkExpansion(t, r, anchor, reference.Between(option.Dtstart, within.End.AddDate(0, 0, 2), true), within)
	})
}
