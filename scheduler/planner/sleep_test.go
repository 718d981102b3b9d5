package planner_test

import (
	"testing"
	"time"

	m "github.com/drydock-k8s/drydock/internal/maintenance"
)

// asleep books a window that an exclusion blocks, and plans until it has been left out of the passes.
func asleep(t *testing.T) (*yard, *m.Work) {
	y := newYard(t)
	y.freeze(m.ExcludeAll, "rack=1")
	work := y.book("w", m.WindowSpec{Nodes: []string{"a1"}})
	y.holds("")
	y.holds("")
	if y.Sleep = y.last.Sleep; len(y.Sleep.Windows) != 1 {
		t.Fatalf("the window does not sleep: %+v", y.Sleep)
	}
	return y, work
}

func TestASleepingWindowWakesAtOnceForAnEditOrANewRule(t *testing.T) {
	t.Parallel()
	y, work := asleep(t)
	work.Window.Control.StartNow = m.Decision{By: "operator", Time: y.now}
	work.Revision++
	y.holds("w:a1")

	y, _ = asleep(t)
	y.Rules.Exclusions = nil
	y.Rules.Revision++
	y.holds("w:a1")
}

func TestASleepingWindowSeesAChangeOfTheClusterWithinASecond(t *testing.T) {
	t.Parallel()
	y, _ := asleep(t)
	y.Inventory.Nodes["a1"].Labels["rack"] = "9"
	if y.holds(""); !y.last.Wake.Equal(y.now.Add(time.Second)) {
		t.Fatalf("the plan wakes at %s", y.last.Wake)
	}
	y.now = y.last.Wake
	y.holds("w:a1")
}

func TestASleepingWindowKeepsItsMarkOnItsNode(t *testing.T) {
	t.Parallel()
	y, _ := asleep(t)
	awake := len(y.last.Effects)
	if y.plan(); len(y.last.Effects) != awake {
		t.Errorf("asleep, the plan has the effects %+v, and awake it had %d", y.last.Effects, awake)
	}
}

func TestAWindowThatWaitsOnlyForABudgetStaysAwake(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.policy(m.Policy{MaxUnavailable: "1"})
	y.book("first", m.WindowSpec{Nodes: []string{"a1"}})
	y.book("second", m.WindowSpec{Nodes: []string{"a2"}})
	for range 3 {
		y.holds("first:a1")
	}
	if len(y.last.Sleep.Windows) > 0 {
		t.Errorf("these sleep: %v", y.last.Sleep.Windows)
	}
}
