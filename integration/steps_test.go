package integration_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

// phases lists the phases of the hook's calls for a window.
func (s *scene) phases(window string) string {
	var phases []string
	for _, call := range s.hook.Calls() {
		if call.Get("window").String() == "windows/"+window {
			phases = append(phases, call.Get("phase").String())
		}
	}
	return strings.Join(phases, " ")
}

func TestCleanUpRunsOnEveryOutcome(t *testing.T) {
	t.Parallel()
	s := newScene(t, 5)
	s.server.Patch("/v1/actions/hook", object{"safeWithoutDrain": true})
	stubborn := s.WorkloadOn(s.Nodes[2], "stubborn", 1)
	s.Deploy(stubborn.Deployment(), stubborn.MaxUnavailable("0"))
	s.hook.Respond(func(call harness.Call) harness.Reply {
		if call.Get("parameters.fail").String() == call.Get("phase").String() {
			return harness.Reply{Status: http.StatusConflict}
		}
		return harness.Reply{}
	})
	const all = "BEFORE_DRAIN MAIN AFTER_ACTION AFTER_VERIFY CLEANUP"
	cases := []struct {
		id, fail, state, phases string
		kept                    bool
	}{
		{"good", "", "SUCCEEDED", all, false},
		{"bad", "MAIN", "FAILED", "BEFORE_DRAIN MAIN CLEANUP", true},
		{"cancelled", "", "CANCELLED", "BEFORE_DRAIN CLEANUP", false},
		{"unprepared", "BEFORE_DRAIN", "FAILED", "BEFORE_DRAIN CLEANUP", false},
		{"untidy", "CLEANUP", "FAILED", all, true},
	}
	for i, c := range cases {
		var steps []object
		for _, phase := range []string{"CLEANUP", "AFTER_VERIFY", "AFTER_ACTION", "BEFORE_DRAIN"} {
			steps = append(steps, object{"phase": phase, "action": "hook", "parameters": object{"fail": c.fail}})
		}
		s.book(c.id, object{"nodes": s.only(i), "steps": steps, "parameters": object{"fail": c.fail}})
	}
	s.awaitBlocker("cancelled", "UnsatisfiableBudget")
	s.server.Post("/v1/windows/cancelled:cancel", object{})
	for i, c := range cases {
		s.awaitWindow(c.id, c.state)
		if phases, kept := s.phases(c.id), s.Node(s.Nodes[i]).Spec.Unschedulable; phases != c.phases || kept != c.kept {
			t.Errorf("%s ran %q and cordoned is %v, want %q and %v", c.id, phases, kept, c.phases, c.kept)
		}
	}
}

func TestTogether(t *testing.T) {
	t.Parallel()
	s := newScene(t, 4)
	rack := s.only(0, 1, 2)
	for _, node := range rack {
		s.Deploy(s.WorkloadOn(node, "on-"+node, 1).Deployment())
	}
	s.book("rack", object{"nodes": rack, "together": true})
	s.awaitWindow("rack", "SUCCEEDED")
	history := s.observer.History()
	if early := history.Until(history.Matching("PodEvicted")[0].Revision).Matching("Cordoned"); len(early) != 3 {
		t.Errorf("the first eviction came after only these cordons:\n%s", early)
	}
	calls := s.hook.Calls()
	if len(calls) != 1 || len(calls[0].Get("nodes").Array()) != 3 ||
		len(history.Until(calls[0].Revision).Matching("Condition Drained=True")) != 3 {
		t.Fatalf("want one call for three drained nodes, got %d: %s", len(calls), calls[0].Body)
	}
	s.requireClean()

	stubborn := s.WorkloadOn(rack[1], "stubborn", 1)
	// The scheduler avoids the node until Kubernetes has taken the cordon's taint off.
	stubborn.Edit = func(pod *corev1.PodSpec) { pod.NodeName = rack[1] }
	s.Deploy(stubborn.Deployment(), stubborn.MaxUnavailable("0"))
	s.book("stuck", object{"nodes": rack, "together": true, "drain": object{"timeout": "2s"}})
	failed := s.awaitWindow("stuck", "FAILED").Get("progress.failed").Int()
	if failed != 3 || len(s.hook.Calls()) != 1 {
		t.Errorf("%d tasks failed and the action ran %d more times, want 3 and 0", failed, len(s.hook.Calls())-1)
	}
	s.requireClean()
}

