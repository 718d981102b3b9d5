package scheduler

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/store"
)

// A survey is followed by a rest of surveyInterval, or of surveyRest times what it took if that is longer.
const (
	surveyInterval = 500 * time.Millisecond
	surveyRest     = 10
)

// surveys publishes what the nodes are doing, and answers their notices. Like preflights, a survey
// works on a copy and off the loop's goroutine, so that it never delays a drain.
type surveys struct {
	running atomic.Bool
	took    atomic.Int64
	next    time.Time
	// The rest belongs to the survey that is running.
	stored  map[string]*maintenance.NodeStatus
	stale   bool
	notices knownNotices
}

// startSurvey is called under the cache's lock, in every turn.
func (l *loop) startSurvey(ctx context.Context, snapshot *planner.Snapshot) {
	s := &l.surveys
	if snapshot.Inventory == nil && snapshot.Unseen == "" || !l.due(s.next) {
		return
	}
	if !s.running.CompareAndSwap(false, true) {
		l.due(time.Now().Add(surveyInterval))
		return
	}
	s.next = time.Now().Add(max(surveyInterval, surveyRest*time.Duration(s.took.Load())))
	copied := *snapshot
	if copied.Outcomes = nil; snapshot.Inventory != nil {
		copied.Inventory = inventory.New()
		copied.Inventory.Nodes = maps.Clone(snapshot.Inventory.Nodes)
	}
	l.tasks.Go(func() {
		defer s.running.Store(false)
		if again := l.survey(ctx, &copied); again > 0 {
			time.AfterFunc(again, l.inbox.ring)
		}
	})
}

// survey returns how soon another is needed even if nothing changes, or zero.
func (l *loop) survey(ctx context.Context, snapshot *planner.Snapshot) (again time.Duration) {
	began := time.Now()
	var statuses []maintenance.NodeStatus
	if snapshot.Inventory != nil {
		statuses = planner.NodeStatuses(snapshot, store.Now())
	}
	nodeMetrics.publish(l.lease, snapshot, statuses)
	l.surveys.took.Store(int64(time.Since(began)))
	err := l.inTerm(ctx, func(ctx context.Context) error {
		return l.saveNodes(ctx, statuses, snapshot.Inventory == nil)
	})
	if err == nil && snapshot.Inventory != nil && snapshot.Cluster.Status.DuplicateOf == "" {
		again, err = l.answerNotices(ctx, snapshot)
	}
	if err != nil && ctx.Err() == nil {
		l.log.WarnContext(ctx, "a survey of the nodes failed, and is tried again", "error", err)
		return 4 * retryDelay
	}
	return again
}

// saveNodes writes only what differs from the database. While the cluster is unseen its nodes stay.
func (l *loop) saveNodes(ctx context.Context, statuses []maintenance.NodeStatus, stale bool) error {
	s := &l.surveys
	before, first := s.stored, s.stored == nil
	if first {
		rows, err := l.Store.Nodes.All(ctx, l.lease.Cluster)
		if err != nil {
			return err
		}
		before = make(map[string]*maintenance.NodeStatus, len(rows))
		for _, row := range rows {
			row.Since, before[row.Node] = time.Time{}, row
		}
	}
	after, changed := before, []*maintenance.NodeStatus(nil)
	if !stale {
		after = make(map[string]*maintenance.NodeStatus, len(statuses))
	}
	for i := range statuses {
		status := &statuses[i]
		if after[status.Node] = status; !reflect.DeepEqual(status, before[status.Node]) {
			changed = append(changed, status)
		}
	}
	gone := slices.DeleteFunc(slices.Collect(maps.Keys(before)), func(name string) bool { return after[name] != nil })
	if first || stale != s.stale || len(changed)+len(gone) > 0 {
		// A write whose answer is lost may have gone through, so the next survey reads the rows again.
		s.stored = nil
		if err := l.owner.SaveNodes(ctx, changed, gone, stale); err != nil {
			return err
		}
	}
	s.stored, s.stale = after, stale
	return nil
}
