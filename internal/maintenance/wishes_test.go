package maintenance

import (
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
)

func TestHoursToAvoidAsPeopleTypeThem(t *testing.T) {
	t.Parallel()
	// A Monday, at 09:30 in Berlin.
	now := time.Date(2027, time.March, 8, 8, 30, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"0 9 * * MON-FRI 8h Europe/Berlin":                      "true 16:00",
		"  0  9 * * mon-fri\t8h Europe/Berlin ;\r\n":            "true 16:00",
		"0 9 * * MON-FRI 8h":                                    "false 09:00",
		"0 22 * * * 2h; 0 12 * * * 30m":                         "false 12:00",
		"0 22 * * SUN 1d\n0 12 * * * 30m America/Los_Angeles\n": "true 22:00",
	} {
		w := ReadWishes(map[string]string{AvoidHours: text})
		avoided, edge := w.Avoids(now)
		if got := map[bool]string{true: "true ", false: "false "}[avoided] + edge.Format("15:04"); got != want {
			t.Errorf("%q: got %s, want %s %q", text, got, want, w.Mistakes)
		}
	}
}

func TestAMistakeIsNamedAndAsksForNothing(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ name, text, words string }{
		{PostponeUntil, "2027-03-09", "2027-03-09T06:00:00Z"},
		{PostponeUntil, "2027-03-09T06:00:00", "offset"},
		{AvoidHours, "9-17", "five cron fields"},
		{AvoidHours, "0 9 * * * 8h; 0 9 * * * Europe/Berlin", "length"},
		{AvoidHours, "0 9 * * * 8h Berlin/Mitte", "Berlin/Mitte"},
		{AvoidHours, "0 9 30 2 * 8h", "never"},
		{AvoidHours, "0 9 * * * 900d", "31d"},
		{AvoidHours, strings.Repeat("0 9 * * * 1h;", 9), "more than 8"},
		{AvoidHours, strings.Repeat(" ", 501), "500 bytes"},
		{WaitForCompletion, "yes\x1b[2J", "neither true nor false"},
		{ScratchVolumes, "cache, /tmp", "list of volumes"},
		{"drydock.dev/postpone_until", "", PostponeUntil},
	} {
		w := ReadWishes(map[string]string{c.name: c.text, ReplaceFirst: "True"})
		said := strings.Join(w.Mistakes, " ")
		if !strings.Contains(said, c.name) || !strings.Contains(said, c.words) || strings.Contains(said, "\x1b") {
			t.Errorf("%s=%q: got %q, want it to say %q", c.name, c.text, said, c.words)
		}
		if w.Timed() || w.WaitForCompletion || w.IsScratch("cache") || len(w.Written) != 1 || !w.ReplaceFirst {
			t.Errorf("%s=%q: got %+v", c.name, c.text, w)
		}
	}
}

func TestAClockCountsForItsScheduleHoweverLate(t *testing.T) {
	t.Parallel()
	delay := &OwnerDelay{Since: time.Unix(0, 0), Window: "first", Schedule: "quarterly"}
	occurrence := &Window{UID: "second", Control: Control{Origin: Origin{Schedule: "quarterly"}}}
	soon, late, other := delay.Since.Add(10*day), delay.Since.Add(90*day), &Window{UID: "other"}
	if !delay.CountsFor(occurrence, day, late) || !delay.CountsFor(other, day, soon) ||
		delay.CountsFor(other, day, late) {
		t.Error("want it to count for the schedule after 90 days, and for other work after 10 but not after 90")
	}
}

// BenchmarkWorstWishes is the most that one set of annotations can cost a preflight or a forecast.
func BenchmarkWorstWishes(b *testing.B) {
	now := time.Now()
	for name, span := range map[string]string{
		"endless": "* * * * * 1m America/Santiago;", "dense": "* * * * * 1s America/Santiago;",
		"rare": "0 0 29 2 * 1s;",
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w := ReadWishes(map[string]string{AvoidHours: strings.Repeat(span, maxAvoidSpans)})
				w.Avoids(now)
				w.Avoided(recurrence.Interval{Start: now, End: now.Add(35 * day)})
			}
		})
	}
}
