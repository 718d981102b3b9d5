package integration_test

import (
	"encoding/base64"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
)

func runDrydock(t *testing.T, input string, env []string, args ...string) (string, error) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), harness.Binary(t), args...)
	cmd.Env, cmd.Stdin = append(harness.Environment(), env...), strings.NewReader(input)
	out, err := cmd.CombinedOutput()
	return string(out), err
}

// releaseNodes runs drydock release on the installation of the scene alone, since the cluster is shared.
func (s *scene) releaseNodes(input string, succeeds bool, args []string, words ...string) {
	s.t.Helper()
	_, installation, _ := strings.Cut(s.server.Log(), "installation=")
	args = append([]string{
		"release", "--kubeconfig", s.Cluster.KubeconfigPath(), "--installation", strings.Fields(installation)[0],
	}, args...)
	if out, err := runDrydock(s.t, input, nil, args...); (err == nil) != succeeds || !containsAll(out, words) {
		s.t.Fatalf("drydock %q: %v, want success=%t and the words %q in:\n%s", args, err, succeeds, words, out)
	}
}

func TestReleaseUndoesEveryMarkWithoutTheDatabase(t *testing.T) {
	t.Parallel()
	s := newScene(t, 4)
	working, cordoned, draining, waiting := s.Nodes[0], s.Nodes[1], s.Nodes[2], s.Nodes[3]
	s.PatchNode(cordoned, `{"spec": {"unschedulable": true}}`)
	// No replacement can start, since the workload runs on this node alone.
	single := s.Workload("single", 1)
	s.PatchNode(draining, `{"metadata": {"labels": {"only": "here"}}}`)
	single.NodeSelector["only"] = "here"
	s.Deploy(single.Deployment(), single.MinAvailable("1"))
	s.book("a", object{
		"nodes": []string{working, cordoned}, "action": "manual",
		"maxUnavailable": 2, "drain": object{"excludeFromLoadBalancers": true},
	})
	s.book("b", object{"nodes": []string{draining}, "drain": object{"replaceFirst": true}})
	s.awaitTask("a", working, "MAINTAINING")
	s.awaitTask("a", cordoned, "MAINTAINING")
	s.awaitBlocker("b", "ReplacementPending")
	s.book("c", object{"nodes": []string{working, waiting}, "startTime": "2099-01-01T00:00:00Z"})
	s.observer.Await(waiting, "Condition MaintenancePlanned=True")
	s.server.Kill()
	_, installation, _ := strings.Cut(s.server.Log(), "installation=")
	s.PatchNode(waiting, `{"spec": {"taints": [{"key": "drydock.dev/awaiting-maintenance", "value": "`+
		strings.Fields(installation)[0]+`", "effect": "PreferNoSchedule"}]}}`)

	s.releaseNodes("", false, nil, "WARNING: the action on "+working,
		"leave cordoned", "pod/"+s.Name+"/single", "nothing was changed")
	s.releaseNodes("", false, []string{"--yes", "--node", "typo"}, `no cluster has a node "typo"`)
	s.releaseNodes("", false, []string{"--yes", "--node", ""}, "--node is empty")
	s.releaseNodes("", true, []string{"--yes", "--installation", "another"}, "Found nothing")
	s.releaseNodes("y\n", true, []string{"--node", working}, "Gave back node/"+working)
	harness.Must(t, leftovers(s.Node(working)))
	if leftovers(s.Node(draining)) == nil {
		t.Error("a node that was not named was given back")
	}
	s.releaseNodes("", true, []string{"--yes"})

	s.observer.History().OnNode(working).RequireOrder(t, "Labelled",
		"Condition MaintenanceInProgress=False", "Unlabelled")
	if !s.Node(cordoned).Spec.Unschedulable {
		t.Error("a person's cordon was taken off")
	}
	s.PatchNode(cordoned, `{"spec": {"unschedulable": false}}`)
	s.requireClean()
	if detached := s.Pods("drydock.dev/replacement"); len(detached) > 0 {
		t.Errorf("pod %s is still detached", detached[0].Name)
	}
}

