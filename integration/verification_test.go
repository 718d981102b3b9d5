package integration_test

import (
	"net/http"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

// defineWork makes the action "work", a webhook with all defaults that does something to its node and answers 200.
func (s *scene) defineWork(do func(node string) error) {
	s.server.Post("/v1/actions?actionId=work", object{"webhook": object{"url": s.hook.URL}})
	s.hook.Respond(func(call harness.Call) harness.Reply {
		if err := do(call.Get("node").String()); err != nil {
			s.t.Error(err)
		}
		return harness.Reply{}
	})
}

func TestANodeThatAHookRebootsIsHeldUntilItAndItsDaemonSetAreBack(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0)
	s.AddNode(kubelet.Node{})
	s.AddNode(kubelet.Node{NoGracefulShutdown: true})
	s.Deploy(s.Workload("agent", 0).DaemonSet())
	s.defineWork(func(node string) error {
		s.Cluster.Kubelets.Reboot(node)
		return nil
	})
	s.book("w", object{"action": "work"})
	s.awaitWindow("w", "SUCCEEDED")

	history := s.observer.History()
	for _, node := range s.Nodes {
		history.OnNode(node).RequireOrder(t, "Cordoned", "Condition Ready=False",
			"Condition Ready=True", "PodReady", "Uncordoned")
	}
	if most := history.MostCordoned(); most != 1 {
		t.Errorf("%d nodes were out at once", most)
	}
}

func TestAHookThatPowersNodesOffGetsOnlyOne(t *testing.T) {
	t.Parallel()
	s := newScene(t, 4)
	s.defineWork(s.Cluster.Kubelets.PowerOff)
	s.book("w", object{"action": "work"})
	s.awaitBlocker("w", "AwaitingHeartbeat")
	s.awaitBlocker("w", "NodeNotReady")
	cordons := s.observer.History().Matching("Cordoned", "Uncordoned")
	if len(cordons) != 1 || len(s.hook.Calls()) != 1 {
		t.Errorf("the roll went past its first node:\n%s", cordons)
	}
}

func TestANodeThatStaysUpIsGivenBackOnItsLease(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	s.AddNode(kubelet.Node{NoLease: true})
	s.defineWork(func(string) error { return nil })
	s.book("w", object{"action": "work", "maxUnavailable": 2})
	s.awaitTask("w", s.Nodes[1], "SUCCEEDED")
	s.awaitBlocker("w", "AwaitingHeartbeat", s.Nodes[0], "renews its Lease")
	s.awaitWindow("w", "SUCCEEDED")
	s.requireClean()
}

func TestARollStopsAtTheFirstDaemonSetThatItBreaks(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	sick := s.Workload("sick", 0)
	sick.Annotations = map[string]string{kubelet.NeverReadyAnnotation: "true"}
	s.Create(sick.DaemonSet())
	s.Deploy(s.Workload("agent", 0).DaemonSet())
	s.hook.Respond(func(call harness.Call) harness.Reply {
		for _, pod := range s.Pods("app=agent") {
			if pod.Spec.NodeName == call.Get("node").String() {
				s.AnnotatePod(pod.Name, kubelet.NeverReadyAnnotation, "true")
				s.observer.Await(pod.Spec.NodeName, "PodNotReady")
			}
		}
		return harness.Reply{}
	})
	s.book("w", object{"verify": object{"timeout": "2s"}})
	s.awaitWindow("w", "HALTED")
	broken := s.hook.Await(1)[0].Get("node").String()
	message := s.awaitTask("w", broken, "FAILED").Get("message").String()
	if !strings.Contains(message, s.Name+"/agent") || strings.Contains(message, "sick") || len(s.hook.Calls()) != 1 {
		t.Errorf("%d nodes were worked on, and the first says: %s", len(s.hook.Calls()), message)
	}

	s.server.Patch("/v1/windows/w", object{"verify": object{"readyOnly": true, "timeout": "10m"}})
	s.hook.Always(http.StatusOK)
	s.server.Post(s.task("w", broken)+":retry", object{})
	s.awaitWindow("w", "SUCCEEDED")
}

func TestANodeWaitsForItsDRADevices(t *testing.T) {
	t.Parallel()
	pool := harness.NewPool(t, 1)
	slices := pool.Cluster.Client.ResourceV1().ResourceSlices()
	publish := func() {
		_, err := slices.Create(t.Context(), &resourcev1.ResourceSlice{
			ObjectMeta: metav1.ObjectMeta{Name: pool.Name},
			Spec: resourcev1.ResourceSliceSpec{
				Driver: "gpu.example.com", NodeName: &pool.Nodes[0],
				Pool:    resourcev1.ResourcePool{Name: pool.Name, ResourceSliceCount: 1},
				Devices: []resourcev1.Device{{Name: "gpu-0"}, {Name: "gpu-1"}},
			},
		}, metav1.CreateOptions{})
		harness.Must(t, err)
	}
	publish()
	s := sceneOn(t, pool, harness.ServerOptions{Kubeconfig: pool.Cluster.KubeconfigPath()})
	s.defineWork(func(string) error { return slices.Delete(t.Context(), s.Name, metav1.DeleteOptions{}) })
	s.book("w", object{"action": "work"})
	s.awaitBlocker("w", "CheckNotMet", "gpu.example.com is 0 and was 2")
	publish()
	harness.Must(t, s.Cluster.Kubelets.Boot(t.Context(), s.Nodes[0], kubelet.Versions{}))
	s.awaitWindow("w", "SUCCEEDED")
}

func TestAControlPlaneHookThatDoesNothingFails(t *testing.T) {
	t.Parallel()
	s := newScene(t, 0)
	s.server.Post("/v1/windows?windowId=w", object{
		"clusters": []string{s.Cluster.Name}, "changeType": "CONTROL_PLANE_PATCH", "action": "hook",
		"parameters": object{"version": "1.34.999"}, "verify": object{"timeout": "1s"},
	})
	task := s.server.Await("/v1/windows/w/tasks", "tasks.#.state", "FAILED").Get("tasks.0")
	if !strings.Contains(task.Get("message").String(), "not 1.34.999") {
		t.Errorf("the task does not name the version: %s", task)
	}
	s.server.Post("/v1/"+task.Get("name").String()+":retry", object{})
	s.hook.Await(2)
}

func TestARebootThatCannotWorkIsRefusedAtBooking(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	for image, want := range map[string]string{
		"Talos (v1.11.2)": "Talos", "Bottlerocket OS 1.47.0 (aws-k8s-1.34)": "Bottlerocket",
	} {
		node := s.AddNode(kubelet.Node{Versions: kubelet.Versions{OSImage: image}})
		refusal := s.server.Expect(http.StatusBadRequest, http.MethodPost,
			"/v1/windows", s.window(object{"action": "reboot", "nodes": []string{node}}))
		if !containsAll(refusal.String(), []string{node, want}) {
			t.Errorf("%s is refused with %s", image, refusal)
		}
	}
	windows := s.AddNode(kubelet.Node{
		Labels: map[string]string{corev1.LabelOSStable: "windows", "beta.kubernetes.io/os": "windows"},
	})
	booked := s.book("w", object{"action": "reboot", "nodes": []string{s.Nodes[0], windows}})
	if !strings.Contains(booked.Get("warnings").String(), "not Linux") {
		t.Errorf("nothing warns of the Windows node: %s", booked)
	}
	s.awaitTask("w", s.Nodes[0], "SUCCEEDED")
	s.awaitBlocker("w", "CannotRestart", windows)
	if s.Node(windows).Spec.Unschedulable {
		t.Error("the Windows node is cordoned")
	}
}
