package store

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
)

// booker creates one window through WriteGrouped. Its reply is its actor and the windows that it overlaps.
type booker struct {
	window  string
	request Request
	ctx     context.Context //nolint:containedctx // Some tests cancel one caller.
	// fill and replied add to the two halves.
	fill    func(*Edit) error
	replied func() error

	tries atomic.Int32
	reply string
	err   error
}

func (b *booker) book(s session) {
	defer func() {
		if cause := recover(); cause != nil {
			b.err = fmt.Errorf("panic: %v", cause)
		}
	}()
	if b.ctx == nil {
		b.ctx = s.t.Context()
	}
	var search *OverlapSearch
	reply, err := s.WriteGrouped(b.ctx, b.request, Creation{
		Create: func(w *Writer) error {
			b.tries.Add(1)
			edit, err := w.CreateWindow(b.ctx, b.window, func(edit *Edit) error {
				edit.Window.Spec.Normalize(edit.Now())
				edit.AddTask(maintenance.NewNodeTask(b.window, "east", "n1", "uid"))
				if b.fill == nil {
					return nil
				}
				return b.fill(edit)
			})
			if err == nil {
				w.Record(edit.Window.Event(maintenance.WindowCreated, "It was booked."))
				search = w.SearchOverlaps(edit.Window, []string{"east"}, 10)
			}
			return err
		},
		Reply: func(w *Writer) ([]byte, error) {
			overlaps, err := search.Results(b.ctx)
			reply := w.Actor()
			for _, o := range overlaps {
				reply += fmt.Sprintf(" %s/%d", o.Window, o.SharedNodes)
			}
			if err == nil && b.replied != nil {
				err = b.replied()
			}
			return []byte(reply), err
		},
	})
	b.reply, b.err = string(reply), err
}

func newGrouping(t *testing.T) session {
	opened, err := Open(t.Context(), Options{URL: pgtest.URL(t), Key: make([]byte, keySize)})
	s := session{opened, t}
	s.check(err)
	t.Cleanup(s.Close)
	// A slow machine must not break the groups up.
	s.groups.patience, s.groups.lockLimit = time.Hour, "SET LOCAL lock_timeout = 0"
	return s
}

// together puts the bookers in one group, in order, and returns a function that waits for their answers.
func (s session) together(bookers ...*booker) (wait func()) {
	s.groups.turn <- struct{}{}
	s.groups.extraTurn <- struct{}{}
	var all sync.WaitGroup
	for i, b := range bookers {
		all.Go(func() { b.book(s) })
		for joined := false; !joined; runtime.Gosched() {
			s.groups.mutex.Lock()
			joined = s.groups.open != nil && len(s.groups.open.members) == i%largestGroup+1
			s.groups.mutex.Unlock()
		}
	}
	<-s.groups.turn
	<-s.groups.extraTurn
	return all.Wait
}

func (s session) want(sql string, want ...string) {
	s.t.Helper()
	rows, err := s.pool.Query(s.t.Context(), sql)
	s.check(err)
	got, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if s.check(err); !slices.Equal(got, want) {
		s.t.Errorf("%s gives %q, want %q", sql, got, want)
	}
}

// hold takes a lock from outside, until release is called.
func (s session) hold(sql string, args ...any) (release func()) {
	holder, err := s.pool.Begin(s.t.Context())
	s.check(err)
	_, err = holder.Exec(s.t.Context(), sql, args...)
	s.check(err)
	release = func() { _ = holder.Rollback(context.Background()) }
	s.t.Cleanup(release)
	return release
}

// awaitBlocked returns the process of a transaction once it waits for a lock.
func (s session) awaitBlocked() (pid int) {
	for pid == 0 {
		s.check(s.pool.QueryRow(s.t.Context(),
			"SELECT coalesce(max(pid), 0) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'").Scan(&pid))
	}
	return pid
}

