package maintenance

import (
	"fmt"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/recurrence"
)

// A cluster should have leastUsable in any scarcityPeriod, in stretches of at least leastStretch.
const (
	leastUsable    = 48 * time.Hour
	leastStretch   = 4 * time.Hour
	scarcityPeriod = 92 * day
)

// ScopeWarnings says if a rule's scope picks no cluster, and which of its clusters are left with too
// little time for node maintenance in some period that begins within a year.
func (r *Rules) ScopeWarnings(scope *Scope, now time.Time) []string {
	covered := r.Covered(scope)
	if len(covered) == 0 {
		return []string{"clusterSelector matches no cluster at present."}
	}
	lastStart := now.AddDate(1, 0, 0)
	table := NewTimetable(recurrence.Interval{Start: now, End: lastStart.Add(scarcityPeriod)})
	var short []string
	worst := leanest{usable: leastUsable}
	// Most clusters of a fleet are under the same few rules.
	known := map[string]leanest{}
	for _, id := range covered {
		rules := r.Restrictions(r.Clusters[id], Maintenance, func(selector string) bool {
			return selector == scope.NodeSelector
		})
		key := rules.key()
		period, found := known[key]
		if !found {
			period = leanestPeriod(AtLeast(leastStretch, table.Permitted(rules)), now, lastStart)
			known[key] = period
		}
		if period.usable < leastUsable {
			short = append(short, id)
		}
		if period.usable < worst.usable {
			worst = period
		}
	}
	if len(short) == 0 {
		return nil
	}
	return []string{fmt.Sprintf(
		"Hours and exclusions leave %s under 48 hours for node maintenance in 92 days: "+
			"as few as %d from %s, counting stretches of 4 hours or more.",
		Some(short), worst.usable/time.Hour, Stamp(worst.start))}
}

func (r *Restrictions) key() string {
	var names []string
	for _, policy := range r.Policies {
		names = append(names, NameOf(policy))
	}
	for _, exclusion := range r.Exclusions {
		names = append(names, NameOf(exclusion))
	}
	return strings.Join(names, " ")
}

// leanest is the period with the least usable time.
type leanest struct {
	start  time.Time
	usable time.Duration
}

// leanestPeriod tries the bounds and the end of each stretch, since a period gains nothing but by
// moving its start through usable time.
func leanestPeriod(usable recurrence.Set, first, last time.Time) leanest {
	starts := []time.Time{first}
	for _, stretch := range usable {
		if stretch.End.Before(last) {
			starts = append(starts, stretch.End)
		}
	}
	least := leanest{usable: scarcityPeriod}
	for _, start := range append(starts, last) {
		total := usable.Clip(recurrence.Interval{Start: start, End: start.Add(scarcityPeriod)}).Total()
		if total < least.usable {
			least = leanest{start, total}
		}
	}
	return least
}
