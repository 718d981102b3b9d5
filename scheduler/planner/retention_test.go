package planner_test

import (
	"runtime"
	"testing"
	"weak"

	"github.com/drydock-k8s/drydock/internal/inventory"
	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

// The scheduler keeps these for as long as a window is open, so each would pin a copy of the cluster.
func TestWhatTheSchedulerKeepsLetsGoOfTheInventory(t *testing.T) {
	y := newYard(t)
	window := y.book("w", m.WindowSpec{AllNodes: true}).Window
	for name, keep := range map[string]func(*planner.Snapshot) any{
		"a preflight":   func(s *planner.Snapshot) any { return planner.Preflight(s, window, y.now) },
		"node statuses": func(s *planner.Snapshot) any { return planner.NodeStatuses(s, y.now) },
		"a plan's tasks and effects": func(s *planner.Snapshot) any {
			result := planner.Plan(s, y.now)
			return []any{result.Change.Windows[0].Tasks, result.Effects, result.Afterwards, result.Interest}
		},
	} {
		kept, seen := func() (any, weak.Pointer[inventory.Inventory]) {
			s := y.Snapshot
			s.Inventory = s.Inventory.Clone()
			return keep(&s), weak.Make(s.Inventory)
		}()
		if runtime.GC(); seen.Value() != nil {
			t.Errorf("%s: the inventory is still reachable", name)
		}
		runtime.KeepAlive(kept)
	}
}
