package integration_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

func TestVerbsAndTheEndOfAWindow(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"too little time for another node", 2, (*trial).notEnoughTime},
		trialCase{"pause and resume", 2, (*trial).pauseAndResume},
		trialCase{"cancel while planned", 1, (*trial).cancelWhilePlanned},
		trialCase{"cancel while draining", 1, (*trial).cancelWhileDraining},
		trialCase{"cancel while maintaining", 2, func(s *trial) { s.cancelAfterActionBegan("MAINTAINING") }},
		trialCase{"cancel while verifying", 2, func(s *trial) { s.cancelAfterActionBegan("VERIFYING") }},
		trialCase{"reschedule", 1, (*trial).reschedule},
		trialCase{"skip", 2, (*trial).skipTasks},
		trialCase{"the end comes during a drain", 1, (*trial).endDuringDrain},
		trialCase{"the end comes during a drain that is to stay cordoned", 1, (*trial).endDuringKeptDrain},
		trialCase{"the end comes during an action", 2, (*trial).endDuringAction},
		trialCase{"an exclusion begins during a drain", 2, (*trial).exclusionDuringDrain},
		trialCase{"the end comes during a pause", 1, (*trial).endDuringPause},
	)
}

func (s *trial) pauseAndResume() {
	s.start(object{"action": "manual"})
	first := s.firstIn("MAINTAINING")
	s.do("pause")
	s.doTask(first, "complete")
	s.taskReaches(first, "SUCCEEDED")
	s.blockedBy("WindowPaused", ":resume")
	s.reaches("PAUSED")
	s.never(1-first, "Cordoned")
	s.do("resume")
	s.taskReaches(1-first, "MAINTAINING")
	s.doTask(1-first, "complete")
	s.endsClean("SUCCEEDED")
}

func (s *trial) cancelWhilePlanned() {
	s.start(object{"startTime": s.after(time.Hour)})
	s.sees(0, "Condition MaintenancePlanned=True")
	s.do("cancel")
	s.endsClean("CANCELLED")
	s.never(0, "Cordoned", "Condition DrainInProgress")
}

func (s *trial) cancelWhileDraining() {
	s.pin(0)
	s.start(nil)
	s.blockedBy("UnsatisfiableBudget")
	s.do("cancel")
	s.endsClean("CANCELLED")
	s.taskReaches(0, "CANCELLED")
	s.requireCalls(0)
	s.never(0, "PodTerminating")
}

func (s *trial) cancelAfterActionBegan(state string) {
	s.start(object{"action": "manual"})
	first := s.firstIn("MAINTAINING")
	harness.Must(s.t, s.Cluster.Kubelets.Kill(s.t.Context(), s.Nodes[first]))
	if state == "VERIFYING" {
		s.doTask(first, "complete")
		s.blockedBy("NodeNotReady")
	}
	s.do("cancel")
	s.taskReaches(1-first, "CANCELLED")
	s.reaches("CANCELLING")
	s.taskReaches(first, state)
	s.requireCordoned(first)
	s.doTask(first, "complete")
	harness.Must(s.t, s.Cluster.Kubelets.Revive(s.t.Context(), s.Nodes[first]))
	s.endsClean("CANCELLED")
	s.taskReaches(first, "SUCCEEDED")
	s.sees(first, "Condition Ready=True", "Uncordoned")
	s.never(1-first, "Cordoned")
}

func (s *trial) reschedule() {
	unpin := s.pin(0)
	s.start(nil)
	s.blockedBy("UnsatisfiableBudget")
	s.server.Patch(s.path(), object{"startTime": "2099-01-01T02:00:00Z"})
	s.taskReaches(0, "PLANNED")
	s.sees(0, "Cordoned", "Uncordoned")
	c := s.condition(0, "MaintenancePlanned")
	if c.Status != "True" || !containsAll(c.Message, []string{"2099-01-01"}) {
		s.t.Errorf("the condition is %+v, want it to give the new time", c)
	}
	unpin()
	start := time.Now().Add(time.Second)
	s.server.Patch(s.path(), object{"startTime": start.Format(time.RFC3339Nano)})
	s.succeeds()
	if cordoned := s.changes(0, "Cordoned")[1].Time; cordoned.Before(start) {
		s.t.Errorf("the node was cordoned at %s, before the start at %s", cordoned, start)
	}
}

