package simulation

import (
	"errors"
	"fmt"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// waitsAreExplained is promise 8. It holds whenever the loop rests.
func waitsAreExplained(k *checker, m moment) error {
	rest, ok := m.(rested)
	if !ok {
		return nil
	}
	for _, work := range k.w.store.work(rest.c.id) {
		for _, task := range work.Tasks {
			explained := len(task.Blockers) > 0
			if task.Stage == maintenance.Waiting || task.Stage == maintenance.Parked ||
				task.Stage == maintenance.Emptied && work.Window.Spec.Strategy.Kind == maintenance.BlueGreen {
				explained = explained || len(work.Share.Blockers)+len(work.Share.TaskBlockers) > 0 ||
					work.Window.Spec.StartTime.After(k.w.now)
			}
			if !explained && task.Stage != maintenance.Done && task.Stage != maintenance.SetUp {
				return fmt.Errorf("%s waits in stage %s, and nothing says why", task.Name(), task.Stage)
			}
		}
		for _, blocker := range slices.Concat(work.Share.Blockers, work.Share.TaskBlockers) {
			if blocker.Reason == "" || blocker.Subject == "" || blocker.Message == "" || blocker.Since.IsZero() {
				return fmt.Errorf("%s has the incomplete blocker %+v", work.Window.Name(), blocker)
			}
		}
	}
	return nil
}

// movesAreLegal holds the planner to the table of transitions, and to the index that gives a node one holder.
func movesAreLegal(_ *checker, m moment) error {
	switch m := m.(type) {
	case *planned:
		return errors.Join(m.result.Faults...)
	case committing:
		holders := holdersAfter(m)
		for i, task := range holders {
			if slices.ContainsFunc(holders[:i], func(other *maintenance.Task) bool { return other.Node == task.Node }) {
				return fmt.Errorf("%s is a second holder of its node", task.Name())
			}
		}
	}
	return nil
}

// everythingEnds is liveness: once faults stop and people take the ways out, no work is left. The
// checks at rest then find any mark that is.
func everythingEnds(k *checker, m moment) error {
	if k.w.passes > maxPasses {
		return fmt.Errorf("the planner has run %d times", k.w.passes)
	}
	if _, ok := m.(ended); !ok {
		return nil
	}
	for _, r := range k.w.store.records {
		if r.open() || !r.window.State.Final() {
			return fmt.Errorf("%s is still %s: %s", r.window.Name(), r.window.State, asJSON{r.window.Status})
		}
	}
	if len(k.w.agenda) > 0 {
		return errors.New("the loop does not come to rest")
	}
	for _, c := range k.w.clusters {
		k.see(rested{c})
	}
	return nil
}

// settledPlansNothing has a new replica look at what is left.
func settledPlansNothing(k *checker, m moment) error {
	if _, ok := m.(ended); !ok {
		return nil
	}
	for _, c := range k.w.clusters {
		c.startLoop()
		result := k.w.plan(c.loop.snapshot(), k.w.now)
		if result.Change != nil || len(result.Effects)+len(result.UnexplainedClaims) > 0 || !result.Wake.IsZero() {
			return fmt.Errorf("cluster %s still has the plan %+v", c.id, result)
		}
	}
	return nil
}
