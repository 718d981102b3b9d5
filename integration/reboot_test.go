package integration_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

const shutdownCondition = "GracefulNodeShutdownInProgress"

func (s *scene) requireReboots(node string, want int) {
	s.t.Helper()
	if reboots, pods := s.Cluster.Kubelets.Reboots(node); reboots != want || pods != want {
		s.t.Errorf("%s rebooted %d times for %d pods, want %d", node, reboots, pods, want)
	}
}

func (s *scene) awaitNoJobs(namespace string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		jobs, err := s.Cluster.Client.BatchV1().Jobs(namespace).List(s.t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		for i := range jobs.Items {
			if strings.HasPrefix(jobs.Items[i].Spec.Template.Spec.NodeName, s.Name+"-") {
				return fmt.Errorf("the Job %s is still there", jobs.Items[i].Name)
			}
		}
		return nil
	})
}

func TestRebootRollsOverTheNodesThatNeedIt(t *testing.T) {
	t.Parallel()
	s := newScene(t, 4)
	web := s.Workload("web", 4)
	s.Deploy(web.Deployment(), web.MaxUnavailable("1"), s.Workload("agent", 0).DaemonSet())
	for _, node := range s.Nodes[:3] {
		s.raise(node, "node-problem-detector", "RebootRequired", corev1.ConditionTrue)
	}
	release := s.Cluster.Kubelets.HoldReboot(s.Nodes[0])
	s.book("w", object{"action": "reboot", "nodeCondition": "RebootRequired"})
	s.observer.Await(s.Nodes[0], "Condition "+shutdownCondition+"=True")
	s.awaitNode(s.Nodes[0], "SHUTTING_DOWN", "windows/w")
	release()
	s.awaitWindow("w", "SUCCEEDED")

	s.requireClean()
	history := s.observer.History()
	for _, node := range s.Nodes[:3] {
		s.requireReboots(node, 1)
		history.OnNode(node).RequireOrder(t, "Condition Drained=True", "Condition MaintenanceInProgress=True",
			"Condition Ready=False", "Condition Ready=True", "PodReady", "Uncordoned")
	}
	s.requireReboots(s.Nodes[3], 0)
	history.OnNode(s.Nodes[0]).RequireOrder(t, "Condition "+shutdownCondition+"=True",
		"Condition "+shutdownCondition+"=False", "Uncordoned")
	if most, fewest := history.MostCordoned(), history.FewestReady("web"); most != 1 || fewest < 3 {
		t.Errorf("%d nodes were out at once and web fell to %d pods, want 1 and at least 3", most, fewest)
	}
	s.awaitNoJobs(metav1.NamespaceSystem)
}

// One node comes back while no server runs, and the other is still shutting down when one starts.
func TestKillDuringRebootCausesNoSecondOne(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	early, late := s.Cluster.Kubelets.HoldReboot(s.Nodes[0]), s.Cluster.Kubelets.HoldReboot(s.Nodes[1])
	s.book("w", object{"action": "reboot", "maxUnavailable": 2})
	for _, node := range s.Nodes {
		s.observer.Await(node, "Condition Ready=False")
	}
	s.server.Kill()
	early()
	s.observer.Await(s.Nodes[0], "Condition Ready=False", "Condition Ready=True")
	s.server.Start()
	s.awaitTask("w", s.Nodes[0], "SUCCEEDED")
	s.awaitTask("w", s.Nodes[1], "MAINTAINING")
	late()
	s.awaitWindow("w", "SUCCEEDED")
	for _, node := range s.Nodes {
		s.requireReboots(node, 1)
	}
	s.requireClean()
}

func TestJobRunsOncePerAttemptAcrossACrash(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	node := s.Nodes[0]
	s.server.Post("/v1/actions?actionId=flash", object{"job": object{"namespace": s.Name, "template": object{
		"metadata": object{"annotations": object{kubelet.FinishAfterAnnotation: "1h"}},
		"spec":     object{"containers": []object{{"name": "flash", "image": "example.invalid/flash"}}},
	}}})
	s.server.Expect(http.StatusBadRequest, http.MethodPost, "/v1/windows",
		s.window(object{"action": "flash", "parameters": object{"a-b": "1", "a.b": "2"}}))
	s.book("w", object{"action": "flash", "parameters": object{"version": "3"}})
	pod := s.observer.Await(node, "PodReady").Matching("PodReady")[0].Pod
	if env := fmt.Sprint(pod.Spec.Containers[0].Env); !strings.Contains(env, "DRYDOCK_PARAM_VERSION 3") {
		t.Errorf("the parameter is missing from %s", env)
	}
	for mask, edit := range map[string]object{
		"job.namespace": {"job": object{"namespace": "default"}}, "job,webhook": {"webhook": object{"url": s.hook.URL}},
	} {
		refusal := s.server.Expect(http.StatusBadRequest, http.MethodPatch, "/v1/actions/flash?updateMask="+mask, edit)
		if !strings.Contains(refusal.String(), "is being run by") {
			t.Errorf("an edit of %s got %s", mask, refusal)
		}
	}

	s.server.Kill()
	s.AnnotatePod(pod.Name, kubelet.FinishAsAnnotation, "Failed")
	s.AnnotatePod(pod.Name, kubelet.FinishAfterAnnotation, "0s")
	s.server.Start()
	failed := s.awaitTask("w", node, "FAILED")
	if !strings.Contains(failed.Get("message").String(), "flash") || !s.Node(node).Spec.Unschedulable {
		t.Errorf("want a cordoned node and the container's name, got %s", failed)
	}

	s.server.Post(s.task("w", node)+":retry", object{})
	s.AnnotatePod(s.observer.Await(node, "PodReady", "PodReady").Matching("PodReady")[1].Pod.Name,
		kubelet.FinishAfterAnnotation, "0s")
	s.awaitWindow("w", "SUCCEEDED")
	if pods := s.observer.History().Matching("PodArrived"); len(pods) != 2 {
		t.Errorf("want one pod for each of two attempts, got:\n%s", pods)
	}
	s.awaitNoJobs(s.Name)
	s.server.Patch("/v1/actions/flash", object{"job": object{"namespace": "default"}})
}
