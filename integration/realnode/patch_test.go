//go:build realnode

package realnode_test

import (
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

const (
	systemPackages = "core editor kubectl library pinned shell"
	versions       = "dpkg-query --show --showformat '${Package}=${Version} ' " + systemPackages
)

// newPatchScene has version 1 of each package. The guest's recipe/repositories.sh lists their updates.
func newPatchScene(t *testing.T) *scene {
	t.Helper()
	s := newScene(t, abrupt)
	s.usePackages([]string{"os base main", "os base-security main", "os base-updates main"},
		strings.ReplaceAll(systemPackages+" ", " ", "=1 "))
	s.inGuest("apt-mark hold pinned && apt-mark auto library")
	s.install("os-patch")
	return s
}

// A package's script stops at pause until the test runs resume. Polling would take much of an emulated processor.
const (
	pause  = "mkfifo /run/go; echo paused; read -r _ </run/go"
	resume = "echo >/run/go; rm /run/go"
)

func (s *scene) awaitPrinted(text string) {
	s.t.Helper()
	s.await(s.task()+":logs", "a log with "+text, func(r harness.Response) bool {
		return strings.Contains(r.Get("runs.#.tail").String(), text)
	})
}

func TestSecurityPatchWaitsForALockAndThenFindsTheNodeCurrent(t *testing.T) {
	s := newPatchScene(t)
	// An installation by someone else holds dpkg's lock for as long as its package's script runs.
	s.onConfigure("editor", pause)
	s.inGuest("systemd-run dpkg --install /srv/os/editor_1.deb && until [ -p /run/go ]; do sleep 1; done")

	s.bookRecipe("os-patch", "--param", "updates=security")
	s.awaitPrinted("Waiting for the package manager's lock.")
	s.inGuest(resume)
	s.awaitGivenBack().RequireOrder(t, "Cordoned", "Condition Drained=True", "Uncordoned")

	// The other installation ended during the run, so it is among the changes.
	requireOutputs(t, s.server.Get(s.task()),
		map[string]string{"changed": "3", "packages": "editor=1 library=2 shell=3", "reboot_needed": "false"})
	s.requireInGuest(versions, "core=1 editor=1 kubectl=1 library=2 pinned=1 shell=3")
	s.requireInGuest("apt-mark showhold pinned; apt-mark showauto", "pinned library")
	s.requireReboots(0)

	s.bookRecipe("os-patch", "--param", "updates=security")
	requireOutputs(t, s.awaitTask("SKIPPED"), map[string]string{"current": "true"})
	s.server.Await(window, "state", "SUCCEEDED")
	s.awaitFree()
	if cordons := s.observer.History().OnNode(s.node).Matching("Cordoned"); len(cordons) > 0 {
		t.Errorf("a current node was cordoned:\n%s", cordons)
	}
	s.removePackages(systemPackages)
}

func TestPatchOutlivesItsConnectionAndDrydockThenFailsHalfwayAndReboots(t *testing.T) {
	s := newPatchScene(t)
	s.onConfigure("core", "touch /run/reboot-required")
	s.onConfigure("editor", pause+`; echo "the disk is full"; exit 1`)
	s.bookRecipe("os-patch")

	s.awaitPrinted("paused")
	// This ends every connection but its own, whose sshd is the shell's parent.
	s.inGuest(`for pid in $(pgrep -x sshd); do [ $pid = $PPID ] || kill -KILL $pid; done; systemctl restart ssh`)
	s.server.Kill()
	s.inGuest(resume)
	s.server.Start()

	failed := s.awaitTask("FAILED")
	if !strings.Contains(failed.Get("output").String(), "the disk is full") {
		t.Errorf("want the script's output, got %s", failed)
	}
	if !s.Node(s.node).Spec.Unschedulable {
		t.Error("the node was uncordoned after a failure")
	}
	s.requireInGuest("grep editor /var/log/configured; apt-mark showauto", "editor 2 library")
	s.requireReboots(0)

	s.onConfigure("editor", "true")
	s.server.Post(s.task()+":retry", object{})
	requireHeldUntilRebooted(t, s.awaitGivenBack())

	requireOutputs(t, s.server.Get(s.task()), map[string]string{"packages": "editor=2", "reboot_needed": "true"})
	s.requireInGuest(versions+"; dpkg --audit", "core=2 editor=2 kubectl=1 library=2 pinned=1 shell=3")
	s.requireReboots(1)
	s.removePackages(systemPackages)
}
