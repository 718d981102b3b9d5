package rules

import (
	"sync"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

// Calendar knows the permitted hours and the exclusions that cover the cluster.
type Calendar struct {
	*pass.Pass
	exclusions, hours []*closure
}

// closure is a rule that closes some of the time to a pool. It is read only once, since thousands of tasks may ask.
type closure struct {
	pass.Pool
	// stops is empty for hours, which bind every change type.
	stops   maintenance.ExclusionScope
	blocker func() *maintenance.Blocker
}

func newCalendar(p *pass.Pass) *Calendar {
	c := &Calendar{Pass: p}
	for _, e := range p.Rules.Exclusions {
		if e.MayLast(p.Now) && e.Covers(p.Cluster) {
			read := sync.OnceValue(func() *maintenance.Blocker { return c.readExclusion(e) })
			c.exclusions = append(c.exclusions, &closure{p.Pool(e.NodeSelector), e.Stops, read})
		}
	}
	for _, policy := range p.Policies {
		if len(policy.Hours) > 0 {
			read := sync.OnceValue(func() *maintenance.Blocker { return c.readHours(policy) })
			c.hours = append(c.hours, &closure{Pool: policy.Pool, blocker: read})
		}
	}
	return c
}

// Closed says which hours or exclusion keep the task from starting anything now, or is nil.
func (c *Calendar) Closed(t *pass.Task) *maintenance.Blocker {
	if len(c.exclusions)+len(c.hours) == 0 || t.Window.Override(c.Now) != "" {
		return nil
	}
	blocker := c.closedToAll(t)
	if lift := t.Window.Spec.OverrideTime(); blocker != nil && !lift.IsZero() {
		c.Reached(lift)
	}
	return blocker
}

// closedToAll is Closed, as it would be for a window with no override.
func (c *Calendar) closedToAll(t *pass.Task) *maintenance.Blocker {
	for _, rule := range c.exclusions {
		if t.Window.Spec.ChangeType.StoppedBy(rule.stops) && rule.Binds(t) && rule.blocker() != nil {
			return rule.blocker()
		}
	}
	for _, rule := range c.hours {
		if rule.Binds(t) && rule.blocker() != nil {
			return rule.blocker()
		}
	}
	return nil
}

// NoteOverride records it if the task starts only because an override lifts a rule.
func (c *Calendar) NoteOverride(t *pass.Task) {
	if why := t.Window.Override(c.Now); why != "" {
		if lifted := c.closedToAll(t); lifted != nil {
			c.Record(t.Window.TaskEvent(t.Task, maintenance.WindowOverridden,
				"The task starts in spite of "+lifted.Subject+", because "+why+"."))
		}
	}
}

func (c *Calendar) readExclusion(e *maintenance.Exclusion) *maintenance.Blocker {
	period, found := e.PeriodAfter(c.Now)
	if !found || !c.Reached(period.Start) || c.Reached(period.End) {
		return nil
	}
	return c.Blocker(maintenance.Excluded, "exclusions/"+e.ID,
		"Exclusion %s stops this work until %s. An operator can override it with :startNow.",
		pass.Titled(e.ID, e.Title), maintenance.Stamp(period.End))
}

// readHours returns nil while one of the policy's spans is open, and wakes the plan at the next edge.
func (c *Calendar) readHours(policy *pass.Policy) *maintenance.Blocker {
	var opening time.Time
	for _, hours := range policy.Hours {
		starts, err := recurrence.Parse(hours.Rule)
		if err != nil {
			return c.Blocker(maintenance.OutsideHours, "policies/"+policy.ID,
				"The hours of policy %s cannot be read: %v. Correct the policy.", policy.ID, err)
		}
		start, found := starts.Next(c.Now.Add(-hours.Duration))
		if found && c.Reached(start) && !c.Reached(start.Add(hours.Duration)) {
			return nil
		}
		if found && (opening.IsZero() || start.Before(opening)) {
			opening = start
		}
	}
	next := "They do not open again."
	if !opening.IsZero() {
		next = "They open at " + maintenance.Stamp(opening) + "."
	}
	return c.Blocker(maintenance.OutsideHours, "policies/"+policy.ID,
		"The permitted hours of policy %s are closed. %s An operator can override them with :startNow.",
		pass.Titled(policy.ID, policy.Title), next)
}
