package scheduler

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/owners"
	"github.com/drydock-k8s/drydock/store"
)

const (
	// A survey of the workloads is followed by a rest of workloadInterval, or of workloadRest times what it took if
	// that is longer.
	workloadInterval = time.Second
	workloadRest     = 20
	// workloadBatch is how many are stored in one transaction.
	workloadBatch = 500
	// Owners get tellingRate notices a second in each cluster, after a burst. The rest wait for a later survey.
	tellingRate  = 5
	tellingBurst = 100
	// failingRest is how long a namespace in which an Event has failed is left alone, so that it holds up no other.
	failingRest = 30 * time.Second
)

// workloadSurveys keep the owners' view of a cluster up to date, and tell them the news. Like preflights, they work on
// a copy and off the loop's goroutine.
type workloadSurveys struct {
	outdated, running bool
	next              time.Time
	// changed has the windows that the loop has written to since the last survey began.
	changed map[string]bool
	// The rest belongs to the survey that is running.
	stored  owners.Workloads
	notices *rate.Limiter
	failing map[string]time.Time
}

func newWorkloadSurveys() workloadSurveys {
	return workloadSurveys{
		changed: map[string]bool{}, notices: rate.NewLimiter(tellingRate, tellingBurst),
		failing: map[string]time.Time{},
	}
}

// note keeps a window that closes between two surveys from being missed.
func (s *workloadSurveys) note(change *maintenance.Change) {
	for _, part := range change.Windows {
		s.outdated, s.changed[part.From.Window.ID] = true, true
	}
}

// startWorkloadSurvey is called under the cache's lock, in every turn.
func (l *loop) startWorkloadSurvey(ctx context.Context, snapshot *planner.Snapshot, result *planner.Result) {
	s := &l.workloadSurveys
	switch {
	case s.running || snapshot.Inventory == nil || snapshot.Cluster.Status.DuplicateOf != "":
		return
	case !s.outdated:
		l.inbox.wakeOnAnyChange()
		return
	case l.preflights.running:
		// Each has a copy of the inventory, and a preflight's end brings another turn.
		return
	case !l.due(s.next) || result.Urgent && time.Since(s.next) < workloadInterval:
		// Copying a large inventory would delay the commit, which brings another turn.
		return
	}
	began, copied, k, changed := time.Now(), *snapshot, l.link, s.changed
	copied.Inventory, copied.Outcomes = snapshot.Inventory.Clone(), nil
	s.outdated, s.running, s.changed = false, true, map[string]bool{}
	l.tasks.Go(func() {
		after, err := l.surveyWorkloads(ctx, &copied, changed)
		rest := min(max(workloadInterval, workloadRest*time.Since(began)), longestRest)
		untold := false
		if err == nil {
			untold, err = l.publishWorkloads(ctx, k, &copied, after)
		}
		if err != nil && ctx.Err() == nil {
			l.log.WarnContext(ctx, "a survey of the workloads failed, and is tried again", "error", err)
		}
		l.inbox.deliver(func() {
			s.running, s.next, s.outdated = false, time.Now().Add(rest), s.outdated || untold || err != nil
			if err != nil {
				maps.Copy(s.changed, changed)
			}
		})
	})
}

