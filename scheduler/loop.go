package scheduler

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/planner/pass"
	"github.com/drydock-k8s/drydock/store"
)

const (
	// slowTick is how often everything is read again, in case a wake-up was lost.
	slowTick = time.Minute
	// reportInterval spaces out the commits that only update blockers.
	reportInterval = 300 * time.Millisecond
	// fleetInterval is how often a window that waits for other clusters asks after them.
	fleetInterval = 500 * time.Millisecond
	retryDelay    = 500 * time.Millisecond
)

// loop works on one cluster. Only its own goroutine touches its fields, but for inbox and atWork.
type loop struct {
	*replica
	lease   store.Lease
	owner   store.Owner
	log     *slog.Logger
	inbox   *inbox
	runLogs *runLogs
	atWork  atomic.Bool
	cancel  context.CancelFunc
	// tasks has every goroutine that the loop has started.
	tasks sync.WaitGroup

	rules       *maintenance.Rules
	cluster     *maintenance.Cluster
	work        store.OpenWork
	disruptions map[string]time.Time
	headcounts  maintenance.Headcounts
	ownerDelays maintenance.OwnerDelays
	busy        []string
	link        *link
	effects     effects
	sleep       pass.Sleep
	preflights  preflights
	surveys     surveys
	silences    silences
	machines    *machines
	watermark   watermark
	// blindUntil is when a loop that has never seen its cluster stops waiting for that. It is zero once it has.
	blindUntil time.Time
	shutdowns  map[string]*maintenance.ShutdownReport

	workloadSurveys workloadSurveys

	// wakeAt is the earliest time that this turn has asked to be woken at.
	wakeAt                         time.Time
	nextTick, nextReport, nextBusy time.Time
}

func (r *replica) startLoop(ctx context.Context, lease store.Lease) *loop {
	ctx, cancel := context.WithCancel(ctx)
	l := &loop{
		replica: r, lease: lease, owner: r.Store.Owner(lease), log: r.Log.With("cluster", lease.Cluster),
		inbox: newInbox(), runLogs: newRunLogs(), cancel: cancel, work: store.OpenWork{},
		workloadSurveys: newWorkloadSurveys(), blindUntil: time.Now().Add(firstSightWait),
	}
	l.effects = effects{outcomes: map[effect.Key]effect.Outcome{}, running: map[effect.Key]context.CancelFunc{}}
	l.machines = l.newMachines()
	l.log.InfoContext(ctx, "this replica now owns the cluster", "epoch", lease.Epoch)
	l.tasks.Go(func() { l.run(ctx) })
	l.tasks.Go(func() { l.runLogs.keep(ctx, r.Store.Tasks, l.log) })
	return l
}

// stop returns once the loop has nothing under way.
func (l *loop) stop() {
	l.cancel()
	l.tasks.Wait()
	nodeMetrics.forget(l.lease)
}

func (l *loop) run(ctx context.Context) {
	defer l.disconnect()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-l.inbox.wake:
		case <-timer.C:
		}
		if l.term.check() != nil || ctx.Err() != nil {
			return
		}
		err := l.turn(ctx)
		switch {
		case errors.Is(err, store.ErrStale):
			l.inbox.everythingChanged()
		case err != nil:
			if ctx.Err() == nil {
				l.log.WarnContext(ctx, "a scheduling pass failed, and is tried again", "error", err)
			}
			// A commit whose answer was lost may have gone through, so nothing in memory can be trusted.
			l.inbox.everythingChanged()
			pause(ctx, retryDelay)
		}
		timer.Reset(time.Until(l.wakeAt))
	}
}

// due reports whether a time has come. If it has not, the loop wakes then.
func (l *loop) due(t time.Time) bool {
	if !time.Now().Before(t) {
		return true
	}
	if t.Before(l.wakeAt) {
		l.wakeAt = t
	}
	return false
}

// turn is one round: observe, plan, act, commit. Acting comes before committing because a plan's
// effects follow from what earlier rounds have stored.
func (l *loop) turn(ctx context.Context) error {
	l.wakeAt = time.Now().Add(slowTick)
	if err := l.observe(ctx); err != nil {
		return err
	}
	var result *planner.Result
	var stale error
	var traces []maintenance.Trace
	var latest time.Time
	began := time.Now()
	l.link.read(func(inv *inventory.Inventory, err error) {
		snapshot := l.snapshot(inv, err)
		if traces, latest = l.compareWatermark(snapshot.Inventory); len(traces) > 0 {
			return
		}
		result, stale = planner.Plan(snapshot, store.Now()), err
		l.awaitFirstSight(snapshot, result)
		l.sleep = result.Sleep
		l.inbox.watch(result.Interest)
		l.startPreflights(ctx, snapshot, result.Change)
		l.startSurvey(ctx, snapshot)
		l.startWorkloadSurvey(ctx, snapshot, result)
		l.syncSilences(ctx, snapshot)
		l.tendMachines(ctx, snapshot)
	})
	if len(traces) > 0 {
		return l.noteRestore(ctx, traces, latest)
	}
	took := time.Since(began)
	planSeconds.Observe(took.Seconds())
	for _, fault := range result.Faults {
		l.log.ErrorContext(ctx, "the planner made an illegal move", "error", fault)
	}
	l.act(ctx, result)
	l.atWork.Store(len(result.Interest.Nodes) > 0)
	if !result.Wake.IsZero() && l.due(result.Wake) {
		l.inbox.ring()
	}
	if result.Interest.Fleet && l.due(l.nextBusy) {
		l.inbox.ring()
	}
	committed, err := l.commit(ctx, result)
	if err != nil {
		return err
	}
	if !committed {
		// On a huge cluster the watches could keep the planner busy without a break, and delay the cache.
		pause(ctx, took)
	}
	return l.reportStatus(ctx, result, stale)
}

func (l *loop) commit(ctx context.Context, result *planner.Result) (bool, error) {
	if result.Change == nil || !result.Urgent && !l.due(l.nextReport) {
		return false, nil
	}
	query, cancel := l.term.bound(ctx)
	defer cancel()
	began := time.Now()
	l.advanceWatermark(result.Change)
	l.workloadSurveys.note(result.Change)
	if err := l.owner.Commit(query, result.Change, l.work); err != nil {
		return false, err
	}
	commitSeconds.Observe(time.Since(began).Seconds())
	l.nextReport = time.Now().Add(reportInterval)
	l.headcounts = l.headcounts.With(result.Change.Headcounts)
	l.ownerDelays = l.ownerDelays.With(result.Change.OwnerDelays)
	if mark := result.Change.Watermark.To; !mark.IsZero() {
		l.watermark.stored = mark
	}
	if result.Change.Disruptions != nil {
		l.disruptions = result.Change.Disruptions
	}
	for i := range result.Change.Events {
		event := &result.Change.Events[i]
		l.log.InfoContext(ctx, event.Message, "event", event.Type, "subject", event.Subject)
	}
	l.followUp(ctx, result.Afterwards)
	l.inbox.ring()
	return true, nil
}
