package simulation

import (
	"fmt"
	"slices"
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// rackWorld is a world in which most windows are groups that span clusters.
func rackWorld(seed uint64) *world {
	w := newWorld(seed)
	w.checker.checks = append(slices.Clone(checks), check{"racksStayEmpty", racksStayEmpty})
	w.features = slices.Concat([]*feature{{setUp: func(w *world) { w.populate(w.addCluster("south")) }}}, w.features,
		[]*feature{{
			shape: func(w *world, spec *maintenance.WindowSpec) {
				if spec.Together || w.chance(0.7) {
					spec.Together, spec.MaxUnavailable, spec.Clusters = true, "", []string{"east", "south"}
				}
			},
			attend: func(w *world, r *record) {
				// Booking refuses a group that spans more clusters than a policy allows.
				if r.window.Spec.SpansClusters() && r.blockedBy(maintenance.FleetBudgetFull) {
					w.cancel(r)
				}
			},
		}})
	return w
}

// racksStayEmpty holds that while a group's action runs in one cluster, its nodes in the others are drained and held.
// Only a person's word frees one.
func racksStayEmpty(k *checker, m moment) error {
	commit, ok := m.(committing)
	if !ok {
		return nil
	}
	return k.eachChange(commit, func(w *maintenance.Window, before, after *maintenance.Task) error {
		if !w.Spec.SpansClusters() || after.Node == "" {
			return nil
		}
		for _, other := range k.w.store.find(w.ID).allTasks() {
			switch {
			case other.Cluster == after.Cluster || other.Node == "" || other.Standing() == maintenance.TaskSkipped:
			case startsAction(before, after) && other.Stage != maintenance.Announcing &&
				other.Stage != maintenance.Acting:
				return fmt.Errorf("its action starts while %s is in stage %s", other.Name(), other.Stage)
			case other.Stage == maintenance.Acting && other.Run.Open() && before.Holds() && !after.Holds() &&
				after.Hold.ReleasedBy+after.SkippedBy == "" && before.Stage != maintenance.Stuck:
				return fmt.Errorf("it is given back during the action of %s", other.Name())
			}
		}
		return nil
	})
}

func TestGroupsThatSpanClusters(t *testing.T) {
	t.Parallel()
	first, count, done := *firstSeed, *histories, 0
	if *replay != 0 {
		first, count = *replay, 1
	}
	for n := range count {
		w := rackWorld(first + n)
		if *replay != 0 {
			w.log = func(_ bool, line string) { fmt.Println(line) }
		}
		if err := w.history(); err != nil {
			t.Errorf("-seed %d: %v", first+n, err)
		}
		for _, r := range w.store.records {
			if r.window.Spec.SpansClusters() && r.window.Status.Progress.Succeeded > 1 {
				done++
			}
		}
	}
	if done < int(count)/10 {
		t.Errorf("only %d groups got through in %d histories", done, count)
	}
}
