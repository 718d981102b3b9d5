//go:build realnode

package realnode_test

import (
	"maps"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

// bookHook books a webhook with default settings on the real node and then on a simulated one, whose
// name it returns. The hook does the work to the real node, and only then answers 200.
func (s *scene) bookHook(fields object, work func()) (next string) {
	s.t.Helper()
	next = s.AddNode(kubelet.Node{})
	hook, done := s.NewReceiver(), make(chan struct{})
	hook.Script(harness.Reply{After: done})
	s.server.Post("/v1/actions?actionId=hook", object{"webhook": object{"url": hook.URL}})
	body := object{"action": "hook", "nodes": []string{s.node, next}}
	maps.Copy(body, fields)
	s.book(body)
	if first := hook.Await(1)[0].Get("node").String(); first != s.node {
		s.t.Fatalf("the roll began with %s", first)
	}
	work()
	close(done)
	return next
}

// requireSlotHeld waits for the next node's turn, and fails the test if it came while the real one was out.
func (s *scene) requireSlotHeld(next string) {
	s.t.Helper()
	if most := s.observer.Await(next, "Cordoned").MostCordoned(); most != 1 {
		s.t.Errorf("%d nodes were out at once", most)
	}
}

func TestNodeThatAHookRebootsIsHeldUntilItIsBack(t *testing.T) {
	s := newScene(t, abrupt)
	// The command may lose its connection to the shutdown. The count of boots shows whether it worked.
	next := s.bookHook(nil, func() { _, _ = s.guest.Run(s.patience(), "systemctl reboot") })
	history := s.awaitGivenBack()

	s.requireReboots(1)
	requireHeldUntilRebooted(t, history)
	s.requireSlotHeld(next)
}

func TestNodeThatLosesPowerIsHeldUntilItIsBack(t *testing.T) {
	s := newScene(t, abrupt)
	next := s.bookHook(nil, s.guest.CutPower)
	s.observer.Await(s.node, "Condition Ready=Unknown")
	s.server.Await(s.task(), "blockers.0.reason", "NodeNotReady")

	harness.Must(t, s.guest.PowerOn(s.patience()))
	history := s.awaitGivenBack()

	requireHeldUntilRebooted(t, history)
	s.requireSlotHeld(next)
}

func TestNodeWhoseKubeletNeverReturnsFailsAndStaysCordoned(t *testing.T) {
	s := newScene(t, abrupt)
	next := s.bookHook(object{"verify": object{"timeout": "30s"}}, func() { s.inGuest("systemctl stop kubelet") })

	failed := s.awaitTask("FAILED")
	if !strings.Contains(failed.Get("message").String(), "Verification did not pass within 30s") {
		t.Errorf("want verification to run out of time, got %s", failed)
	}
	s.server.Await(window, "state", "HALTED")
	history := s.observer.History()
	if cordons := history.Matching("Cordoned", "Uncordoned"); len(cordons) != 1 {
		t.Errorf("want %s left cordoned and %s untouched, got:\n%s", s.node, next, cordons)
	}
	t.Log(timeline(history))

	harness.Must(t, s.guest.RestartKubelet(s.patience()))
	s.server.Post(s.task()+":release", object{})
	s.awaitFree()
}
