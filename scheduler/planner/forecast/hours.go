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
	for _, e := range c.rules.Exclusions {
		if period, found := c.periodOf(e, from, until); found {
			return cause{maintenance.Excluded, freeze{e, period}}
		}
	}
	shut := slices.IndexFunc(c.rules.Policies, func(policy *maintenance.Policy) bool {
		_, open := c.table(c.monthOf(from)).Open(policy).At(from)
		return !open
	})
	return cause{maintenance.OutsideHours, c.rules.Policies[shut]}
}

// freeze is one period of an exclusion.
type freeze struct {
	*maintenance.Exclusion
	period recurrence.Interval
}

// periodOf finds an exclusion's first period between two times. It is asked for each wait, so it goes by the months'
// tables where it can.
func (c *calendar) periodOf(e *maintenance.Exclusion, from, until time.Time) (recurrence.Interval, bool) {
	if until.IsZero() {
		return e.PeriodAfter(from)
	}
	for index := c.monthOf(from); index <= c.monthOf(until); index++ {
		for _, period := range c.table(index).Frozen(e) {
			if period.End.After(from) && period.Start.Before(until) {
				return period, true
			}
		}
	}
	return recurrence.Interval{}, false
}
