package integration_test

import (
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/integration/harness"
	"github.com/drydock-k8s/drydock/internal/sandbox/controlplane"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
)

// bookPaused books a window that is due, and waits for :resume.
func (s *scene) bookPaused(id string, fields object) {
	s.t.Helper()
	fields["startTime"] = "2099-01-01T00:00:00Z"
	s.book(id, fields)
	s.server.Post("/v1/windows/"+id+":pause", object{})
	s.server.Post("/v1/windows/"+id+":startNow", object{})
	s.awaitBlocker(id, "WindowPaused")
}

// run lets paused windows succeed, one after the other.
func (s *scene) run(windows ...string) {
	s.t.Helper()
	for _, id := range windows {
		s.server.Post("/v1/windows/"+id+":resume", object{})
		s.awaitWindow(id, "SUCCEEDED")
	}
}

// dump backs the database up, and returns how to start the server on that backup.
func (s *scene) dump() (restore func()) {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "backup")
	harness.PostgresTool(s.t, "pg_dump", "--format=custom", "--file", file, s.server.Options.DatabaseURL)
	return func() {
		s.t.Helper()
		s.server.Kill()
		empty := pgtest.URL(s.t)
		harness.PostgresTool(s.t, "pg_restore", "--no-owner", "--no-comments", "--single-transaction",
			"--dbname", empty, file)
		s.startOn(empty)
	}
}

// startOn starts the server on a backup, without the wait for the leases in it to run out.
func (s *scene) startOn(databaseURL string) {
	s.t.Helper()
	harness.RunSQL(s.t, databaseURL, "UPDATE replicas SET expires_at = now()")
	s.server.Options.DatabaseURL = databaseURL
	s.server.Start()
}

func (s *scene) awaitHold() {
	s.t.Helper()
	s.server.Await("/v1/restore", "held", "true")
}

func (s *scene) resumeRestore() harness.Response {
	s.t.Helper()
	s.awaitHold()
	return s.server.Post("/v1/restore:resume", object{})
}

// requireCalls takes the window of each call that the hook should have had.
func (s *scene) requireCalls(want ...string) {
	s.t.Helper()
	var got []string
	for _, call := range s.hook.Calls() {
		got = append(got, strings.TrimPrefix(call.Get("window").String(), "windows/"))
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("the hook was called for %q, want %q", got, want)
	}
}

