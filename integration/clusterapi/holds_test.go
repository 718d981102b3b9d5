//go:build realnode

package clusterapi_test

import (
	"net/http"
	"strings"
	"testing"
	"time"
)

// holdDeletions opts the whole cluster in until the test ends, and freezes the pool.
func (s *scene) holdDeletions() {
	s.t.Helper()
	s.freeze()
	s.provide(object{"managementCluster": "mgmt", "holdDeletions": true})
	s.liftHooksAtEnd()
	for _, node := range s.Nodes {
		s.awaitAnnotation(node, holdHook, true)
	}
}

func (s *scene) liftHooksAtEnd() {
	s.t.Cleanup(func() {
		s.server.Kill()
		s.kubectl(s.t, "", "annotate", "machines", "--all", holdHook+"-")
	})
}

func (s *scene) freeze() {
	s.t.Helper()
	s.server.Post("/v1/exclusions?exclusionId=freeze", object{
		"clusters": []string{"east"}, "nodeSelector": s.Selector,
		"startTime": time.Now().Add(-time.Minute), "endTime": time.Now().Add(24 * time.Hour),
	})
}

// deletionOf is the ID of the window that is booked for a Machine's deletion.
func (s *scene) deletionOf(machine string) string {
	return "delete-" + strings.ReplaceAll(s.get("machines", machine).Get("metadata.uid").String(), "-", "")
}

func TestClusterAPIRollingUpdateObeysTheCalendar(t *testing.T) {
	s := newScene(t, 1, "RollingUpdate")
	s.serve()
	s.holdDeletions()
	s.requireRefused(http.MethodPatch, "/v1/clusters/east?updateMask=provider", object{}, "holdDeletions to false")
	old, window := s.Nodes[0], s.deletionOf(s.Nodes[0])
	s.upgrade(newVersion)
	s.awaitBlocker(window, "Exclusion", "freeze")
	s.observer.Await(old, "Condition MaintenancePlanned=True")
	s.await("Cluster API to wait for the hook", func() bool {
		return s.get("machines", old).Get(`status.conditions.#(type=="Deleting").reason`).String() ==
			"WaitingForPreDrainHook"
	})
	if s.Node(old).Spec.Unschedulable {
		t.Error("the node was cordoned in a freeze")
	}

	s.server.Delete("/v1/exclusions/freeze")
	s.awaitWindow(window, "SUCCEEDED")
	s.requireDrainedFirst(old)
	s.awaitAnnotation(s.awaitSize(1)[0], holdHook, true)
	s.provide(object{"managementCluster": "mgmt", "holdDeletions": false})
	s.requireSettled(1)
}

func TestClusterAPIHoldsNeitherARepairNorASurge(t *testing.T) {
	s := newScene(t, 2, "RollingUpdate")
	s.checkHealth()
	s.holdDeletions()
	s.kill(s.Nodes[0])
	s.awaitSize(2)

	s.server.Delete("/v1/exclusions/freeze")
	window := s.deletionOf(s.Nodes[1])
	s.book("w", "surge", object{"nodes": s.Nodes[1:]})
	s.awaitWindow("w", "SUCCEEDED")
	s.server.Expect(http.StatusNotFound, http.MethodGet, "/v1/windows/"+window, nil)
	s.provide(object{"managementCluster": "mgmt", "holdDeletions": false})
	s.requireSettled(2)
}
