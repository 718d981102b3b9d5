package integration_test

import (
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

func TestDrainOfAwkwardNodes(t *testing.T) {
	t.Parallel()
	runTrials(t,
		trialCase{"drains that wait for each other", 2, func(s *trial) { s.deadlockedDrains(2, false) }},
		trialCase{"replacements that wait for each other", 2, func(s *trial) { s.deadlockedDrains(1, true) }},
		trialCase{"cordoned by someone else", 2, (*trial).cordonedBySomeoneElse},
		trialCase{"the uncordon fails", 2, (*trial).uncordonFails},
		trialCase{"deleted or replaced before the action", 4, (*trial).nodesVanishBeforeAction},
		trialCase{"registered again during the action", 1, (*trial).nodeIsReimaged},
		trialCase{"selectors are resolved until work starts", 1, (*trial).nodesJoin},
		trialCase{"control-plane nodes go one at a time", 0, (*trial).controlPlaneNodes},
		trialCase{"pods are steered to finished nodes", 3, (*trial).steering},
		trialCase{"a drain times out", 2, (*trial).drainTimesOut},
	)
}

func (s *trial) cordonedBySomeoneElse() {
	s.Deploy(s.on(0, "web", 1).Deployment())
	s.PatchNode(s.Nodes[0], `{"spec": {"unschedulable": true}}`)
	s.startOnFirst(nil)
	s.reaches("SUCCEEDED")
	s.requireCalls(1)
	s.sees(0, "PodGone", "Condition Drained=True", "Unannotated drydock.dev/claim")
	s.never(0, "Uncordoned")
	s.PatchNode(s.Nodes[0], `{"spec": {"unschedulable": false}}`)
	s.requireClean()
}

func (s *trial) uncordonFails() {
	lift := s.refuseCordonChange(false)
	s.start(nil)
	s.blockedBy("NodeWriteFailed", "nodes are frozen")
	s.blockedBy("WindowBudget")
	s.requireCalls(1)
	lift()
	s.succeeds()
	if most := s.observer.History().MostCordoned(); most != 1 {
		s.t.Errorf("%d nodes were cordoned at once, want 1", most)
	}
}

func (s *trial) nodesVanishBeforeAction() {
	for node := range s.Nodes {
		// Pods that are bound by name and waited for keep each drain open, and make no work for the others.
		s.Deploy(s.on(node, "job-"+s.Nodes[node], 1).Pod(s.Nodes[node]))
	}
	s.start(object{"drain": object{"waitFor": []object{{"namespaces": []string{s.Name}}}}})
	active := s.firstIn("DRAINING")
	s.blockedBy("WaitingForPod")
	deleted, replaced, survivor := (active+1)%4, (active+2)%4, (active+3)%4
	kubelets := s.Cluster.Kubelets
	harness.Must(s.t, kubelets.Delete(s.t.Context(), s.Nodes[deleted]))
	s.requireField(s.taskReaches(deleted, "SKIPPED"), "message", "deleted")
	harness.Must(s.t, kubelets.Reregister(s.t.Context(), s.Nodes[replaced]))
	s.taskReaches(replaced, "SKIPPED")
	harness.Must(s.t, kubelets.Delete(s.t.Context(), s.Nodes[active]))
	s.taskReaches(active, "SKIPPED")
	s.removePod("job-" + s.Nodes[survivor])

	s.reaches("SUCCEEDED")
	s.requireCalls(1)
	harness.Must(s.t, leftovers(s.Node(s.Nodes[survivor])))
	if manager := s.managerOf(replaced); manager != "" {
		s.t.Errorf("%s wrote to the node that took the name", manager)
	}
}

func (s *trial) nodeIsReimaged() {
	s.start(object{"action": "manual"})
	s.taskReaches(0, "MAINTAINING")
	harness.Must(s.t, s.Cluster.Kubelets.Delete(s.t.Context(), s.Nodes[0]))
	s.doTask(0, "complete")
	s.blockedBy("NodeMissing")
	harness.Must(s.t, s.Cluster.Kubelets.Reregister(s.t.Context(), s.Nodes[0]))
	s.endsClean("SUCCEEDED")
	s.sees(0, "NodeDeleted", "NodeAdded", "Cordoned", "Condition MaintenanceInProgress=True", "Uncordoned")
}

func (s *trial) nodesJoin() {
	s.start(object{"action": "manual", "maxUnavailable": 3, "startTime": s.after(time.Hour)})
	s.AddNode(kubelet.Node{})
	s.sees(1, "Condition MaintenancePlanned=True")
	s.do("startNow")
	s.taskReaches(0, "MAINTAINING")
	s.taskReaches(1, "MAINTAINING")
	s.server.Await(s.path(), "lateNodes.#.node", s.AddNode(kubelet.Node{}))
	s.doTask(0, "complete")
	s.doTask(1, "complete")
	s.endsClean("SUCCEEDED")
	s.never(2, "Cordoned", "Condition MaintenancePlanned")
}

func (s *trial) controlPlaneNodes() {
	for _, role := range []string{"control-plane", "etcd"} {
		s.AddNode(kubelet.Node{Labels: map[string]string{"node-role.kubernetes.io/" + role: ""}})
	}
	s.AddNode(kubelet.Node{})
	s.start(object{"action": "manual", "maxUnavailable": "100%"})
	s.taskReaches(2, "MAINTAINING")
	s.doTask(2, "complete")
	s.taskReaches(2, "SUCCEEDED")
	first := s.firstIn("MAINTAINING")
	s.blockedBy("ControlPlaneBusy", s.Nodes[first])
	s.never(1-first, "Cordoned")
	s.doTask(first, "complete")
	s.taskReaches(1-first, "MAINTAINING")
	s.doTask(1-first, "complete")
	s.endsClean("SUCCEEDED")
}

func (s *trial) steering() {
	const taint = "drydock.dev/awaiting-maintenance"
	for _, node := range s.Nodes {
		s.PatchNode(node, `{"spec": {"taints": [{"key": "theirs", "effect": "PreferNoSchedule"}]}}`)
	}
	s.start(object{"action": "manual"})
	first := s.firstIn("MAINTAINING")
	s.sees((first+1)%3, "Tainted "+taint+"=PreferNoSchedule")
	s.doTask(first, "complete")
	s.taskReaches(first, "SUCCEEDED")
	second := s.firstIn("MAINTAINING")
	s.until("the last node to repel pods", func() bool { return len(s.Node(s.Nodes[3-first-second]).Spec.Taints) == 2 })
	s.until("the cordon's taint to leave the finished node", func() bool {
		return len(s.Node(s.Nodes[first]).Spec.Taints) == 1
	})
	// A pod that needs a label written after the taints shows that the scheduler has seen them.
	s.PatchNode(s.Nodes[first], `{"metadata": {"labels": {"seen": "yes"}}}`)
	probe := s.Workload("probe", 1)
	probe.NodeSelector["seen"] = "yes"
	s.Deploy(probe.Deployment())
	fresh := s.Workload("fresh", 1)
	fresh.Spread = false
	s.Deploy(fresh.Deployment())
	if node := s.pod("fresh").Spec.NodeName; node != s.Nodes[first] {
		s.t.Errorf("a new pod went to %s, want the finished node %s", node, s.Nodes[first])
	}
	s.do("pause")
	s.sees(3-first-second, "Untainted "+taint)
	s.do("cancel")
	s.doTask(second, "complete")
	s.endsClean("CANCELLED")
	for node := range s.Nodes {
		s.never(node, "Untainted theirs")
	}
}

func (s *trial) drainTimesOut() {
	unpin := s.pin(0)
	s.start(object{"nodes": s.only(0), "drain": object{"timeout": "2s"}})
	s.endsClean("FAILED")
	s.requireField(s.taskReaches(0, "FAILED"), "message", "did not finish within 2s")
	s.never(0, "PodTerminating", "Condition Drained=True")
	s.requireCalls(0)

	unpin()
	s.doTask(0, "skip")
	s.server.Await(s.taskPath(0), "skippedBy", "admin")
	s.endsClean("FAILED")
}

// Two nodes go at once, and each is the only place for the other's pods.
func (s *trial) deadlockedDrains(replicas int32, replaceFirst bool) {
	for node, name := range []string{"left", "right"} {
		app := s.on(node, name, replicas)
		s.Deploy(app.Deployment(), app.MaxUnavailable("1"))
		// Neither drain begins before both nodes are cordoned.
		for _, pod := range s.Pods("app=" + name) {
			s.AnnotatePod(pod.Name, "karpenter.sh/do-not-disrupt", "true")
		}
	}
	s.start(object{"maxUnavailable": 2})
	s.sees(0, "Cordoned")
	s.sees(1, "Cordoned")
	s.server.Patch(s.path(), object{"drain": object{"ignoreDoNotDisrupt": true, "replaceFirst": replaceFirst}})
	s.blockedBy("NoRoom", "Add capacity")
	s.succeeds()
	history := s.observer.History()
	if cordons := len(history.Matching("Cordoned")); cordons != 3 {
		s.t.Errorf("there were %d cordons, want 3: one node is given back once", cordons)
	}
	if left, right := history.FewestReady("left"), history.FewestReady("right"); left < 1 || right < 1 {
		s.t.Errorf("the workloads fell to %d and %d ready pods, want at least 1", left, right)
	}
}
