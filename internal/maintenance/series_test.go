package maintenance

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
)

func TestSeriesNeverBursts(t *testing.T) {
	at := func(hour, minute int) time.Time { return time.Date(2027, 1, 9, hour, minute, 0, 0, time.UTC) }
	for name, c := range map[string]struct {
		cursor, now time.Time
		duration    time.Duration
		want        SeriesStep
	}{
		"before the lead time": {at(1, 0), at(1, 30), time.Hour, SeriesStep{Wake: at(1, 50)}},
		"within the lead time": {at(1, 0), at(1, 50), time.Hour, SeriesStep{Book: at(2, 0)}},
		"time remains":         {at(1, 0), at(2, 29), 30 * time.Minute, SeriesStep{Book: at(2, 0)}},
		"none remains": {
			at(1, 0), at(2, 30), 30 * time.Minute, SeriesStep{Missed: at(2, 0), MissedUntil: at(2, 0)},
		},
		"several are open": {
			at(1, 0), at(5, 0), 9 * time.Hour, SeriesStep{Missed: at(2, 0), MissedUntil: at(4, 0)},
		},
		"down for years": {
			at(1, 0).AddDate(-9, 0, 0), at(5, 45), time.Minute,
			SeriesStep{Missed: at(2, 0).AddDate(-9, 0, 0), MissedUntil: at(5, 0)},
		},
	} {
		schedule := &Schedule{
			Rule: recurrence.Rule{Cron: "0 * * * *"}, Duration: c.duration, LeadTime: 10 * time.Minute,
		}
		if have := (&Series{Cursor: c.cursor}).Next(schedule, c.now); have != c.want {
			t.Errorf("%s: got %+v, want %+v", name, have, c.want)
		}
	}
}

func TestShortWindowsReachEveryNode(t *testing.T) {
	nodes := strings.Fields("a b c d e f")
	for stuck, want := range map[string]string{"": "abcdefab", "c": "abdefaabde"} {
		var series Series
		var done string
		for len(done) < len(want) {
			var reached []string
			for _, node := range slices.Concat(series.First, nodes) {
				if len(reached) < 2 && node != stuck && !slices.Contains(reached, node) {
					reached = append(reached, node)
				}
			}
			done += strings.Join(reached, "")
			series.Rotate(slices.DeleteFunc(slices.Clone(nodes), func(node string) bool {
				return slices.Contains(reached, node)
			}))
		}
		if done != want {
			t.Errorf("with %q stuck the order is %s, want %s", stuck, done, want)
		}
	}
}
