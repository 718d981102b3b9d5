package integration_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

// raise sets a node's condition as another tool would.
func (s *scene) raise(node, manager, kind string, status corev1.ConditionStatus) {
	s.t.Helper()
	condition := applycorev1.NodeCondition().WithType(corev1.NodeConditionType(kind)).
		WithStatus(status).WithLastTransitionTime(metav1.Now())
	_, err := s.Cluster.Client.CoreV1().Nodes().ApplyStatus(s.t.Context(),
		applycorev1.Node(node).WithStatus(applycorev1.NodeStatus().WithConditions(condition)),
		metav1.ApplyOptions{FieldManager: manager, Force: true})
	harness.Must(s.t, err)
}

func (s *scene) nodePath(node string) string {
	return "/v1/clusters/" + s.Cluster.Name + "/nodes/" + node
}

func (s *scene) awaitNode(node, state, owner string) harness.Response {
	s.t.Helper()
	return s.server.AwaitFunc(s.nodePath(node), state+" by "+owner, func(r harness.Response) bool {
		return r.Get("state").String() == state && r.Get("owner").String() == owner
	})
}

func (s *scene) awaitMetric(parts ...string) {
	s.t.Helper()
	s.server.AwaitFunc("/metrics", fmt.Sprint("a series with ", parts), func(r harness.Response) bool {
		return slices.ContainsFunc(strings.Split(string(r.Body), "\n"), func(line string) bool {
			return containsAll(line, parts)
		})
	})
}

func TestEveryReplicaSaysWhatEachNodeIsDoing(t *testing.T) {
	t.Parallel()
	s := newScene(t, 7)
	n := s.Nodes
	stubborn := s.WorkloadOn(n[2], "stubborn", 1)
	s.Deploy(stubborn.Deployment(), stubborn.MaxUnavailable("0"))
	s.server.Patch("/v1/clusters/east",
		object{"nodeSettings": object{"holdAnnotations": object{"example.com/skip-repair": "yes"}}})
	s.book("later", object{"nodes": s.only(1), "startTime": "2099-01-01T00:00:00Z"})
	s.book("stuck", object{"nodes": s.only(2)})
	s.book("manual", object{"nodes": s.only(3), "action": "manual"})
	s.raise(n[4], "other-tool", "Drained", corev1.ConditionTrue)
	s.PatchNode(n[5], `{"spec": {"unschedulable": true}}`)
	s.awaitTask("manual", n[3], "MAINTAINING")
	for _, node := range s.only(3, 6) {
		harness.Must(t, s.Cluster.Kubelets.Kill(t.Context(), node))
	}
	for i, want := range [][2]string{
		{"HEALTHY"}, {"PLANNED", "windows/later"}, {"DRAINING", "windows/stuck"}, {"IN_MAINTENANCE", "windows/manual"},
		{"DRAINED", "other-tool"}, {"CORDONED", "person"}, {"UNEXPECTEDLY_DOWN"},
	} {
		s.awaitNode(n[i], want[0], want[1])
	}
	s.awaitMetric("drydock_node_state{", n[6], "UNEXPECTEDLY_DOWN")
	s.awaitMetric("drydock_node_drain_blocked{", n[2], "UnsatisfiableBudget")
	s.endIn("manual", time.Second)
	s.awaitMetric("drydock_node_overrun{", n[3])

	replica := s.server.Replica()
	list := "/v1/clusters/east/nodes?pageSize=4&filter=" + url.QueryEscape(`node = "`+s.Name+`-*"`)
	first := replica.Get(list)
	second := s.server.Get(list + "&pageToken=" + first.Get("nextPageToken").String())
	if got := append(first.Strings("nodes.#.node"), second.Strings("nodes.#.node")...); !slices.Equal(got, n) {
		t.Errorf("the pages hold %q, want %q", got, n)
	}
	theirs := second.Get("nodes.0")
	if theirs.Get("zone").String() != "b" || theirs.Get("conditions.0.writer").String() != "other-tool" {
		t.Errorf("want the zone and the condition's writer, got %s", theirs)
	}
	replica.Expect(http.StatusNotFound, http.MethodGet, "/v1/clusters/nowhere/nodes", nil)

	s.observer.Await(n[2], "Annotated example.com/skip-repair")
	s.server.Post("/v1/windows/stuck:cancel", object{})
	s.observer.Await(n[2], "Unannotated example.com/skip-repair")
}

