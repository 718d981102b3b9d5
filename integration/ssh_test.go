package integration_test

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
	"github.com/drydock-k8s/drydock/internal/sandbox/sshtest"
)

// untilGo is a script's way to wait for the test. It gives up with the test's folder.
const untilGo = `until [ -e go ] || [ ! -d "$HOME" ]; do sleep 0.1; done`

// sshScene is a scene whose nodes all have the address of one sshd.
type sshScene struct {
	*scene
	host *sshtest.Server
}

func withSSH(s *scene) *sshScene {
	s.t.Helper()
	for _, node := range s.Nodes {
		s.setAddress(node, "InternalIP", "127.0.0.1")
	}
	return &sshScene{scene: s, host: sshtest.Start(s.t)}
}

func (s *scene) setAddress(node, kind, address string) {
	s.t.Helper()
	patch := fmt.Appendf(nil, `{"status": {"addresses": [{"type": %q, "address": %q}]}}`, kind, address)
	_, err := s.Cluster.Client.CoreV1().Nodes().Patch(s.t.Context(), node, types.MergePatchType, patch,
		metav1.PatchOptions{}, "status")
	harness.Must(s.t, err)
}

// define creates an action that does not restart its node, unless fields say otherwise.
func (s *sshScene) define(id, script string, fields object) harness.Response {
	s.t.Helper()
	body := object{"restartsNode": "NEVER", "ssh": s.host.Settings(script)}
	maps.Copy(body, fields)
	return s.server.Post("/v1/actions?actionId="+id, body)
}

func (s *sshScene) awaitFile(name, want string) {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		if got := s.host.Read("home/" + name); got != want {
			return fmt.Errorf("%s holds %q, want %q", name, got, want)
		}
		return nil
	})
}

func (s *sshScene) awaitTidyHost() {
	s.t.Helper()
	harness.Eventually(s.t, func() error {
		if left := s.host.Leftovers(); len(left) > 0 {
			return fmt.Errorf("the host still has %q", left)
		}
		return nil
	})
}

func TestSSHRunsOnceThroughAKill(t *testing.T) {
	t.Parallel()
	s := withSSH(newScene(t, 1))
	created := s.define("note", `printf '%s\n' "$DRYDOCK_PARAM_NOTE" >>notes; `+untilGo+`
echo "done on $DRYDOCK_NODE"; echo packages=3 >>"$DRYDOCK_OUTPUTS"`, nil)
	const note = `it's $(not) "run"`
	s.book("w", object{"action": "note", "parameters": object{"note": note}})
	s.awaitFile("notes", note+"\n")

	s.server.Kill()
	s.host.Restart()
	first := s.server
	s.server = first.Replica()
	s.awaitBlocker("w", "ActionPending", "the script is running")
	s.host.Write("home/go", "")

	s.awaitWindow("w", "SUCCEEDED")
	task := s.server.Get(s.task("w", s.Nodes[0]))
	if task.Get("output").String() != "done on "+s.Nodes[0] || task.Get("outputs.packages").String() != "3" {
		t.Errorf("the task is %s", task)
	}
	s.awaitFile("notes", note+"\n")
	s.awaitTidyHost()
	s.requireClean()

	shown := fmt.Sprint(created, s.server.Get("/v1/actions"), s.server.Get("/v1/events"), first.Log(), s.server.Log())
	if line := strings.Split(s.host.Read("user"), "\n")[3]; strings.Contains(shown, line) {
		t.Error("the private key is in an answer, an event or the log")
	}
}

