package integration_test

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
)

type object = harness.Object

// scene is one test's pool, its own watch of the pool, a server, and the receiver behind the action "hook".
type scene struct {
	t *testing.T
	*harness.Pool
	server   *harness.Server
	hook     *harness.Receiver
	observer *harness.Observer
}

func newScene(t *testing.T, nodes int) *scene {
	t.Helper()
	pool := harness.NewPool(t, nodes)
	s := sceneOn(t, pool, harness.ServerOptions{Kubeconfig: pool.Cluster.KubeconfigPath()})
	liftClusterBudget(s.server, pool.Cluster)
	return s
}

func sceneOn(t *testing.T, pool *harness.Pool, options harness.ServerOptions) *scene {
	t.Helper()
	s := &scene{t: t, Pool: pool, server: harness.StartServer(t, options), hook: pool.NewReceiver()}
	s.server.Post("/v1/actions?actionId=hook", object{"restartsNode": "NEVER", "webhook": object{"url": s.hook.URL}})
	return s
}

// liftClusterBudget lets windows hold any number of a shared cluster's nodes, whose count depends on the other tests.
func liftClusterBudget(server *harness.Server, cluster *harness.Cluster) {
	server.Post("/v1/policies?policyId=unbounded", object{"clusters": []string{cluster.Name}, "maxUnavailable": 1000})
}

// book creates a window on the whole pool with the action "hook", unless fields say otherwise. The
// first booking starts the observer, so that the history begins with the workloads in place.
func (s *scene) book(id string, fields object) harness.Response {
	s.t.Helper()
	if s.observer == nil {
		s.observer = s.Observe()
	}
	return s.server.Post("/v1/windows?windowId="+id, s.window(fields))
}

func (s *scene) window(fields object) object {
	body := object{"clusters": []string{s.Cluster.Name}, "action": "hook"}
	if fields["nodes"] == nil {
		body["nodeSelector"] = s.Selector
	}
	maps.Copy(body, fields)
	return body
}

// only names some of the pool's nodes by index, for the nodes field.
func (s *scene) only(indexes ...int) []string {
	names := make([]string, len(indexes))
	for i, index := range indexes {
		names[i] = s.Nodes[index]
	}
	return names
}

func (s *scene) task(window, node string) string {
	return "/v1/windows/" + window + "/tasks/" + s.Cluster.Name + "." + node
}

func (s *scene) awaitWindow(id, state string) harness.Response {
	s.t.Helper()
	return s.server.Await("/v1/windows/"+id, "state", state)
}

func (s *scene) awaitTask(window, node, state string) harness.Response {
	s.t.Helper()
	return s.server.Await(s.task(window, node), "state", state)
}

// awaitBlocker waits for a window's blocker of this reason whose message has all the words.
func (s *scene) awaitBlocker(window, reason string, words ...string) {
	s.t.Helper()
	s.server.AwaitFunc("/v1/windows/"+window, fmt.Sprintf("a %s blocker that says %q", reason, words),
		func(r harness.Response) bool {
			for _, message := range r.Strings(`blockers.#(reason=="` + reason + `")#.message`) {
				if containsAll(message, words) {
					return true
				}
			}
			return false
		})
}

// endIn moves a window's end to a moment ahead. It tries again, since a stall can put that moment in the past.
func (s *scene) endIn(window string, d time.Duration) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		r := s.server.Do(http.MethodPatch, "/v1/windows/"+window, object{"endTime": time.Now().Add(d)})
		if r.Status != http.StatusOK {
			return fmt.Errorf("moving the end: %s", r)
		}
		return nil
	})
}

func containsAll(text string, words []string) bool {
	for _, word := range words {
		if !strings.Contains(text, word) {
			return false
		}
	}
	return true
}

// requireClean fails the test unless every node is schedulable and free of Drydock's marks.
func (s *scene) requireClean() {
	s.t.Helper()
	for _, name := range s.Nodes {
		harness.Must(s.t, leftovers(s.Node(name)))
	}
}

func leftovers(node *corev1.Node) error {
	var found []string
	if node.Spec.Unschedulable {
		found = append(found, "a cordon")
	}
	for key := range node.Annotations {
		if strings.HasPrefix(key, "drydock.dev/") {
			found = append(found, "annotation "+key)
		}
	}
	for _, taint := range node.Spec.Taints {
		if strings.HasPrefix(taint.Key, "drydock.dev/") {
			found = append(found, "taint "+taint.Key)
		}
	}
	conditions := harness.Conditions(node)
	for _, kind := range []string{"MaintenancePlanned", "DrainInProgress", "Drained", "MaintenanceInProgress"} {
		if status := conditions[kind]; status != "" && status != "False" {
			found = append(found, kind+"="+status)
		}
	}
	if len(found) > 0 {
		return fmt.Errorf("node %s still has %s", node.Name, strings.Join(found, ", "))
	}
	return nil
}

// requireDrainedAtEachCall fails the test if the hook was called for a node that was schedulable or
// had a pod that should have left.
func (s *scene) requireDrainedAtEachCall() {
	s.t.Helper()
	history := s.observer.History()
	for _, call := range s.hook.Calls() {
		node := call.Get("node").String()
		before := history.Until(call.Revision)
		cordons := before.OnNode(node).Matching("Cordoned", "Uncordoned")
		if len(cordons) == 0 || cordons[len(cordons)-1].Kind != harness.Cordoned {
			s.t.Errorf("the action ran on %s while it was schedulable", node)
		}
		for _, pod := range before.PodsOn(node) {
			if len(pod.OwnerReferences) == 0 || pod.OwnerReferences[0].Kind != "DaemonSet" {
				s.t.Errorf("the action ran on %s under pod %s", node, pod.Name)
			}
		}
	}
}

// fullLife is the order of the writes to a node that is drained and maintained.
var fullLife = []string{
	"Condition MaintenancePlanned=True", "Cordoned", "Condition DrainInProgress=True", "Condition Drained=True",
	"Condition MaintenanceInProgress=True", "Condition MaintenanceInProgress=False", "Uncordoned",
}
