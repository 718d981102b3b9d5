//go:build realnode

package realnode_test

import (
	"context"
	"fmt"
	"maps"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/integration/realnode/guest"
)

type object = harness.Object

// The ways in which a kubelet meets its host's shutdown.
const (
	graceful = true
	abrupt   = false
)

// Each test books one window.
const window = "/v1/windows/w"

// scene is one test's node, in a pool of its own, with a server and the test's own watch of the cluster.
type scene struct {
	t *testing.T
	*harness.Pool
	node     string
	server   *harness.Server
	observer *harness.Observer
	// guest is nil if the node is simulated. bootsBefore is its count when the test began.
	guest       *guest.Guest
	bootsBefore int
}

// newScene gives a test the real node, and a server.
func newScene(t *testing.T, shutdown bool) *scene {
	t.Helper()
	s := newSceneWithoutServer(t, shutdown)
	s.startServer()
	return s
}

func newSceneWithoutServer(t *testing.T, shutdown bool) *scene {
	t.Helper()
	cluster, g := borrowGuest(t)
	s := &scene{t: t, Pool: cluster.NewPool(t, 0), node: guest.NodeName, guest: g}
	harness.Must(t, g.SetGracefulShutdown(s.patience(), shutdown))
	s.bootsBefore = s.boots()
	s.PatchNode(s.node, fmt.Sprintf(`{"metadata": {"labels": {%q: %q}}}`, harness.PoolLabel, s.Name))
	// A pool deletes the nodes that are still in it.
	t.Cleanup(func() { s.PatchNode(s.node, fmt.Sprintf(`{"metadata": {"labels": {%q: null}}}`, harness.PoolLabel)) })
	return s
}

func (s *scene) startServer() {
	s.t.Helper()
	s.server = harness.StartServer(s.t, harness.ServerOptions{Kubeconfig: s.Cluster.KubeconfigPath()})
}

func (s *scene) patience() context.Context {
	ctx, cancel := context.WithTimeout(s.t.Context(), harness.Patience)
	s.t.Cleanup(cancel)
	return ctx
}

// inGuest runs a shell command on the real node.
func (s *scene) inGuest(command string) string {
	s.t.Helper()
	out, err := s.guest.Run(s.patience(), command)
	harness.Must(s.t, err)
	return out
}

func (s *scene) boots() int {
	s.t.Helper()
	boots, err := s.guest.Boots(s.patience())
	harness.Must(s.t, err)
	return boots
}

func (s *scene) requireReboots(want int) {
	s.t.Helper()
	if got := s.boots() - s.bootsBefore; got != want {
		s.t.Errorf("the guest booted %d times, want %d", got, want)
	}
}

// book starts the observer, and then creates the window on the scene's node unless fields say otherwise.
func (s *scene) book(fields object) {
	s.t.Helper()
	s.observer = s.Cluster.Observe(s.t)
	body := object{"clusters": []string{s.Cluster.Name}, "nodes": []string{s.node}}
	maps.Copy(body, fields)
	s.server.Post("/v1/windows?windowId=w", body)
}

func (s *scene) task() string { return s.taskOf(s.node) }

func (s *scene) taskOf(node string) string { return window + "/tasks/" + s.Cluster.Name + "." + node }

// progress changes when a task enters a stage, starts a run or prints.
func (s *scene) progress() (all string) {
	s.t.Helper()
	for _, task := range s.server.Get("/v1/windows/-/tasks").Get("tasks").Array() {
		logs := s.server.Get("/v1/" + task.Get("name").String() + ":logs")
		all += task.Get("[state,run]").Raw + logs.Get("runs.#.updateTime").Raw
	}
	return all
}

// await is patient for as long as there is progress, since an emulated processor takes minutes over a recipe.
func (s *scene) await(path, what string, holds func(harness.Response) bool) (r harness.Response) {
	s.t.Helper()
	for done := false; !done; {
		before := s.progress()
		r = s.server.AwaitFunc(path, what, func(r harness.Response) bool {
			done = holds(r)
			return done || s.progress() != before
		})
	}
	return r
}

// awaitTask waits for a state of the node's task, and gives up as soon as the task has ended in another.
func (s *scene) awaitTask(state string) harness.Response {
	s.t.Helper()
	task := s.await(s.task(), "state = "+state, func(r harness.Response) bool {
		got := r.Get("state").String()
		return got == state || got == "SUCCEEDED" || got == "FAILED" || got == "SKIPPED"
	})
	if task.Get("state").String() != state {
		s.t.Fatalf("want a task that is %s, got %s", state, task)
	}
	return task
}

// awaitGivenBack waits until the task has succeeded and the node is free, and returns the node's history.
func (s *scene) awaitGivenBack() harness.History {
	s.t.Helper()
	s.awaitTask("SUCCEEDED")
	s.awaitFree()
	history := s.observer.History().OnNode(s.node)
	s.t.Log(timeline(history))
	return history
}

func (s *scene) awaitFree() {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		node := s.Node(s.node)
		planned := harness.Conditions(node)["MaintenancePlanned"]
		if claim := node.Annotations["drydock.dev/claim"]; node.Spec.Unschedulable || claim != "" || planned == "True" {
			return fmt.Errorf("%s has unschedulable=%t, MaintenancePlanned=%s and the claim %q",
				s.node, node.Spec.Unschedulable, planned, claim)
		}
		return nil
	})
}