func TestSSHDrainsNoNodeThatItCannotReach(t *testing.T) {
	t.Parallel()
	s := withSSH(newScene(t, 2))
	shell, settings := userShellFor(t, s.server), s.host.Settings(`echo "$DRYDOCK_NODE" >>runs`)
	delete(settings, "knownHosts")
	manifest, err := json.Marshal(object{"name": "actions/note", "restartsNode": "NEVER", "ssh": settings})
	harness.Must(t, err)
	shell.typing(string(manifest)).run(0, argv("apply -f -"), "created")
	s.setAddress(s.Nodes[0], "Hostname", "localhost")

	plan := s.server.Post("/v1/windows?validateOnly=true", s.window(object{"action": "note"})).String()
	if !containsAll(plan, []string{"HostUnreachable", "no address of type InternalIP", "HostKeyUnknown"}) {
		t.Errorf("the dry run says %s", plan)
	}
	s.book("later", object{"action": "note", "startTime": time.Now().Add(24 * time.Hour)})
	awaitPreflight := func(unknown bool) {
		s.server.AwaitFunc("/v1/windows/later", "the logins' findings", func(r harness.Response) bool {
			return strings.Contains(r.String(), "HostUnreachable") &&
				strings.Contains(r.String(), "HostKeyUnknown") == unknown
		})
	}
	awaitPreflight(true)
	s.book("w", object{"action": "note"})
	s.awaitBlocker("w", "HostKeyUnknown", s.Nodes[1], "drydock host-keys")

	gather := argv("host-keys note --cluster", s.Cluster.Name, "--node-selector", s.Selector)
	shell.typing("n\n").run(1, gather, "NEW", "SHA256:", "no key was stored")
	if cordons := s.observer.History().Matching("Cordoned"); len(cordons) > 0 {
		t.Fatalf("a node was cordoned: %q", cordons.Strings())
	}
	shell.typing("y\n").run(1, gather, "now trusts 1", "FAILED", "no key was stored for 1 host")
	s.awaitTask("w", s.Nodes[1], "SUCCEEDED")
	awaitPreflight(false)
	shell.typing(string(manifest)).run(0, argv("apply -f -"), "unchanged")

	s.host.Keygen("-t", "ed25519", "-N", "", "-f", "reinstalled")
	s.host.Restart("HostKey " + s.host.Path("reinstalled"))
	s.setAddress(s.Nodes[0], "InternalIP", "127.0.0.1")
	s.awaitBlocker("w", "HostKeyMismatch", s.Nodes[0], "--replace")
	shell.run(1, append(gather, "--yes"), "CHANGED", "use --replace")
	s.host.Write("authorized_keys", "")
	shell.run(0, append(gather, "--yes", "--replace"), "now trusts 1")
	if known := s.server.Get("/v1/actions/note").Get("ssh.knownHosts").String(); strings.Count(known, "\n") != 1 {
		t.Errorf("knownHosts is %q", known)
	}
	s.awaitBlocker("w", "LoginRefused", "authorized_keys")
	s.host.Write("authorized_keys", s.host.Read("user.pub"))
	s.awaitWindow("w", "SUCCEEDED")
	s.awaitFile("runs", s.Nodes[1]+"\n"+s.Nodes[0]+"\n")
}

func TestSSHRebootEndsWithANewBootID(t *testing.T) {
	t.Parallel()
	s := withSSH(newScene(t, 1))
	s.define("restart", `echo asked=true >>"$DRYDOCK_OUTPUTS"; echo "$DRYDOCK_BOOT_ID" >>boots`,
		object{"restartsNode": "ALWAYS"})
	boot := s.Node(s.Nodes[0]).Status.NodeInfo.BootID
	s.book("w", object{"action": "restart"})
	s.awaitBlocker("w", "ActionPending", "new boot ID")
	s.host.Restart()
	harness.Must(t, s.Cluster.Kubelets.Boot(t.Context(), s.Nodes[0], kubelet.Versions{}))
	if task := s.awaitTask("w", s.Nodes[0], "SUCCEEDED"); task.Get("outputs.asked").String() != "true" {
		t.Errorf("the task is %s", task)
	}
	s.awaitFile("boots", boot+"\n")
	s.awaitTidyHost()
}

func TestSSHWorksForTheClusterOnItsControlPlane(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t, harness.ClusterOptions{
		Options: controlplane.Options{NoControllers: true, NoScheduler: true},
	})
	s := withSSH(sceneOn(t, cluster.NewPool(t, 3), harness.ServerOptions{Kubeconfig: cluster.KubeconfigPath()}))
	promote := func(node string) {
		s.PatchNode(node, `{"metadata": {"labels": {"node-role.kubernetes.io/control-plane": ""}}}`)
	}
	window := func(action string) object {
		return object{"action": action, "changeType": "CONTROL_PLANE_PATCH", "nodes": []string{}}
	}
	s.define("one", `echo "$DRYDOCK_NODE" >>one; [ "$DRYDOCK_ATTEMPT" = 2 ]`, nil)
	s.define("each", `echo "$DRYDOCK_NODE" >>each`, object{"eachControlPlaneNode": true})
	s.define("restart", "true", object{"restartsNode": "ALWAYS"})
	s.server.Expect(http.StatusBadRequest, http.MethodPost, "/v1/windows", s.window(window("restart")))
	plan := s.server.Post("/v1/windows?validateOnly=true", s.window(window("one"))).String()
	if !strings.Contains(plan, "NoControlPlaneNode") {
		t.Errorf("the dry run says %s", plan)
	}

	s.book("one", window("one"))
	s.awaitBlocker("one", "NoControlPlaneNode")
	promote(s.Nodes[2])
	task := s.server.Await("/v1/windows/one/tasks", "tasks.#.state", "FAILED").Get("tasks.0.name").String()
	promote(s.Nodes[1])
	s.server.Post("/v1/"+task+":retry", object{})
	s.server.Await("/v1/"+task, "state", "SUCCEEDED")
	s.awaitFile("one", s.Nodes[2]+"\n"+s.Nodes[2]+"\n")

	s.book("each", window("each"))
	s.awaitWindow("each", "SUCCEEDED")
	s.awaitFile("each", s.Nodes[1]+"\n"+s.Nodes[2]+"\n")
	s.awaitTidyHost()
}
