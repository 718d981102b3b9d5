package store_test

import (
	"context"
	"slices"
	"testing"

	"github.com/drydock-k8s/drydock/internal/maintenance"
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

// An API server that has just started forbids everything until it has read its roles, and a probe then learns only
// its address.
func TestAClusterStaysItselfThroughAProbeThatCannotIdentifyIt(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 2)
	leases := f.join("replica")
	report := func(lease store.Lease, identity string) string {
		t.Helper()
		status, err := f.Owner(lease).SaveStatus(t.Context(), maintenance.ClusterStatus{Identity: identity})
		f.want(nil, err)
		return status.DuplicateOf
	}
	original, alias := leases[0], leases[1]
	report(original, "https://api.example:6443")
	report(original, "uid")
	for _, vague := range []string{"", "https://api.example:6443"} {
		if of := report(original, vague); of != "" {
			t.Errorf("after reporting %q, the original is a duplicate of %s", vague, of)
		}
		for _, identity := range []string{"uid", vague} {
			if of := report(alias, identity); of != original.Cluster {
				t.Errorf("reporting %q after the original's %q, the alias is a duplicate of %q", identity, vague, of)
			}
		}
	}
}
