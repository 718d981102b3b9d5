package sandbox_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/sandbox"
	"github.com/drydock-k8s/drydock/internal/sandbox/kubelet"
)

func TestSandboxCanBeDrainedWithKubectl(t *testing.T) {
	s, err := sandbox.Start(t.Context(), sandbox.Options{Pods: kubelet.Options{StopDelay: time.Millisecond}})
	must(t, err)
	t.Cleanup(func() { must(t, s.Stop()) })

	conn, err := pgx.Connect(t.Context(), s.DatabaseURL)
	must(t, err)
	must(t, conn.Close(t.Context()))

	cache := t.TempDir()
	kubectl := func(context string, args ...string) string {
		t.Helper()
		args = append([]string{"--kubeconfig", s.Kubeconfig, "--cache-dir", cache, "--context", context}, args...)
		out, err := exec.CommandContext(t.Context(), s.Kubectl, args...).CombinedOutput()
		if err != nil {
			t.Fatalf("kubectl %v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	const allowed = "--output=jsonpath={.items[*].status.disruptionsAllowed}"
	if got := kubectl("west", "get", "pdb", "--namespace", sandbox.Namespace, allowed); got != "1 1 1" {
		t.Errorf("the budgets allow %q", got)
	}
	out := kubectl("east", "drain", "node-01", "--ignore-daemonsets", "--timeout=3m")
	if !strings.Contains(out, "evicted") {
		t.Errorf("nothing was evicted:\n%s", out)
	}
	got := kubectl("west", "get", "nodes", "--selector", sandbox.NodeSelector)
	if strings.Count(got, " Ready ") != len(sandbox.NodeNames()) {
		t.Errorf("west was affected:\n%s", got)
	}

	must(t, s.Stop())
	if _, err := s.Clusters[0].Client.Discovery().ServerVersion(); err == nil {
		t.Error("east still answers")
	}
	if _, err := os.Stat(s.Dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%s is left: %v", s.Dir, err)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
