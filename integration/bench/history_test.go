package bench

import (
	"fmt"
	"math/rand/v2"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/integration/harness"
)

const (
	historyClusters = 20
	historyNodes    = 10
	// One window in so many has a given creator, action, schedule or label, or a failed task of
	// another kind and action.
	rarity    = 1000
	readsEach = 200
	scansEach = 20

	allTasks = "/v1/windows/-/tasks"
)

// BenchmarkHistory reads and books windows on a database that holds years of them.
func BenchmarkHistory(b *testing.B) {
	bothSizes(b, "100,000 windows and 1,000,000 events (real Postgres, simulated API servers)",
		func(tb testing.TB, tenths int, c *column) {
			windows := 10_000 * tenths
			_, kubeconfig := simulate(tb, historyClusters, population{nodes: historyNodes, pods: 100})
			server := serve(tb, kubeconfig)
			server.Post("/v1/windows?windowId=model", object{
				"clusters": []string{simulatedName(0)}, "nodes": []string{nodeName(0)},
				"action": "none", "title": "Kernel 6.12",
			})
			server.Await("/v1/windows/model", "state", "SUCCEEDED")
			copyModel(tb, server.Options.DatabaseURL, windows)
			measureReads(tb, c, server, windows)
			measureScans(tb, c, server)
			measureBookings(tb, c, server)
		})
}

// copyModel fills the history with copies of a window that has really run, and ten of its events for each.
func copyModel(tb testing.TB, database string, windows int) {
	tb.Helper()
	db, err := pgx.Connect(tb.Context(), database)
	harness.Must(tb, err)
	defer db.Close(tb.Context())
	_, err = db.Exec(tb.Context(), fmt.Sprintf(`
		SET work_mem = '256MB'; SET maintenance_work_mem = '256MB';
		CREATE TEMP TABLE copies AS
		SELECT 'old-' || lpad(n::text, 6, '0') AS id, 'CHG' || n AS ticket,
			now() - (%[1]d - n) * interval '20 min' AS time,
		       'sim-' || lpad((n %% %[2]d)::text, 3, '0') AS cluster, 'rare-' || n %% %[3]d AS rare,
		       	n %% %[3]d = 0 AS odd
		FROM generate_series(1, %[1]d) n;
		-- Read from the tables themselves, each copy would scan all the copies before it.
		CREATE TEMP TABLE model_window AS TABLE windows;
		CREATE TEMP TABLE model_share AS TABLE shares;
		CREATE TEMP TABLE model_task AS TABLE tasks;
		INSERT INTO windows SELECT r.* FROM copies c, model_window m, jsonb_populate_record(m, jsonb_build_object(
			'id', c.id, 'uid', c.id, 'ticket', c.ticket, 'create_time', c.time, 'start_time', c.time,
				'finish_time', c.time + interval '10 min',
			'control', jsonb_build_object('creator', c.rare, 'origin', jsonb_build_object('schedule', c.rare)),
			'spec', m.spec || jsonb_build_object('ticket', c.ticket, 'startTime', c.time,
				'clusters', ARRAY[c.cluster], 'action', c.rare,
				'title', 'Kernel 6.12 for ' || c.ticket, 'labels', jsonb_build_object('team', c.rare)))) r;
		INSERT INTO titles SELECT id, lower(spec ->> 'title') FROM windows ON CONFLICT DO NOTHING;
		INSERT INTO window_labels SELECT id, 'team', rare FROM copies;
		INSERT INTO shares SELECT r.* FROM copies c, model_share m,
			jsonb_populate_record(m, jsonb_build_object('window_id', c.id, 'cluster_id', c.cluster)) r;
		INSERT INTO tasks SELECT r.* FROM copies c, model_task m, jsonb_populate_record(m, jsonb_build_object(
			'window_id', c.id, 'cluster_id', c.cluster, 'id', c.cluster || '.' || c.rare, 'node', c.rare,
			'state', CASE WHEN c.odd THEN 'FAILED' ELSE m.state END,
			'data', m.data || CASE WHEN c.odd THEN '{"kind": "CLUSTER", "run": {"action": "manual"}}'
				ELSE '{}' END::jsonb)) r;

		-- Building the indexes afterwards takes a fraction of the time.
		CREATE TEMP TABLE indexes AS SELECT indexname, indexdef FROM pg_indexes
			WHERE tablename = 'events' AND indexdef NOT LIKE '%%UNIQUE%%';
		DO $$ DECLARE name text; BEGIN FOR name IN SELECT indexname FROM indexes
			LOOP EXECUTE 'DROP INDEX ' || name; END LOOP; END $$;
		CREATE TEMP TABLE models AS SELECT e.* FROM generate_series(1, 10) n, events e
			WHERE e.window_id = 'model' ORDER BY n, e.id LIMIT 10;
		INSERT INTO events (time, type, actor, subject, state, window_id, ticket, cluster_id, node, message)
		SELECT c.time, m.type, m.actor, replace(m.subject, 'model', c.id), m.state, c.id, c.ticket, c.cluster,
			m.node, m.message
		FROM copies c, models m ORDER BY c.time;
		DO $$ DECLARE statement text; BEGIN FOR statement IN SELECT indexdef FROM indexes
			LOOP EXECUTE statement; END LOOP; END $$`,
		windows, historyClusters, rarity))
	harness.Must(tb, err)
	for _, statement := range []string{"VACUUM ANALYZE", "CHECKPOINT"} {
		_, err = db.Exec(tb.Context(), statement)
		harness.Must(tb, err)
	}
}

