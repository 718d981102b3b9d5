package planner_test

import (
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/internal/inventory"
	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
)

// rolledBack books a window whose tasks have all succeeded, and has it rolled back.
func (y *yard) rolledBack(spec m.WindowSpec) *m.Work {
	work := y.book("w", spec)
	for _, task := range work.Tasks {
		task.Stage, task.Outcome, task.ChangeTime = m.Done, m.TaskSucceeded, y.now
	}
	work.Share.BeginTime, work.Window.Control.Rollback = y.now, m.Decision{By: "operator", Time: y.now}
	return work
}

func TestAControlPlaneThatHasMovedOnIsNotTakenBack(t *testing.T) {
	t.Parallel()
	for server, acts := range map[string]bool{"v1.33.4": true, "v1.33.5": false, "v1.34.1": false} {
		y := newYard(t)
		y.Cluster.Status.Version = "v1.33.4"
		work := y.book("w", m.WindowSpec{ChangeType: m.ControlPlanePatch})
		work.Window.Control = (&m.Release{Spec: m.ReleaseSpec{Version: "1.33.5"}}).Control(&work.Window.Spec)
		y.plan()
		y.plan()
		look := y.last.Effects[slices.IndexFunc(y.last.Effects, func(e effect.Effect) bool {
			_, looks := e.(effect.LookAt)
			return looks
		})]
		answer := effect.Answer{Look: &inventory.Look{ServerVersion: server}}
		y.Outcomes = map[effect.Key]effect.Outcome{
			look.Key(): effect.Outcome{}.Started(look, y.now).Ended(answer, y.now),
		}
		y.plan()
		if got, want := work.Tasks[0].State(),
			map[bool]m.TaskState{true: m.TaskMaintaining, false: m.TaskSkipped}[acts]; got != want {
			t.Errorf("with the API server at %s the task is %s, want %s", server, got, want)
		}
	}
}

func TestARollbackLeavesANodeThatLaterWorkHasChanged(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	// The window's own version has been edited since a1 and a2 got theirs, and b1 got a wrong one.
	work := y.rolledBack(m.WindowSpec{
		Nodes: []string{"a1", "a2", "b1"}, Verify: m.VerifySpec{KubeletVersion: "1.34.3"},
		Steps: []m.Step{{Phase: m.PhaseRollback, Action: m.ActionManual}},
	})
	for i, version := range []string{"v1.34.2", "v1.34.4", "v1.34.5"} {
		work.Tasks[i].Left.Kubelet, y.Inventory.Nodes[work.Tasks[i].Node].KubeletVersion = "v1.34.2", version
	}
	work.Tasks[2].Stage, work.Tasks[2].Hold.Since = m.Stuck, y.now
	y.plan()
	y.plan()
	y.holds("w:a1 w:b1")
	if work.Tasks[2].Holds() || work.Tasks[2].Left.Kubelet != "v1.34.5" {
		t.Errorf("the failed task was not taken over: %+v", work.Tasks[2])
	}
}

func TestARollbackPassesOverAPoolThatHasBeenRetired(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	work := y.rolledBack(m.WindowSpec{
		Nodes: []string{"a1"}, Strategy: m.Strategy{
			Kind: m.BlueGreen, Provision: m.ActionManual, Retire: m.ActionManual,
		},
	})
	work.Tasks[0].Successor = m.Successor{Node: "b1", UID: "b1", State: m.SuccessorVerified}
	y.plan()
	if y.holds(""); len(work.Tasks) != 1 || !work.Share.Finished {
		t.Errorf("the share is %+v with %d tasks, want it finished with none added", work.Share, len(work.Tasks))
	}
}

func TestATicketsGateHoldsUpNoRollback(t *testing.T) {
	t.Parallel()
	for want, gate := range map[string]*m.Gate{"w:a1": {ServiceNow: &m.ServiceNowGate{}}, "": {}} {
		y := newYard(t)
		y.Rules.Gates = map[string]*m.Gate{"g": gate}
		y.rolledBack(m.WindowSpec{
			Nodes: []string{"a1"}, Gates: []string{"g"},
			Steps: []m.Step{{Phase: m.PhaseRollback, Action: m.ActionManual}},
		})
		y.plan()
		y.holds(want)
	}
}

func TestASuccessorThatRepelsThePodsIsNotVerified(t *testing.T) {
	t.Parallel()
	y := newYard(t)
	dedicated := corev1.Taint{Key: "gpu", Effect: corev1.TaintEffectNoSchedule}
	y.Inventory.Nodes["a1"].Taints = []corev1.Taint{dedicated}
	y.Inventory.Nodes["b1"].Taints = []corev1.Taint{
		dedicated, {Key: "uninitialized", Effect: corev1.TaintEffectNoSchedule},
	}
	y.Inventory.PutPod(&inventory.Pod{
		Namespace: "shop", Name: "web", Node: "a1", Owner: inventory.Owner{Kind: "ReplicaSet"},
	})
	work := y.book("w", m.WindowSpec{
		Nodes: []string{"a1"}, Strategy: m.Strategy{Kind: m.Surge, Provision: m.ActionManual, Retire: m.ActionManual},
	})
	work.Share.BeginTime = y.now
	work.Tasks[0].Stage, work.Tasks[0].StageTime, work.Tasks[0].Successor = m.Joining, y.now,
		m.Successor{Node: "b1", UID: "b1", State: m.SuccessorOrdered}
	y.holds("")
	if b := work.Tasks[0].Blockers; len(b) != 1 || !strings.Contains(b[0].Message, "the taint uninitialized") {
		t.Errorf("the blockers are %+v", b)
	}
	y.Inventory.Nodes["b1"].Taints = []corev1.Taint{dedicated}
	if y.plan(); !work.Tasks[0].Successor.Verified() {
		t.Errorf("without the taint, the task is %+v", work.Tasks[0])
	}
}
