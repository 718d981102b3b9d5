package store

import (
	"database/sql"
	"testing"

	"github.com/pressly/goose/v3"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/migrations"
)

func TestAnApprovalFromSchema11GuardsItsWork(t *testing.T) {
	t.Parallel()
	check := func(_ any, err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	url := pgtest.URL(t)
	old, err := sql.Open("pgx", url)
	check(old, err)
	defer old.Close()
	provider, err := goose.NewProvider(goose.DialectPostgres, old, migrations.Files)
	check(provider, err)
	check(provider.UpTo(t.Context(), 11))
	check(old.ExecContext(t.Context(), `
		INSERT INTO windows (id, uid, create_time, update_time, state, ticket, start_time, spec, control, status)
		VALUES ('w', 'u', now(), now(), 'RUNNING', '', now(),
			'{"clusters": ["east"], "allNodes": true, "changeType": "MAINTENANCE", "action": "manual",
				"maxUnavailable": "1", "startTime": "2026-01-01T00:00:00Z"}',
			'{"creator": "author", "approval": {"by": "reviewer", "time": "2026-01-01T00:00:00Z"}}',
			'{"beginTime": "2026-01-01T00:00:00Z"}');
		INSERT INTO shares (window_id, cluster_id, open, data)
		VALUES ('w', 'east', true, '{"needsApproval": true, "beginTime": "2026-01-01T00:00:00Z"}')`))

	s, err := Open(t.Context(), Options{URL: url + "&pool_max_conns=2", Key: make([]byte, 32)})
	check(s, err)
	defer s.Close()
	var w *maintenance.Window
	revise := func(e *Edit) error {
		w = e.Window
		spec := e.Window.Spec
		spec.Drain.EvictUnmanaged = true
		_, _, err := e.Window.Revise(spec, "author", e.Now())
		return err
	}
	check(s.Write(t.Context(), Request{Actor: "author"}, func(tx *Writer) ([]byte, error) {
		_, err := tx.Windows.Edit(t.Context(), "w", revise)
		return nil, err
	}))
	c := w.Control
	if w.State != maintenance.WindowRunning || w.Spec.Drain.EvictUnmanaged || c.Proposal == nil || c.Approved == nil ||
		!c.Approved.AllNodes {
		t.Errorf("after an edit the window is %+v", w)
	}
}
