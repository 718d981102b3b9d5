package scheduler

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/store"
)

// noticeRetry is how often a notice that could not be booked yet is tried again.
const noticeRetry = 5 * time.Second

// knownNotices only spares the database. Its rows are what makes each notice book one window.
type knownNotices struct {
	// seen are the notices as last synced. If settled, all of them had their windows.
	seen    []maintenance.Notice
	settled bool
	next    time.Time
	// refused has the notices whose refusal has been recorded.
	refused []maintenance.Notice
}

// answerNotices books a repair for each new notice. It returns how soon to call it again, or zero.
func (l *loop) answerNotices(ctx context.Context, snapshot *planner.Snapshot) (time.Duration, error) {
	known, rules := &l.surveys.notices, snapshot.Cluster.NodeSettings.Notices
	seen := planner.Notices(rules, snapshot.Inventory)
	if slices.Equal(seen, known.seen) && (known.settled || time.Now().Before(known.next)) {
		return 0, nil
	}
	known.seen, known.settled, known.next = seen, false, time.Time{}
	query, cancel := l.term.bound(ctx)
	defer cancel()
	due, more, err := l.owner.SyncNotices(query, seen)
	if err != nil {
		return 0, err
	}
	known.refused = slices.DeleteFunc(known.refused, func(n maintenance.Notice) bool {
		return !slices.Contains(due, n)
	})
	for _, notice := range due {
		rule := &rules[slices.IndexFunc(rules, func(rule maintenance.NoticeRule) bool {
			return rule.Mark() == notice.Mark
		})]
		err := l.owner.AnswerNotice(query, notice, func(w *store.Writer) (*maintenance.Window, error) {
			return booking.Repair(query, w, snapshot.Cluster, rule, notice, snapshot.Inventory.Nodes[notice.Node])
		})
		if refusal, refused := errors.AsType[*maintenance.Error](err); refused {
			more, err = true, l.recordRefusal(query, notice, refusal)
		}
		if err != nil {
			return 0, err
		}
	}
	if known.settled = !more; known.settled {
		return 0, nil
	}
	known.next = time.Now().Add(noticeRetry)
	return noticeRetry, nil
}

func (l *loop) recordRefusal(ctx context.Context, notice maintenance.Notice, refusal error) error {
	known := &l.surveys.notices
	if slices.Contains(known.refused, notice) {
		return nil
	}
	message := "The " + notice.Mark +
		" cannot book its repair until the cluster's nodeSettings or the action are corrected: " + refusal.Error()
	event := maintenance.NodeEvent(maintenance.NodeNoticeRefused, l.lease.Cluster, notice.Node, message)
	err := l.owner.Record(ctx, event)
	if err == nil {
		known.refused = append(known.refused, notice)
	}
	return err
}