func (l *loop) surveyWorkloads(
	ctx context.Context, snapshot *planner.Snapshot, changed map[string]bool,
) (after owners.Workloads, err error) {
	s := &l.workloadSurveys
	var closed []*maintenance.Work
	err = l.inTerm(ctx, func(ctx context.Context) (err error) {
		if s.stored == nil {
			stored, err := l.Store.Workloads.All(ctx, l.lease.Cluster)
			if err != nil {
				return err
			}
			s.stored = stored
		}
		unseen := s.stored.Unsettled()
		maps.Copy(unseen, changed)
		for _, work := range snapshot.Work {
			delete(unseen, work.Window.ID)
		}
		if len(unseen) > 0 {
			closed, err = l.owner.WorkOf(ctx, slices.Collect(maps.Keys(unseen)))
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	return owners.Survey(snapshot, closed, s.stored, store.Now()), nil
}

// publishWorkloads tells the owners what it can, and then stores what has changed. It reports whether to come back.
func (l *loop) publishWorkloads(
	ctx context.Context, k *link, snapshot *planner.Snapshot, after owners.Workloads,
) (untold bool, err error) {
	s := &l.workloadSurveys
	told, untold, err := l.tellOwners(ctx, k, snapshot, after)
	if err != nil {
		return true, err
	}
	var changed []*maintenance.Workload
	for key, w := range after {
		if w != s.stored[key] {
			changed = append(changed, w)
		}
	}
	gone := slices.DeleteFunc(slices.Collect(maps.Keys(s.stored)), func(key string) bool { return after[key] != nil })
	// A write whose answer is lost may have gone through, so the next survey reads the rows again.
	for s.stored = nil; len(changed)+len(gone) > 0; gone = nil {
		batch := changed[:min(len(changed), workloadBatch)]
		var events []maintenance.Event
		for _, w := range batch {
			events = append(events, told[w.Key()]...)
		}
		err := l.inTerm(ctx, func(ctx context.Context) error { return l.owner.SaveWorkloads(ctx, batch, gone, events) })
		if changed = changed[len(batch):]; err != nil {
			return true, err
		}
	}
	s.stored = after
	return untold, nil
}

// tellOwners leaves Events on the workloads, and returns the events that subscribers are to get. Where nobody would
// hear it, nothing is said. Nor is anything until a restore is resumed, since the moves may be long over.
func (l *loop) tellOwners(
	ctx context.Context, k *link, snapshot *planner.Snapshot, all owners.Workloads,
) (told map[string][]maintenance.Event, untold bool, err error) {
	if !snapshot.Rules.RestoreTime.IsZero() || !all.MayHaveNews(store.Now()) {
		return nil, false, nil
	}
	var subscribed []string
	err = l.inTerm(ctx, func(ctx context.Context) (err error) {
		subscribed, err = l.Store.Workloads.Subscribed(ctx)
		return err
	})
	status := &snapshot.Cluster.Status
	mayWrite := status.Reachable && !slices.Contains(status.MissingOptional, maintenance.MayTellOwners)
	if err != nil || !mayWrite && len(subscribed) == 0 {
		return nil, false, err
	}
	forecasts := sync.OnceValue(func() map[string]*maintenance.WindowForecast { return l.Forecaster.Latest(ctx) })
	failing := l.workloadSurveys.failing
	maps.DeleteFunc(failing, func(_ string, until time.Time) bool { return time.Now().After(until) })
	listens := func(namespace string) bool {
		return failing[namespace].IsZero() && (mayWrite || slices.Contains(subscribed, namespace))
	}
	told = map[string][]maintenance.Event{}
	for _, notice := range all.Notices(listens, tellingBurst, forecasts, store.Now()) {
		switch w := notice.Workload; {
		case !listens(w.Namespace):
		case !l.workloadSurveys.notices.Allow():
			return told, true, nil
		case mayWrite && !l.writeNotice(ctx, k, &notice.OwnerNotice):
			failing[w.Namespace] = time.Now().Add(failingRest)
			return told, true, nil
		default:
			if all.NoteTold(&notice); slices.Contains(subscribed, w.Namespace) {
				told[w.Key()] = append(told[w.Key()], notice.Event())
			}
			untold = true
		}
	}
	return told, untold || len(failing) > 0, nil
}

func (l *loop) writeNotice(ctx context.Context, k *link, notice *maintenance.OwnerNotice) (written bool) {
	ctx, cancel := l.term.bound(kube.Background(ctx))
	defer cancel()
	err := k.client.TellOwners(ctx, l.Store.Installation(), notice)
	if err != nil {
		l.log.DebugContext(ctx, "an Event was not written", "workload", notice.Workload.Key(), "error", err)
	}
	return err == nil
}
