package api

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/forecaster"
	"github.com/drydock-k8s/drydock/store"
	"github.com/drydock-k8s/drydock/store/listing"
)

type workloadService struct {
	v1.UnimplementedWorkloadServiceServer
	store      *store.Store
	forecaster *forecaster.Forecaster
}

func (s *workloadService) ListWorkloads(
	ctx context.Context, req *v1.ListWorkloadsRequest,
) (*v1.ListWorkloadsResponse, error) {
	cluster, err := s.clusterOrAll(ctx, req.GetParent())
	if err != nil {
		return nil, err
	}
	page, err := s.store.Workloads.List(ctx, cluster, queryOf(req))
	forecasts := forecastsIf(ctx, s.forecaster, slices.ContainsFunc(page.Items, func(w *maintenance.Workload) bool {
		return len(w.Moves) > 0 && !w.Moves[0].Over()
	}))
	workloads := each(page.Items, func(w *maintenance.Workload) *v1.Workload { return workloadToProto(w, forecasts) })
	return &v1.ListWorkloadsResponse{Workloads: workloads, NextPageToken: page.Next}, err
}

func (s *workloadService) ListNamespaces(
	ctx context.Context, req *v1.ListNamespacesRequest,
) (*v1.ListNamespacesResponse, error) {
	cluster, err := s.clusterOrAll(ctx, req.GetParent())
	if err != nil {
		return nil, err
	}
	all, err := s.store.Workloads.Namespaces(ctx, cluster)
	if err != nil {
		return nil, err
	}
	key := func(n *maintenance.Namespace) string {
		return fmt.Sprintf("%019d %s", math.MaxInt64-n.Delay, n.Namespace)
	}
	slices.SortFunc(all, func(a, b maintenance.Namespace) int { return strings.Compare(key(&a), key(&b)) })
	query := listing.Query{PageSize: int(req.GetPageSize()), PageToken: req.GetPageToken()}
	page, err := listing.PageOf(s.store.Keys, "namespaces of "+cluster, all, key, query)
	namespaces := each(page.Items, func(n maintenance.Namespace) *v1.Namespace { return messageOf[*v1.Namespace](n) })
	return &v1.ListNamespacesResponse{Namespaces: namespaces, NextPageToken: page.Next}, err
}

// clusterOrAll is "" for all.
func (s *workloadService) clusterOrAll(ctx context.Context, parent string) (string, error) {
	if maintenance.IDIn("clusters", parent) == "-" {
		return "", nil
	}
	cluster, err := parentCluster(ctx, parent)
	if err == nil {
		_, _, err = s.store.Nodes.Survey(ctx, cluster)
	}
	return cluster, err
}

func workloadToProto(w *maintenance.Workload, forecasts forecaster.Forecasts) *v1.Workload {
	m := messageOf[*v1.Workload](w)
	m.Name, m.Cluster = w.Name(), w.Cluster
	for i, shown := range m.GetMoves() {
		move := &w.Moves[i]
		expected, unfit := move.Expected(w.Cluster, forecasts)
		if shown.Forecast, shown.UnfitNodes = forecastToProto(expected), count(unfit); !move.DelaySince.IsZero() {
			shown.Delay = durationToProto(move.Delay + time.Since(move.DelaySince).Round(time.Second))
		}
	}
	return m
}
