package kinds

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/util/retry"

	"github.com/drydock-k8s/drydock/internal/action"
	"github.com/drydock-k8s/drydock/internal/sandbox"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

const (
	// simulatedNode has a simulated kubelet. On puppetNode, each test writes its pod's status itself.
	simulatedNode, puppetNode = "simulated", "puppet"
	puppetBootID              = "boot-1"
)

// documentedRights are those that docs/actions.md asks for, and all that the Runner has in these tests.
var documentedRights = []rbacv1.PolicyRule{
	{
		APIGroups: []string{"batch"}, Resources: []string{"jobs"},
		Verbs: []string{"create", "get", "list", "watch", "delete"},
	},
	{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list", "watch"}},
	{APIGroups: []string{""}, Resources: []string{"pods/log", "nodes"}, Verbs: []string{"get"}},
	{APIGroups: []string{""}, Resources: []string{"events"}, Verbs: []string{"list"}},
}

type testCluster struct{ *sandbox.Cluster }

func TestOnACluster(t *testing.T) {
	t.Parallel()
	cluster, err := sandbox.StartCluster(t.Context(), controlplane.Options{NoScheduler: true}, kubelet.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, cluster.Stop()) })
	c := testCluster{cluster}
	must(t, c.Kubelets.Register(t.Context(), kubelet.Node{Name: simulatedNode}))
	c.addPuppet(t)

	t.Run("missing rights", c.testMissingRights)
	must(t, c.Grant(t.Context(), documentedRights...))
	t.Run("outage", c.testOutage)
	for name, test := range map[string]func(*testing.T){
		"job's shape":       c.testJobShape,
		"job's results":     c.testJobResults,
		"job's outputs":     c.testJobOutputs,
		"live logs":         c.testLiveLogs,
		"once per run":      c.testOncePerRun,
		"deleted job":       c.testDeletedJob,
		"deleted pod":       c.testDeletedPod,
		"lost pod":          c.testLostPodWithoutVerdict,
		"stuck pod":         c.testStuckPod,
		"refusals":          c.testRefusals,
		"killed by restart": c.testPodKilledByItsRestart,
		"end of its own":    c.testPodThatEndsBeforeItsRestart,
		"reboot's shape":    c.testRebootShape,
		"reboot under way":  c.testRebootUnderWay,
		"reboot impossible": c.testRebootImpossible,
	} {
		t.Run(name, func(t *testing.T) { t.Parallel(); test(t) })
	}
}

// addPuppet registers a node whose kubelet only serves logs, on loopback.
func (c testCluster) addPuppet(t *testing.T) {
	logs := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintf(w, "last %s lines of %s\n", r.URL.Query().Get("tailLines"), r.URL.Path)
	}))
	t.Cleanup(logs.Close)
	_, err := c.Client.CoreV1().Nodes().Create(t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: puppetNode},
		Spec:       corev1.NodeSpec{Unschedulable: true},
		Status: corev1.NodeStatus{
			NodeInfo:   corev1.NodeSystemInfo{BootID: puppetBootID},
			Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			Addresses:  []corev1.NodeAddress{{Type: corev1.NodeInternalIP, Address: "127.0.0.1"}},
			DaemonEndpoints: corev1.NodeDaemonEndpoints{
				KubeletEndpoint: corev1.DaemonEndpoint{Port: int32(logs.Listener.Addr().(*net.TCPAddr).Port)},
			},
		},
	}, metav1.CreateOptions{})
	must(t, err)
}

// wire counts the Jobs that were created through it, and can lose the answer to each.
type wire struct {
	http.RoundTripper
	loseAnswers bool
	created     atomic.Int32
}

func (w *wire) RoundTrip(r *http.Request) (*http.Response, error) {
	resp, err := w.RoundTripper.RoundTrip(r)
	if err == nil && resp.StatusCode == http.StatusCreated {
		w.created.Add(1)
		if w.loseAnswers {
			return nil, errors.Join(errors.New("lost"), resp.Body.Close())
		}
	}
	return resp, err
}

func (c testCluster) connect(t *testing.T, w *wire) kubernetes.Interface {
	config := c.ConfigFor(c.Tokens.Drydock)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { w.RoundTripper = next; return w })
	client, err := kubernetes.NewForConfig(config)
	must(t, err)
	return client
}

func (c testCluster) jobCall(t *testing.T, node, template string) action.Call {
	settings := map[string]any{"namespace": metav1.NamespaceDefault, "template": json.RawMessage(template)}
	call := newCall(patchAction("job", settings, nil), node)
	call.Kube = c.connect(t, &wire{})
	return call
}

func ofRun(call action.Call) metav1.ListOptions {
	return metav1.ListOptions{LabelSelector: "drydock.dev/run=" + call.RunID()}
}

func (c testCluster) jobs(t *testing.T, call action.Call) []batchv1.Job {
	list, err := c.Client.BatchV1().Jobs("").List(t.Context(), ofRun(call))
	must(t, err)
	return list.Items
}

func (c testCluster) pods(t *testing.T, call action.Call) []corev1.Pod {
	list, err := c.Client.CoreV1().Pods("").List(t.Context(), ofRun(call))
	must(t, err)
	return list.Items
}

func (c testCluster) pod(t *testing.T, call action.Call) *corev1.Pod {
	var pods []corev1.Pod
	eventually(t, "the pod exists", func() bool { pods = c.pods(t, call); return len(pods) > 0 })
	return &pods[0]
}

func (c testCluster) setStatus(t *testing.T, call action.Call, status corev1.PodStatus) {
	must(t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		pod := c.pod(t, call)
		status.QOSClass = pod.Status.QOSClass
		pod.Status = status
		_, err := c.Client.CoreV1().Pods(pod.Namespace).UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
		return err
	}))
}

func (c testCluster) finish(t *testing.T, call action.Call) {
	for range 2 {
		must(t, newTestRunner().Finish(t.Context(), call))
	}
	if jobs := c.jobs(t, call); len(jobs) > 0 {
		t.Errorf("Job %s is left", jobs[0].Name)
	}
}

func exited(container string, end corev1.ContainerStateTerminated) corev1.PodStatus {
	status := corev1.PodStatus{
		Phase:             corev1.PodSucceeded,
		ContainerStatuses: []corev1.ContainerStatus{{Name: container, State: corev1.ContainerState{Terminated: &end}}},
	}
	if end.ExitCode != 0 {
		status.Phase = corev1.PodFailed
	}
	return status
}

func stuck(container, reason, message string) corev1.PodStatus {
	return corev1.PodStatus{Phase: corev1.PodPending, ContainerStatuses: []corev1.ContainerStatus{{
		Name: container, Image: "patch:1",
		State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}},
	}}}
}
