package maintenance

import (
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// maxSpans bounds the expansion of one entry of a policy's hours.
const maxSpans = 50_000

// Restrictions are the rules that say when some work may start.
type Restrictions struct {
	// Policies all have hours.
	Policies   []*Policy
	Exclusions []*Exclusion
}

// Restrictions finds the hours and exclusions that block a change in a cluster. binds says whether
// a rule's node selector concerns the work; with nil, only the rules for the whole cluster count.
func (r *Rules) Restrictions(cluster *Cluster, change ChangeType, binds func(nodeSelector string) bool) Restrictions {
	var found Restrictions
	applies := func(s *Scope) bool {
		return s.Covers(cluster) && (s.NodeSelector == "" || binds != nil && binds(s.NodeSelector))
	}
	for _, policy := range r.Policies {
		if len(policy.Hours) > 0 && !change.Urgent() && applies(&policy.Scope) {
			found.Policies = append(found.Policies, policy)
		}
	}
	for _, exclusion := range r.Exclusions {
		if change.StoppedBy(exclusion.Stops) && applies(&exclusion.Scope) {
			found.Exclusions = append(found.Exclusions, exclusion)
		}
	}
	return found
}

// Add takes in the rules of other that r lacks.
func (r *Restrictions) Add(other Restrictions) {
	r.Policies, r.Exclusions = appendNew(r.Policies, other.Policies), appendNew(r.Exclusions, other.Exclusions)
}

func appendNew[T comparable](list, more []T) []T {
	for _, item := range more {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// Permitted is the part of an interval in which a change may start in a cluster, under the rules for
// the whole cluster. Use a Timetable to ask about many clusters.
func (r *Rules) Permitted(cluster *Cluster, change ChangeType, within recurrence.Interval) recurrence.Set {
	return NewTimetable(within).Permitted(r.Restrictions(cluster, change, nil))
}

// Timetable works out permitted time in one interval, expanding each rule once.
type Timetable struct {
	// Truncated means that some hours opened too often to follow to the end. They count as closed
	// from there on.
	Truncated bool

	within recurrence.Interval
	open   map[*Policy]recurrence.Set
	frozen map[*Exclusion][]recurrence.Interval
}

// NewTimetable returns a Timetable for the interval.
func NewTimetable(within recurrence.Interval) *Timetable {
	return &Timetable{
		within: within, open: map[*Policy]recurrence.Set{}, frozen: map[*Exclusion][]recurrence.Interval{},
	}
}

// Permitted is the time that all the policies leave open and no exclusion covers.
func (t *Timetable) Permitted(r Restrictions) recurrence.Set {
	permitted := recurrence.NewSet(t.within)
	for _, policy := range r.Policies {
		permitted = permitted.Intersect(t.Open(policy))
	}
	var frozen []recurrence.Interval
	for _, exclusion := range r.Exclusions {
		frozen = append(frozen, t.Frozen(exclusion)...)
	}
	return permitted.Subtract(recurrence.NewSet(frozen...))
}

// Open is the time in which any of the policy's spans is open. Hours that cannot be read never are.
func (t *Timetable) Open(policy *Policy) recurrence.Set {
	open, known := t.open[policy]
	if known {
		return open
	}
	for _, hours := range policy.Hours {
		if starts, err := recurrence.Parse(hours.Rule); err == nil {
			spans, complete := starts.SpansUpTo(hours.Duration, t.within, maxSpans)
			open, t.Truncated = open.Union(spans), t.Truncated || !complete
		}
	}
	t.open[policy] = open
	return open
}

// Frozen is the exclusion's periods that share time with the interval.
func (t *Timetable) Frozen(e *Exclusion) []recurrence.Interval {
	periods, known := t.frozen[e]
	if !known {
		periods = slices.Collect(e.Periods(t.within))
		t.frozen[e] = periods
	}
	return periods
}

// AtLeast keeps the stretches that last at least so long.
func AtLeast(length time.Duration, stretches recurrence.Set) recurrence.Set {
	return slices.DeleteFunc(slices.Clone(stretches), func(i recurrence.Interval) bool { return i.Duration() < length })
}
