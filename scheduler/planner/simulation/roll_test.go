package simulation

import (
	"slices"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/bench/optimum"
)

// With half of the nodes out at once, some workload that has no budget has all its pods on them.
func TestOnlyThePlannerKeepsEveryWorkloadServingThroughARoll(t *testing.T) {
	t.Parallel()
	s := productionShape(16, 8)
	if ours := measureRoll(t, s, 1, withPlanner); len(ours.several.ever) > 0 {
		t.Errorf("%d workloads had no ready pod, for %s", len(ours.several.ever), ours.several.total)
	}
	if theirs := measureRoll(t, s, 1, likeKubectl); theirs.several.total < 5*time.Second {
		t.Errorf("the meter saw kubectl take workloads down for %s, less than a start-up", theirs.several.total)
	}
}

// BenchmarkSimulated reports means in simulated time, so they are the same on any machine.
func BenchmarkSimulated(b *testing.B) {
	for _, profile := range []struct {
		name       string
		shape      rollShape
		placements uint64
		// alike means that all pods have one pace, which the offline search needs.
		alike bool
	}{
		{"quick", fleetShape(2*time.Second, time.Second, 2*time.Second), 10, true},
		{"slow", fleetShape(12*time.Second, 4*time.Second, 10*time.Second), 10, true},
		{"production", productionShape(300, 10), 3, false},
	} {
		b.Run(profile.name, func(b *testing.B) {
			b.Run("drydock", overPlacements(profile.shape, profile.placements, rollFigures(withPlanner)))
			b.Run("library", overPlacements(profile.shape, profile.placements, rollFigures(likeLibrary)))
			b.Run("kubectl", overPlacements(profile.shape, profile.placements, rollFigures(likeKubectl)))
			if profile.alike {
				b.Run("offline", overPlacements(profile.shape, profile.placements, offlineFigures))
			}
		})
	}
}

// figures measures one placement, and gives each result under its unit.
type figures func(tb testing.TB, s rollShape, seed uint64) map[string]float64

func overPlacements(s rollShape, placements uint64, measure figures) func(*testing.B) {
	return func(b *testing.B) {
		for b.Loop() {
			means := map[string]float64{}
			for seed := range placements {
				for unit, value := range measure(b, s, seed) {
					means[unit] += value / float64(placements)
				}
			}
			for unit, mean := range means {
				b.ReportMetric(mean, unit)
			}
		}
	}
}

func rollFigures(roll roller) figures {
	return func(tb testing.TB, s rollShape, seed uint64) map[string]float64 {
		m := measureRoll(tb, s, seed, roll)
		return map[string]float64{
			"roll-s":         m.length.Seconds(),
			"waiting-s":      m.waits.Seconds() / float64(s.slots),
			"idle-s":         m.idle().Seconds() / float64(s.slots),
			"evictions/pod":  float64(m.evictions) / float64(m.pods),
			"dark-s":         m.several.total.Seconds(),
			"dark-workloads": float64(len(m.several.ever)),
			"single-dark-s":  m.single.total.Seconds(),
		}
	}
}

func offlineFigures(tb testing.TB, s rollShape, seed uint64) map[string]float64 {
	c := s.build(seed)
	roll := &optimum.Roll{Slots: s.slots, Room: s.room, Work: s.work}
	apps := slices.DeleteFunc(slices.Clone(c.workloads), func(app *workload) bool { return app.kind == daemonSet })
	for _, app := range apps {
		width := app.replicas - app.minAvailable
		if app.minAvailable == 0 {
			// The planner keeps a majority of such a workload ready.
			width = (app.replicas - 1) / 2
		}
		roll.Start, roll.Stop = app.startUp, app.stopIn
		roll.Workloads = append(roll.Workloads, optimum.Workload{Width: width, Stateful: app.kind == statefulSet})
	}
	for _, m := range c.machines {
		var pods []int
		for _, pod := range c.tenants(m.name) {
			pods = append(pods, slices.Index(apps, c.workloadOf(pod)))
		}
		roll.Nodes = append(roll.Nodes, pods)
	}
	best := roll.Search(optimum.LongSearch)
	if best == nil {
		tb.Fatalf("seed %d: the search found no schedule", seed)
	}
	return map[string]float64{"bound-s": roll.Bound().Seconds(), "best-s": best.Length().Seconds()}
}
