package booking

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/drydock-k8s/drydock/internal/inventory"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/scheduler/planner"
	"github.com/drydock-k8s/drydock/scheduler/planner/advice"
	"github.com/drydock-k8s/drydock/store"
)

// A review reads all of a cluster's pods. One that took longer than quickReview is reused for
// reviewRest times as long, so that viewers cannot keep a large cluster's API server busy.
const (
	quickReview = 2 * time.Second
	reviewRest  = 20
)

type reviews struct {
	flights singleflight.Group
	// slow has the reviews that are being reused, by cluster.
	slow sync.Map
}

// Recommend reads a cluster live, and lists what would get in the way of maintaining it. The caller
// must not change the list.
func (b *Booker) Recommend(ctx context.Context, id string) ([]maintenance.Recommendation, error) {
	cluster, err := b.store.Clusters.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	found, kept := b.reviews.slow.Load(id)
	if !kept {
		// Callers share the review, so one that gives up must not end it.
		found, err, _ = b.reviews.flights.Do(id, func() (any, error) {
			return b.review(context.WithoutCancel(ctx), cluster)
		})
	}
	recommendations, _ := found.([]maintenance.Recommendation)
	return recommendations, err
}

func (b *Booker) review(ctx context.Context, cluster *maintenance.Cluster) ([]maintenance.Recommendation, error) {
	ctx, cancel := context.WithTimeout(ctx, preflightTimeout)
	defer cancel()
	began := time.Now()
	rules, err := b.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	snapshot := &planner.Snapshot{Installation: b.store.Installation(), Cluster: cluster, Rules: rules}
	if !unreachable(cluster) {
		snapshot.Inventory = b.read(ctx, cluster, true)
	}
	if snapshot.Inventory == nil {
		return nil, maintenance.Refuse(maintenance.WrongState, "CLUSTER_UNREACHABLE",
			"%s cannot be read: %s", cluster.Name(), cluster.Status.Error)
	}
	b.readDeprecations(ctx, cluster, snapshot.Inventory)
	found := advice.Recommend(snapshot, store.Now())
	if took := time.Since(began); took > quickReview {
		b.reviews.slow.Store(cluster.ID, found)
		time.AfterFunc(reviewRest*took, func() { b.reviews.slow.Delete(cluster.ID) })
	}
	return found, nil
}

func (b *Booker) readDeprecations(ctx context.Context, cluster *maintenance.Cluster, into *inventory.Inventory) {
	if client, err := b.clients.get(cluster); err == nil && into != nil {
		into.Deprecations = client.Deprecations(ctx)
	}
}
