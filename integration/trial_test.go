package integration_test

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/workload"
)

// trial is a scene that shares its server with others. Its window and its hook's action are named
// after its pool, and its methods take nodes by index.
type trial struct{ *scene }

// trialCase is one row of a table that runTrials runs.
type trialCase struct {
	name  string
	nodes int
	run   func(*trial)
}

// runTrials runs the cases side by side on one server, each in a pool of its own.
func runTrials(t *testing.T, cases ...trialCase) {
	t.Helper()
	// Nothing kills this server. A lease lost in a stall would repeat the calls that the cases count.
	server := harness.StartServer(t, harness.ServerOptions{
		Kubeconfig: harness.SharedCluster(t, "east").KubeconfigPath(), Args: []string{"--lease-duration=5m"},
	})
	liftClusterBudget(server, harness.SharedCluster(t, "east"))
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			c.run(newTrial(t, server, harness.NewPool(t, c.nodes)))
		})
	}
}

func newTrial(t *testing.T, server *harness.Server, pool *harness.Pool) *trial {
	t.Helper()
	s := &trial{&scene{
		t: t, Pool: pool, hook: pool.NewReceiver(), server: &harness.Server{Client: server.For(t), Addr: server.Addr},
	}}
	s.server.Post("/v1/actions?actionId="+s.Name, object{"restartsNode": "NEVER", "webhook": object{"url": s.hook.URL}})
	return s
}

// start books the trial's window.
func (s *trial) start(fields object) harness.Response {
	s.t.Helper()
	return s.startAs(s.Name, fields)
}

// startOnFirst books the trial's window for the first node, which leaves the others as room.
func (s *trial) startOnFirst(drain object) {
	s.t.Helper()
	s.start(object{"nodes": s.only(0), "drain": drain})
}

func (s *trial) startAs(id string, fields object) harness.Response {
	s.t.Helper()
	body := object{"action": s.Name}
	maps.Copy(body, fields)
	return s.book(id, body)
}

func (s *trial) path() string { return "/v1/windows/" + s.Name }

func (s *trial) taskPath(node int) string { return s.task(s.Name, s.Nodes[node]) }

func (s *trial) do(verb string) { s.t.Helper(); s.server.Post(s.path()+":"+verb, object{}) }

func (s *trial) doTask(node int, verb string) {
	s.t.Helper()
	s.server.Post(s.taskPath(node)+":"+verb, object{})
}

func (s *trial) reaches(state string) harness.Response {
	s.t.Helper()
	return s.awaitWindow(s.Name, state)
}

func (s *trial) taskReaches(node int, state string) harness.Response {
	s.t.Helper()
	return s.awaitTask(s.Name, s.Nodes[node], state)
}

// firstIn waits for a task to be in the state, and returns its node's index.
func (s *trial) firstIn(state string) int {
	s.t.Helper()
	query := `tasks.#(state=="` + state + `").node`
	tasks := s.server.AwaitFunc(s.path()+"/tasks", "a task that is "+state, func(r harness.Response) bool {
		return r.Get(query).Exists()
	})
	return slices.Index(s.Nodes, tasks.Get(query).String())
}

func (s *trial) blockedBy(reason string, words ...string) {
	s.t.Helper()
	s.awaitBlocker(s.Name, reason, words...)
}

// endsClean waits for the window's final state, and checks that nothing was left on the nodes.
func (s *trial) endsClean(state string) {
	s.t.Helper()
	s.reaches(state)
	s.requireClean()
}

// succeeds is endsClean for a window whose every action ran on an empty node.
func (s *trial) succeeds() {
	s.t.Helper()
	s.endsClean("SUCCEEDED")
	s.requireDrainedAtEachCall()
}

func (s *trial) endSoon() { s.t.Helper(); s.endIn(s.Name, time.Second) }

func (*trial) after(d time.Duration) string { return time.Now().Add(d).UTC().Format(time.RFC3339Nano) }

