package scheduler

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/effect"
	"github.com/drydock-k8s/drydock/scheduler/probe"
	"github.com/drydock-k8s/drydock/store"
)

const (
	// preflightDelay spares a window that starts at once a preflight that nobody would see.
	preflightDelay = 250 * time.Millisecond
	// A round of preflights is followed by a rest of preflightInterval, or of preflightRest times what
	// it took if that is longer. One round that the database delayed must not stop the next for minutes,
	// so no rest is longer than longestRest.
	preflightInterval = 3 * time.Second
	preflightRest     = 50
	longestRest       = time.Minute
	// preflightBatch is how many are stored in one transaction.
	preflightBatch   = 20
	deprecationsLife = 5 * time.Minute
	// A window may wait for months, so its logins are tried seldom. One that fails is tried after firstLoginLife, and
	// then half as often each time.
	loginLife      = time.Hour
	firstLoginLife = 15 * time.Second
)

// preflights keeps the preflight of each window that has not started up to date. They are worked out
// on a copy of the inventory and off the loop's goroutine, so that a large one never delays a drain.
type preflights struct {
	// done has the latest preflight of each window, by UID.
	done map[string]preflight
	// outdated means that the cluster or the rules have changed since the last round.
	outdated bool
	running  bool
	// deprecations and logins belong to the round that is running.
	deprecations *inventory.Deprecations
	logins       map[effect.Key]effect.Outcome
	next         time.Time
	// loginsDue is when the first of the logins is to be tried again, or zero.
	loginsDue time.Time
}

type preflight struct {
	version int64
	report  *maintenance.Preflight
}

// startPreflights is called under the cache's lock, with the change that is about to be stored, if any.
func (l *loop) startPreflights(ctx context.Context, snapshot *planner.Snapshot, change *maintenance.Change) {
	p := &l.preflights
	if p.running || snapshot.Inventory == nil && snapshot.Unseen == "" {
		return
	}
	var waiting, changed []*maintenance.Window
	kept := map[string]preflight{}
	for _, work := range snapshot.Work {
		w := work.Window
		if !work.Share.BeginTime.IsZero() || work.Share.Finished || !w.Spec.Covers(snapshot.Cluster) ||
			!l.due(w.UpdateTime.Add(preflightDelay)) {
			continue
		}
		waiting, kept[w.UID] = append(waiting, w), p.done[w.UID]
		if kept[w.UID].version != w.Version {
			changed = append(changed, w)
		}
	}
	if p.done = kept; !p.loginsDue.IsZero() && l.due(p.loginsDue) {
		p.outdated, p.loginsDue = true, time.Time{}
	}
	switch {
	case len(waiting) == 0:
		return
	case !p.outdated:
		l.inbox.wakeOnAnyChange()
	case l.due(p.next):
		changed, p.outdated = waiting, false
	}
	// Copying a large inventory would delay the very pass that starts the work.
	changed = slices.DeleteFunc(changed, func(w *maintenance.Window) bool { return begins(change, w) })
	if len(changed) == 0 {
		return
	}
	copied := *snapshot
	// Only a window that has begun can be in another's way.
	copied.Work = slices.DeleteFunc(slices.Clone(snapshot.Work), func(work *maintenance.Work) bool {
		return work.Share.BeginTime.IsZero()
	})
	if copied.Outcomes = nil; copied.Inventory != nil {
		copied.Inventory = copied.Inventory.Clone()
	}
	p.running = true
	k := l.link
	l.tasks.Go(func() {
		l.addDeprecations(ctx, k, &copied, changed)
		loginsDue := p.addLogins(ctx, &copied, changed)
		next := l.runPreflights(ctx, &copied, changed, kept)
		l.inbox.deliver(func() { p.running, p.next, p.loginsDue = false, next, loginsDue })
	})
}

func begins(change *maintenance.Change, w *maintenance.Window) bool {
	return change != nil && slices.ContainsFunc(change.Windows, func(part maintenance.WindowChange) bool {
		return part.From.Window == w && !part.Share.BeginTime.IsZero()
	})
}

// addDeprecations reads the API server's metrics, which are large, only for a minor upgrade and not often.
func (l *loop) addDeprecations(
	ctx context.Context, k *link, snapshot *planner.Snapshot, windows []*maintenance.Window,
) {
	needs := func(w *maintenance.Window) bool { return planner.NeedsDeprecations(&w.Spec) }
	if snapshot.Inventory == nil || !slices.ContainsFunc(windows, needs) {
		return
	}
	p := &l.preflights
	if p.deprecations == nil || time.Since(p.deprecations.Time) > deprecationsLife {
		p.deprecations = k.client.Deprecations(ctx)
	}
	snapshot.Inventory.Deprecations = p.deprecations
}

// addLogins tries those that the windows need and that have no recent outcome. It returns when the next is due.
func (p *preflights) addLogins(
	ctx context.Context, snapshot *planner.Snapshot, windows []*maintenance.Window,
) (due time.Time) {
	expiry := func(o effect.Outcome) time.Time {
		if o.Failures == 0 {
			return o.End.Add(loginLife)
		}
		return o.End.Add(min(firstLoginLife<<min(o.Failures-1, 10), loginLife))
	}
	stale := map[effect.Key]effect.ProbeLogin{}
	for _, w := range windows {
		for _, login := range planner.Logins(snapshot, w) {
			if time.Since(expiry(p.logins[login.Key()])) >= 0 {
				stale[login.Key()] = login
			}
		}
	}
	outcomes := probe.Sample(ctx, slices.Collect(maps.Values(stale)))
	for key, earlier := range p.logins {
		if fresh, tried := outcomes[key]; tried && fresh.Failures > 0 {
			fresh.Failures += earlier.Failures
			outcomes[key] = fresh
		} else if !tried && time.Since(expiry(earlier)) < loginLife {
			outcomes[key] = earlier
		}
	}
	for _, outcome := range outcomes {
		if at := expiry(outcome); time.Until(at) > 0 && (due.IsZero() || at.Before(due)) {
			due = at
		}
	}
	p.logins, snapshot.Outcomes = outcomes, outcomes
	return due
}

// runPreflights has the done map to itself. It returns when the next round may begin.
func (l *loop) runPreflights(
	ctx context.Context, snapshot *planner.Snapshot, windows []*maintenance.Window, done map[string]preflight,
) time.Time {
	began := time.Now()
	for batch := range slices.Chunk(windows, preflightBatch) {
		made, changed := map[string]preflight{}, map[string]*maintenance.Preflight{}
		for _, w := range batch {
			report := planner.Preflight(snapshot, w, store.Now())
			made[w.UID] = preflight{version: w.Version, report: report}
			if !reflect.DeepEqual(report, done[w.UID].report) {
				changed[w.ID] = report
			}
		}
		save := func(ctx context.Context) error { return l.owner.SavePreflights(ctx, changed) }
		if len(changed) > 0 && l.inTerm(ctx, save) != nil {
			pause(ctx, retryDelay)
			break
		}
		maps.Copy(done, made)
	}
	return time.Now().Add(min(max(preflightInterval, preflightRest*time.Since(began)), longestRest))
}
