package integration_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
)

func TestARestoredDatabaseRunsNothingTwice(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	backup := filepath.Join(t.TempDir(), "backup")
	s.book("ran", object{"nodes": s.only(0), "startTime": "2099-01-01T00:00:00Z"})
	s.server.Post("/v1/windows/ran:pause", object{})
	s.server.Post("/v1/windows/ran:startNow", object{})
	s.awaitBlocker("ran", "WindowPaused")
	harness.PostgresTool(t, "pg_dump", "--format=custom", "--file", backup, s.server.Options.DatabaseURL)
	s.server.Post("/v1/windows/ran:resume", object{})
	s.awaitWindow("ran", "SUCCEEDED")

	// Neither a crash nor adding the cluster anew is a restore.
	s.server.Restart()
	s.book("after-a-crash", object{"nodes": s.only(1), "action": "none"})
	s.awaitWindow("after-a-crash", "SUCCEEDED")
	s.server.Delete("/v1/clusters/east")
	s.server.Restart()
	s.book("anew", object{"nodes": s.only(1), "action": "none"})
	s.awaitWindow("anew", "SUCCEEDED")
	s.server.Expect(http.StatusBadRequest, http.MethodPost, "/v1/restore:resume", object{})

	s.server.Kill()
	s.server.Options.DatabaseURL = pgtest.URL(t)
	harness.PostgresTool(t, "pg_restore",
		"--no-owner", "--no-comments", "--single-transaction", "--dbname", s.server.Options.DatabaseURL, backup)
	s.server.Start()
	s.server.Post("/v1/windows/ran:resume", object{})
	s.book("new", object{"nodes": s.only(1)})
	s.awaitBlocker("ran", "DatabaseRestored", "drydock restore resume")
	s.awaitBlocker("new", "DatabaseRestored")
	s.server.Restart()
	cli := userShellFor(t, s.server)
	cli.run(0, argv("restore show"), "Held:", s.Nodes[0], "ran", "anew", "MaintenanceCompleted")
	if calls := len(s.hook.Calls()); calls != 1 {
		t.Fatalf("the action has run %d times, want once", calls)
	}

	cli.run(0, argv("restore resume"), "windows/ran/tasks/east."+s.Nodes[0], "No work is held")
	s.awaitTask("ran", s.Nodes[0], "SKIPPED")
	s.awaitWindow("new", "SUCCEEDED")
	s.awaitWindow("ran", "SUCCEEDED")
	if calls := s.hook.Calls(); len(calls) != 2 || calls[1].Get("node").String() != s.Nodes[1] {
		t.Errorf("the hook had %d calls, want one for each node", len(calls))
	}
	s.requireClean()
}

func TestADatabaseThatGoesBackUnderAReplicaHoldsWork(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	s.book("before", object{"action": "none"})
	s.awaitWindow("before", "SUCCEEDED")
	// This is all that a lagging standby differs in, once the windows that it lacks are over.
	harness.RunSQL(t, s.server.Options.DatabaseURL, "UPDATE leases SET watermark = watermark - interval '1 hour'")
	s.book("after", nil)
	s.awaitBlocker("after", "DatabaseRestored")
	if s.Node(s.Nodes[0]).Spec.Unschedulable {
		t.Error("work began")
	}
	s.server.Post("/v1/restore:resume", object{})
	s.awaitWindow("after", "SUCCEEDED")
}

func TestARestoreThatLosesWorkOnAControlPlaneIsNoticed(t *testing.T) {
	t.Parallel()
	cluster := harness.NewCluster(t,
		harness.ClusterOptions{Options: controlplane.Options{NoControllers: true, NoScheduler: true}})
	s := sceneOn(t, cluster.NewPool(t, 1), harness.ServerOptions{Kubeconfig: cluster.KubeconfigPath()})
	backup := filepath.Join(t.TempDir(), "backup")
	s.server.Post("/v1/windows?windowId=w", object{
		"clusters": []string{cluster.Name}, "changeType": "CONTROL_PLANE_PATCH",
		"action": "hook", "startTime": "2099-01-01T00:00:00Z",
	})
	harness.PostgresTool(t, "pg_dump", "--format=custom", "--file", backup, s.server.Options.DatabaseURL)
	s.server.Post("/v1/windows/w:startNow", object{})
	s.awaitWindow("w", "SUCCEEDED")
	harness.Eventually(t, func() error {
		if status := harness.Conditions(s.Node(s.Nodes[0]))["DrainInProgress"]; status != "False" {
			return fmt.Errorf("DrainInProgress is %q", status)
		}
		return nil
	})

	s.server.Kill()
	s.server.Options.DatabaseURL = pgtest.URL(t)
	harness.PostgresTool(t, "pg_restore",
		"--no-owner", "--no-comments", "--single-transaction", "--dbname", s.server.Options.DatabaseURL, backup)
	s.server.Start()
	s.server.Post("/v1/windows/w:startNow", object{})
	s.awaitBlocker("w", "DatabaseRestored")
	shown := s.server.Get("/v1/restore").String()
	if !strings.Contains(shown, "Window w started the action") || len(s.hook.Calls()) != 1 {
		t.Errorf("the action has run %d times, and the restore shows %s", len(s.hook.Calls()), shown)
	}
}