func TestShutdownConditionFollowsEvidence(t *testing.T) {
	t.Parallel()
	// The opt-in writes to every node, so the cluster is the test's own.
	pool := harness.NewCluster(t, harness.ClusterOptions{
		Options: controlplane.Options{Name: "east", NoScheduler: true},
	}).NewPool(t, 5)
	s := sceneOn(t, pool, harness.ServerOptions{Kubeconfig: pool.Cluster.KubeconfigPath()})
	tasked, graceful, dead, theirs, agent := s.Nodes[0], s.Nodes[1], s.Nodes[2], s.Nodes[3], s.Nodes[4]
	kubelets := s.Cluster.Kubelets
	raised := "Condition " + shutdownCondition + "=True"
	cleared := "Condition " + shutdownCondition + "=False"
	s.hook.Always(http.StatusAccepted)
	s.book("w", object{"nodes": s.only(0)})
	report, err := url.Parse(s.hook.Await(1)[0].Get("shutdownUrl").String())
	harness.Must(t, err)
	action := s.server.WithToken("")
	action.Expect(http.StatusForbidden, http.MethodPost, s.nodePath(agent)+":reportShutdown?"+report.RawQuery, object{})
	action.Expect(http.StatusBadRequest, http.MethodPost, report.RequestURI(), object{"bootId": "another"})
	action.Post(report.RequestURI(), object{})
	s.observer.Await(tasked, raised)
	harness.Must(t, kubelets.Boot(t.Context(), tasked, kubelet.Versions{}))
	s.observer.Await(tasked, raised, cleared)
	s.server.Post(s.task("w", tasked)+":complete", object{})
	action.Expect(http.StatusForbidden, http.MethodPost, report.RequestURI(), object{})

	s.raise(theirs, "kubelet-next", shutdownCondition, corev1.ConditionTrue)
	harness.Must(t, errors.Join(kubelets.ShutDown(t.Context(), theirs),
		kubelets.Kill(t.Context(), dead), kubelets.ShutDown(t.Context(), graceful)))
	s.awaitNode(graceful, "SHUTTING_DOWN", "")
	s.server.Expect(http.StatusBadRequest, http.MethodPost, s.nodePath(agent)+":reportShutdown", object{})
	if written := s.observer.History().OnNode(graceful).Matching(raised); len(written) > 0 {
		t.Errorf("a node without a task was written to:\n%s", written)
	}

	s.server.Patch("/v1/clusters/east", object{"nodeSettings": object{"reportAllShutdowns": true}})
	s.observer.Await(graceful, raised)
	harness.Must(t,
		errors.Join(kubelets.Kill(t.Context(), graceful), kubelets.Boot(t.Context(), theirs, kubelet.Versions{})))
	s.server.Post(s.nodePath(agent)+":reportShutdown", object{})
	s.observer.Await(agent, raised)
	s.server.Post(s.nodePath(agent)+":reportShutdown", object{"cancelled": true})
	s.observer.Await(agent, raised, cleared)
	for node, want := range map[string]string{graceful: "True", theirs: "True", dead: ""} {
		if got := harness.Conditions(s.Node(node))[shutdownCondition]; got != want {
			t.Errorf("%s has the condition as %q, want %q", node, got, want)
		}
	}
	s.server.Patch("/v1/clusters/east", object{"nodeSettings": object{"reportAllShutdowns": false}})
	s.observer.Await(graceful, raised, cleared)
}