func TestRestoreLeavesUnexplainedClaimsAlone(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	node, backup := s.Nodes[0], filepath.Join(t.TempDir(), "backup")
	s.book("before", object{"action": "none"})
	s.awaitWindow("before", "SUCCEEDED")
	harness.PostgresTool(t, "pg_dump", "--format=custom", "--file", backup, s.server.Options.DatabaseURL)
	s.book("lost", object{"action": "manual"})
	s.awaitTask("lost", node, "MAINTAINING")
	s.server.Kill()
	// Kubernetes taints a cordoned node in its own time.
	marks := func() harness.History {
		return s.observer.History().OnNode(node).Where(func(e harness.Event) bool {
			return e.Key != "node.kubernetes.io/unschedulable"
		})
	}
	held := len(marks())

	s.server.Options.DatabaseURL = pgtest.URL(t)
	harness.PostgresTool(t, "pg_restore",
		"--no-owner", "--no-comments", "--single-transaction", "--dbname", s.server.Options.DatabaseURL, backup)
	s.server.Start()

	s.awaitWindow("before", "SUCCEEDED")
	s.server.Expect(http.StatusNotFound, http.MethodGet, "/v1/windows/lost", nil)
	s.server.Await("/v1/clusters/east", "unexplainedClaims", node)
	s.book("after", nil)
	s.awaitBlocker("after", "DatabaseRestored")
	s.server.Post("/v1/restore:resume", object{})
	s.awaitBlocker("after", "UnexplainedClaim", node, "drydock release")
	s.server.AwaitFunc("/metrics", "the gauges", func(r harness.Response) bool {
		return containsAll(string(r.Body), []string{
			`drydock_cluster_unexplained_claims{cluster="east"} 1`,
			`drydock_cluster_reachable{cluster="east"} 1`, `drydock_blockers{reason="UnexplainedClaim"} 1`,
			`drydock_windows{state="SUCCEEDED"} 1`, `drydock_windows{state="FAILED"} 0`,
			`drydock_tasks{state="PLANNED"} 1`, `drydock_tasks{state="SUCCEEDED"} 0`,
			`drydock_api_requests_total{code="NotFound",method="GetWindow"} 1`, "drydock_database_up 1",
		})
	})
	if since := marks()[held:]; len(since) > 0 || len(s.hook.Calls()) > 0 {
		t.Fatalf("the node was touched after the restore:\n%s", since)
	}

	s.releaseNodes("", true, []string{"--node", node, "--yes"}, "lost", "may still be running")
	s.awaitWindow("after", "SUCCEEDED")
	s.requireClean()
	s.server.Await("/v1/clusters/east", "unexplainedClaims.#", "0")
}

func TestRestoreWithoutTheTitleIndex(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	backup, keep := filepath.Join(t.TempDir(), "backup"), filepath.Join(t.TempDir(), "keep")
	s.book("before", object{"action": "none", "title": "Kernel patch"})
	s.awaitWindow("before", "SUCCEEDED")
	s.server.Kill()
	harness.PostgresTool(t, "pg_dump", "--format=custom", "--file", backup, s.server.Options.DatabaseURL)
	entries := slices.DeleteFunc(strings.Split(harness.PostgresTool(t, "pg_restore", "--list", backup), "\n"),
		func(entry string) bool {
			return strings.Contains(entry, "pg_trgm") || strings.Contains(entry, "titles_by_trigram")
		})
	harness.Must(t, os.WriteFile(keep, []byte(strings.Join(entries, "\n")), 0o600))

	s.server.Options.DatabaseURL = pgtest.URL(t)
	harness.PostgresTool(t, "pg_restore", "--no-owner", "--no-comments", "--single-transaction", "--use-list", keep,
		"--dbname", s.server.Options.DatabaseURL, backup)
	s.server.Start()

	schema := harness.PostgresTool(t, "pg_dump", "--schema-only", s.server.Options.DatabaseURL)
	if strings.Contains(schema, "_trgm") {
		t.Error("the restored database needs pg_trgm")
	}
	s.server.Await("/v1/windows?filter="+url.QueryEscape(`title:"kernel"`), "windows.#.name", "windows/before")
}

func TestKeyRotationKeepsSecretsAndRunningWork(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	s.hook.Always(http.StatusAccepted)
	s.book("w", nil)
	callback := strings.TrimPrefix(s.hook.Await(1)[0].Get("completeUrl").String(), s.server.URL)
	options := &s.server.Options
	key := func(fill string) string { return base64.StdEncoding.EncodeToString([]byte(strings.Repeat(fill, 32))) }
	keyFile := filepath.Join(options.DataDir, "encryption-key")
	harness.Must(t, os.WriteFile(keyFile, []byte(options.EncryptionKey), 0o600))
	for _, step := range []struct{ from, to, says string }{
		{key("x"), key("n"), "is not the one"},
		{options.EncryptionKey, "short", "must be 32 bytes"},
		{"", key("n"), "The database has the new key"},
		{options.EncryptionKey, key("n"), "already had"},
	} {
		env := []string{"DRYDOCK_ENCRYPTION_KEY=" + step.from, "DRYDOCK_NEW_ENCRYPTION_KEY=" +
			step.to, "DRYDOCK_DATABASE_URL=" + options.DatabaseURL}
		out, _ := runDrydock(t, "", env, "rotate-key", "--data-dir", options.DataDir)
		if !strings.Contains(out, step.says) {
			t.Fatalf("rotate-key said %q, want %q", out, step.says)
		}
	}
	if stored, err := os.ReadFile(keyFile); strings.TrimSpace(string(stored)) != key("n") {
		t.Errorf("the key's file was not replaced: %v", err)
	}

	s.server.Stop()
	if err := s.server.TryStart(); err == nil || !strings.Contains(err.Error(), "encryption key") {
		t.Fatalf("starting with the old key gave %v", err)
	}
	options.EncryptionKey, options.Kubeconfig = key("n"), ""
	s.server.Start()
	s.server.WithToken("").Post(callback, object{})
	s.awaitWindow("w", "SUCCEEDED")
}
