package store

import (
	"context"
	"slices"

	"github.com/drydock-k8s/drydock/internal/maintenance"
)

// Reach is the clusters that a caller is limited to. A nil Reach is no limit.
//
// It travels in the context, so that a method cannot forget to pass it on. What lies beyond it is
// left out of lists and is not found.
type Reach struct {
	Clusters []string
}

type reachKey struct{}

// WithReach limits the store's calls that are made with the returned context.
func WithReach(ctx context.Context, reach *Reach) context.Context {
	return context.WithValue(ctx, reachKey{}, reach)
}

// ReachOf returns the limit of a context.
func ReachOf(ctx context.Context) *Reach {
	reach, _ := ctx.Value(reachKey{}).(*Reach)
	return reach
}

// Has reports whether the cluster is within reach.
func (r *Reach) Has(cluster string) bool { return r == nil || slices.Contains(r.Clusters, cluster) }

// Sees reports whether the event concerns a cluster within reach.
func (r *Reach) Sees(e *maintenance.Event) bool {
	return r == nil || slices.ContainsFunc(e.Clusters, r.Has)
}

func (r *Reach) touches(shares []*maintenance.Share) bool {
	return r == nil || slices.ContainsFunc(shares, func(s *maintenance.Share) bool { return r.Has(s.Cluster) })
}

// Spans reports whether all of a window's shares are within reach.
func (r *Reach) Spans(shares []*maintenance.Share) bool {
	return !slices.ContainsFunc(shares, func(s *maintenance.Share) bool { return !r.Has(s.Cluster) })
}

// narrow adds the limit to a query of the table.
func (r *Reach) narrow(table string, where *conditions) {
	if r == nil {
		return
	}
	clusters := func() string { return where.bind(append([]string{}, r.Clusters...)) + "::text[]" }
	switch table {
	case "clusters":
		where.add("id = ANY(" + clusters() + ")")
	case "tasks":
		where.add("cluster_id = ANY(" + clusters() + ")")
	case "events":
		where.add("clusters && " + clusters())
	case "windows":
		where.add("EXISTS (SELECT FROM shares r WHERE r.window_id = windows.id AND r.cluster_id = ANY(" + clusters() + "))")
	}
}

// CheckReach refuses a change to the window as a whole, unless all of it is within reach.
func (e *Edit) CheckReach(ctx context.Context) error {
	if !ReachOf(ctx).Spans(e.Shares) {
		return maintenance.Refuse(maintenance.Forbidden, "CLUSTER_NOT_ALLOWED",
			"%s also covers clusters beyond the selector of %s, who can only act on its tasks in their own", e.Window.Name(), e.tx.actor)
	}
	return nil
}

// checkAffected refuses an edit that has written to a cluster out of reach.
func (e *Edit) checkAffected(ctx context.Context, affected map[string]bool) error {
	for cluster := range affected {
		if !ReachOf(ctx).Has(cluster) {
			return e.CheckReach(ctx)
		}
	}
	return nil
}

// clustersOf lists the clusters that an event of this transaction concerns.
func (t *tx) clustersOf(e *maintenance.Event) []string {
	if e.Cluster != "" {
		return []string{e.Cluster}
	}
	edit := t.edits[e.Window]
	if edit == nil {
		return e.Clusters
	}
	var clusters []string
	for _, share := range edit.Shares {
		clusters = append(clusters, share.Cluster)
	}
	return clusters
}