func TestEachNoticeBooksOneRepair(t *testing.T) {
	t.Parallel()
	s := newScene(t, 3)
	taint, condition := "example.com/"+s.Name, "HostEvent-"+s.Name
	for _, bad := range []object{
		{}, {"taint": taint, "action": "absent"}, {"condition": "Ready"}, {"taint": "node.kubernetes.io/unschedulable"},
	} {
		refusal := s.server.Expect(http.StatusBadRequest, http.MethodPatch,
			"/v1/clusters/east", object{"nodeSettings": object{"notices": []object{bad}}})
		if !strings.Contains(refusal.String(), "nodeSettings.notices[0].") {
			t.Errorf("the refusal of %v names no field: %s", bad, refusal)
		}
	}
	s.server.Patch("/v1/clusters/east", object{"nodeSettings": object{
		"notices": []object{{"taint": taint, "action": "hook"}, {"condition": condition, "action": "hook"}},
	}})
	s.server.Expect(http.StatusBadRequest, http.MethodDelete, "/v1/actions/hook", nil)
	mark := func(value string) {
		s.PatchNode(s.Nodes[0],
			fmt.Sprintf(`{"spec": {"taints": [{"key": %q, "value": %q, "effect": "NoSchedule"}]}}`, taint, value))
	}
	awaitRepairs := func(want ...string) {
		t.Helper()
		s.server.AwaitFunc("/v1/windows?orderBy=createTime", fmt.Sprint("finished repairs of ", want),
			func(r harness.Response) bool {
				return slices.Equal(r.Strings("windows.#.nodes.0"), want) &&
					len(r.Strings(`windows.#(state=="SUCCEEDED")#.name`)) == len(want) &&
					len(r.Strings(`windows.#(changeType=="REPAIR")#.name`)) == len(want)
			})
	}
	mark("first")
	awaitRepairs(s.only(0)...)

	// The cluster passes to another replica with the taint still on.
	replica := s.server.Replica()
	s.server.Stop()
	s.server = replica
	s.raise(s.Nodes[1], "provider", condition, corev1.ConditionTrue)
	awaitRepairs(s.only(0, 1)...)

	s.server.Stop()
	mark("second")
	s.server.Start()
	awaitRepairs(s.only(0, 1, 0)...)

	// Another node's repair shows that the taint's absence has been seen.
	s.PatchNode(s.Nodes[0], `{"spec": {"taints": null}}`)
	s.raise(s.Nodes[2], "provider", condition, corev1.ConditionTrue)
	awaitRepairs(s.only(0, 1, 0, 2)...)
	mark("second")
	awaitRepairs(s.only(0, 1, 0, 2, 0)...)
}

func TestRecommendationsAndDeprecatedAPIs(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	solo := s.Workload("solo", 1)
	probed := s.Workload("db", 2)
	probed.Edit = func(pod *corev1.PodSpec) {
		pod.Containers[0].ReadinessProbe = &corev1.Probe{
			ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}},
		}
	}
	s.Deploy(solo.Deployment(), solo.MinAvailable("1"), probed.StatefulSet())
	_, err := s.Cluster.Client.CoreV1().RESTClient().Get().Namespace(s.Name).Resource("endpoints").DoRaw(t.Context())
	harness.Must(t, err)

	var found []string
	for token, more := "", true; more; more = token != "" {
		page := s.server.Get("/v1/clusters/east/recommendations?pageSize=1000&pageToken=" + token)
		for _, r := range page.Get("recommendations").Array() {
			subject := r.Get("subject").String()
			if strings.Contains(subject, "/"+s.Name+"/") || subject == "apis/v1/endpoints" {
				found = append(found, r.Get("reason").String()+" "+strings.Replace(subject, s.Name+"/", "", 1))
			}
		}
		token = page.Get("nextPageToken").String()
	}
	want := []string{
		"UnsatisfiableBudget poddisruptionbudgets/solo",
		"NoReadinessProbe deployments/solo", "SingleReplica deployments/solo",
		"DeprecatedAPI apis/v1/endpoints",
	}
	if !slices.Equal(found, want) {
		t.Errorf("got %q, want %q", found, want)
	}
	first := s.server.Get("/v1/clusters/east/recommendations?pageSize=2")
	next := s.server.Get(
		"/v1/clusters/east/recommendations?pageSize=1&pageToken=" + first.Get("nextPageToken").String())
	if first.Get("recommendations.#").Int() != 2 ||
		next.Get("recommendations.#").Int() != 1 ||
		strings.Contains(first.Get("recommendations").Raw, next.Get("recommendations.0").Raw) {
		t.Errorf("the page after %s is %s", first, next)
	}
}