func TestAGroupSharesATransactionAndKeepsItsCallersApart(t *testing.T) {
	t.Parallel()
	s := newGrouping(t)
	a := &booker{window: "a", request: Request{Actor: "first", ID: "r", Body: []byte("a")}, fill: func(e *Edit) error {
		e.Window.Spec.Title, e.Window.Spec.Labels = "Kernel", map[string]string{"team": "db"}
		e.Share("east").NeedsApproval = true
		return nil
	}}
	b := &booker{window: "b", request: Request{Actor: "second", ID: "r", Body: []byte("b")}}
	c := &booker{window: "c", request: Request{Actor: "third"}, fill: func(e *Edit) error {
		spec := &e.Window.Spec
		spec.Title, spec.StartTime, spec.EndTime = "Past", spec.StartTime.Add(-2*time.Hour), spec.StartTime.Add(-time.Hour)
		return nil
	}}
	s.together(a, b, c)()

	for booker, want := range map[*booker]string{a: "first b/1", b: "second a/1", c: "third"} {
		if booker.reply != want || booker.err != nil || booker.tries.Load() != 1 {
			t.Errorf("after %d tries got %q, %v; want %q", booker.tries.Load(), booker.reply, booker.err, want)
		}
		if again, found, err := s.Replay(t.Context(), booker.request); found != (booker != c) || found && string(again) != want || err != nil {
			t.Errorf("a repeat of %s gets %q, %v", booker.window, again, err)
		}
	}
	s.want("SELECT count(DISTINCT xmin::text)::text FROM windows", "1")
	s.want("SELECT concat_ws(' ', id, version, revision, end_time IS NULL, finish_time IS NULL) FROM windows ORDER BY id", "a 1 1 t t", "b 1 1 t t", "c 1 1 f t")
	s.want("SELECT concat_ws(' ', window_id, type, actor) FROM events ORDER BY window_id, id",
		"a window.created first", "a "+string(maintenance.WindowNeedsApproval)+" first", "b window.created second", "c window.created third")
	s.want("SELECT window_id || ' ' || folded FROM titles ORDER BY 1", "a kernel", "c past")
	s.want("SELECT concat_ws(' ', window_id, key, value) FROM window_labels", "a team db")
	s.want("SELECT window_id FROM wakeups JOIN shares USING (window_id, cluster_id) JOIN tasks USING (window_id, cluster_id) ORDER BY 1", "a", "b", "c")
}

func TestOneBadMemberFailsAlone(t *testing.T) {
	t.Parallel()
	refusal := errors.New("refused")
	for name, spoil := range map[string]func(*booker){
		"its ID is taken":        func(b *booker) { b.window = "old" },
		"its request ID is used": func(b *booker) { b.request.ID = "used" },
		"it is refused":          func(b *booker) { b.fill = func(*Edit) error { return refusal } },
		"it panics":              func(b *booker) { b.fill = func(*Edit) error { panic("planted") } },
		"its reply fails":        func(b *booker) { b.replied = func() error { return refusal } },
		"Postgres refuses its event": func(b *booker) {
			b.fill = func(e *Edit) error { e.Record(maintenance.Event{Subject: "\x00"}); return nil }
		},
		"it is beyond its reach": func(b *booker) { b.ctx = WithReach(b.ctx, &Reach{Clusters: []string{"west"}}) },
		"its caller gives up": func(b *booker) {
			ctx, cancel := context.WithCancel(b.ctx)
			b.ctx, b.replied = ctx, func() error { cancel(); return nil }
		},
	} {
		for place := range 2 {
			t.Run(fmt.Sprint(name, " in place ", place), func(t *testing.T) {
				t.Parallel()
				s := newGrouping(t)
				(&booker{window: "old", request: Request{ID: "used", Body: []byte("old")}}).book(s)
				bad, good := &booker{window: "bad", ctx: t.Context()}, []*booker{{window: "a"}, {window: "b", request: Request{ID: "fresh"}}}
				spoil(bad)
				s.together(slices.Insert(slices.Clone(good), place, bad)...)()
				if bad.err == nil || good[0].err != nil || good[1].err != nil {
					t.Errorf("the bad one got %v, and the others %v and %v", bad.err, good[0].err, good[1].err)
				}
				s.want("SELECT id FROM windows ORDER BY 1", "a", "b", "old")
				s.want("SELECT window_id FROM events ORDER BY 1", "a", "b", "old")
			})
		}
	}
}

func TestTwinsInOneGroupBookOnce(t *testing.T) {
	t.Parallel()
	s := newGrouping(t)
	twin := Request{Actor: "twin", ID: "r"}
	a, b := &booker{window: "a", request: twin}, &booker{window: "b", request: twin}
	s.together(a, b)()
	if a.err != nil || b.err != nil || a.reply != "twin" || b.reply != "twin" {
		t.Errorf("the twins got %q, %v and %q, %v", a.reply, a.err, b.reply, b.err)
	}
	c, d := &booker{window: "same"}, &booker{window: "same"}
	s.together(c, d)()
	if refusal, ok := errors.AsType[*maintenance.Error](errors.Join(c.err, d.err)); !ok || refusal.Reason != "ALREADY_EXISTS" || c.err != nil && d.err != nil {
		t.Errorf("two with one ID got %v and %v", c.err, d.err)
	}
	s.want("SELECT count(*)::text FROM windows", "2")
}