func TestBadPatchHaltsAtOneNode(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	s.hook.Respond(func(call harness.Call) harness.Reply {
		if err := s.Cluster.Kubelets.Kill(t.Context(), call.Get("node").String()); err != nil {
			t.Error(err)
		}
		return harness.Reply{}
	})
	s.book("w", object{"verify": object{"kernelVersion": "6.12", "timeout": "2s"}})
	s.awaitWindow("w", "HALTED")
	s.awaitBlocker("w", "WindowHalted")
	broken := s.hook.Await(1)[0].Get("node").String()
	s.awaitTask("w", broken, "FAILED")
	s.awaitNode(broken, "UNEXPECTEDLY_DOWN", "windows/w")
	cordons := s.observer.History().Matching("Cordoned", "Uncordoned")
	if len(cordons) != 1 || len(s.hook.Calls()) != 1 {
		t.Fatalf("the patch went past its first node:\n%s", cordons)
	}

	s.hook.Respond(func(call harness.Call) harness.Reply {
		err := s.Cluster.Kubelets.Boot(t.Context(), call.Get("node").String(), kubelet.Versions{Kernel: "6.12.4"})
		if err != nil {
			t.Error(err)
		}
		return harness.Reply{}
	})
	s.server.Patch("/v1/windows/w", object{"verify": object{"timeout": "10m"}})
	s.server.Post(s.task("w", broken)+":retry", object{})
	s.awaitWindow("w", "SUCCEEDED")
	s.requireClean()
}

func TestNextNodeWaitsForMovedWorkloads(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	// Each pod is healed by hand, so that its replacement is unready until the test says otherwise.
	heal := func(want int) {
		var sick []corev1.Pod
		harness.Eventually(t, func() error {
			sick = slices.DeleteFunc(s.Pods(""), func(pod corev1.Pod) bool {
				return pod.Spec.NodeName == "" || pod.Annotations[kubelet.NeverReadyAnnotation] != "true"
			})
			if len(sick) != want {
				return fmt.Errorf("%d unready pods are placed, want %d", len(sick), want)
			}
			return nil
		})
		for _, pod := range sick {
			s.AnnotatePod(pod.Name, kubelet.NeverReadyAnnotation, "false")
		}
	}
	for _, node := range s.only(0, 1) {
		app := s.WorkloadOn(node, "on-"+node, 1)
		app.Annotations = map[string]string{kubelet.NeverReadyAnnotation: "true"}
		s.Create(app.Deployment())
	}
	heal(2)
	// The first action lasts until the replacement is placed, so that the blocker is about that pod.
	answer := s.holdNextCall()
	s.book("w", object{"nodes": s.only(0, 1), "verify": object{"workloadsHealthy": true}})
	s.observer.Await("", "PodArrived")
	answer()
	s.awaitBlocker("w", "WorkloadUnhealthy")
	if cordons := s.observer.History().Matching("Cordoned"); len(cordons) != 1 {
		t.Fatalf("want one cordon while the workload is unready, got:\n%s", cordons)
	}
	heal(1)
	s.awaitWindow("w", "SUCCEEDED")
}

func TestStepsRunOnceAroundAClustersNodes(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	s.server.Patch("/v1/actions/hook", object{"safeWithoutDrain": true})
	around := object{"maxUnavailable": 2, "steps": []object{
		{"phase": "BEFORE_NODES", "action": "hook"}, {"phase": "AFTER_NODES", "action": "hook"},
	}}
	requireCalls := func(window, want string) {
		t.Helper()
		var got []string
		for _, call := range s.hook.Calls() {
			if call.Get("window").String() == "windows/"+window {
				got = append(got, call.Get("phase").String())
			}
		}
		if strings.Join(got, " ") != want {
			t.Errorf("window %s made the calls %q, want %s", window, got, want)
		}
	}
	s.book("good", around)
	if total := s.awaitWindow("good", "SUCCEEDED").Get("progress.total").Int(); total != 3 {
		t.Errorf("the window counts %d tasks", total)
	}
	requireCalls("good", "BEFORE_NODES MAIN MAIN MAIN AFTER_NODES")

	web := s.Workload("web", 3)
	s.Deploy(web.Deployment(), web.MaxUnavailable("0"))
	s.book("cancelled", around)
	s.awaitBlocker("cancelled", "UnsatisfiableBudget")
	s.server.Post("/v1/windows/cancelled:cancel", object{})
	s.awaitWindow("cancelled", "CANCELLED")
	if calls := s.hook.Calls(); calls[len(calls)-1].Get("phase").String() != "AFTER_NODES" {
		t.Errorf("the last call is %s", calls[len(calls)-1].Body)
	}

	s.hook.Always(http.StatusBadRequest)
	s.book("refused", around)
	s.awaitWindow("refused", "HALTED")
	s.server.Await("/v1/windows/refused/tasks/east_cluster_steps", "state", "FAILED")
	requireCalls("refused", "BEFORE_NODES AFTER_NODES")
	if planned := s.server.Get("/v1/windows/refused").Get("progress.planned").Int(); planned != 3 {
		t.Errorf("%d nodes are still planned, want all", planned)
	}
	s.hook.Always(http.StatusOK)
	s.server.Post("/v1/windows/refused/tasks/east_cluster_steps:retry", object{})
	s.awaitBlocker("refused", "UnsatisfiableBudget")
}
