package store_test

import (
	"context"
	"slices"
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

func TestTargetsFollowTheRulesAndTheReach(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	expect := func(ctx context.Context, known int, want ...string) {
		t.Helper()
		targets, err := f.Targets(ctx, &maintenance.Scope{Clusters: []string{"c0", "late"}})
		f.want(nil, err)
		var got []string
		for _, cluster := range targets.Clusters {
			got = append(got, cluster.ID)
		}
		if !slices.Equal(got, want) || len(targets.Rules.Clusters) != known {
			t.Errorf("got %q of %d clusters, want %q of %d", got, len(targets.Rules.Clusters), want, known)
		}
	}
	expect(t.Context(), 1, "c0")
	f.addCluster("late")
	expect(t.Context(), 2, "c0", "late")
	f.addCluster("other")
	expect(t.Context(), 3, "c0", "late")
	expect(store.WithReach(t.Context(), &store.Reach{Clusters: []string{"late"}}), 3, "late")
	expect(store.WithReach(t.Context(), &store.Reach{}), 3)
}

func TestRulesThatThisReplicaHasChangedNoLongerSeemCurrent(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	rules, err := f.Rules(t.Context())
	f.want(nil, err)
	before := f.SeemsCurrent(rules)
	f.addCluster("late")
	after := f.SeemsCurrent(rules)
	_, err = f.Rules(t.Context())
	f.want(nil, err)
	if reread := f.SeemsCurrent(rules); !before || after || reread {
		t.Errorf("they seem current before the change: %t, after it: %t, and after the next read: %t", before, after, reread)
	}
}
