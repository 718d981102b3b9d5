package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/drydock-k8s/drydock/store/internal/db"
)

// Creation is a change that only creates windows, and so can share a transaction with others. Either
// half may be called again after a rollback, on another goroutine, and even after its caller has given up.
type Creation struct {
	// Create may hold the rules, but locks nothing else. It cannot read what it has written.
	Create func(*Writer) error
	// Reply is called once all the windows of the transaction have been written. It writes nothing.
	Reply func(*Writer) ([]byte, error)
}

// Alone is the creation as a change for [Store.Write].
func (c Creation) Alone(w *Writer) ([]byte, error) {
	if err := c.Create(w); err != nil {
		return nil, err
	}
	return c.Reply(w)
}

// WriteGrouped gives the result that [Store.Write] would. Creations that arrive while another is being
// stored share the next transaction, its statements and its wait for the disk. If that transaction
// fails, each is tried again alone, so a refusal reaches only the caller who earned it.
func (s *Store) WriteGrouped(ctx context.Context, request Request, creation Creation) ([]byte, error) {
	if request.DryRun {
		return s.Write(ctx, request, creation.Alone)
	}
	m := &member{ctx: ctx, request: request, creation: creation}
	g, leads := s.groups.join(m)
	if leads {
		leave := s.groups.takeTurn(g)
		if len(g.members) == 1 {
			defer leave()
			return s.Write(ctx, request, creation.Alone)
		}
		go func() {
			defer close(g.done)
			defer leave()
			s.writeGroup(context.WithoutCancel(ctx), g)
		}()
	}
	select {
	case <-g.done:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	switch {
	case g.undone:
		return s.Write(ctx, request, creation.Alone)
	case g.err != nil:
		return nil, cmp.Or(ctx.Err(), g.err)
	default:
		return m.reply, nil
	}
}

type member struct {
	ctx      context.Context //nolint:containedctx // The group's goroutine works on this caller's behalf.
	request  Request
	creation Creation
	reply    []byte
}

// writeGroup goes on for as long as any member waits for it.
func (s *Store) writeGroup(ctx context.Context, g *group) {
	defer func() {
		// A member that caused it panics again when it is tried alone, where its call reports that.
		if cause := recover(); cause != nil {
			g.err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var gone atomic.Int64
	for _, m := range g.members {
		defer context.AfterFunc(m.ctx, func() {
			if gone.Add(1) == int64(len(g.members)) {
				cancel()
			}
		})()
	}
	g.undone = true
	g.err = s.write(ctx, "", func(t *tx) error {
		err := t.writeMembers(ctx, g.members)
		g.undone = err != nil
		return err
	})
	g.undone = g.undone || refusedByPostgres(g.err)
}

func (t *tx) writeMembers(ctx context.Context, members []*member) error {
	t.pipeline.postpone(t.store.groups.lockLimit)
	for _, m := range members {
		// A request ID that has been seen fails the group.
		if r := m.request; r.ID != "" {
			if err := t.later.InsertRequest(ctx, db.InsertRequestParams{Actor: r.Actor, ID: r.ID, Time: t.now, Fingerprint: t.store.fingerprint(r)}); err != nil {
				return err
			}
		}
	}
	w := &Writer{tx: t}
	if _, err := w.HoldRules(ctx); err != nil {
		return err
	}
	t.gathering = true
	for _, m := range members {
		t.actor = m.request.Actor
		if err := m.creation.Create(w); err != nil {
			return err
		}
	}
	if err := t.putWindowRows(ctx); err != nil {
		return err
	}
	for _, m := range members {
		t.actor = m.request.Actor
		var err error
		if m.reply, err = m.creation.Reply(w); err == nil && m.request.ID != "" {
			err = t.keepReply(ctx, m.request, m.reply)
		}
		if err != nil {
			return err
		}
	}
	// This is the last moment at which a caller who has given up can be left out.
	for _, m := range members {
		if err := m.ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

// refusedByPostgres knows the errors that a value or a conflict causes: bad data, a constraint, a
// deadlock, a limit, a lock. After any other, such as a lost connection, the commit may have gone through.
func refusedByPostgres(err error) bool {
	cause, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc([]string{"22", "23", "40P01", "54", "55P03"}, func(class string) bool { return strings.HasPrefix(cause.Code, class) })
}