// on describes a workload that runs on a node for as long as that is schedulable.
func (s *trial) on(node int, name string, replicas int32) workload.Spec {
	return s.WorkloadOn(s.Nodes[node], name, replicas)
}

// pin puts a pod on the node that no drain can move until unpin is called.
func (s *trial) pin(node int) (unpin func()) {
	s.t.Helper()
	pinned := s.on(node, fmt.Sprint("pinned-", node), 1)
	budget := pinned.MaxUnavailable("0")
	s.Deploy(pinned.Deployment(), budget)
	return func() { s.t.Helper(); s.dropBudget(budget.Name) }
}

func (s *trial) dropBudget(name string) {
	s.t.Helper()
	harness.Must(s.t,
		s.Cluster.Client.PolicyV1().PodDisruptionBudgets(s.Name).Delete(s.t.Context(), name, metav1.DeleteOptions{}))
}

// pod returns a workload's only pod.
func (s *trial) pod(app string) corev1.Pod {
	s.t.Helper()
	pods := s.Pods("app=" + app)
	if len(pods) != 1 {
		s.t.Fatalf("%s has %d pods, want 1", app, len(pods))
	}
	return pods[0]
}

// removePod deletes a pod at once, as its owner might.
func (s *trial) removePod(name string) {
	s.t.Helper()
	harness.Must(s.t, s.Cluster.Client.CoreV1().Pods(s.Name).Delete(s.t.Context(),
		name, metav1.DeleteOptions{GracePeriodSeconds: new(int64)}))
}

// sees waits for changes on a node, in this order.
func (s *trial) sees(node int, patterns ...string) {
	s.t.Helper()
	s.observer.Await(s.Nodes[node], patterns...)
}

func (s *trial) changes(node int, patterns ...string) harness.History {
	s.t.Helper()
	return s.observer.History().Changes().OnNode(s.Nodes[node]).Matching(patterns...)
}

// never fails the test if any of these has happened on the node so far.
func (s *trial) never(node int, patterns ...string) {
	s.t.Helper()
	if found := s.changes(node, patterns...); len(found) > 0 {
		s.t.Errorf("on %s, this should not have happened:\n%s", s.Nodes[node], found)
	}
}

func (s *trial) condition(node int, kind string) corev1.NodeCondition {
	s.t.Helper()
	for _, c := range s.Node(s.Nodes[node]).Status.Conditions {
		if string(c.Type) == kind {
			return c
		}
	}
	return corev1.NodeCondition{}
}

func (s *trial) requireCordoned(node int) {
	s.t.Helper()
	if !s.Node(s.Nodes[node]).Spec.Unschedulable {
		s.t.Errorf("%s is schedulable, want it cordoned", s.Nodes[node])
	}
}

func (s *trial) requireCalls(want int) {
	s.t.Helper()
	if calls := len(s.hook.Calls()); calls != want {
		s.t.Errorf("the hook had %d calls, want %d", calls, want)
	}
}

// requireField fails the test unless the field of an answer has all the words.
func (s *trial) requireField(r harness.Response, field string, words ...string) {
	s.t.Helper()
	if !containsAll(r.Get(field).String(), words) {
		s.t.Errorf("%s lacks %q in %s", field, words, r)
	}
}

// logged returns the messages of the window's events of one type.
func (s *trial) logged(kind string) []string {
	s.t.Helper()
	filter := url.QueryEscape(`window="` + s.Name + `" AND type="` + kind + `"`)
	return s.server.Get("/v1/events?filter=" + filter).Strings("events.#.message")
}

func (s *trial) until(what string, holds func() bool) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		if !holds() {
			return fmt.Errorf("waiting for %s", what)
		}
		return nil
	})
}

// removeAfterwards deletes an object that the pool does not clear away.
func (s *trial) removeAfterwards(remove func(context.Context, string, metav1.DeleteOptions) error, name string) {
	s.t.Cleanup(func() {
		harness.Must(s.t, remove(context.WithoutCancel(s.t.Context()), name, metav1.DeleteOptions{}))
	})
}
