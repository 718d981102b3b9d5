package integration_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/integration/harness"
)

func TestOwnershipOfNodes(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"another installation's claim", 1, (*trial).foreignClaim},
		trialCase{"our claim that no task explains", 1, (*trial).unexplainedClaim},
		trialCase{"their condition by apply", 1, func(s *trial) {
			s.foreignCondition(types.ApplyPatchType, "MaintenanceInProgress")
		}},
		trialCase{"their condition by patch", 1, func(s *trial) {
			s.foreignCondition(types.StrategicMergePatchType, "DrainInProgress")
		}},
		trialCase{"their MaintenancePlanned", 1, (*trial).foreignPlan},
		trialCase{"our condition taken over by apply", 1, func(s *trial) {
			s.conditionIsTakenOver(types.ApplyPatchType)
		}},
		trialCase{"our condition taken over by patch", 1, func(s *trial) {
			s.conditionIsTakenOver(types.StrategicMergePatchType)
		}},
		trialCase{"drift is repaired, and strays are swept", 1, (*trial).driftAndSweep},
		trialCase{"two windows on one node", 1, (*trial).twoWindowsOnOneNode},
		trialCase{"kept cordoned by annotation", 1, (*trial).keptCordoned},
		trialCase{"overruled by an uncordon", 1, (*trial).overruled},
	)
}

// writeCondition sets a condition on the first node, as another field manager would.
func (s *trial) writeCondition(how types.PatchType, manager, kind, status string) {
	s.t.Helper()
	options := metav1.PatchOptions{FieldManager: manager}
	if how == types.ApplyPatchType {
		options.Force = new(true)
	}
	patch := fmt.Sprintf(
		`{"apiVersion": "v1", "kind": "Node", "metadata": {"name": %q}, `+
			`"status": {"conditions": [{"type": %q, "status": %q, "reason": "Theirs"}]}}`,
		s.Nodes[0], kind, status)
	_, err := s.Cluster.Client.CoreV1().Nodes().Patch(s.t.Context(), s.Nodes[0], how, []byte(patch), options, "status")
	harness.Must(s.t, err)
}

func (s *trial) requireTheirs(kind string) {
	s.t.Helper()
	if c := s.condition(0, kind); c.Status != "True" || c.Reason != "Theirs" {
		s.t.Errorf("their %s became %+v", kind, c)
	}
}

func (s *trial) foreignClaim() {
	s.PatchNode(s.Nodes[0],
		`{"metadata": {"annotations": {"drydock.dev/claim": "{\"installation\": \"other\", \"window\": \"theirs\"}"}}}`)
	s.start(nil)
	s.blockedBy("ForeignClaim", `"other"`, `"theirs"`)
	s.never(0, "Cordoned", "Annotated", "Unannotated")
	s.PatchNode(s.Nodes[0], `{"metadata": {"annotations": {"drydock.dev/claim": null}}}`)
	s.succeeds()
}

func (s *trial) unexplainedClaim() {
	s.start(object{"startTime": s.after(time.Hour)})
	s.sees(0, "Condition MaintenancePlanned=True")
	claim := `{"installation": "` + strings.TrimPrefix(s.managerOf(0),
		"drydock-") + `", "window": "forgotten", "cordons": true}`
	s.PatchNode(s.Nodes[0],
		fmt.Sprintf(`{"metadata": {"annotations": {"drydock.dev/claim": %q}}, "spec": {"unschedulable": true}}`, claim))
	s.server.Await("/v1/clusters/east", "unexplainedClaims", s.Nodes[0])
	s.do("startNow")
	s.blockedBy("UnexplainedClaim", "forgotten")
	s.do("cancel")
	s.reaches("CANCELLED")
	s.never(0, "Uncordoned", "Unannotated")
}

func (s *trial) foreignCondition(how types.PatchType, kind string) {
	s.writeCondition(how, "other-tool", kind, "True")
	s.start(nil)
	s.blockedBy("ForeignCondition", "other-tool", kind)
	s.sees(0, "Condition MaintenancePlanned=True")
	s.never(0, "Cordoned")
	s.requireTheirs(kind)
	s.writeCondition(how, "other-tool", kind, "False")
	s.succeeds()
	s.sees(0, "Condition "+kind+"=False", "Cordoned", "Condition "+kind+"=True", "Condition "+kind+"=False")
}

func (s *trial) foreignPlan() {
	s.writeCondition(types.ApplyPatchType, "cloud", "MaintenancePlanned", "True")
	s.start(nil)
	s.reaches("SUCCEEDED")
	s.requireCalls(1)
	s.requireTheirs("MaintenancePlanned")
}

func (s *trial) conditionIsTakenOver(how types.PatchType) {
	unpin := s.pin(0)
	s.start(nil)
	s.blockedBy("UnsatisfiableBudget")
	// The first window leaves a False that is ours, for the other tool to take.
	s.do("cancel")
	s.reaches("CANCELLED")
	s.writeCondition(how, "other-tool", "DrainInProgress", "True")
	second := s.Name + "-second"
	s.startAs(second, nil)
	s.awaitBlocker(second, "ForeignCondition", "other-tool")
	s.sees(0, "Uncordoned", "Condition MaintenancePlanned=True")
	s.requireTheirs("DrainInProgress")

	// Work of theirs that starts during our drain gets the node back.
	s.writeCondition(how, "other-tool", "DrainInProgress", "False")
	s.awaitBlocker(second, "UnsatisfiableBudget")
	s.writeCondition(how, "other-tool", "MaintenanceInProgress", "True")
	s.awaitBlocker(second, "ForeignCondition", "MaintenanceInProgress")
	s.requireTheirs("MaintenanceInProgress")
	s.requireCalls(0)

	unpin()
	s.writeCondition(how, "other-tool", "MaintenanceInProgress", "False")
	s.awaitWindow(second, "SUCCEEDED")
	s.requireClean()
}

