//go:build realnode

package clusterapi_test

import (
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/clusterapi/infra"
	"github.com/drydock-k8s/drydock/integration/harness"
)

func TestClusterAPISurgeReplacesExactlyItsNodes(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3, "RollingUpdate")
	s.serve()
	// Lowering the replicas would take this one.
	s.patch("machines", s.Nodes[0],
		object{"metadata": object{"annotations": object{"cluster.x-k8s.io/delete-machine": "yes"}}})
	s.book("w", "surge", object{"nodes": s.Nodes[1:], "strategy": object{"surge": object{"maxSurge": "2"}}})
	s.awaitWindow("w", "SUCCEEDED")

	nodes := s.requireSettled(2, s.Nodes[0])
	s.requireDrainedFirst(s.Nodes[1:]...)
	named := append(s.server.Get("/v1/windows/w/tasks").Strings("tasks.#.successor"), s.Nodes[0])
	if slices.Sort(named); !slices.Equal(named, nodes) {
		t.Errorf("the tasks' successors and the node that stayed are %q, want %q", named, nodes)
	}
}

func TestClusterAPIClusterManagesItself(t *testing.T) {
	t.Parallel()
	s := sceneIn(t, sharedRig(t).mgmt, 1, "RollingUpdate")
	s.provide(object{"managementCluster": "clusters/mgmt"})
	s.book("w", "surge", nil)
	s.awaitWindow("w", "SUCCEEDED")
	s.requireSettled(1)
}

// The green Machines are in the newer MachineSet, and a MachineDeployment that shrinks takes from the older.
func TestClusterAPIBlueGreenRollsBackAndThenGoesThrough(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2, "OnDelete")
	s.serve()
	s.upgrade(newVersion, s.Nodes...)
	s.book("back", "blueGreen", object{"strategy": object{"blueGreen": object{"poolSoak": "1h"}}})
	s.awaitBlocker("back", "Soaking", "The green pool")
	s.awaitSize(4)
	s.server.Post("/v1/windows/back:rollback", object{})
	s.awaitWindow("back", "ROLLED_BACK")
	s.requireSettled(2, s.Nodes...)

	s.book("through", "blueGreen", object{"verify": object{"kubeletVersion": newVersion}})
	s.awaitWindow("through", "SUCCEEDED")
	s.requireSettled(4)
	s.requireDrainedFirst(s.Nodes...)
}

func TestClusterAPIWaitsOutAQuota(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "RollingUpdate")
	s.cloud.Break(s.Name, infra.OverQuota)
	s.book("cancelled", "surge", nil)
	s.awaitBlocker("cancelled", "ActionPending", infra.QuotaMessage)
	s.server.Post("/v1/windows/cancelled:cancel", object{})
	s.awaitWindow("cancelled", "CANCELLED")
	s.requireSettled(1, s.Nodes...)

	s.book("w", "surge", nil)
	s.awaitBlocker("w", "ActionPending", infra.QuotaMessage)
	if s.Node(s.Nodes[0]).Spec.Unschedulable {
		t.Error("the node was cordoned without a successor")
	}
	s.cloud.Break(s.Name, infra.None)
	s.awaitWindow("w", "SUCCEEDED")
	s.requireSettled(2)
}

func TestClusterAPITakesBackAnOrderThatBringsNoMachine(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "OnDelete")
	s.upgrade(newVersion, s.Nodes...)
	s.kubectl(t, "", "delete", "simulatedmachinetemplate", s.Name)
	s.book("w", "surge", nil)
	s.awaitBlocker("w", "ActionPending", "SimulatedMachineTemplate does not exist")
	s.server.Post("/v1/windows/w:cancel", object{})
	s.awaitWindow("w", "CANCELLED")
	s.requireSettled(0, s.Nodes...)
}

func TestClusterAPITakesBackAMachineThatNeverJoins(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "OnDelete")
	s.upgrade(newVersion, s.Nodes...)
	s.cloud.Break(s.Name, infra.NeverJoins)
	s.book("w", "surge", object{"verify": object{"timeout": "20s"}})
	failed := s.server.Await(s.task("w", s.Nodes[0]), "state", "FAILED")
	if message := failed.Get("message").String(); !strings.Contains(message, "The order is taken back") {
		t.Errorf("the task says %q", message)
	}
	// On a machine that stalls, the time may be up before Cluster API has made anything.
	s.await("no record", func() bool { return !annotated(s.deployment(), record) })
	s.awaitSize(1)
	unjoined := len(s.cloud.Ordered(s.Name)) - 1
	if unjoined > 1 {
		t.Errorf("%d Machines were ordered for one node", unjoined)
	}
	s.requireSettled(unjoined, s.Nodes...)

	s.cloud.Break(s.Name, infra.None)
	s.book("again", "surge", nil)
	s.awaitWindow("again", "SUCCEEDED")
	s.requireSettled(unjoined + 1)
}

