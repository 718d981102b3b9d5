//go:build realnode

package realnode_test

import (
	"fmt"
	"strings"
	"testing"
)

func TestJobFailsAndThenPassesWithItsOutput(t *testing.T) {
	s := newScene(t, abrupt)
	s.defineJob("flash", "MAYBE",
		`echo "flashing $DRYDOCK_NODE"; test "$DRYDOCK_ATTEMPT" = 2 || { echo "no such disk"; exit 3; }`)
	s.book(object{"action": "flash"})

	failed := s.awaitTask("FAILED")
	if !strings.Contains(failed.Get("message").String(), "exited with status 3") ||
		failed.Get("output").String() != "flashing guest\nno such disk" {
		t.Errorf("want the exit status and the output, got %s", failed)
	}
	if !s.Node(s.node).Spec.Unschedulable {
		t.Error("the node was uncordoned after a failure")
	}

	s.server.Post(s.task()+":retry", object{})
	s.awaitGivenBack()
	// A pod that succeeds has no termination message, so this came from the kubelet's logs.
	if passed := s.server.Get(s.task()); passed.Get("output").String() != "flashing guest" {
		t.Errorf("want the output, got %s", passed)
	}
	s.requireReboots(0)
}

func TestJobThatRebootsItsOwnHostSucceeds(t *testing.T) {
	// A kubelet ends the pod itself, or finds it dead after the boot.
	for _, shutdown := range []bool{abrupt, graceful} {
		t.Run(fmt.Sprint("graceful=", shutdown), func(t *testing.T) {
			s := newScene(t, shutdown)
			s.defineJob("patch", "ALWAYS",
				"echo patched >>/notes/log; sync; nsenter -t 1 -m -- systemctl reboot; sleep 365d")
			s.book(object{"action": "patch"})
			history := s.awaitGivenBack()

			s.requireReboots(1)
			requireHeldUntilRebooted(t, history)
			if log := s.inGuest("cat /var/lib/" + s.Name + "/log"); log != "patched" {
				t.Errorf("want one run of the script, which wrote %q", log)
			}
		})
	}
}
