package planner_test

import (
	"fmt"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
)

func nodeName(i int) string { return fmt.Sprintf("n%04d", i) }

// crowd replaces the yard's nodes. Each has 30 pods, and each ten pods have a budget.
func (y *yard) crowd(nodes int) {
	y.Inventory = inventory.New()
	for i := range nodes {
		y.Inventory.PutNode(&inventory.Node{
			Name: nodeName(i), UID: nodeName(i), Ready: true,
			Labels:     map[string]string{m.DefaultTopologyKey: fmt.Sprint(i % 3)},
			Conditions: []inventory.Condition{{Type: inventory.MaintenancePlanned, Status: corev1.ConditionTrue}},
		})
	}
	for i := range 30 * nodes {
		namespace, app := fmt.Sprint("team-", i/100), fmt.Sprint("app-", i/10)
		if i%10 == 0 {
			y.Inventory.PutBudget(&inventory.Budget{
				Namespace: namespace, Name: app, Selector: labels.SelectorFromSet(labels.Set{"app": app}), Expected: 10,
				Healthy: 10, Desired: 9, Allowed: 1,
			})
		}
		y.Inventory.PutPod(&inventory.Pod{
			Namespace: namespace, Name: fmt.Sprint("pod-", i), UID: fmt.Sprint(i), Node: nodeName(i % nodes),
			Ready:  true,
			Labels: inventory.Labels{{Key: "app", Value: app}}, Owner: inventory.Owner{Kind: "ReplicaSet", Name: app},
		})
	}
}

func TestANodeFarBackInTheQueueIsExaminedBeforeItStarts(t *testing.T) {
	t.Parallel()
	const nodes = 400
	y, last := newYard(t), nodeName(nodes-1)
	y.crowd(nodes)
	y.Inventory.PutPod(&inventory.Pod{Namespace: "default", Name: "bare", Node: last})
	work := y.book("w", m.WindowSpec{})
	if holding := y.plan(); len(holding) != nodes-1 || slices.Contains(holding, "w:"+last) {
		t.Errorf("%d nodes have started, want all but %s", len(holding), last)
	}
	if blockers := work.Tasks[nodes-1].Blockers; len(blockers) != 1 || blockers[0].Reason != m.UnmanagedPod {
		t.Errorf("%s has the blockers %+v", last, blockers)
	}
}

// BenchmarkFirstPass times the costliest pass of a window on 5,000 nodes and 150,000 pods: the one that fills all its
// slots.
func BenchmarkFirstPass(b *testing.B) {
	y := newYard(b)
	y.crowd(5000)
	for _, slots := range []m.Amount{"10", "500", "5000"} {
		b.Run(string(slots), func(b *testing.B) {
			y.Work = nil
			y.book("w", m.WindowSpec{MaxUnavailable: slots})
			for b.Loop() {
				planner.Plan(&y.Snapshot, y.now)
			}
		})
	}
}

// BenchmarkHeldWindows times a pass over 2,000 one-node windows that an exclusion blocks.
func BenchmarkHeldWindows(b *testing.B) {
	y := newYard(b)
	y.crowd(200)
	y.freeze(m.ExcludeAll, "")
	for i := range 2000 {
		y.book(fmt.Sprint("w", i), m.WindowSpec{Nodes: []string{nodeName(i % 200)}})
	}
	y.plan()
	y.plan()
	for name, sleep := range map[string]pass.Sleep{"awake": {}, "asleep": y.last.Sleep} {
		b.Run(name, func(b *testing.B) {
			for y.Sleep = sleep; b.Loop(); {
				planner.Plan(&y.Snapshot, y.now)
			}
		})
	}
}
