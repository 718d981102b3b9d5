package planner_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/drydock-k8s/drydock/internal/inventory"
	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
)

func TestABudgetThatCountsACutOffEvictionIsExplained(t *testing.T) {
	y := newYard(t)
	y.Inventory.PutBudget(&inventory.Budget{
		Namespace: "shop", Name: "web", Selector: labels.Everything(), Expected: 2, Desired: 1, Healthy: 1,
		Disrupted: []string{"web-0"},
	})
	y.Inventory.PutPod(&inventory.Pod{
		Namespace: "shop", Name: "web-0", UID: "1", Node: "a1", Ready: true,
		Owner: inventory.Owner{Kind: "StatefulSet", Name: "web"},
	})
	window := y.book("w", m.WindowSpec{Nodes: []string{"a1"}}).Window

	findings := planner.Preflight(&y.Snapshot, window, y.now).Findings
	if len(findings) == 0 || !strings.Contains(findings[0].Message, "an eviction of web-0 that did not go through") {
		t.Errorf("the findings do not name the eviction: %+v", findings)
	}
}
