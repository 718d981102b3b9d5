package web

import (
	"slices"

	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/web/timeline"
)

// day is a cell of the grid, or a part of the agenda.
type day struct {
	timeline.Column
	entries []*v1.CalendarEntry
}

// days lists each entry under every day that it touches, or only under the first.
func (c *calendar) days(v *visit, repeat bool) (days []day) {
	for _, column := range c.Days() {
		days = append(days, day{Column: column})
	}
	for _, e := range c.entries {
		start, end := timeOf(e.GetStartTime()), v.endOf(e)
		for i := range days {
			if d := &days[i]; start.Before(d.Interval.End) && (end.After(d.Interval.Start) || d.Contains(start)) {
				if d.entries = append(d.entries, e); !repeat {
					break
				}
			}
		}
	}
	return days
}

func (d day) frozen() bool {
	return slices.ContainsFunc(d.entries, fullFreeze)
}

// startIn is the entry's time of day, or dots if it began on an earlier one.
func (v *visit) startIn(d day, e *v1.CalendarEntry) string {
	if start := timeOf(e.GetStartTime()); d.Contains(start) {
		return v.hour(start)
	}
	return "…"
}

// freezesFirst keeps a busy day's freeze among the few entries that its cell has room for.
func (d day) freezesFirst() []*v1.CalendarEntry {
	freezes := slices.DeleteFunc(slices.Clone(d.entries), isWork)
	return append(freezes,
		slices.DeleteFunc(slices.Clone(d.entries), func(e *v1.CalendarEntry) bool { return !isWork(e) })...)
}