// stall makes the commit of the window a wait, and no other, until release is called.
func (s session) stall() (release func()) {
	_, err := s.pool.Exec(s.t.Context(), `
		CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
		AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); RETURN NULL; END';
		CREATE TRIGGER stall AFTER INSERT ON wakeups FOR EACH ROW WHEN (NEW.window_id = 'a') EXECUTE FUNCTION stall()`)
	s.check(err)
	return s.hold("SELECT pg_advisory_xact_lock(1)")
}

func TestAGroupThatMayHaveCommittedIsNotTriedAgain(t *testing.T) {
	t.Parallel()
	s := newGrouping(t)
	release := s.stall()
	a, b := &booker{window: "a"}, &booker{window: "b"}
	wait := s.together(a, b)
	_, err := s.pool.Exec(t.Context(), "SELECT pg_terminate_backend($1, 60000)", s.awaitBlocked())
	s.check(err)
	release()
	wait()
	if a.err == nil || b.err == nil || a.tries.Load() != 1 || b.tries.Load() != 1 {
		t.Errorf("got %v and %v, after %d and %d tries", a.err, b.err, a.tries.Load(), b.tries.Load())
	}
}

// expiring is a context whose deadline passes when the test says so.
type expiring struct{ context.Context } //nolint:containedctx // It is one.

func (e expiring) Err() error {
	if e.Context.Err() != nil {
		return context.DeadlineExceeded
	}
	return nil
}

func TestAStuckGroupHoldsUpNoOtherAndEndsWithItsCallers(t *testing.T) {
	t.Parallel()
	s := newGrouping(t)
	s.stall()
	ctx, expire := context.WithCancel(t.Context())
	defer expire()
	a, b := &booker{window: "a", ctx: expiring{ctx}}, &booker{window: "b", ctx: expiring{ctx}}
	wait := s.together(a, b)
	s.awaitBlocked()
	s.groups.mutex.Lock()
	s.groups.patience = groupPatience
	s.groups.mutex.Unlock()
	(&booker{window: "c"}).book(s)
	expire()
	wait()
	if !errors.Is(a.err, context.DeadlineExceeded) || !errors.Is(b.err, context.DeadlineExceeded) {
		t.Errorf("the callers that timed out got %v and %v", a.err, b.err)
	}
	s.groups.turn <- struct{}{}
	s.want("SELECT id FROM windows", "c")
}

func TestACallerWhoGivesUpDuringALongWaitIsNotBooked(t *testing.T) {
	t.Parallel()
	s := newGrouping(t)
	s.groups.lockLimit = groupLockLimit
	release := s.hold("SELECT pg_advisory_xact_lock($1)", eventsLock)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	gone, patient := &booker{window: "gone", ctx: ctx, request: Request{ID: "gone"}}, &booker{window: "patient"}
	wait := s.together(gone, patient)
	s.awaitBlocked()
	cancel()
	// This waits until no transaction has the request ID.
	s.hold("INSERT INTO requests VALUES ('', 'gone', now(), '')")
	release()
	wait()
	s.check(patient.err)
	s.want("SELECT id FROM windows", "patient")
}

func TestAGroupHasALimit(t *testing.T) {
	t.Parallel()
	s := newGrouping(t)
	bookers := make([]*booker, largestGroup+2)
	for i := range bookers {
		bookers[i] = &booker{window: fmt.Sprint("w", i)}
	}
	s.together(bookers...)()
	s.want("SELECT count(*)::text FROM windows GROUP BY xmin::text ORDER BY count(*)", "2", fmt.Sprint(largestGroup))
}

func TestALargeGroupGoesBesideTheOneAtWork(t *testing.T) {
	t.Parallel()
	s := newGrouping(t)
	s.groups.turn <- struct{}{}
	var all sync.WaitGroup
	for i := range largeGroup {
		all.Go(func() { (&booker{window: fmt.Sprint("w", i)}).book(s) })
	}
	all.Wait()
	s.want("SELECT count(*)::text FROM windows GROUP BY xmin::text", fmt.Sprint(largeGroup))
}
