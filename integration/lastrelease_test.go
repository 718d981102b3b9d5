package integration_test

import (
	"flag"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

var lastRelease = flag.String("from", "", "the `commit` from which to upgrade, as make test-upgrade does")

// buildRelease returns the folder that has a commit's drydock and its Go example, book.
func buildRelease(t *testing.T, commit string) string {
	t.Helper()
	dir := t.TempDir()
	build := exec.CommandContext(t.Context(), "sh", "-ec",
		`git archive "$1" | tar -x -C "$2"; cd "$2"; go build -o bin/ ./cmd/drydock ./examples/book`,
		"sh", commit, dir)
	build.Dir = harness.RepositoryFile(t, ".")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build %s: %v\n%s", commit, err, out)
	}
	return filepath.Join(dir, "bin")
}

func TestUpgradeWithWorkUnderWay(t *testing.T) {
	if *lastRelease == "" {
		t.Skip("needs -from, and the repository's history")
	}
	old, east := buildRelease(t, *lastRelease), harness.SharedCluster(t, "east")
	server := harness.StartServer(t,
		harness.ServerOptions{Kubeconfig: east.KubeconfigPath(), Binary: filepath.Join(old, "drydock")})
	sceneWith := func(nodes int) *trial {
		pool := harness.NewPool(t, nodes)
		return &trial{&scene{t: t, Pool: pool, server: server, hook: pool.NewReceiver()}}
	}
	liftClusterBudget(server, east)

	draining := sceneWith(2)
	unpin := draining.pin(0)
	draining.start(object{"nodes": draining.only(0), "action": "none"})
	draining.blockedBy("UnsatisfiableBudget")

	acting := sceneWith(1)
	acting.start(object{"action": "manual"})
	acting.taskReaches(0, "MAINTAINING")

	surging := cloudSceneOn(sceneWith(2).scene)
	surging.replace("surge", object{"maxSurge": 1}, object{})
	<-surging.ordered

	server.Stop()
	server.Options.Binary = harness.Binary(t)
	server.Start()
	close(surging.answer)
	unpin()
	acting.doTask(0, "complete")
	draining.endsClean("SUCCEEDED")
	acting.endsClean("SUCCEEDED")
	surging.awaitWindow("w", "SUCCEEDED")
	if made := surging.cloud.Made(); len(made) != 2 {
		t.Errorf("the surge made the nodes %v, want 2", made)
	}
	surging.requireNodes(surging.cloud.Made())

	t.Log("The release's own clients work with the new server.")
	for _, c := range []struct {
		program, args string
		words         []string
	}{
		{"drydock", "get windows", []string{draining.Name, "SUCCEEDED"}},
		{"drydock", "window show w", []string{"SUCCEEDED"}},
		{"drydock", "get nodes east", []string{acting.Nodes[0]}},
		{"drydock", "window create by-cli --cluster east --action none --follow --node " + acting.Nodes[0], nil},
		{"drydock", "get events --limit 5", []string{"window.succeeded"}},
		{
			"book", "-server " + server.Addr + " -cluster east -ticket CHG1 -node " + acting.Nodes[0],
			[]string{"window.succeeded"},
		},
	} {
		run := exec.CommandContext(t.Context(), filepath.Join(old, c.program), argv(c.args)...)
		run.Env = append(harness.Environment(), userShellFor(t, server).env...)
		if out, err := run.CombinedOutput(); err != nil || !containsAll(string(out), c.words) {
			t.Errorf("%s %s: %v, want %q in:\n%s", c.program, c.args, err, c.words, out)
		}
	}
}
