package booking

import (
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

func TestOnlyHealthyClustersAreRecalledAndOnlyBriefly(t *testing.T) {
	now, ctx := time.Now(), t.Context()
	read := func(revision int64, statuses map[string]maintenance.ClusterStatus) store.Targets {
		targets := store.Targets{Rules: &maintenance.Rules{Revision: revision, Clusters: map[string]*maintenance.Cluster{}}}
		for _, id := range []string{"good", "down", "twin", "denied", "unread"} {
			targets.Rules.Clusters[id] = &maintenance.Cluster{Meta: maintenance.Meta{ID: id}}
		}
		for id, status := range statuses {
			targets.Clusters = append(targets.Clusters, &maintenance.Cluster{Meta: maintenance.Meta{ID: id}, Status: status})
		}
		return targets
	}
	var r recent
	recalls := func(after time.Duration, clusters ...string) bool {
		targets, ok := r.recall(ctx, &maintenance.Scope{Clusters: clusters}, now.Add(after))
		for _, c := range targets.Clusters {
			if !c.Status.Reachable {
				t.Error("one survey's failure has reached the next")
			}
			c.Status.Reachable = false
		}
		return ok
	}
	want := func(what string, got, want bool) {
		t.Helper()
		if got != want {
			t.Errorf("%s: recalled is %t", what, got)
		}
	}
	want("before any read", recalls(0, "good"), false)
	healthy := map[string]maintenance.ClusterStatus{"good": {Reachable: true}}
	r.remember(read(1, healthy), now)
	r.remember(read(1, map[string]maintenance.ClusterStatus{
		"down": {}, "twin": {Reachable: true, DuplicateOf: "good"}, "denied": {Reachable: true, MissingPermissions: []maintenance.Permission{maintenance.MayEvict}},
	}), now)
	want("at once", recalls(0, "good"), true)
	want("just in time", recalls(recentLife-1, "good"), true)
	want("too late", recalls(recentLife, "good"), false)
	want("an unknown cluster", recalls(0, "unknown"), false)
	for _, id := range []string{"down", "twin", "denied", "unread"} {
		want("with "+id, recalls(0, "good", id), false)
	}
	r.remember(read(1, map[string]maintenance.ClusterStatus{"good": {}}), now)
	want("once it was read as down", recalls(0, "good"), false)
	r.remember(read(1, healthy), now)
	r.remember(read(2, nil), now)
	want("under other rules", recalls(0, "good"), false)
	r.remember(read(2, healthy), now)
	ctx = store.WithReach(ctx, &store.Reach{Clusters: []string{"down"}})
	want("out of reach", recalls(0, "good"), false)
}