func TestARestoredDatabaseRunsNothingTwice(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	s.bookPaused("ran", object{"nodes": s.only(0)})
	restore := s.dump()
	s.run("ran")

	// Neither a crash nor adding the cluster anew is a restore.
	s.server.Restart()
	s.book("after-a-crash", object{"nodes": s.only(1), "action": "none"})
	s.awaitWindow("after-a-crash", "SUCCEEDED")
	s.server.Delete("/v1/clusters/east")
	s.server.Restart()
	s.book("anew", object{"nodes": s.only(1), "action": "none"})
	s.awaitWindow("anew", "SUCCEEDED")
	s.server.Expect(http.StatusBadRequest, http.MethodPost, "/v1/restore:resume", object{})

	restore()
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

func TestAnActionThatEndedAfterTheBackupIsNotCalledAgain(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	answer := make(chan struct{})
	s.hook.Script(harness.Reply{After: answer})
	s.book("w", nil)
	s.hook.Await(1)
	restore := s.dump()
	close(answer)
	s.awaitWindow("w", "SUCCEEDED")

	restore()
	s.resumeRestore()
	s.awaitWindow("w", "SUCCEEDED")
	s.requireCalls("w")
	s.requireClean()
}

func TestNoActionIsCalledAgainWhileARestoredServerHasYetToReachItsCluster(t *testing.T) {
	t.Parallel()
	pool := harness.NewPool(t, 1)
	valid := pool.Cluster.Shipped()
	kubeconfig := harness.Kubeconfig(t, valid)
	s := sceneOn(t, pool, harness.ServerOptions{Kubeconfig: kubeconfig})
	liftClusterBudget(s.server, pool.Cluster)
	answer := make(chan struct{})
	s.hook.Script(harness.Reply{After: answer})
	s.book("w", nil)
	s.hook.Await(1)
	restore := s.dump()
	close(answer)
	s.awaitWindow("w", "SUCCEEDED")

	harness.Must(t, controlplane.WriteKubeconfig(kubeconfig, pool.Cluster.Context("expired")))
	restore()
	s.awaitBlocker("w", "ClusterUnreachable")
	harness.Must(t, controlplane.WriteKubeconfig(kubeconfig, valid))
	s.resumeRestore()
	s.awaitWindow("w", "SUCCEEDED")
	s.requireCalls("w")
}

func TestAFailureAfterTheBackupStillHaltsItsWindow(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	s.hook.Script(harness.Reply{Status: http.StatusBadRequest})
	s.bookPaused("w", object{})
	restore := s.dump()
	s.server.Post("/v1/windows/w:resume", object{})
	s.awaitWindow("w", "HALTED")
	failed := s.hook.Calls()[0].Get("node").String()
	// This must leave the evidence, although it comes before Drydock has seen it.
	s.server.Kill()
	newUserShell(t).run(0, argv("release --yes --node "+failed+" --kubeconfig", s.Cluster.KubeconfigPath()))

	restore()
	s.resumeRestore()
	s.server.Post("/v1/windows/w:pause", object{})
	s.awaitTask("w", failed, "FAILED")
	s.server.Await("/v1/windows/w", "progress.failed", "1")
	s.requireCalls("w")
	s.server.Post(s.task("w", failed)+":retry", object{})
	s.run("w")
	s.requireCalls("w", "w", "w")
}

func TestAnActionThatBeganAfterTheBackupKeepsItsNode(t *testing.T) {
	t.Parallel()
	s := newScene(t, 1)
	s.hook.Always(http.StatusAccepted)
	s.book("w", object{"steps": []object{{"phase": "BEFORE_DRAIN", "action": "manual"}}})
	s.awaitBlocker("w", "ManualAction")
	restore, task := s.dump(), s.task("w", s.Nodes[0])
	s.server.Post(task+":complete", object{"run": 1})
	s.hook.Await(1)

	restore()
	s.resumeRestore()
	s.awaitBlocker("w", "TaskFailed", "not known")
	if !s.Node(s.Nodes[0]).Spec.Unschedulable {
		t.Error("the node was given back while its action may be at work")
	}
	s.server.Post(task+":release", object{})
	harness.Eventually(t, func() error { return leftovers(s.Node(s.Nodes[0])) })
	s.requireCalls("w")
}

func TestWindowsThatAreBookedAgainAfterARestoreRunNothingTwice(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	taint, start := "example.com/"+s.Name, time.Now().UTC().Truncate(time.Second)
	s.server.Patch("/v1/clusters/east",
		object{"nodeSettings": object{"notices": []object{{"taint": taint, "action": "hook"}}}})
	schedule := object{
		"rrule": "FREQ=DAILY;COUNT=1", "startTime": start, "duration": "1h",
		"window": s.window(object{"nodes": s.only(1)}),
	}
	restore := s.dump()
	bothRun := func(meanwhile func()) {
		s.server.Post("/v1/schedules?scheduleId=daily", schedule)
		s.server.Await("/v1/windows", "windows.#", "2")
		meanwhile()
		s.server.Await("/v1/windows", `windows.#(state=="SUCCEEDED")#|#`, "2")
	}
	s.PatchNode(s.Nodes[0], `{"spec": {"taints": [{"key": "`+taint+`", "effect": "NoSchedule"}]}}`)
	bothRun(func() {})

	restore()
	s.awaitHold()
	bothRun(func() { s.resumeRestore() })
	if calls := len(s.hook.Calls()); calls != 2 {
		t.Errorf("the hook had %d calls, want one for the notice and one for the schedule", calls)
	}
}

func TestARestoreReplacesNoNodeTwice(t *testing.T) {
	t.Parallel()
	s := newCloudScene(t, 2)
	close(s.answer)
	surge := object{"provision": "provision", "retire": "retire"}
	s.bookPaused("w", object{"strategy": object{"surge": surge}, "action": nil})
	restore := s.dump()
	s.run("w")

	restore()
	s.resumeRestore()
	s.server.Do(http.MethodPost, "/v1/windows/w:resume", object{})
	s.awaitWindow("w", "SUCCEEDED")
	if made := s.cloud.Made(); len(made) != 2 {
		t.Errorf("the nodes %v were made, want 2", made)
	}
}

func TestARestoreRunsNothingTwiceOnAControlPlane(t *testing.T) {
	t.Parallel()
	bare := controlplane.Options{NoControllers: true, NoScheduler: true}
	cluster := harness.NewCluster(t, harness.ClusterOptions{Options: bare})
	s := sceneOn(t, cluster.NewPool(t, 1), harness.ServerOptions{Kubeconfig: cluster.KubeconfigPath()})
	windows := []string{"first", "second"}
	for _, id := range windows {
		s.bookPaused(id, object{"changeType": "CONTROL_PLANE_PATCH", "nodes": []string{}})
	}
	restore := s.dump()
	s.run(windows...)

	restore()
	s.resumeRestore()
	for _, id := range windows {
		s.server.Do(http.MethodPost, "/v1/windows/"+id+":resume", object{})
		s.server.AwaitFunc("/v1/windows/"+id, "its end", func(r harness.Response) bool {
			return r.Get("finishTime").String() != ""
		})
	}
	s.requireCalls(windows...)
}

func TestOwnersAreToldNothingUntilARestoreIsResumed(t *testing.T) {
	t.Parallel()
	s := &trial{scene: newScene(t, 2)}
	restore := s.dump()
	s.book("lost", object{"nodes": s.only(1)})
	s.awaitWindow("lost", "SUCCEEDED")

	restore()
	s.awaitHold()
	s.Deploy(s.on(0, "web", 1).Deployment())
	s.book("new", object{"nodes": s.only(0), "startTime": time.Now().Add(48 * time.Hour)})
	// The view is stored after the owners have been told.
	s.seen("web", "moves.0.state", "PLANNED")
	if told := s.eventsOn("web", "MaintenancePlanned"); len(told) > 0 {
		t.Fatalf("an Event was written while all work is held: %s", told[0].Message)
	}
	s.resumeRestore()
	s.told("web", "MaintenancePlanned", "new")
}

// The scheduler can hear that the hold has ended before it hears of the tasks that resuming has ended.
func TestResumingARestoreNeedsNoWakeUpForItsWindows(t *testing.T) {
	t.Parallel()
	s := newScene(t, 2)
	answer := make(chan struct{})
	s.hook.Script(harness.Reply{After: answer})
	s.book("w", object{"nodes": s.only(0)})
	s.hook.Await(1)
	restore := s.dump()
	close(answer)
	s.awaitWindow("w", "SUCCEEDED")

	restore()
	s.awaitBlocker("w", "DatabaseRestored")
	harness.RunSQL(t, s.server.Options.DatabaseURL, `
		CREATE FUNCTION lose() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END';
		CREATE TRIGGER lose BEFORE INSERT ON wakeups FOR EACH ROW WHEN (NEW.window_id = 'w') EXECUTE FUNCTION lose()`)
	s.resumeRestore()
	s.book("next", object{"nodes": s.only(1)})
	s.awaitWindow("next", "SUCCEEDED")
	s.requireCalls("w", "next")
	if cordons := s.observer.History().OnNode(s.Nodes[0]).Matching("Cordoned"); len(cordons) != 1 {
		t.Errorf("the node was cordoned again for work that is done:\n%s", cordons)
	}
}
