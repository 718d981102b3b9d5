package optimum

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Check returns the first rule that a schedule breaks.
func (r *Roll) Check(s Schedule) error {
	var all []Eviction
	for _, visit := range s {
		all = append(all, visit.Evictions...)
	}
	for node := range s {
		if err := r.checkVisit(s, node, all); err != nil {
			return fmt.Errorf("node %d: %w", node, err)
		}
	}
	for _, e := range all {
		if err := r.checkEviction(s, e, all); err != nil {
			return fmt.Errorf("the eviction of workload %d at %s: %w", e.Workload, e.Time, err)
		}
	}
	return nil
}

func (r *Roll) checkVisit(s Schedule, node int, all []Eviction) error {
	visit, pods := s[node], slices.Clone(r.Nodes[node])
	for _, e := range all {
		if e.Onto == node {
			pods = append(pods, e.Workload)
		}
	}
	var evicted []int
	drained := visit.From
	for _, e := range visit.Evictions {
		if e.Time < visit.From {
			return errors.New("a pod is evicted before the node is out")
		}
		evicted, drained = append(evicted, e.Workload), max(drained, e.Time+r.Stop)
	}
	slices.Sort(pods)
	slices.Sort(evicted)
	switch {
	case len(pods) > r.Room:
		return errors.New("it has too many pods")
	case !slices.Equal(pods, evicted):
		return errors.New("its evictions are not its pods")
	case visit.To < drained+r.Work:
		return errors.New("it is given back too soon")
	case count(s, func(other Visit) bool { return within(visit.From, other.From, other.To) }) > r.Slots:
		return errors.New("it has no slot")
	}
	return nil
}

func (r *Roll) checkEviction(s Schedule, e Eviction, all []Eviction) error {
	placed := e.Time + r.creation(e.Workload)
	unready := count(all, func(other Eviction) bool {
		return other.Workload == e.Workload && within(e.Time, other.Time, other.Time+r.recovery(e.Workload))
	})
	settled := count(all, func(other Eviction) bool {
		return other.Onto == Finished && other.Time+r.creation(other.Workload) <= placed
	})
	switch {
	case unready > r.Workloads[e.Workload].Width:
		return errors.New("it breaks the budget")
	case e.Onto != Finished && s[e.Onto].From < placed:
		return errors.New("it lands on a node that no longer waits")
	case e.Onto == Finished && settled > r.Room*count(s, func(visit Visit) bool { return visit.To <= placed }):
		return errors.New("no finished node has room")
	}
	return nil
}

func within(t, from, to time.Duration) bool { return from <= t && t < to }

func count[T any](among []T, match func(T) bool) (n int) {
	for _, one := range among {
		if match(one) {
			n++
		}
	}
	return n
}
