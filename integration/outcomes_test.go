package integration_test

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

func TestActionsAndTheirOutcomes(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"none, on an empty node, leaves every condition and Event", 1, (*trial).emptyNode},
		trialCase{"manual, with conditions ahead of the API", 1, (*trial).manualAction},
		trialCase{"without a drain", 1, (*trial).withoutDrain},
		trialCase{"a hook calls back", 1, (*trial).hookCallsBack},
		trialCase{"a hook is retried", 1, (*trial).hookIsRetried},
		trialCase{"a hook times out", 1, (*trial).hookTimesOut},
		trialCase{"a hook refuses, and a retry ends the halt", 2, (*trial).hookRefuses},
		trialCase{"a halted window is resumed", 3, (*trial).haltIsResumed},
		trialCase{"verification times out, and a repair takes over", 1, (*trial).repairTakesOver},
	)
}

func (s *trial) emptyNode() {
	s.start(object{"action": "none"})
	s.endsClean("SUCCEEDED")
	s.observer.History().RequireOrder(s.t, fullLife...)
	var reasons []string
	s.until("the last Event", func() bool {
		events, err := s.Cluster.Client.CoreV1().Events(metav1.NamespaceDefault).List(s.t.Context(),
			metav1.ListOptions{FieldSelector: "source=drydock,involvedObject.name=" + s.Nodes[0]})
		harness.Must(s.t, err)
		reasons = nil
		for _, event := range events.Items {
			reasons = append(reasons, event.Reason)
		}
		return slices.Contains(reasons, "MaintenanceCompleted")
	})
	want := []string{
		"MaintenancePlanned", "DrainStarted", "Drained", "MaintenanceStarted",
		"VerificationStarted", "MaintenanceCompleted",
	}
	if !slices.Equal(reasons, want) {
		s.t.Errorf("the node's Events are %q, want %q", reasons, want)
	}
}

func (s *trial) manualAction() {
	s.start(object{"action": "manual", "verify": object{"kernelVersion": "6.12"}})
	requireConditions := func() {
		s.t.Helper()
		c := harness.Conditions(s.Node(s.Nodes[0]))
		if c["MaintenancePlanned"] != "True" || c["DrainInProgress"] != "False" ||
			c["Drained"] != "True" || c["MaintenanceInProgress"] != "True" {
			s.t.Errorf("the conditions are %v", c)
		}
	}
	s.taskReaches(0, "MAINTAINING")
	requireConditions()
	s.blockedBy("ManualAction", ":complete")
	s.requireField(s.server.Do(http.MethodPost, s.taskPath(0)+":complete", object{"attempt": 2}),
		"@this", "STALE_ATTEMPT")
	s.doTask(0, "complete")
	s.taskReaches(0, "VERIFYING")
	s.blockedBy("CheckNotMet", "6.12")
	requireConditions()
	harness.Must(s.t, s.Cluster.Kubelets.Boot(s.t.Context(), s.Nodes[0], kubelet.Versions{Kernel: "6.12.1"}))
	s.endsClean("SUCCEEDED")
}

func (s *trial) withoutDrain() {
	s.pin(0)
	s.start(object{"action": "none", "drain": object{"skip": true}})
	s.endsClean("SUCCEEDED")
	s.sees(0, "Condition MaintenancePlanned=True",
		"Condition MaintenanceInProgress=True", "Condition MaintenanceInProgress=False")
	s.never(0, "Cordoned", "PodTerminating", "Condition DrainInProgress", "Condition Drained")
}

// callBack completes a call of the hook with nothing but the URL that it carried.
func (s *trial) callBack(call harness.Call) {
	s.t.Helper()
	path, ours := strings.CutPrefix(call.Get("completeUrl").String(), s.server.URL)
	if !ours {
		s.t.Fatalf("completeUrl %s does not lead to %s", path, s.server.URL)
	}
	s.server.WithToken("").Post(path, object{})
}

func (s *trial) hookCallsBack() {
	s.hook.Always(http.StatusAccepted)
	s.start(nil)
	s.blockedBy("ActionPending", "has yet to call :complete")
	s.requireCordoned(0)
	s.callBack(s.hook.Calls()[0])
	s.succeeds()
	s.requireCalls(1)
}

