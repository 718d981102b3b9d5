package integration_test

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

func TestSandboxShowsAWindowAndLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	// Postgres runs as another user under root, and t.TempDir would keep that user out.
	temp, err := os.MkdirTemp("", "demo")
	harness.Must(t, err)
	t.Cleanup(func() { _ = os.RemoveAll(temp) })
	harness.Must(t, os.Chmod(temp, 0o755))
	demo := newUserShell(t, "TMPDIR="+temp).start(argv("sandbox --listen 127.0.0.1:0 --pace 100ms"))

	shown := demo.await("windows/kernel-612 is ")
	for _, node := range []string{"east/node-01", "west/node-06"} {
		const stages = `(?s)%s +draining.*%[1]s +maintaining.*%[1]s +verifying.*%[1]s +succeeded.*is SUCCEEDED`
		if !regexp.MustCompile(fmt.Sprintf(stages, node)).MatchString(shown) {
			t.Fatalf("%s was not shown in every stage:\n%s", node, shown)
		}
	}
	exports := regexp.MustCompile(`export (.*)`).FindStringSubmatch(shown)[1]
	user := newUserShell(t, strings.Fields(exports)...)
	user.run(0, argv("window list"), "kernel-612", "12/12")
	user.run(0, argv("calendar --end", "in 15d"), "WINDOW", "OCCURRENCE", "EXCLUSION", "Kubelet upgrade")
	user.run(0, argv("window follow live-patch"), "SUCCEEDED")
	user.run(7, argv("window follow gpu-kernel"), "FAILED", "still holds 1 node")
	user.start(argv("get tasks replace-gpu --watch")).await("ManualAction")
	user.run(0, argv("window approve gpu-driver"), "now PLANNED")
	kubectl := regexp.MustCompile(`.*kubectl .*`).FindString(shown)
	conditions := exec.CommandContext(t.Context(), "sh", "-c", strings.Replace(kubectl, " --watch", "", 1))
	conditions.Env = append(harness.Environment(), "HOME="+t.TempDir())
	if out, err := conditions.CombinedOutput(); err != nil ||
		!regexp.MustCompile(`node-06 +<none> +\w+ +False +False +False`).Match(out) {
		t.Errorf("%s\ngives %v:\n%s", kubectl, err, out)
	}

	rolled := demo.await("windows/reboot-west is ")
	if !regexp.MustCompile(`(?s)rolls across west.*west/node-06 +succeeded.*reboot-west is SUCCEEDED`).
		MatchString(rolled) {
		t.Errorf("the reboot did not roll across the cluster:\n%s", rolled)
	}

	tourSandbox(t, shown)
	user.run(0, argv("window create soon --cluster east --node node-01 --start", "in 2h"))
	user.start(argv("events --watch --filter", "window = soon")).await("window.upcoming")

	family := []int{demo.cmd.Process.Pid}
	parents := processParents(t)
	for i := 0; i < len(family); i++ {
		for pid, parent := range parents {
			if parent == family[i] {
				family = append(family, pid)
			}
		}
	}
	if len(family) < 10 {
		t.Errorf("the sandbox has %d processes, want at least itself, Postgres and four for each cluster", len(family))
	}
	harness.Must(t, demo.cmd.Process.Signal(os.Interrupt))
	demo.wait(0, "Stopping")
	for pid := range processParents(t) {
		if slices.Contains(family, pid) {
			t.Errorf("process %d outlived the sandbox", pid)
		}
	}
	if left, err := os.ReadDir(temp); err != nil || len(left) > 0 {
		t.Errorf("the sandbox left %v, %v", left, err)
	}
}

func processParents(t *testing.T) map[int]int {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), "ps", "-A", "-o", "pid=", "-o", "ppid=").Output()
	harness.Must(t, err)
	parents := map[int]int{}
	for line := range strings.Lines(string(out)) {
		var pid, parent int
		_, err := fmt.Sscan(line, &pid, &parent)
		harness.Must(t, err)
		parents[pid] = parent
	}
	return parents
}
