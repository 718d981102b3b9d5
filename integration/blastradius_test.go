package integration_test

import (
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
)

func TestAFaultyDetectorTakesOutAFifthOfACluster(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t,
		harness.ClusterOptions{Options: controlplane.Options{NoControllers: true, NoScheduler: true}})
	s := sceneOn(t, cluster.NewPool(t, 10), harness.ServerOptions{Kubeconfig: cluster.KubeconfigPath()})
	s.observer = s.Observe()
	s.server.Patch("/v1/clusters/"+cluster.Name,
		object{"nodeSettings": object{"notices": []object{{"condition": "DiskFailing"}}}})
	for _, node := range s.Nodes {
		s.raise(node, "detector", "DiskFailing", corev1.ConditionTrue)
	}
	count := func(query string, want int64) {
		t.Helper()
		s.server.AwaitFunc("/v1/windows", query, func(r harness.Response) bool {
			return r.Get("windows.#("+query+")#|#").Int() == want
		})
	}
	count(`blockers.0.reason=="ClusterBudget"`, 8)
	count(`blockers.0.reason=="ManualAction"`, 2)
	if most := s.observer.History().MostCordoned(); most != 2 {
		t.Errorf("%d nodes were cordoned at once", most)
	}
	s.server.Post("/v1/policies?policyId=half", object{"clusters": []string{cluster.Name}, "maxUnavailable": "50%"})
	count(`blockers.0.reason=="ManualAction"`, 5)
}

func TestARackThatFacesADeadlineStaysCordoned(t *testing.T) {
	t.Parallel()
	s := &trial{newScene(t, 3)}
	unpin := s.pin(0)
	s.start(object{"action": "hook", "nodes": s.only(0,
		1), "together": true, "deadline": "2099-01-01T00:00:00Z", "drain": object{"timeout": "2s"}})
	s.until("word of the pod that is left", func() bool { return len(s.logged("window.blocked")) > 0 })
	if told := s.logged("window.blocked")[0]; !containsAll(told, []string{s.Nodes[0], "pinned-0"}) {
		t.Errorf("people are told: %s", told)
	}
	unpin()
	s.succeeds()
	if cordons := s.observer.History().Matching("Cordoned"); len(cordons) != 2 {
		t.Errorf("the nodes were given back in between:\n%s", cordons)
	}
}
