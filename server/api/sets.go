package api

import (
	"context"
	"path"
	"slices"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

type setService struct {
	v1.UnimplementedSetServiceServer
	store *store.Store
}

// operatorsDelete are the collections in which an operator may delete anything. A member is deleted with the rights of
// whoever prunes next, so nobody may add one that they could not delete themselves.
var operatorsDelete = []string{"exclusions", "schedules", "windows"}

// methods serves one call.
func (s *setService) methods(ctx context.Context) (*definitions[maintenance.Set, *maintenance.Set, *v1.Set], error) {
	principal := auth.PrincipalOf(ctx)
	return &definitions[maintenance.Set, *maintenance.Set, *v1.Set]{
		store: s.store, noun: "set", confidential: true,
		toProto: func(set *maintenance.Set) *v1.Set { return definitionToProto[*v1.Set](set) },
		fromProto: func(sent *v1.Set, stored *maintenance.Set) (*maintenance.Set, error) {
			set := valueOf[maintenance.Set](sent)
			set.Normalize()
			err := set.Check()
			for _, m := range set.Members {
				if err == nil && !stored.Has(m) && !slices.Contains(operatorsDelete, path.Dir(m.Name)) {
					err = principal.Require(auth.Admin, "adding "+m.Name+" to a set")
				}
			}
			return set, err
		},
	}, principal.RequireFleet("a set")
}

func (s *setService) CreateSet(ctx context.Context, req *v1.CreateSetRequest) (*v1.Set, error) {
	sets, err := s.methods(ctx)
	if err != nil {
		return nil, err
	}
	return sets.create(ctx, req.GetSetId(), req.GetSet())
}

func (s *setService) GetSet(ctx context.Context, req *v1.GetSetRequest) (*v1.Set, error) {
	sets, err := s.methods(ctx)
	if err != nil {
		return nil, err
	}
	return sets.get(ctx, req.GetName())
}

func (s *setService) ListSets(ctx context.Context, req *v1.ListSetsRequest) (*v1.ListSetsResponse, error) {
	sets, err := s.methods(ctx)
	if err != nil {
		return nil, err
	}
	page, next, err := sets.list(ctx, req)
	return &v1.ListSetsResponse{Sets: page, NextPageToken: next}, err
}

func (s *setService) UpdateSet(ctx context.Context, req *v1.UpdateSetRequest) (*v1.Set, error) {
	sets, err := s.methods(ctx)
	if err != nil {
		return nil, err
	}
	return sets.update(ctx, req.GetSet(), req.GetUpdateMask())
}

func (s *setService) DeleteSet(ctx context.Context, req *v1.DeleteSetRequest) (*emptypb.Empty, error) {
	sets, err := s.methods(ctx)
	if err != nil {
		return nil, err
	}
	return sets.delete(ctx, req.GetName(), req.GetEtag())
}
