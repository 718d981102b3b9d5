package booking

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// recentLife is how long a booking may go by the clusters' status as an earlier one read it. That
// status trails the cluster by seconds in any case.
const recentLife = time.Second

// ErrRulesMoved means that a booking was made with [Options.Hasty] under rules that have been
// replaced. Prepare it again without.
var ErrRulesMoved = errors.New("the rules have changed since the booking was prepared")

// recent spares each booking of a burst the query for its clusters. It keeps only those with nothing
// wrong, so no refusal or warning rests on an old status.
type recent struct {
	mu       sync.Mutex
	rules    *maintenance.Rules
	clusters map[string]recentCluster
}

type recentCluster struct {
	maintenance.Cluster
	expires time.Time
}

func (r *recent) remember(targets store.Targets, readAt time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rules == nil || r.rules.Revision != targets.Rules.Revision {
		r.rules, r.clusters = targets.Rules, map[string]recentCluster{}
	}
	for _, c := range targets.Clusters {
		if c.Status.Reachable && c.Status.DuplicateOf == "" && len(c.Status.MissingPermissions) == 0 {
			r.clusters[c.ID] = recentCluster{Cluster: *c, expires: readAt.Add(recentLife)}
		} else {
			delete(r.clusters, c.ID)
		}
	}
}

// recall succeeds only if it has every cluster that the scope covers.
func (r *recent) recall(ctx context.Context, scope *maintenance.Scope, now time.Time) (store.Targets, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.rules == nil {
		return store.Targets{}, false
	}
	targets := store.Targets{Rules: r.rules}
	for _, id := range r.rules.Covered(scope) {
		known := r.clusters[id]
		if !now.Before(known.expires) || !store.ReachOf(ctx).Has(id) {
			return store.Targets{}, false
		}
		targets.Clusters = append(targets.Clusters, &known.Cluster)
	}
	return targets, len(targets.Clusters) > 0
}

// targets reads a spec's clusters, and checks it against the rules. Whatever the recalled rules would
// refuse is put to the current ones.
func (d *Desk) targets(ctx context.Context, spec *maintenance.WindowSpec, options Options) (_ store.Targets, recalled bool, _ error) {
	now := time.Now()
	if options.Hasty {
		targets, ok := d.recent.recall(ctx, &spec.Scope, now)
		if ok && d.store.SeemsCurrent(targets.Rules) && options.check(spec, targets.Rules, true) == nil {
			return targets, true, nil
		}
	}
	targets, err := d.store.Targets(ctx, &spec.Scope)
	if err != nil {
		return targets, false, err
	}
	d.recent.remember(targets, now)
	return targets, false, options.check(spec, targets.Rules, true)
}
