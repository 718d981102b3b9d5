package planner_test

import (
	"testing"
	"time"

	m "github.com/drydock-k8s/drydock/internal/maintenance"
)

func TestARecurringExclusionStopsWorkInEachPeriod(t *testing.T) {
	y := newYard(t)
	y.freeze(m.ExcludeAll, "")
	x := y.Rules.Exclusions[0]
	x.StartTime, x.EndTime, x.RRule = x.StartTime.AddDate(0, 0, -21), x.EndTime.AddDate(0, 0, -21), "FREQ=WEEKLY"
	work := y.book("w", m.WindowSpec{})
	for range 3 {
		if holding := y.plan(); len(holding) > 0 {
			t.Fatalf("%v started in the fourth period", holding)
		}
	}
	if blockers := work.Share.Blockers; len(blockers) != 1 || blockers[0].Reason != m.Excluded {
		t.Errorf("the window waits for %v", blockers)
	}
	y.now = fridayNoon.Add(time.Hour)
	if y.plan(); len(y.plan()) == 0 {
		t.Errorf("nothing starts after the period: %v", work.Share.Blockers)
	}
}