func (s *trial) webhookIDs() (ids []string) {
	for _, call := range s.hook.Calls() {
		ids = append(ids, call.Header.Get("Webhook-Id"))
	}
	return slices.Compact(ids)
}

func (s *trial) hookIsRetried() {
	s.hook.Script(harness.Reply{Status: http.StatusServiceUnavailable},
		harness.Reply{Status: http.StatusTooManyRequests})
	s.start(nil)
	s.succeeds()
	s.requireCalls(3)
	if ids := s.webhookIDs(); len(ids) != 1 || ids[0] == "" {
		s.t.Errorf("the calls had the IDs %q, want one", ids)
	}
}

func (s *trial) hookTimesOut() {
	s.hook.Always(http.StatusAccepted)
	s.server.Patch("/v1/actions/"+s.Name, object{"timeout": "1s"})
	s.start(nil)
	s.reaches("FAILED")
	s.requireCordoned(0)
	if c := s.condition(0, "MaintenanceInProgress"); c.Status != "Unknown" {
		s.t.Errorf("MaintenanceInProgress is %s, want Unknown", c.Status)
	}
	s.doTask(0, "release")
	s.server.Await(s.taskPath(0), "holdsNode", "false")
	s.endsClean("FAILED")
}

func (s *trial) hookRefuses() {
	s.hook.Script(harness.Reply{Status: http.StatusUnprocessableEntity, Body: "no such image"})
	s.start(nil)
	s.reaches("HALTED")
	failed := s.firstIn("FAILED")
	s.requireField(s.taskReaches(failed, "FAILED"), "message", "422", "no such image")
	s.blockedBy("TaskFailed", ":retry", ":release")
	s.requireCalls(1)
	s.requireCordoned(failed)
	s.never(1-failed, "Cordoned")

	s.doTask(failed, "retry")
	s.succeeds()
	if attempt, ids := s.hook.Calls()[1].Get("attempt").Int(), s.webhookIDs(); attempt != 2 || len(ids) != 3 {
		s.t.Errorf("the retry was attempt %d and the IDs were %q, want 2 and three IDs", attempt, ids)
	}
	if uncordons := len(s.changes(failed, "Uncordoned")); uncordons != 1 {
		s.t.Errorf("the failed node was uncordoned %d times, want only at the end", uncordons)
	}
}

func (s *trial) haltIsResumed() {
	s.start(object{"action": "manual"})
	failed := s.firstIn("MAINTAINING")
	s.server.Post(s.taskPath(failed)+":complete", object{"error": "the disk is dead"})
	s.reaches("HALTED")
	s.do("resume")
	s.blockedBy("WindowBudget", "A failed task keeps its slot")
	s.doTask(failed, "release")
	for range 2 {
		next := s.firstIn("MAINTAINING")
		s.doTask(next, "complete")
		s.taskReaches(next, "SUCCEEDED")
	}
	s.endsClean("FAILED")
	if most := s.observer.History().MostCordoned(); most != 1 {
		s.t.Errorf("%d nodes were cordoned at once, want 1", most)
	}
}

func (s *trial) repairTakesOver() {
	s.start(object{"verify": object{"bootIdChanged": true, "timeout": "1s"}})
	s.reaches("FAILED")
	s.requireField(s.taskReaches(0, "FAILED"), "message", "boot ID")
	routine, repair := s.Name+"-routine", s.Name+"-repair"
	s.startAs(routine, nil)
	s.awaitBlocker(routine, "NodeBusy", "REPAIR")
	s.server.Post("/v1/windows/"+routine+":cancel", object{})
	s.never(0, "Uncordoned")

	s.startAs(repair, object{"changeType": "REPAIR"})
	s.awaitWindow(repair, "SUCCEEDED")
	s.requireCalls(2)
	s.requireDrainedAtEachCall()
	s.requireClean()
	s.requireField(s.server.Await(s.taskPath(0), "holdsNode", "false"), "message", repair)
}
