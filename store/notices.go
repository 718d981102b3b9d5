package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store/internal/db"
)

// SyncNotices takes all the notices that a cluster shows, and forgets the stored ones that have gone.
// It returns those that are due a window. more means that others wait for an earlier window to end,
// so that a mark which flaps during its own repair books no second one meanwhile.
func (o Owner) SyncNotices(
	ctx context.Context, seen []maintenance.Notice,
) (due []maintenance.Notice, more bool, err error) {
	err = o.write(ctx, func(w *Writer) error {
		rows, err := w.q.NoticesOf(ctx, o.lease.Cluster)
		due = slices.Clone(seen)
		for _, row := range rows {
			at := slices.IndexFunc(due, func(n maintenance.Notice) bool {
				return n.Node == row.Node && n.Mark == row.Mark
			})
			switch {
			case at < 0 && row.Open:
				err = errors.Join(err, w.q.ClearNotice(ctx, o.lease.Cluster, row.Node, row.Mark))
			case at < 0:
				err = errors.Join(err, w.q.DropNotice(ctx, o.lease.Cluster, row.Node, row.Mark))
			case row.Open || due[at].Stamp == row.Stamp:
				more = more || due[at].Stamp != row.Stamp
				due = slices.Delete(due, at, at+1)
			}
		}
		return err
	})
	if err != nil {
		return nil, false, fmt.Errorf("read the notices of cluster %s: %w", o.lease.Cluster, err)
	}
	return due, more, nil
}

// AnswerNotice stores a notice together with the window that book creates for it, or neither.
func (o Owner) AnswerNotice(
	ctx context.Context, notice maintenance.Notice, book func(*Writer) (*maintenance.Window, error),
) error {
	err := o.store.Transact(ctx, maintenance.SchedulerActor, func(w *Writer) error {
		if _, err := w.pinRules(ctx); err != nil {
			return err
		}
		if _, err := o.pinLease(ctx, w); err != nil {
			return err
		}
		window, err := book(w)
		if err != nil {
			return err
		}
		event := maintenance.NodeEvent(maintenance.NodeNoticeBooked, o.lease.Cluster, notice.Node,
			"The "+notice.Mark+" has booked the window "+window.ID+".")
		event.Window = window.ID
		w.Record(event)
		stored, err := w.q.PutNotice(ctx, db.PutNoticeParams{
			ClusterID: o.lease.Cluster, Node: notice.Node, Mark: notice.Mark, Stamp: notice.Stamp, WindowID: window.ID,
		})
		if err == nil && stored == 0 {
			return errRollBack
		}
		return err
	})
	if errors.Is(err, errRollBack) {
		return nil
	}
	return err
}
