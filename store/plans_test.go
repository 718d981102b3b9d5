package store

import (
	"fmt"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
)

// session is a store that uses one connection, since each has its own plans.
type session struct {
	*Store
	t *testing.T
}

// newSession has the cluster east with so many open windows, which Postgres has analysed.
func newSession(t *testing.T, windows int) session {
	ctx := t.Context()
	opened, err := Open(ctx, Options{URL: pgtest.URL(t) + "&pool_max_conns=2", Key: make([]byte, 32)})
	s := session{opened, t}
	s.check(err)
	t.Cleanup(s.Close)
	spare, err := s.db.Acquire(ctx)
	s.check(err)
	t.Cleanup(spare.Release)
	s.change(func(w *Writer) error {
		return w.Clusters.Create(ctx, &maintenance.Cluster{Meta: maintenance.Meta{ID: "east"}},
			maintenance.ClusterStatus{})
	})
	_, err = s.db.Exec(ctx, fmt.Sprintf(`
		INSERT INTO windows SELECT n, n, 1, 1, now(), now(), 'PLANNED', '', now(), NULL, NULL, '{}', '{}', '{}'
		FROM generate_series(1, %d) n;
		INSERT INTO shares SELECT id, 'east', true, '{}' FROM windows;
		INSERT INTO tasks SELECT id, 'east.n1', 'east', 'n1', 'PLANNED', false, 1, '{}' FROM windows;
		ANALYZE windows, shares, tasks`, windows))
	s.check(err)
	return s
}

func (s session) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s session) want(sql string, want ...string) {
	s.t.Helper()
	rows, err := s.db.Query(s.t.Context(), sql)
	s.check(err)
	got, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if s.check(err); !slices.Equal(got, want) {
		s.t.Errorf("%s gives %q, want %q", sql, got, want)
	}
}

func (s session) change(change func(*Writer) error) {
	s.t.Helper()
	s.check(s.Transact(s.t.Context(), "", change))
}

func (s session) create(w *Writer, id string) *maintenance.Window {
	edit, err := w.Windows.Create(s.t.Context(), id, func(edit *Edit) error {
		edit.Window.Spec.Normalize(edit.Now())
		edit.AddTask(maintenance.NewNodeTask(id, "east", "n1", "uid"))
		return nil
	})
	s.check(err)
	w.Record(edit.Window.Event(maintenance.WindowCreated, "It was booked."))
	return edit.Window
}

func TestPostgresStopsPlanningTheStatementsThatReadChangedWindows(t *testing.T) {
	t.Parallel()
	// Tables this large make a plan for one window look cheaper than a plan for any number.
	ctx, s := t.Context(), newSession(t, 5000)
	for i := range 10 {
		s.check(s.Windows.Refresh(ctx, "east", OpenWork{}, []string{fmt.Sprint(i + 1)}))
	}
	// Postgres plans the first five runs of a statement in any case.
	rows, err := s.db.Query(ctx, `SELECT split_part(statement, ' ', 3), custom_plans > 5
		FROM pg_prepared_statements WHERE custom_plans + generic_plans > 5`)
	s.check(err)
	var name string
	var replanned bool
	seen, err := pgx.ForEachRow(rows, []any{&name, &replanned}, func() error {
		if replanned {
			t.Errorf("%s is planned every time", name)
		}
		return nil
	})
	s.check(err)
	if seen.RowsAffected() == 0 {
		t.Error("no statement was prepared")
	}
}

func TestOverlapsUseIndexesEvenWhileTheTablesAreSmall(t *testing.T) {
	t.Parallel()
	ctx, s := t.Context(), newSession(t, 5)
	s.change(func(w *Writer) error {
		scans := func() (n int) {
			s.check(w.conn.QueryRow(ctx, "SELECT sum(seq_scan)::integer FROM pg_stat_xact_user_tables").Scan(&n))
			return n
		}
		window := s.create(w, "w")
		before := scans()
		overlaps, err := w.Windows.Overlaps(ctx, window, []string{"east"}, 11)
		if scanned := scans() - before; len(overlaps) != 5 || scanned != 0 {
			t.Errorf("it found %d windows, and scanned %d whole tables", len(overlaps), scanned)
		}
		return err
	})
}