func filtered(path, format string, args ...any) string {
	return path + "?filter=" + url.QueryEscape(fmt.Sprintf(format, args...))
}

func measureReads(tb testing.TB, c *column, server *harness.Server, windows int) {
	tb.Helper()
	random := rand.New(rand.NewPCG(1, 1))
	since := func(n int) string {
		return time.Now().Add(-time.Duration(n) * 20 * time.Minute).UTC().Format(time.RFC3339)
	}
	rare := func(path, field string) func(int) string {
		return func(n int) string { return filtered(path, `%s = "rare-%d"`, field, n%rarity) }
	}
	always := func(path, filter string) func(int) string {
		return func(int) string { return filtered(path, "%s", filter) }
	}
	for _, read := range []struct {
		name, found string
		path        func(n int) string
	}{
		{"Get a window", "name", func(n int) string { return fmt.Sprintf("/v1/windows/old-%06d", n) }},
		{"List its tasks", "tasks.0", func(n int) string { return fmt.Sprintf("/v1/windows/old-%06d/tasks", n) }},
		{"List windows", "windows.0", func(int) string { return "/v1/windows?orderBy=startTime+desc" }},
		{"List windows by ticket", "windows.0", func(n int) string {
			return filtered("/v1/windows", `ticket = "CHG%d"`, n)
		}},
		{"List windows by cluster", "windows.0", func(n int) string {
			return filtered("/v1/windows", `cluster = %q`, simulatedName(n%historyClusters))
		}},
		{"List windows by time", "windows.0", func(n int) string {
			return filtered("/v1/windows", `startTime > %q`, since(n))
		}},
		{"List windows by creator", "windows.0", rare("/v1/windows", "creator")},
		{"List windows by action", "windows.0", rare("/v1/windows", "action")},
		{"List windows by schedule", "windows.0", rare("/v1/windows", "schedule")},
		{"List windows by label", "windows.0", rare("/v1/windows", "labels.team")},
		{"List windows by title", "windows.0", func(n int) string {
			return filtered("/v1/windows", `title = "Kernel 6.12 for CHG%d"`, n)
		}},
		{"Search windows by title", "windows.0", func(n int) string {
			return filtered("/v1/windows", `title:"chg%d"`, n)
		}},
		{"List all tasks", "tasks.0", func(int) string { return allTasks }},
		{"List all tasks by state", "tasks.0", always(allTasks, "state = FAILED")},
		{"List all tasks by kind", "tasks.0", always(allTasks, "kind = CLUSTER")},
		{"List all tasks by action", "tasks.0", always(allTasks, `action = "manual"`)},
		{"List all tasks by cluster", "tasks.0", func(n int) string {
			return filtered(allTasks, `cluster = %q`, simulatedName(n%historyClusters))
		}},
		{"List all tasks by node", "tasks.0", rare(allTasks, "node")},
		{"List events", "events.0", func(int) string { return "/v1/events" }},
		{"List events by window", "events.0", func(n int) string {
			return filtered("/v1/events", `window = "old-%06d"`, n)
		}},
		{"List events by time", "events.0", func(n int) string {
			return filtered("/v1/events", `time > %q`, since(n))
		}},
	} {
		var took []time.Duration
		for range readsEach {
			path, began := read.path(1+random.IntN(windows)), time.Now()
			answer := server.Get(path)
			took = append(took, time.Since(began))
			if !answer.Get(read.found).Exists() {
				tb.Fatalf("%s found nothing: %s", path, answer)
			}
		}
		c.addMillis(read.name+", p99", percentile(took, 99), "50 ms")
	}
}

// measureScans times the worst case of filters that have no index: nothing matches, so every row is read.
func measureScans(tb testing.TB, c *column, server *harness.Server) {
	tb.Helper()
	for _, scan := range []struct{ name, path string }{
		{"Scan windows", filtered("/v1/windows", `creator:"nobody"`)},
		{"Scan all tasks", filtered(allTasks, `node:"nowhere"`)},
		{"Scan events", filtered("/v1/events", `subject:"nothing"`)},
	} {
		var took []time.Duration
		for range scansEach {
			began := time.Now()
			server.Get(scan.path)
			took = append(took, time.Since(began))
		}
		c.addMillis(scan.name+", the slowest", slices.Max(took), "")
	}
}
