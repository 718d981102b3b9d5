package forecast

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// Permitted time is worked out a month at a time, as far as it is needed. Work that would find none in two years is
// taken never to start.
const (
	month        = 31 * 24 * time.Hour
	mostMonths   = 24
	monthSeconds = int64(month / time.Second)
)

// hours has the timetable of each month from the origin on.
type hours struct {
	// origin is in Unix seconds, since a window can start further off than a Duration reaches.
	origin int64
	tables map[int]*maintenance.Timetable
}

func newHours(origin time.Time) *hours {
	return &hours{origin: origin.Unix(), tables: map[int]*maintenance.Timetable{}}
}

func (h *hours) monthOf(t time.Time) int { return int((t.Unix() - h.origin) / monthSeconds) }

func (h *hours) table(index int) *maintenance.Timetable {
	if h.tables[index] == nil {
		start := time.Unix(h.origin+int64(index)*monthSeconds, 0).UTC()
		h.tables[index] = maintenance.NewTimetable(recurrence.Interval{Start: start, End: start.Add(month)})
	}
	return h.tables[index]
}

// calendar is the permitted time of one kind of change on one pool.
type calendar struct {
	*hours
	rules  maintenance.Restrictions
	months map[int]recurrence.Set
}

func (h *hours) calendar(rules maintenance.Restrictions) *calendar {
	return &calendar{hours: h, rules: rules, months: map[int]recurrence.Set{}}
}

func (c *calendar) permitted(index int) recurrence.Set {
	set, known := c.months[index]
	if !known {
		set = c.table(index).Permitted(c.rules)
		c.months[index] = set
	}
	return set
}

func (c *calendar) unrestricted() bool { return len(c.rules.Policies)+len(c.rules.Exclusions) == 0 }

// opens is the first permitted time from t on, or zero.
func (c *calendar) opens(t time.Time) time.Time {
	if c.unrestricted() {
		return t
	}
	for index := range mostMonths {
		set := c.permitted(c.monthOf(t) + index)
		if _, open := set.At(t); open {
			return t
		}
		if next, found := set.After(t); found {
			return next.Start
		}
	}
	return time.Time{}
}

// closes is the first time from t on that is not permitted, or zero if that is after until.
func (c *calendar) closes(t, until time.Time) time.Time {
	for !c.unrestricted() && !t.After(until) {
		span, open := c.permitted(c.monthOf(t)).At(t)
		if !open {
			return t
		}
		t = span.End
	}
	return time.Time{}
}

// closedBy names what keeps work from starting between two times: an exclusion if there is one, since hours close
// every day and people expect that.
func (c *calendar) closedBy(from, until time.Time) cause {
	if at := slices.IndexFunc(c.rules.Exclusions, func(e *maintenance.Exclusion) bool {
		return e.EndTime.After(from) && (until.IsZero() || e.StartTime.Before(until))
	}); at >= 0 {
		return cause{maintenance.Excluded, c.rules.Exclusions[at]}
	}
	shut := slices.IndexFunc(c.rules.Policies, func(policy *maintenance.Policy) bool {
		_, open := c.table(c.monthOf(from)).Open(policy).At(from)
		return !open
	})
	return cause{maintenance.OutsideHours, c.rules.Policies[shut]}
}
