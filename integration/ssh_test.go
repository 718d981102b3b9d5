package integration_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/drydock-k8s/drydock/integration/harness"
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
