package api

import (
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/outbound"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/store"
)

type gateService struct {
	v1.UnimplementedGateServiceServer
	definitions[maintenance.Gate, *maintenance.Gate, *v1.Gate]
}

func newGateService(db *store.Store) *gateService {
	s := &gateService{}
	s.store, s.noun, s.toProto, s.fromProto, s.usedBy = db, "gate", gateToProto, gateFromProto, gateUsers
	s.checkChange = checkGateChange
	s.generate = func(g *maintenance.Gate) func(*v1.Gate) {
		if g.Webhook == nil || g.Secrets.Secret != "" {
			return nil
		}
		g.Secrets.Secret = outbound.NewSecret()
		return func(reply *v1.Gate) { reply.Webhook.Secret = g.Secrets.Secret }
	}
	return s
}

func (s *gateService) CreateGate(ctx context.Context, req *v1.CreateGateRequest) (*v1.Gate, error) {
	return s.create(ctx, req.GetGateId(), req.GetGate())
}

func (s *gateService) GetGate(ctx context.Context, req *v1.GetGateRequest) (*v1.Gate, error) {
	return s.get(ctx, req.GetName())
}

func (s *gateService) ListGates(ctx context.Context, req *v1.ListGatesRequest) (*v1.ListGatesResponse, error) {
	gates, next, err := s.list(ctx, req)
	return &v1.ListGatesResponse{Gates: gates, NextPageToken: next}, err
}

func (s *gateService) UpdateGate(ctx context.Context, req *v1.UpdateGateRequest) (*v1.Gate, error) {
	return s.update(ctx, req.GetGate(), req.GetUpdateMask())
}

func (s *gateService) DeleteGate(ctx context.Context, req *v1.DeleteGateRequest) (*emptypb.Empty, error) {
	return s.delete(ctx, req.GetName(), req.GetEtag())
}

func gateUsers(ctx context.Context, w *store.Writer, g *maintenance.Gate) ([]string, error) {
	rules, err := w.PinRules(ctx)
	if err != nil {
		return nil, err
	}
	use := map[string]any{"gates": []string{g.ID}}
	ids, err := w.Windows.With(ctx, use, map[string]any{"waves": []any{use}})
	if err != nil {
		return nil, err
	}
	users, err := schedulesUsing(ctx, w, func(spec *maintenance.WindowSpec) bool {
		return slices.Contains(spec.AllGates(), g.ID)
	})
	users = slices.Concat(users, windowNames(ids), channelsWithGate(rules, g.ID))
	for _, policy := range rules.Policies {
		if slices.Contains(policy.Gates, g.ID) {
			users = append(users, maintenance.NameOf(policy))
		}
	}
	return users, err
}
