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
	// Namespaces, if there are any, limit the workloads. Nothing else in the store heeds them, so a caller who has some
	// must be kept from all the rest.
	Namespaces []string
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

// list is nil only if there is no limit.
func (r *Reach) list() []string {
	if r == nil {
		return nil
	}
	return append([]string{}, r.Clusters...)
}

// namespaces is nil only if there is no limit.
func (r *Reach) namespaces() []string {
	if r == nil || len(r.Namespaces) == 0 {
		return nil
	}
	return r.Namespaces
}

// CheckReach refuses a change to the window as a whole, unless all of it is within reach.
func (e *Edit) CheckReach(ctx context.Context) error {
	if !ReachOf(ctx).Spans(e.Shares) {
		return maintenance.Refuse(maintenance.Forbidden, "CLUSTER_NOT_ALLOWED",
			"%s also covers clusters beyond the selector of %s, who can only act on its tasks in their own",
			e.Window.Name(), e.tx.actor)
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
