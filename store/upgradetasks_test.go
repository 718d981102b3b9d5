package store

import (
	"database/sql"
	"encoding/json"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/pressly/goose/v3"

	m "github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/migrations"
)

func TestTheFlagsOfSchema11BecomeStates(t *testing.T) {
	t.Parallel()
	const at = `"2026-01-01T00:00:00Z"`
	tasks := map[string]struct {
		state    m.TaskState
		holds    bool
		old, new string
	}{
		"planned": {state: m.TaskPlanned, old: `{"stage": "Waiting"}`, new: `{"stage": "Waiting"}`},
		"kept": {
			state: m.TaskPlanned, holds: true,
			old: `{"stage": "Waiting", "hold": {"since": ` + at + `, "keep": true}, "successor": {"ordered": true}}`,
			new: `{"stage": "Waiting", "hold": {"since": ` + at + `, "keep": "Cordoned"},
				"successor": {"state": "Ordered"}}`,
		},
		"acting": {
			state: m.TaskMaintaining, holds: true,
			old: `{"stage": "Acting", "times": {"maintain": ` + at + `}, "hold": {"since": ` + at + `, "touched": true},
				"run": {"number": 1, "accepted": true}, "overran": true, "drain": {"volumesLeft": true},
				"successor": {"ordered": true, "verified": true}}`,
			new: `{"stage": "Acting", "times": {"maintain": ` + at + `},
				"hold": {"since": ` + at + `, "keep": "Changed"},
				"run": {"number": 1, "state": "Accepted"}, "reported": ["task.overrun", "task.volumes_left"],
				"drain": {}, "successor": {"state": "Verified"}}`,
		},
		"unanswered": {
			state: m.TaskFailed, holds: true,
			old: `{"stage": "Stuck", "hold": {"since": ` + at + `, "touched": true, "unsure": true, "keep": true},
				"run": {"number": 1, "accepted": true, "closed": true}}`,
			new: `{"stage": "Stuck", "hold": {"since": ` + at + `, "keep": "Unknown"},
				"run": {"number": 1, "state": "Closed"}}`,
		},
		"skipped": {
			state: m.TaskSkipped,
			old:   `{"stage": "Done", "outcome": "SKIPPED"}`, new: `{"stage": "Done", "outcome": "SKIPPED"}`,
		},
		"excused": {
			state: m.TaskFailed,
			old:   `{"stage": "Done", "outcome": "SKIPPED"}`, new: `{"stage": "Done", "outcome": "EXCUSED"}`,
		},
	}
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	db, err := sql.Open("pgx", pgtest.URL(t))
	check(db, err)
	defer db.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, db, migrations.Files)
	check(provider, err)
	check(provider.UpTo(t.Context(), 11))
	check(db.ExecContext(t.Context(), `
		INSERT INTO windows (id, uid, create_time, update_time, state, ticket, start_time, spec, control, status)
		VALUES ('w', 'u', now(), now(), 'HALTED', '', now(), '{}', '{}', '{"rollout": {"hold": "Wave 1 failed."}}');
		INSERT INTO shares (window_id, cluster_id, open, data) VALUES ('w', 'east', true, '{}')`))
	for id, task := range tasks {
		check(db.ExecContext(t.Context(), `
			INSERT INTO tasks (window_id, id, cluster_id, node, state, holds, revision, data)
			VALUES ('w', $1, 'east', $1, $2, $3, 1, $4)`, id, task.state, task.holds, task.old))
	}
	check(provider.Up(t.Context()))
	if _, err := db.ExecContext(t.Context(), `SELECT state, holds, data FROM tasks`); err == nil {
		t.Error("a replica that knows only the flags can still read tasks")
	}

	for id, want := range tasks {
		var data []byte
		var got, expected any
		var task m.Task
		check(nil, db.QueryRowContext(t.Context(), `SELECT data FROM tasks WHERE id = $1`, id).Scan(&data))
		check(nil, json.Unmarshal(data, &got))
		check(nil, json.Unmarshal(data, &task))
		check(nil, json.Unmarshal([]byte(want.new), &expected))
		if diff := cmp.Diff(expected, got); diff != "" || task.State() != want.state || task.Holds() != want.holds {
			t.Errorf("%s is %s, holds its node: %t, and differs (-want +got):\n%s", id, task.State(), task.Holds(),
				diff)
		}
	}
	var data []byte
	var status m.WindowStatus
	check(nil, db.QueryRowContext(t.Context(), `SELECT status FROM windows`).Scan(&data))
	if check(nil, json.Unmarshal(data, &status)); status.Rollout.Halt != "Wave 1 failed." {
		t.Errorf("the window's status is %s", data)
	}
}
