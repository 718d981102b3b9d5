package store_test

import (
	"context"
	"slices"
	"testing"

	"github.com/drydock-k8s/drydock/store"
)

func TestOnlyClustersThatExistWithinReachAreRead(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	expect := func(ctx context.Context, want ...string) {
		t.Helper()
		clusters, err := f.Clusters.GetMany(ctx, []string{"late", "c0"})
		f.want(nil, err)
		var got []string
		for _, cluster := range clusters {
			got = append(got, cluster.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	expect(t.Context(), "c0")
	f.addCluster("late")
	expect(t.Context(), "c0", "late")
	expect(store.WithReach(t.Context(), &store.Reach{Clusters: []string{"late"}}), "late")
	expect(store.WithReach(t.Context(), &store.Reach{}))
}
