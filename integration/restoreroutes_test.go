package integration_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/drydock-k8s/drydock/integration/harness"
)

// Each route starts Drydock on a primary, and returns how to mark the moment that the database will go back
// to, and how to go back there.
var restoreRoutes = map[string]func(*scene, *harness.Postgres) (mark, goBack func()){
	"a snapshot of the files": viaSnapshot,
	"point-in-time recovery":  viaRecovery,
	"a standby that lags":     viaStandby,
}

func viaSnapshot(s *scene, primary *harness.Postgres) (mark, goBack func()) {
	var backup *harness.Postgres
	return func() { backup = primary.BaseBackup() }, func() {
		s.server.Kill()
		backup.Start(nil)
		s.startOn(backup.URL())
	}
}

func viaRecovery(s *scene, primary *harness.Postgres) (mark, goBack func()) {
	backup, target := primary.BaseBackup(), ""
	return func() { target = primary.Value("clock_timestamp()") }, func() {
		s.server.Kill()
		harness.Must(s.t, primary.Stop())
		archive := os.DirFS(filepath.Join(primary.Data, "pg_wal"))
		harness.Must(s.t, os.CopyFS(filepath.Join(backup.Data, "archive"), archive))
		harness.Must(s.t, os.WriteFile(filepath.Join(backup.Data, "recovery.signal"), nil, 0o600))
		backup.Start(map[string]string{
			"restore_command": "cp archive/%f %p", "recovery_target_time": target, "recovery_target_action": "promote",
		})
		backup.Await("NOT pg_is_in_recovery()")
		s.startOn(backup.URL())
	}
}

// viaStandby fails over under the running replica.
func viaStandby(s *scene, primary *harness.Postgres) (mark, goBack func()) {
	standby := primary.BaseBackup("--write-recovery-conf")
	standby.Start(nil)
	s.server.Stop()
	s.server.Options.DatabaseURL = primary.URLWith(standby)
	s.server.Start()
	mark = func() {
		standby.Await("pg_last_wal_replay_lsn() >= '" + primary.Value("pg_current_wal_lsn()") + "'")
		harness.RunSQL(s.t, standby.URL(), "ALTER SYSTEM SET primary_conninfo = ''")
		standby.Await("pg_reload_conf()")
		standby.Await("NOT EXISTS (SELECT FROM pg_stat_wal_receiver)")
	}
	return mark, func() {
		harness.Must(s.t, primary.Crash())
		standby.Await("pg_promote()")
		harness.Eventually(s.t, func() error {
			answer := s.server.Do(http.MethodPost, "/v1/windows/first:resume", object{})
			if answer.Status != http.StatusOK {
				return fmt.Errorf("the replica has not failed over: %s", answer)
			}
			return nil
		})
	}
}

func TestEveryRouteBackInTimeIsNoticedAndRunsNothingTwice(t *testing.T) {
	t.Parallel()
	for name, route := range restoreRoutes {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			primary, pool := harness.StartPostgres(t), harness.NewPool(t, 2)
			options := harness.ServerOptions{Kubeconfig: pool.Cluster.KubeconfigPath(), DatabaseURL: primary.URL()}
			s := sceneOn(t, pool, options)
			mark, goBack := route(s, primary)
			s.bookPaused("first", object{"nodes": s.only(0)})
			s.bookPaused("second", object{"nodes": s.only(0)})
			s.bookPaused("untouched", object{"nodes": s.only(0, 1)})
			mark()
			s.run("first", "second")

			goBack()
			for _, id := range []string{"first", "second", "untouched"} {
				s.server.Post("/v1/windows/"+id+":resume", object{})
				s.awaitBlocker(id, "DatabaseRestored")
			}
			s.requireCalls("first", "second")
			s.server.Post("/v1/restore:resume", object{})
			for _, id := range []string{"first", "second", "untouched"} {
				s.awaitWindow(id, "SUCCEEDED")
			}
			s.requireCalls("first", "second", "untouched", "untouched")
			s.requireClean()
		})
	}
}
