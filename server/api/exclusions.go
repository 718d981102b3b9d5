package api

import (
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/emptypb"
	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/internal/recurrence"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

type exclusionService struct {
	v1.UnimplementedExclusionServiceServer
	store      *store.Store
	forecaster *forecaster.Forecaster
	booker     *booking.Booker
}

// methods serves one call, whose answer carries the warnings that its check found, after those given.
func (s *exclusionService) methods(
	ctx context.Context, known ...string,
) *definitions[maintenance.Exclusion, *maintenance.Exclusion, *v1.Exclusion] {
	guard := &scopeGuard{principal: auth.PrincipalOf(ctx)}
	var warnings []string
	return &definitions[maintenance.Exclusion, *maintenance.Exclusion, *v1.Exclusion]{
		store: s.store, noun: "exclusion", harm: &harm[*v1.Exclusion]{
			forecaster: s.forecaster, warn: func(m *v1.Exclusion, windows, more []string) {
				m.UnfitWindows, m.Warnings = windows, append(m.Warnings, more...)
			},
		},
		toProto: func(e *maintenance.Exclusion) *v1.Exclusion {
			m := definitionToProto[*v1.Exclusion](e)
			m.Warnings, m.NextTimes = warnings, nextPeriods(e)
			return m
		},
		fromProto: func(sent *v1.Exclusion, stored *maintenance.Exclusion) (*maintenance.Exclusion, error) {
			guard.before = stored.Scope
			e := valueOf[maintenance.Exclusion](sent)
			e.Normalize(store.Now())
			return e, e.Check()
		},
		check: func(rules *maintenance.Rules, e *maintenance.Exclusion) error {
			warnings = slices.Concat(known, e.Warnings(store.Now()), rules.ScopeWarnings(&e.Scope, store.Now()))
			return guard.check(rules, &e.Scope)
		},
		usedBy: func(ctx context.Context, w *store.Writer, e *maintenance.Exclusion) ([]string, error) {
			return nil, guard.checkDeletion(ctx, w, &e.Scope)
		},
	}
}

func nextPeriods(e *maintenance.Exclusion) (starts []*timestamppb.Timestamp) {
	if e.RRule == "" {
		return nil
	}
	now := store.Now()
	for period := range e.Periods(recurrence.Interval{Start: now, End: now.AddDate(100, 0, 0)}) {
		if starts = append(starts, timeToProto(period.Start)); len(starts) == shownOccurrences {
			break
		}
	}
	return starts
}

func (s *exclusionService) CreateExclusion(ctx context.Context, req *v1.CreateExclusionRequest) (*v1.Exclusion, error) {
	unmatched, err := s.selectorWarnings(ctx, req.GetExclusion())
	if err != nil {
		return nil, err
	}
	return s.methods(ctx, unmatched...).create(ctx, req.GetExclusionId(), req.GetExclusion())
}

func (s *exclusionService) GetExclusion(ctx context.Context, req *v1.GetExclusionRequest) (*v1.Exclusion, error) {
	return s.methods(ctx).get(ctx, req.GetName())
}

func (s *exclusionService) ListExclusions(
	ctx context.Context, req *v1.ListExclusionsRequest,
) (*v1.ListExclusionsResponse, error) {
	exclusions, next, err := s.methods(ctx).list(ctx, req)
	return &v1.ListExclusionsResponse{Exclusions: exclusions, NextPageToken: next}, err
}

func (s *exclusionService) UpdateExclusion(ctx context.Context, req *v1.UpdateExclusionRequest) (*v1.Exclusion, error) {
	var unmatched []string
	// The update itself says what is wrong with the name or the mask.
	merged, err := s.methods(ctx).get(ctx, req.GetExclusion().GetName())
	if err == nil && applyMask(merged, req.GetExclusion(), req.GetUpdateMask()) == nil {
		if unmatched, err = s.selectorWarnings(ctx, merged); err != nil {
			return nil, err
		}
	}
	return s.methods(ctx, unmatched...).update(ctx, req.GetExclusion(), req.GetUpdateMask())
}

// selectorWarnings asks the clusters, and so comes before the transaction.
func (s *exclusionService) selectorWarnings(ctx context.Context, e *v1.Exclusion) ([]string, error) {
	return s.booker.SelectorWarnings(ctx, maintenance.Scope{
		Clusters: maintenance.IDsIn("clusters", e.GetClusters()), ClusterSelector: e.GetClusterSelector(),
		NodeSelector: e.GetNodeSelector(),
	}, auth.PrincipalOf(ctx).MayCover)
}

func (s *exclusionService) DeleteExclusion(
	ctx context.Context, req *v1.DeleteExclusionRequest,
) (*emptypb.Empty, error) {
	return s.methods(ctx).delete(ctx, req.GetName(), req.GetEtag())
}