// The node is outdated, but in the middle one of three MachineSets.
func TestClusterAPIRemovesFromAnyMachineSet(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "OnDelete")
	oldest := s.Nodes[0]
	s.upgrade(newVersion, oldest)
	s.patch("machinedeployments", s.Name, object{"spec": object{"replicas": 2}})
	s.Nodes = s.awaitSize(2)
	middle := s.Nodes[1-slices.Index(s.Nodes, oldest)]
	s.upgrade("v1.33.3", middle)
	s.book("w", "surge", object{"nodes": []string{middle}})
	s.awaitWindow("w", "SUCCEEDED")
	s.requireSettled(1, oldest)
}

func TestClusterAPIOrdersNoSecondMachineWhenItsFirstIsReplaced(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "RollingUpdate")
	s.cloud.Break(s.Name, infra.NeverJoins)
	s.book("w", "surge", nil)
	s.awaitBlocker("w", "ActionPending", "its node has not joined")
	s.cloud.Break(s.Name, infra.None)
	s.kubectl(t, "", "delete", "machine", s.cloud.Ordered(s.Name)[1], "--wait=false", "--ignore-not-found")
	s.awaitWindow("w", "SUCCEEDED")
	s.requireSettled(2)
}

func TestClusterAPILeavesASpareToWhoeverScalesDown(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "OnDelete")
	s.upgrade(newVersion, s.Nodes...)
	s.book("w", "blueGreen", object{"strategy": object{"blueGreen": object{"poolSoak": "1h"}}})
	s.awaitBlocker("w", "Soaking", "The green pool")
	s.server.Post("/v1/windows/w:cancel", object{})
	s.await("a spare on record", func() bool { return strings.Contains(s.deployment().Raw, `\"spare\":true`) })
	s.awaitSize(2)
	s.server.Stop()
	s.patch("machinedeployments", s.Name, object{"spec": object{"replicas": 1}})
	s.release()
	s.requireSettled(1)
}

// leaveSpare books a surge that gets its successor, and is cancelled while a budget keeps the old node from emptying.
func (s *scene) leaveSpare() (unpin func()) {
	s.t.Helper()
	pinned := s.WorkloadOn(s.Nodes[0], "pinned", 1)
	s.Deploy(pinned.Deployment(), pinned.MaxUnavailable("0"))
	s.upgrade(newVersion, s.Nodes...)
	s.book("first", "surge", object{"skipCurrent": true})
	s.awaitBlocker("first", "UnsatisfiableBudget", "pinned")
	s.server.Post("/v1/windows/first:cancel", object{})
	s.await("a spare on record", func() bool { return strings.Contains(s.deployment().Raw, `\"spare\":true`) })
	return func() {
		budgets := s.Cluster.Client.PolicyV1().PodDisruptionBudgets(s.Name)
		harness.Must(s.t, budgets.Delete(s.t.Context(), "pinned", metav1.DeleteOptions{}))
	}
}

func TestClusterAPIUsesTheSpareOfAnEarlierWindow(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "OnDelete")
	s.server.Await("/v1/clusters/east", "providerCluster", namespace+"/east")
	s.leaveSpare()()
	s.book("second", "surge", object{"skipCurrent": true})
	s.awaitWindow("second", "SUCCEEDED")
	if all := s.cloud.Ordered(s.Name); len(all) != 2 {
		t.Fatalf("the cloud was asked for %q, want the first Machine and one more", all)
	}
	s.requireSettled(1)
}

func TestClusterAPIReleaseTakesAwayASpareThatWasReplaced(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1, "OnDelete")
	s.leaveSpare()
	s.server.Stop()
	s.kubectl(t, "", "delete", "machine", s.cloud.Ordered(s.Name)[1], "--wait=false")
	s.await("another Machine", func() bool { return len(s.cloud.Ordered(s.Name)) == 3 })
	s.awaitSize(2)
	s.release()
	if size := s.deployment().Get("spec.replicas").Int(); size != 1 {
		t.Fatalf("the pool has %d replicas after the release", size)
	}
	s.requireSettled(2, s.Nodes...)
}
