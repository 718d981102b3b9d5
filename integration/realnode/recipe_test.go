//go:build realnode

package realnode_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// drydock runs the command line against the scene's server.
func (s *scene) drydock(args ...string) string {
	s.t.Helper()
	cmd := exec.CommandContext(s.patience(), harness.Binary(s.t), args...)
	cmd.Env = append(harness.Environment(), "DRYDOCK_SERVER="+s.server.URL, "DRYDOCK_TOKEN="+s.server.Token,
		"DRYDOCK_CONFIG="+filepath.Join(s.t.TempDir(), "config"))
	out, err := cmd.CombinedOutput()
	if err != nil {
		s.t.Fatalf("drydock %s: %v\n%s", strings.Join(args, " "), err, out)
	}
	return string(out)
}

// install does as the guides say, with a key that only the guest accepts.
func (s *scene) install(recipe string) {
	s.t.Helper()
	key := filepath.Join(s.t.TempDir(), "key")
	harness.Must(s.t, os.WriteFile(key, s.guest.SSH.PrivateKey, 0o600))
	s.drydock("recipe", "install", recipe,
		"--user", "ops", "--sudo", "--port", strconv.Itoa(s.guest.SSH.Port), "--key", key)
	s.drydock("host-keys", recipe, "--cluster", s.Cluster.Name, "--node-selector", s.Selector, "--yes")
}

// bookRecipe is [scene.book] by the command line. It may be called again once the window has ended.
func (s *scene) bookRecipe(recipe string, flags ...string) {
	s.t.Helper()
	if s.observer != nil {
		s.server.Await(window, "state", "SUCCEEDED")
		s.server.Delete(window)
	}
	s.observer = s.Cluster.Observe(s.t)
	s.drydock(append([]string{
		"window", "create", "w", "--cluster", s.Cluster.Name, "--node", s.node, "--recipe", recipe, "--start", "now",
	}, flags...)...)
}

// usePackages gives apt its sources and installs packages from them. The test's end takes away all but the
// kubelet and kubeadm.
func (s *scene) usePackages(sources []string, packages string) {
	s.t.Helper()
	s.inGuest(`mkdir -p /etc/hooks && printf 'deb [trusted=yes] file:/srv/%s\n' '` + strings.Join(sources, "' '") +
		`' >/etc/apt/sources.list.d/test.list && apt-get update && ` +
		`apt-get install --yes --allow-downgrades --allow-change-held-packages ` + packages +
		` && : >/var/log/configured`)
}

// removePackages ends a test that called usePackages. The guest of one that failed is thrown away.
func (s *scene) removePackages(packages string) {
	s.t.Helper()
	s.inGuest("rm -r /etc/hooks /etc/apt/sources.list.d/test.list && dpkg --force-hold --purge " + packages)
}

// onConfigure sets what a package's own script does.
func (s *scene) onConfigure(name, script string) {
	s.t.Helper()
	s.inGuest(fmt.Sprintf("cat >/etc/hooks/%s <<'END'\n%s\nEND", name, script))
}

// requireInGuest compares a command's output, taking each run of white space as one space.
func (s *scene) requireInGuest(command, want string) {
	s.t.Helper()
	if got := strings.Join(strings.Fields(s.inGuest(command)), " "); got != want {
		s.t.Errorf("%s printed\n%q, want\n%q", command, got, want)
	}
}

func requireOutputs(t *testing.T, task harness.Response, want map[string]string) {
	t.Helper()
	for name, value := range want {
		if got := task.Get("outputs." + name).String(); got != value {
			t.Errorf("the output %s is %q, want %q: %s", name, got, value, task)
		}
	}
}

func TestRebootOverSSH(t *testing.T) {
	s := newScene(t, abrupt)
	s.install("ssh-reboot")
	s.bookRecipe("ssh-reboot")
	history := s.awaitGivenBack()

	s.requireReboots(1)
	requireHeldUntilRebooted(t, history)
	if pods := history.Changes().Matching("PodArrived"); len(pods) > 0 {
		t.Errorf("want no pod, got:\n%s", pods)
	}
}
