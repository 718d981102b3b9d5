package integration_test

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// Nothing is booked to start, and simulated nodes have no address to log in at. integration/realnode runs recipes.
func TestCLIInstallsChangesAndBooksRecipes(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	u, dir := userShellFor(t, s.server), t.TempDir()
	key, hosts := harness.SSHFiles(t)
	write := func(name, text string) string {
		harness.Must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		return filepath.Join(dir, name)
	}
	login := " --user ops --sudo --known-hosts " + write("hosts", hosts)
	book := "window create w --cluster east --start 2097-01-09T00:00:00Z --node " + s.Nodes[0] + " --recipe "
	require := func(r harness.Response, path, want string) {
		t.Helper()
		if got := strings.Join(r.Strings(path), " "); got != want {
			t.Errorf("%s is %q, want %q: %s", path, got, want, r)
		}
	}

	u.run(2, argv("recipe show patch"), "os-patch, kubeadm-upgrade")
	u.run(3, argv(book+"os-patch"), "drydock recipe install os-patch")
	u.run(2, argv("recipe install os-patch --key missing"+login), "--key")
	u.run(2, argv("recipe install os-patch"+login), "privateKey")
	u.run(2, argv("recipe install os-patch --script "+write("empty", "\n")+login), "--script", "is empty")
	u.run(2, argv("recipe install os-patch --script "+write("latin", "echo caf\xe9")+login), "--script", "UTF-8")
	u.run(2, argv("action create note --ssh-script", "echo caf\xe9"), "--ssh-script", "UTF-8")
	for _, name := range []string{"os-patch", "kubeadm-upgrade"} {
		u.run(0, argv("recipe install "+name+" --key "+write("key", key)+login), "actions/"+name+" created")
	}
	u.run(0, argv("recipe install os-patch"+login), "actions/os-patch unchanged")
	// This is how PowerShell saves the output of ssh-keyscan.
	write("hosts", "\xff\xfe"+strings.Join(strings.Split(hosts, ""), "\x00")+"\x00")
	u.run(0, argv("recipe install os-patch"+login), "actions/os-patch unchanged")

	changed := u.run(0, argv("recipe show os-patch"), "patiently() {") + "# ours\n"
	u.run(0, argv("recipe install os-patch --script "+write("ours.sh", changed)+login),
		"actions/os-patch-check configured", "actions/os-patch-reboot unchanged")
	require(s.server.Get("/v1/actions/os-patch"), "[ssh.script]", changed+"\nupgrade\n")
	printed := strings.ReplaceAll(u.run(0, argv("recipe show os-patch --actions")),
		"\nssh:\n", "\nssh:\n  user: ops\n  knownHosts: "+strings.TrimSpace(hosts)+"\n")
	u.typing(printed).run(0, argv("apply -f -"), "actions/os-patch configured")

	u.run(2, argv(book+"os-patch --action none"), "recipe")
	u.run(2, argv(book+"os-patch --param updates=some"), "all|security")
	u.run(2, argv(book+"kubeadm-upgrade"), "--param version=")
	u.run(2, argv(book+"kubeadm-upgrade --param version=1.34"), "version")
	u.run(0, argv(book+"kubeadm-upgrade --param version=1.99.1 --step", `{"phase": "CLEANUP", "action": "none"}`))
	window := s.server.Get("/v1/windows/w")
	require(window, "[action,changeType,skipCurrent,verify.kubeletVersion,steps.0.parameters.version]",
		"kubeadm-upgrade MINOR_UPGRADE true 1.99.1 1.99.1")
	require(window, "steps.#.action", "kubeadm-upgrade-prepare none")

	u.run(0, argv("schedule create s --recipe os-patch --paused --rrule FREQ=YEARLY --time-zone UTC --duration 1h "+
		"--window-clusters east --window-parameters updates=security --window-nodes "+s.Nodes[0]))
	require(s.server.Get("/v1/schedules/s"), "window.steps.#.parameters.updates", "security security")

	u.run(0, argv("channel create c"))
	u.run(0, argv("channel-release create c/r --version 1.99.1 --recipe kubeadm-upgrade"))
	require(s.server.Get("/v1/channels/c/releases/r"), "[action,controlPlaneAction,steps.0.parameters.version]",
		"kubeadm-upgrade kubeadm-upgrade-prepare 1.99.1")
}

// No window is booked, so no recipe runs on this sshd.
func TestHostKeysServeAWholeRecipeAndOutlastItsNextInstall(t *testing.T) {
	t.Parallel()
	s := withSSH(newScene(t, 1))
	u := userShellFor(t, s.server)
	install := argv("recipe install os-patch --user ops --key", s.host.Path("user"),
		"--port", strconv.Itoa(s.host.Port))
	requireKnown := func(want string) {
		t.Helper()
		for _, id := range []string{"os-patch-check", "os-patch", "os-patch-reboot"} {
			got := s.server.Get("/v1/actions/" + id).Get("ssh.knownHosts").String()
			if strings.Count(got, "\n") != 1 || !strings.HasPrefix(want, strings.TrimSpace(got)) {
				t.Errorf("the knownHosts of %s is %q, want %q", id, got, want)
			}
		}
	}

	u.run(0, install, "drydock host-keys os-patch --cluster")
	u.typing("y\n").run(0, argv("host-keys os-patch --cluster", s.Cluster.Name, "--node-selector", s.Selector))
	requireKnown(s.host.KnownHost("ed25519"))

	if said := u.run(0, append(install, "--sudo"), "actions/os-patch configured"); strings.Contains(said, "host-keys") {
		t.Errorf("the keys are asked for again: %s", said)
	}
	requireKnown(s.host.KnownHost("ed25519"))

	s.host.Write("known_hosts", s.host.KnownHost("rsa"))
	u.run(0, append(install, "--known-hosts", s.host.Path("known_hosts")))
	requireKnown(s.host.KnownHost("rsa"))
}
