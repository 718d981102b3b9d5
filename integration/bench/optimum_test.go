package bench

import (
	"flag"
	"maps"
	"slices"
	"testing"

	"github.com/drydock-k8s/drydock/integration/bench/optimum"
)

var searchSteps = flag.Int("search", optimum.LongSearch, "how many schedules are tried in search of a roll's best")

// podsPerNode is how many of the fleet's pods fit beside the DaemonSet's.
const podsPerNode = 15

// reportOptimum holds the roll against what its placement allows.
func (r *record) reportOptimum(tb testing.TB, c *column, p profile) {
	tb.Helper()
	roll := r.fleet.offline(p)
	best := roll.Search(*searchSteps)
	if best == nil {
		tb.Fatal("the search found no schedule")
	}
	length, bound, found := r.length().Seconds(), roll.Bound().Seconds(), best.Length().Seconds()
	c.add("Lower bound", "%.1f s", bound, "")
	c.add("Best schedule found", "%.1f s", found, "")
	c.add("Above the lower bound", "%.1f%%", 100*(length/bound-1), "")
	c.add("Above the best schedule", "%.1f%%", 100*(length/found-1), "5%")
}

// offline describes the fleet as it was first placed.
func (f *fleet) offline(p profile) *optimum.Roll {
	roll := &optimum.Roll{
		Nodes: make([][]int, len(f.nodes)), Slots: fleetSlots, Room: podsPerNode,
		Start: p.start, Stop: p.stop, Work: p.work,
	}
	for i, app := range slices.Sorted(maps.Keys(f.placement)) {
		workload := optimum.Workload{Width: 1, Stateful: f.stateful[app]}
		if f.guarded[app] == 0 {
			// Drydock keeps a majority of such a workload ready.
			workload.Width = (len(f.placement[app]) - 1) / 2
		}
		roll.Workloads = append(roll.Workloads, workload)
		for _, node := range f.placement[app] {
			at := slices.Index(f.nodes, node)
			roll.Nodes[at] = append(roll.Nodes[at], i)
		}
	}
	return roll
}
