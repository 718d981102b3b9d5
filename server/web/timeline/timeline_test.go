package timeline

import (
	"slices"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"
)

func day(t *testing.T, date, zoneName string) Period {
	t.Helper()
	from, err := time.Parse(time.DateOnly, date)
	zone, zoneErr := time.LoadLocation(zoneName)
	if err != nil || zoneErr != nil {
		t.Fatal(err, zoneErr)
	}
	return NewPeriod(Date{from}, Date{from}.Plus(0, 1), zone)
}

func TestADayHasTheHoursThatItsClocksShow(t *testing.T) {
	for _, c := range []struct {
		date, zone, first string
		hours             int
	}{
		{"2027-01-09", "Asia/Kathmandu", "00:00 01:00 02:00 03:00", 24},
		{"2027-03-28", "Europe/Berlin", "00:00 01:00 03:00 04:00", 23},
		{"2027-10-31", "Europe/Berlin", "00:00 01:00 02:00 02:00", 25},
		{"2018-11-04", "America/Sao_Paulo", "01:00 02:00 03:00 04:00", 23},
		{"2027-10-03", "Australia/Lord_Howe", "00:00 01:00 02:30 03:00", 24},
	} {
		p := day(t, c.date, c.zone)
		var shown []string
		reached := 0
		for _, hour := range p.Hours() {
			if hour.Extent.Start != reached {
				t.Errorf("%s in %s: a column starts at %d, and the last ended at %d",
					c.date, c.zone, hour.Extent.Start, reached)
			}
			shown, reached = append(shown, hour.Interval.Start.In(p.Zone).Format("15:04")), hour.Extent.End()
		}
		if len(shown) != c.hours || strings.Join(shown[:4], " ") != c.first || reached != Whole {
			t.Errorf("%s in %s: got %v up to %d, want %d hours from %s",
				c.date, c.zone, shown, reached, c.hours, c.first)
		}
	}
}

func TestADayIsAsWideAsItIsLong(t *testing.T) {
	short := day(t, "2027-03-28", "Europe/Berlin")
	days := NewPeriod(short.From, short.From.Plus(0, 2), short.Zone).Days()
	if want := 4894; days[0].Length != want || days[1].Length != Whole-want {
		t.Errorf("days of 23 and 24 hours are %d and %d wide", days[0].Length, days[1].Length)
	}
}

func TestPackedBarsAndLabelsNeverTouch(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		starts := rapid.SliceOfN(rapid.IntRange(0, Whole), 0, 30).Draw(t, "starts")
		slices.Sort(starts)
		bars := make([]Bar[int], len(starts))
		for i, start := range starts {
			bars[i] = Bar[int]{
				Item: i, Label: strings.Repeat("x", rapid.IntRange(1, 60).Draw(t, "letters")),
				Mark: Extent{start, rapid.IntRange(0, Whole-start).Draw(t, "length")},
			}
		}
		placed := 0
		for _, row := range Pack(bars, rapid.IntRange(1, 8).Draw(t, "rows")) {
			reached := 0
			for _, bar := range row {
				parts := map[Side][]Extent{
					Before: {bar.Room, bar.Mark}, After: {bar.Mark, bar.Room}, Inside: {bar.Mark}, Nowhere: {bar.Mark},
				}
				for _, part := range parts[bar.Side] {
					if part.Start < reached || part.Length <= 0 || part.End() > Whole {
						t.Fatalf("%+v is off the line, or begins before %d", bar, reached)
					}
					reached = part.End()
				}
				placed++
			}
		}
		if placed != len(bars) {
			t.Fatalf("%d of %d bars were placed", placed, len(bars))
		}
	})
}
