package simulation

import (
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// lateReplacements makes common what takes thousands of histories to happen by chance: a wish for a replacement is
// given up on two nodes at once while the watch is slow, or a replacement becomes ready while it is being evicted.
var lateReplacements = feature{
	setUp: func(w *world) {
		w.trouble = 0.15
		for _, c := range w.clusters {
			asks := maintenance.ReadWishes(map[string]string{maintenance.ReplaceFirst: "true"})
			c.addWorkload(&workload{
				name: "slow", kind: deployment, replicas: 2, startUp: time.Millisecond, stopIn: time.Second, asks: asks,
			})
			w.after(time.Second, func() { c.workload("slow").startUp = 100 * time.Second })
		}
	},
	shape: func(_ *world, spec *maintenance.WindowSpec) {
		if spec.Drain.ReplaceFirst, spec.Drain.IgnoreUnbudgeted = false, false; !spec.Together {
			spec.MaxUnavailable = "2"
		}
	},
}

func TestAWorkloadKeepsServingThroughLateReplacements(t *testing.T) {
	t.Parallel()
	for seed := range uint64(100) {
		w := newWorld(seed)
		w.features = append(w.features, &lateReplacements)
		if err := w.history(); err != nil {
			t.Errorf("seed %d: %v", seed, err)
		}
	}
}
