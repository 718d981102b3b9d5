package api

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

type policyService struct {
	v1.UnimplementedPolicyServiceServer
	store *store.Store
}

// methods serves one call, whose answer carries the warnings that its check found.
func (s *policyService) methods(ctx context.Context) *definitions[maintenance.Policy, *maintenance.Policy, *v1.Policy] {
	guard := &scopeGuard{principal: auth.PrincipalOf(ctx)}
	var warnings []string
	return &definitions[maintenance.Policy, *maintenance.Policy, *v1.Policy]{
		store: s.store, noun: "policy",
		toProto: func(p *maintenance.Policy) *v1.Policy { return policyToProto(p, warnings) },
		fromProto: func(sent *v1.Policy, stored *maintenance.Policy) (*maintenance.Policy, error) {
			guard.before = stored.Scope
			p := policyFromProto(sent)
			p.Normalize(stored, store.Now())
			return p, p.Check()
		},
		check: func(rules *maintenance.Rules, p *maintenance.Policy) error {
			if len(p.Hours) > 0 || len(rules.Covered(&p.Scope)) == 0 {
				warnings = append(p.Warnings(store.Now()), rules.ScopeWarnings(&p.Scope, store.Now())...)
			}
			return maintenance.FirstError(guard.check(rules, &p.Scope), rules.CheckGates("gates", p.Gates))
		},
		usedBy: func(ctx context.Context, w *store.Writer, p *maintenance.Policy) ([]string, error) {
			return nil, guard.checkDeletion(ctx, w, &p.Scope)
		},
	}
}

func (s *policyService) CreatePolicy(ctx context.Context, req *v1.CreatePolicyRequest) (*v1.Policy, error) {
	return s.methods(ctx).create(ctx, req.GetPolicyId(), req.GetPolicy())
}

func (s *policyService) GetPolicy(ctx context.Context, req *v1.GetPolicyRequest) (*v1.Policy, error) {
	return s.methods(ctx).get(ctx, req.GetName())
}

func (s *policyService) ListPolicies(
	ctx context.Context, req *v1.ListPoliciesRequest,
) (*v1.ListPoliciesResponse, error) {
	policies, next, err := s.methods(ctx).list(ctx, req)
	return &v1.ListPoliciesResponse{Policies: policies, NextPageToken: next}, err
}

func (s *policyService) UpdatePolicy(ctx context.Context, req *v1.UpdatePolicyRequest) (*v1.Policy, error) {
	return s.methods(ctx).update(ctx, req.GetPolicy(), req.GetUpdateMask())
}

func (s *policyService) DeletePolicy(ctx context.Context, req *v1.DeletePolicyRequest) (*emptypb.Empty, error) {
	return s.methods(ctx).delete(ctx, req.GetName(), req.GetEtag())
}

func policyFromProto(m *v1.Policy) *maintenance.Policy {
	return &maintenance.Policy{
		Title: m.GetTitle(), Scope: scopeFromProto(m),
		Hours: each(m.GetHours(), func(h *v1.Policy_Hours) maintenance.Hours {
			return maintenance.Hours{Rule: ruleFromProto(h), Duration: h.GetDuration().AsDuration()}
		}),
		MaxUnavailable: maintenance.Amount(m.GetMaxUnavailable()), MaxZones: int(m.GetMaxZones()),
		TopologyKey: m.GetTopologyKey(), MaxClusters: int(m.GetMaxClusters()),
		MinInterval: m.GetMinInterval().AsDuration(), RequireApproval: m.GetRequireApproval(),
		Gates: m.GetGates(), Drain: drainFromProto(m.GetDrain()),
	}
}

func policyToProto(p *maintenance.Policy, warnings []string) *v1.Policy {
	return &v1.Policy{
		Name: maintenance.NameOf(p), Title: p.Title, Clusters: p.Clusters,
		ClusterSelector: p.ClusterSelector, NodeSelector: p.NodeSelector,
		Hours: each(p.Hours, func(h maintenance.Hours) *v1.Policy_Hours {
			return &v1.Policy_Hours{
				Cron: h.Cron, Rrule: h.RRule, TimeZone: h.TimeZone,
				StartTime: timeToProto(h.Anchor), Duration: durationToProto(h.Duration),
			}
		}),
		MaxUnavailable: string(p.MaxUnavailable), MaxZones: count(p.MaxZones), TopologyKey: p.TopologyKey,
		MaxClusters: count(p.MaxClusters), MinInterval: durationToProto(p.MinInterval),
		RequireApproval: p.RequireApproval, Gates: p.Gates, Drain: drainToProto(&p.Drain), Warnings: warnings,
		CreateTime: timeToProto(p.CreateTime), UpdateTime: timeToProto(p.UpdateTime), Etag: p.Etag(),
	}
}

type ruleMessage interface {
	GetCron() string
	GetRrule() string
	GetTimeZone() string
	GetStartTime() *timestamppb.Timestamp
}

func ruleFromProto(m ruleMessage) recurrence.Rule {
	return recurrence.Rule{
		Cron: m.GetCron(), RRule: m.GetRrule(), TimeZone: m.GetTimeZone(), Anchor: timeFromProto(m.GetStartTime()),
	}
}
