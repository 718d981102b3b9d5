package api

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

type policyService struct {
	v1.UnimplementedPolicyServiceServer
	store      *store.Store
	forecaster *forecaster.Forecaster
}

// methods serves one call, whose answer carries the warnings that its check found.
func (s *policyService) methods(ctx context.Context) *definitions[maintenance.Policy, *maintenance.Policy, *v1.Policy] {
	guard := &scopeGuard{principal: auth.PrincipalOf(ctx)}
	var warnings []string
	return &definitions[maintenance.Policy, *maintenance.Policy, *v1.Policy]{
		store: s.store, noun: "policy", harm: &harm[*v1.Policy]{
			forecaster: s.forecaster, warn: func(m *v1.Policy, windows, more []string) {
				m.UnfitWindows, m.Warnings = windows, append(m.Warnings, more...)
			},
		},
		toProto: func(p *maintenance.Policy) *v1.Policy {
			m := definitionToProto[*v1.Policy](p)
			m.Warnings = warnings
			return m
		},
		fromProto: func(sent *v1.Policy, stored *maintenance.Policy) (*maintenance.Policy, error) {
			guard.before = stored.Scope
			p := valueOf[maintenance.Policy](sent)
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
