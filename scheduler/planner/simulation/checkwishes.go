package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// wishesAreKept lets no pod be evicted against a wish that the pass could see, unless an override has been stored. An
// override of when a pod moves needs an urgent window, or a node that has been held for maxOwnerDelay.
func wishesAreKept(k *checker, m moment) error {
	switch m := m.(type) {
	case *planned:
		for _, e := range m.result.Effects {
			if removal, removes := e.(effect.RemovePod); removes {
				if err := checkRemoval(m, removal.Pod); err != nil {
					return err
				}
			}
		}
	case committing:
		return k.eachChange(m, func(w *maintenance.Window, before, after *maintenance.Task) error {
			since, held := k.heldSince[place{after.Cluster, after.Node}]
			limit := maintenance.MaxOwnerDelay(m.snapshot.Rules.Policies)
			for _, o := range after.Drain.Overrides {
				if !slices.Contains(before.Drain.Overrides, o) && o.Annotation != maintenance.ReplaceFirst &&
					w.Override(m.at) == "" && limit > 0 && (!held || m.at.Sub(since) < limit) {
					return fmt.Errorf("%s was not due", o.Sentence())
				}
			}
			return nil
		})
	}
	return nil
}

func checkRemoval(m *planned, pod *inventory.Pod) error {
	if pod.Asks == nil {
		return nil
	}
	var holder *maintenance.Task
	for _, work := range m.snapshot.Work {
		for _, task := range work.Tasks {
			if task.Node == pod.Node && task.Holds() {
				holder = task
			}
		}
	}
	var broken []string
	written := pod.Asks.Written
	if until, err := time.Parse(time.RFC3339, written[maintenance.PostponeUntil]); err == nil && m.at.Before(until) {
		broken = append(broken, maintenance.PostponeUntil)
	}
	if hours := written[maintenance.AvoidHours]; hours == avoidAlways || hours != "" && m.at.Minute()%2 == 0 {
		broken = append(broken, maintenance.AvoidHours)
	}
	if written[maintenance.WaitForCompletion] != "" {
		broken = append(broken, maintenance.WaitForCompletion)
	}
	replaced := slices.ContainsFunc(holder.Drain.Replacements, func(r maintenance.Replacement) bool {
		return r.PodUID == pod.UID
	})
	if written[maintenance.ReplaceFirst] != "" && pod.Ready && pod.Deployment() != "" && !replaced &&
		holder.Drain.ForcedSince.IsZero() {
		broken = append(broken, maintenance.ReplaceFirst)
	}
	for _, annotation := range broken {
		if !slices.ContainsFunc(holder.Drain.Overrides, func(o maintenance.WishOverride) bool {
			return o.Annotation == annotation
		}) {
			return fmt.Errorf("pod %s is evicted in spite of %s, and no override is stored", pod.Name, annotation)
		}
	}
	return nil
}

// heldTask is for how long wishes have blocked a task: before, and again from since if that is set.
type heldTask struct {
	node   place
	before time.Duration
	since  time.Time
}

// wishesRunOut lets them hold no node for longer than maxOwnerDelay, by a clock of the checker's own.
func wishesRunOut(k *checker, m moment) error {
	switch m := m.(type) {
	case committing:
		for node, delay := range m.result.Change.OwnerDelays {
			if _, held := k.heldSince[place{m.c.id, node}]; delay != nil && !held {
				k.heldSince[place{m.c.id, node}] = m.at
			}
		}
		return k.eachChange(m, func(_ *maintenance.Window, before, after *maintenance.Task) error {
			held, node := k.heldTasks[after.Name()], place{after.Cluster, after.Node}
			switch wished := slices.ContainsFunc(after.Blockers, maintenance.Blocker.Wished); {
			case startsAction(before, after) || after.Stage == maintenance.Done || after.NodeUID != before.NodeUID:
				// The node's clock may have been set back, also for the tasks of other windows.
				delete(k.heldTasks, after.Name())
				maps.DeleteFunc(k.heldTasks, func(_ string, other heldTask) bool { return other.node == node })
				return nil
			case wished && held.since.IsZero():
				held.since = m.at
			case !wished && !held.since.IsZero():
				held = heldTask{before: held.before + m.at.Sub(held.since)}
			}
			held.node = node
			k.heldTasks[after.Name()] = held
			return nil
		})
	case *planned:
		if m.snapshot.Inventory == nil || m.result.Change != nil {
			return nil
		}
		limit := maintenance.MaxOwnerDelay(m.snapshot.Rules.Policies)
		for _, work := range m.snapshot.Work {
			for _, task := range work.Tasks {
				held := k.heldTasks[task.Name()]
				since := held.since.Add(-held.before)
				if held.since.IsZero() || !slices.ContainsFunc(task.Blockers, maintenance.Blocker.Wished) {
					continue
				}
				// A sleeping window is looked at within a second.
				end := since.Add(limit + time.Second)
				if m.at.After(end) || m.result.Wake.IsZero() || m.result.Wake.After(end) {
					return fmt.Errorf("wishes have held %s since %s, and go on past %s", task.Name(),
						since.Format(time.TimeOnly), limit)
				}
			}
		}
	}
	return nil
}
