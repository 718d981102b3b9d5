package integration_test

import (
	"testing"
)

func TestWindowTakesEveryNodeThroughItsLife(t *testing.T) {
	t.Parallel()
	s := newScene(t, 5)
	web, db := s.Workload("web", 5), s.Workload("db", 3)
	s.Deploy(web.Deployment(), web.MaxUnavailable("1"), db.StatefulSet(),
		db.MinAvailable("2"), s.Workload("agent", 0).DaemonSet())

	s.book("w", object{"title": "Kernel 6.12", "ticket": "CHG0030001", "maxUnavailable": 2})
	done := s.awaitWindow("w", "SUCCEEDED")

	s.requireClean()
	s.requireDrainedAtEachCall()
	history := s.observer.History()
	for _, node := range s.Nodes {
		history.OnNode(node).RequireOrder(t, fullLife...)
	}
	if most := history.MostCordoned(); most != 2 {
		t.Errorf("%d nodes were cordoned at once, want 2", most)
	}
	if web, db := history.FewestReady("web"), history.FewestReady("db"); web < 4 || db < 2 {
		t.Errorf("web fell to %d ready pods and db to %d, want at least 4 and 2", web, db)
	}
	if calls, succeeded := len(s.hook.Calls()), done.Get("progress.succeeded").Int(); calls != 5 || succeeded != 5 {
		t.Errorf("the hook had %d calls and %d tasks succeeded, want 5 of each", calls, succeeded)
	}
}
