package store_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	"github.com/drydock-k8s/drydock/store"
)

// fleet is a store with the clusters c0, c1 and so on, each with one task of the window "w".
type fleet struct {
	*store.Store
	t *testing.T
}

func newFleet(t *testing.T, clusters int) *fleet {
	s, err := open(t, pgtest.URL(t), 1)
	f := &fleet{Store: s, t: t}
	f.want(nil, err)
	var ids []string
	for i := range clusters {
		ids = append(ids, fmt.Sprintf("c%d", i))
		f.addCluster(ids[i])
	}
	f.book("w", ids...)
	return f
}

func (f *fleet) want(want, got error) {
	f.t.Helper()
	if !errors.Is(got, want) {
		f.t.Fatalf("want the error %v, got %v", want, got)
	}
}

func (f *fleet) write(change func(*store.Writer) error) {
	f.want(nil, f.Transact(f.t.Context(), "test", change))
}

func (f *fleet) addCluster(id string) {
	f.write(func(w *store.Writer) error {
		return w.Clusters.Create(f.t.Context(), &maintenance.Cluster{Meta: maintenance.Meta{ID: id}},
			maintenance.ClusterStatus{})
	})
}

func (f *fleet) book(id string, clusters ...string) {
	f.write(func(w *store.Writer) error {
		_, err := w.Windows.Create(f.t.Context(), id, func(edit *store.Edit) error {
			edit.Window.Spec.Normalize(edit.Now())
			for _, cluster := range clusters {
				edit.AddTask(maintenance.NewNodeTask(id, cluster, "n1", "uid"))
			}
			return nil
		})
		return err
	})
}

func (f *fleet) join(replica string) []store.Lease {
	f.want(nil, f.Replicas.Join(f.t.Context(), replica, time.Hour))
	return f.balance(replica)
}

func (f *fleet) balance(replica string) []store.Lease {
	leases, _, err := f.Replicas.Balance(f.t.Context(), replica)
	f.want(nil, err)
	return leases
}

// lapse ends a registration by the database's clock, without a wait.
func (f *fleet) lapse(replica string) {
	f.want(nil, f.Replicas.Renew(f.t.Context(), replica, -time.Second))
}

func TestALeaseMovesOnlyOnceItsOwnerHasLapsed(t *testing.T) {
	t.Parallel()
	f := newFleet(t, 1)
	first := f.join("b")
	if taken := f.join("a"); len(first) != 1 || len(taken) != 0 {
		t.Fatalf("the first replica has %v, and the second %v", first, taken)
	}
	f.lapse("b")
	f.want(store.ErrLeaseLost, f.Replicas.Renew(t.Context(), "b", time.Hour))
	if taken := f.balance("a"); len(taken) != 1 || taken[0].Epoch <= first[0].Epoch {
		t.Errorf("%v was followed by %v", first, taken)
	}
}

func TestReplicasThatBalanceAtOnceTakeEachClusterOnce(t *testing.T) {
	t.Parallel()
	f, replicas := newFleet(t, 10), []string{"a", "b", "c"}
	for _, replica := range replicas {
		f.want(nil, f.Replicas.Join(t.Context(), replica, time.Hour))
	}
	var group sync.WaitGroup
	for _, replica := range replicas {
		group.Go(func() {
			if _, _, err := f.Replicas.Balance(t.Context(), replica); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	var counts []int
	owned := map[string]bool{}
	for _, replica := range replicas {
		leases := f.balance(replica)
		counts = append(counts, len(leases))
		for _, lease := range leases {
			owned[lease.Cluster] = true
		}
	}
	if !slices.Equal(counts, []int{4, 3, 3}) || len(owned) != 10 {
		t.Errorf("the replicas have %v leases on %d clusters", counts, len(owned))
	}
}
