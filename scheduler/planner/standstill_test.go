package planner_test

import (
	"testing"

	m "github.com/drydock-k8s/drydock/internal/maintenance"
)

func TestAPolicyForSomeNodesNeedsItsPermissionsOnThose(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	y.Cluster.Status.MissingOptional = []m.Permission{m.MayDeletePods}
	y.policy(m.Policy{Scope: m.Scope{NodeSelector: "rack=1"}, Drain: m.DrainSpec{DeleteAfterTimeout: true}})
	bound := y.book("bound", m.WindowSpec{Nodes: []string{"a1"}})
	y.book("free", m.WindowSpec{Nodes: []string{"a2"}})
	y.holds("free:a2")
	y.waits(bound, m.MissingPermission, string(m.MayDeletePods))
}

func TestWhatStopsAWindowStopsItsNextOrder(t *testing.T) {
	t.Parallel()
	for reason, stop := range map[m.Reason]func(*yard, *m.Work){
		m.WindowIsPaused:   func(_ *yard, work *m.Work) { work.Window.Control.Paused = true },
		m.ApprovalRequired: func(y *yard, _ *m.Work) { y.policy(m.Policy{RequireApproval: true}) },
		m.ClusterPaused:    func(y *yard, _ *m.Work) { y.Cluster.Paused = true },
		m.MissingPermission: func(y *yard, _ *m.Work) {
			y.Cluster.Status.MissingPermissions = []m.Permission{m.MayEvict}
		},
		m.ActionUnavailable: func(y *yard, _ *m.Work) { delete(y.Rules.Actions, "retire") },
	} {
		y := newYard(t)
		y.Rules.Actions["retire"] = &m.Action{Meta: m.Meta{ID: "retire"}}
		work := y.book("w", m.WindowSpec{
			Nodes: []string{"a1"}, Strategy: m.Strategy{Kind: m.BlueGreen, Provision: m.ActionManual, Retire: "retire"},
		})
		if y.plan(); work.Tasks[0].Stage != m.Provisioning {
			t.Fatalf("the task is %s, held by %+v", work.Tasks[0].Stage, work.Share.Blockers)
		}
		stop(y, work)
		if y.plan(); work.Tasks[0].Run.Number > 0 {
			t.Errorf("a node is ordered in spite of %s", reason)
		}
		y.waits(work, reason, "")
	}
}