func (s *trial) driftAndSweep() {
	s.start(object{"startTime": s.after(time.Hour)})
	s.sees(0, "Condition MaintenancePlanned=True")
	s.writeCondition(types.StrategicMergePatchType, "person", "MaintenancePlanned", "False")
	s.sees(0, "Condition MaintenancePlanned=False", "Condition MaintenancePlanned=True")
	_, err := s.Cluster.Client.CoreV1().Nodes().PatchStatus(s.t.Context(), s.Nodes[0],
		[]byte(`{"status": {"conditions": [{"type": "MaintenancePlanned", "$patch": "delete"}]}}`))
	harness.Must(s.t, err)
	s.sees(0, "ConditionRemoved MaintenancePlanned", "Condition MaintenancePlanned=True")
	s.do("cancel")
	s.endsClean("CANCELLED")

	// This is what a database restored from an older backup would find.
	ours := s.managerOf(0)
	s.writeCondition(types.ApplyPatchType, ours, "Drained", "True")
	s.sees(0, "Condition Drained=True", "Condition Drained=False")
	s.PatchNode(s.Nodes[0],
		`{"spec": {"taints": [{"key": "drydock.dev/awaiting-maintenance", "effect": "PreferNoSchedule", "value": "`+
			ours[len("drydock-"):]+`"}]}}`)
	s.sees(0, "Untainted drydock.dev/awaiting-maintenance")
	s.requireClean()
}

// managerOf returns the field manager under which Drydock has written to the node, or "".
func (s *trial) managerOf(node int) string {
	s.t.Helper()
	for _, entry := range s.Node(s.Nodes[node]).ManagedFields {
		if strings.HasPrefix(entry.Manager, "drydock-") {
			return entry.Manager
		}
	}
	return ""
}

func (s *trial) twoWindowsOnOneNode() {
	s.start(object{"startTime": s.after(time.Hour), "ticket": "CHG1", "reason": "kernel upgrade"})
	s.sees(0, "Condition MaintenancePlanned=True")
	first := s.condition(0, "MaintenancePlanned")
	if first.Reason != "KernelUpgrade" || !containsAll(first.Message, []string{s.Name, "CHG1", "planned from"}) {
		s.t.Errorf("the condition is %+v, want the window's reason, name, ticket and time", first)
	}
	second, third := s.Name+"-second", s.Name+"-third"
	s.startAs(second, object{"startTime": s.after(2 * time.Hour), "ticket": "CHG2", "action": "manual"})
	s.until("the next second", func() bool { return time.Since(first.LastTransitionTime.Time) > time.Second })
	s.do("cancel")
	s.reaches("CANCELLED")
	s.until("the condition to name the other window", func() bool {
		return strings.Contains(s.condition(0, "MaintenancePlanned").Message, "CHG2")
	})
	if moved := s.condition(0, "MaintenancePlanned").LastTransitionTime; !moved.Equal(&first.LastTransitionTime) {
		s.t.Errorf("lastTransitionTime moved from %s to %s although the status did not",
			first.LastTransitionTime, moved)
	}

	s.server.Post("/v1/windows/"+second+":startNow", object{})
	s.awaitTask(second, s.Nodes[0], "MAINTAINING")
	s.startAs(third, nil)
	s.awaitBlocker(third, "NodeBusy", second)
	s.requireCalls(0)
	s.server.Post(s.task(second, s.Nodes[0])+":complete", object{})
	s.awaitWindow(third, "SUCCEEDED")
	s.requireClean()
	if cleared := s.changes(0, "Condition MaintenancePlanned=False"); len(cleared) != 1 {
		s.t.Errorf("MaintenancePlanned was cleared %d times, want only after the last window", len(cleared))
	}
	if !s.condition(0, "MaintenancePlanned").LastTransitionTime.After(first.LastTransitionTime.Time) {
		s.t.Error("lastTransitionTime did not move with the status")
	}
}

func (s *trial) keptCordoned() {
	s.start(object{"action": "manual"})
	s.taskReaches(0, "MAINTAINING")
	s.PatchNode(s.Nodes[0], `{"metadata": {"annotations": {"drydock.dev/keep-cordoned": "bad disk"}}}`)
	s.doTask(0, "complete")
	s.reaches("SUCCEEDED")
	s.requireCordoned(0)
	s.PatchNode(s.Nodes[0],
		`{"metadata": {"annotations": {"drydock.dev/keep-cordoned": null}}, "spec": {"unschedulable": false}}`)
	s.requireClean()
}

func (s *trial) overruled() {
	unpin := s.pin(0)
	s.start(nil)
	s.blockedBy("UnsatisfiableBudget")
	s.PatchNode(s.Nodes[0], `{"spec": {"unschedulable": false}}`)
	s.endsClean("FAILED")
	s.requireField(s.taskReaches(0, "FAILED"), "message", "uncordoned")
	if cordons := len(s.changes(0, "Cordoned")); cordons != 1 {
		s.t.Errorf("the node was cordoned %d times, want once", cordons)
	}
	unpin()
	s.doTask(0, "retry")
	s.succeeds()
}
