package server

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

// scopedAdmin lists the admin methods that keep to a cluster selector. All others reach the whole fleet.
var scopedAdmin = []string{
	v1.ClusterService_UpdateCluster_FullMethodName,
	v1.ClusterService_AbandonCluster_FullMethodName,
	v1.TokenService_CreateToken_FullMethodName,
	v1.TokenService_GetToken_FullMethodName,
	v1.TokenService_ListTokens_FullMethodName,
	v1.TokenService_RevokeToken_FullMethodName,
	v1.TokenService_DeleteToken_FullMethodName,
}

func (p Principal) mayCall(method string, least Role) error {
	if err := p.require(least, path.Base(method)); err != nil || least < Admin || slices.Contains(scopedAdmin, method) {
		return err
	}
	return p.requireFleet(path.Base(method))
}

// requireFleet refuses a principal that has a cluster selector.
func (p Principal) requireFleet(what string) error {
	if p.ClusterSelector == "" {
		return nil
	}
	return maintenance.Refuse(maintenance.Forbidden, "CLUSTER_NOT_ALLOWED", "%s bears on the whole fleet, and %s is limited to the clusters with %s", what, p.Name, p.ClusterSelector)
}

// contains reports whether a selector can only ever match clusters of the principal's.
func (p Principal) contains(selector string) bool {
	return maintenance.SelectorWithin(selector, p.ClusterSelector)
}

// mayChange keeps a requester to the windows that they booked.
func (p Principal) mayChange(window *maintenance.Window) error {
	if p.Role >= Operator || p.made(window.Control.Creator, window.CreateTime) {
		return nil
	}
	return maintenance.Refuse(maintenance.Forbidden, "NOT_OWNER",
		"%s was booked by %s; another requester can pause it, but only an operator can edit or cancel it",
		window.Name(), p.other(window.Control.Creator))
}

// other names the creator of something that the principal did not make.
func (p Principal) other(creator string) string {
	if creator == p.Name {
		return "an earlier token with this ID"
	}
	return creator
}

// sees reports whether a scope picks, or can only pick, clusters within the context's reach.
func (p Principal) sees(ctx context.Context, rules *maintenance.Rules, scope *maintenance.Scope) bool {
	return p.contains(scope.ClusterSelector) || slices.ContainsFunc(rules.Covered(scope), store.ReachOf(ctx).Has)
}

// visible drops the policies and exclusions that bind no cluster within the caller's reach.
func visible[D maintenance.Definition](ctx context.Context, s *Server, all []D) ([]D, error) {
	principal := principalOf(ctx)
	if principal.ClusterSelector == "" {
		return all, nil
	}
	rules, err := s.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(all, func(d D) bool {
		switch rule := any(d).(type) {
		case *maintenance.Policy:
			return !principal.sees(ctx, rules, &rule.Scope)
		case *maintenance.Exclusion:
			return !principal.sees(ctx, rules, &rule.Scope)
		default:
			return false
		}
	}), nil
}

func checkInReach(ctx context.Context, cluster string) error {
	if store.ReachOf(ctx).Has(cluster) {
		return nil
	}
	return maintenance.Missing("clusters/" + cluster)
}

// As returns a context in which the store shows and changes only what the principal may reach.
func (s *Server) As(ctx context.Context, p Principal) (context.Context, error) {
	reach, err := s.reachOf(ctx, p)
	return store.WithReach(withPrincipal(ctx, p), reach), err
}

func (s *Server) reachOf(ctx context.Context, p Principal) (*store.Reach, error) {
	if p.ClusterSelector == "" {
		return nil, nil //nolint:nilnil // A nil Reach is no limit.
	}
	clusters, err := s.clustersOf(ctx, p)
	return &store.Reach{Clusters: clusters}, err
}

func (s *Server) clustersOf(ctx context.Context, p Principal) ([]string, error) {
	rules, err := s.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	if p.ClusterSelector == "" {
		return slices.Sorted(maps.Keys(rules.Clusters)), nil
	}
	return rules.Covered(&maintenance.Scope{ClusterSelector: p.ClusterSelector}), nil
}

// narrowReply drops, at any depth, the list entries whose cluster field names one out of reach: the
// blockers and preflights of a window that spans more than the caller's clusters, for one.
func narrowReply(reach *store.Reach, reply any) {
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

// discreet keeps the names of clusters out of reach from the suggestions in an error.
func (p Principal) discreet(err error) error {
	if refusal, ok := errors.AsType[*maintenance.Error](err); ok && refusal.Reason == "UNKNOWN_CLUSTER" && p.ClusterSelector != "" {
		refusal.Message, _, _ = strings.Cut(refusal.Message, "; for example ")
	}
	return err
}
