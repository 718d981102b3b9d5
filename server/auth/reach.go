package auth

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

// RequireFleet refuses a principal that has a cluster selector.
func (p Principal) RequireFleet(what string) error {
	if p.ClusterSelector == "" {
		return nil
	}
	return maintenance.Refuse(maintenance.Forbidden, "CLUSTER_NOT_ALLOWED",
		"%s bears on the whole fleet, and %s is limited to the clusters with %s", what, p.Name, p.ClusterSelector)
}

// Contains reports whether a selector can only ever match clusters of the principal's.
func (p Principal) Contains(selector string) bool {
	return maintenance.SelectorWithin(selector, p.ClusterSelector)
}

// Sees reports whether a scope picks, or can only pick, clusters within the context's reach.
func (p Principal) Sees(ctx context.Context, rules *maintenance.Rules, scope *maintenance.Scope) bool {
	return p.Contains(scope.ClusterSelector) || slices.ContainsFunc(rules.Covered(scope), store.ReachOf(ctx).Has)
}

// Reach is the limit under which the store shows and changes only what the principal may.
func (p Principal) Reach(ctx context.Context, db *store.Store) (*store.Reach, error) {
	if !p.limited() {
		return nil, nil //nolint:nilnil // A nil Reach is no limit.
	}
	clusters, err := p.Clusters(ctx, db)
	return &store.Reach{Clusters: clusters, Namespaces: p.Namespaces}, err
}

func (p Principal) limited() bool { return p.ClusterSelector != "" || len(p.Namespaces) > 0 }

// Clusters lists the IDs of the principal's clusters. With namespaces, those are the ones that have their workloads.
func (p Principal) Clusters(ctx context.Context, db *store.Store) ([]string, error) {
	rules, err := db.Rules(ctx)
	if err != nil {
		return nil, err
	}
	clusters := slices.Sorted(maps.Keys(rules.Clusters))
	if p.ClusterSelector != "" {
		clusters = rules.Covered(&maintenance.Scope{ClusterSelector: p.ClusterSelector})
	}
	if len(p.Namespaces) == 0 {
		return clusters, nil
	}
	homes, err := db.Workloads.Clusters(ctx, p.Namespaces)
	return slices.DeleteFunc(homes, func(id string) bool { return !slices.Contains(clusters, id) }), err
}

// NarrowReply drops, at any depth, the list entries whose cluster field names one out of reach: the
// blockers and preflights of a window that spans more than the caller's clusters, for one.
func NarrowReply(reach *store.Reach, reply any) {
	if message, ok := reply.(proto.Message); ok && reach != nil {
		narrowMessage(reach, message.ProtoReflect())
	}
}

func narrowMessage(reach *store.Reach, message protoreflect.Message) {
	message.Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		switch {
		case field.Message() == nil || field.IsMap():
		case field.IsList():
			list, kept := value.List(), 0
			for i := range list.Len() {
				entry := list.Get(i)
				placed, ok := entry.Message().Interface().(interface{ GetCluster() string })
				if !ok || placed.GetCluster() == "" || reach.Has(maintenance.IDIn("clusters", placed.GetCluster())) {
					narrowMessage(reach, entry.Message())
					list.Set(kept, entry)
					kept++
				}
			}
			list.Truncate(kept)
		default:
			narrowMessage(reach, value.Message())
		}
		return true
	})
}

// Redact keeps the names of clusters out of reach from the suggestions in an error.
func (p Principal) Redact(err error) error {
	refusal, ok := errors.AsType[*maintenance.Error](err)
	if ok && refusal.Reason == "UNKNOWN_CLUSTER" && p.limited() {
		refusal.Message, _, _ = strings.Cut(refusal.Message, "; for example ")
	}
	return err
}
