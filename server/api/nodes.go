package api

import (
	"context"
	"strings"
	"time"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/scheduler/planner/advice"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
	"github.com/drydock-k8s/drydock/store/listing"
)

const (
	firstSurveyWait = 10 * time.Second
	firstSurveyPoll = 50 * time.Millisecond
)

type nodeService struct {
	v1.UnimplementedNodeServiceServer
	store  *store.Store
	booker *booking.Booker
}

func (s *nodeService) GetNode(ctx context.Context, req *v1.GetNodeRequest) (*v1.Node, error) {
	node, err := s.node(ctx, req.GetName())
	if err != nil {
		return nil, err
	}
	return nodeToProto(node), nil
}

func (s *nodeService) ListNodes(ctx context.Context, req *v1.ListNodesRequest) (*v1.ListNodesResponse, error) {
	if maintenance.IDIn("clusters", req.GetParent()) == "-" {
		page, err := s.store.Nodes.ListAll(ctx, queryOf(req))
		if err != nil {
			return nil, err
		}
		stale, err := s.store.Nodes.Unwatched(ctx)
		return &v1.ListNodesResponse{
			Nodes: each(page.Items, nodeToProto), NextPageToken: page.Next, StaleClusters: stale,
		}, err
	}
	cluster, err := parentCluster(ctx, req.GetParent())
	if err != nil {
		return nil, err
	}
	stale, err := s.awaitSurvey(ctx, cluster)
	if err != nil {
		return nil, err
	}
	page, err := s.store.Nodes.List(ctx, cluster, queryOf(req))
	return &v1.ListNodesResponse{Nodes: each(page.Items, nodeToProto), NextPageToken: page.Next, Stale: stale}, err
}

func (s *nodeService) ListRecommendations(
	ctx context.Context, req *v1.ListRecommendationsRequest,
) (*v1.ListRecommendationsResponse, error) {
	cluster, err := parentCluster(ctx, req.GetParent())
	if err != nil {
		return nil, err
	}
	namespaces, err := auth.PrincipalOf(ctx).Among("namespace", strings.Fields(req.GetNamespace()))
	if err != nil {
		return nil, err
	}
	all, err := s.booker.Recommend(ctx, cluster)
	if err != nil {
		return nil, err
	}
	all = advice.About(all, namespaces)
	query := listing.Query{PageSize: int(req.GetPageSize()), PageToken: req.GetPageToken()}
	page, err := listing.PageOf(s.store.Keys, "recommendations of "+cluster, all, advice.Key, query)
	return &v1.ListRecommendationsResponse{
		Recommendations: each(page.Items, recommendationToProto), NextPageToken: page.Next, TotalSize: count(len(all)),
	}, err
}

func (s *nodeService) node(ctx context.Context, name string) (*maintenance.NodeStatus, error) {
	cluster, node, _ := strings.Cut(maintenance.IDIn("clusters", name), "/nodes/")
	if cluster == "" || node == "" {
		return nil, maintenance.InvalidField("name", name, "is not the name of a node", "clusters/east/nodes/node-01")
	}
	if err := checkInReach(ctx, cluster); err != nil {
		return nil, err
	}
	if _, err := s.awaitSurvey(ctx, cluster); err != nil {
		return nil, err
	}
	return s.store.Nodes.Get(ctx, cluster, node)
}

// awaitSurvey keeps a cluster that has just been added from seeming to have no nodes.
func (s *nodeService) awaitSurvey(ctx context.Context, cluster string) (stale bool, err error) {
	for limit := time.Now().Add(firstSurveyWait); ; {
		surveyed, stale, err := s.store.Nodes.Survey(ctx, cluster)
		if surveyed || err != nil || time.Now().After(limit) {
			return stale, err
		}
		select {
		case <-ctx.Done():
			return true, ctx.Err()
		case <-time.After(firstSurveyPoll):
		}
	}
}

func parentCluster(ctx context.Context, parent string) (string, error) {
	if id := maintenance.IDIn("clusters", parent); id != "" {
		return id, checkInReach(ctx, id)
	}
	return "", maintenance.InvalidField("parent", parent, "is required", "clusters/east")
}

func nodeToProto(n *maintenance.NodeStatus) *v1.Node {
	m := messageOf[*v1.Node](n)
	m.Name, m.Cluster, m.Node, m.Since = n.Name(), n.Cluster, n.Node, timeToProto(n.Since)
	m.LastMaintenanceTime = timeToProto(n.MaintainTime)
	return m
}

func recommendationToProto(r maintenance.Recommendation) *v1.Recommendation {
	return &v1.Recommendation{
		Reason: string(r.Reason), Severity: enumToProto[v1.Recommendation_Severity](r.Severity),
		Subject: r.Subject, Message: r.Message, Fix: r.Fix,
	}
}

func checkInReach(ctx context.Context, cluster string) error {
	if store.ReachOf(ctx).Has(cluster) {
		return nil
	}
	return maintenance.Missing("clusters/" + cluster)
}