func (s *trial) skipTasks() {
	s.pin(0)
	s.pin(1)
	s.start(nil)
	s.blockedBy("UnsatisfiableBudget")
	first := s.firstIn("DRAINING")
	s.doTask(1-first, "skip")
	s.doTask(first, "skip")
	s.endsClean("SUCCEEDED")
	s.requireField(s.reaches("SUCCEEDED"), "progress.skipped", "2")
	s.requireCalls(0)
	s.never(1-first, "Cordoned")
}

func (s *trial) endDuringDrain() {
	s.pin(0)
	s.start(nil)
	s.blockedBy("UnsatisfiableBudget")
	s.endSoon()
	s.endsClean("EXPIRED")
	s.requireCalls(0)
}

func (s *trial) endDuringKeptDrain() {
	s.pin(0)
	s.startOnFirst(object{"keepCordoned": true})
	s.blockedBy("UnsatisfiableBudget")
	s.endSoon()
	s.reaches("EXPIRED")
	s.requireCordoned(0)
	if c := s.condition(0, "DrainInProgress"); c.Status != "False" {
		s.t.Errorf("DrainInProgress is %s after the drain has stopped", c.Status)
	}
	s.doTask(0, "release")
	s.sees(0, "Uncordoned")
	s.requireClean()
}

func (s *trial) endDuringAction() {
	s.start(object{"action": "manual"})
	first := s.firstIn("MAINTAINING")
	s.endSoon()
	s.until("the overrun to be reported", func() bool { return len(s.logged("task.overrun")) == 1 })
	s.doTask(first, "complete")
	s.endsClean("EXPIRED")
	s.taskReaches(first, "SUCCEEDED")
	s.never(1-first, "Cordoned")
}

func (s *trial) endDuringPause() {
	s.start(object{"startTime": s.after(time.Hour)})
	s.do("pause")
	s.do("startNow")
	s.endSoon()
	s.endsClean("EXPIRED")
	s.never(0, "Cordoned")
}

func (s *trial) exclusionDuringDrain() {
	unpin := s.pin(0)
	kept := s.Name + "-kept"
	s.Deploy(s.on(1, "training", 1).Job())
	s.startOnFirst(nil)
	s.startAs(kept, object{"nodes": s.only(1), "drain": object{"keepCordoned": true, "waitFor": selecting("training")}})
	s.blockedBy("UnsatisfiableBudget")
	s.awaitBlocker(kept, "WaitingForPod")
	s.server.Post("/v1/exclusions?exclusionId="+s.Name, object{
		"clusters": []string{s.Cluster.Name}, "nodeSelector": s.Selector,
		"startTime": s.after(0), "endTime": s.after(time.Hour),
	})
	s.taskReaches(0, "PLANNED")
	s.sees(0, "Cordoned", "Uncordoned")
	s.awaitTask(kept, s.Nodes[1], "PLANNED")
	s.requireCordoned(1)
	unpin()
	s.AnnotatePod(s.pod("training").Name, kubelet.FinishAfterAnnotation, "1ms")
	s.blockedBy("Exclusion")
	s.requireCalls(0)

	s.server.Delete("/v1/exclusions/" + s.Name)
	s.awaitWindow(kept, "SUCCEEDED")
	s.succeeds()
}

// The first node takes five seconds, and the window is left with less than that for the second.
func (s *trial) notEnoughTime() {
	s.start(object{"action": "manual"})
	first := s.firstIn("MAINTAINING")
	began := time.Now()
	s.do("pause")
	s.until("five seconds to pass", func() bool { return time.Since(began) > 5*time.Second })
	s.doTask(first, "complete")
	s.taskReaches(first, "SUCCEEDED")
	s.endIn(s.Name, 4*time.Second)
	// After a stall the window has expired already, which leaves the node alone too.
	s.server.Do(http.MethodPost, s.path()+":resume", object{})
	s.server.AwaitFunc(s.path(), "NotEnoughTime", func(r harness.Response) bool {
		return r.Get(`blockers.#(reason=="NotEnoughTime")`).Exists() || r.Get("state").String() == "EXPIRED"
	})
	s.endsClean("EXPIRED")
	s.never(1-first, "Cordoned")
}
