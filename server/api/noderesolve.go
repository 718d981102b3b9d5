package api

import (
	"context"
	"slices"
	"strings"

	"github.com/drydock-k8s/drydock/internal/hostlist"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/restinput"
)

const (
	maxHostListBytes = 1 << 20
	// maxHostProblems keeps the answer to a file that is no host list small.
	maxHostProblems = restinput.MaxListItems
)

// ResolveNodes goes by the stored nodes, so that a cluster which does not answer holds up no list. Booking then asks
// the clusters themselves.
func (s *nodeService) ResolveNodes(ctx context.Context, req *v1.ResolveNodesRequest) (*v1.ResolveNodesResponse, error) {
	if len(req.GetHosts()) > maxHostListBytes {
		return nil, maintenance.WrongField("hosts", "is over the limit of 1 MiB")
	}
	rules, err := s.store.Rules(ctx)
	if err != nil {
		return nil, err
	}
	clusters, err := s.searched(ctx, rules, req)
	if err != nil {
		return nil, err
	}
	fleet, stale, err := s.fleetOf(ctx, rules, clusters)
	if err != nil {
		return nil, err
	}
	found, err := fleet.Resolve(req.GetHosts())
	if err != nil {
		return nil, maintenance.BadField("hosts", err)
	}
	if len(found.Nodes)+len(found.Problems) == 0 {
		return nil, maintenance.WrongField("hosts", "names no host, and an empty list never means every node")
	}
	if len(stale) > 0 && fleet.Unseen == "" {
		found.Warnings = append(found.Warnings,
			"Only the last known nodes of "+maintenance.Some(stale)+" were searched, for want of a connection.")
	}
	found.Problems = found.Problems[:min(len(found.Problems), maxHostProblems)]
	return messageOf[*v1.ResolveNodesResponse](found), nil
}

// searched is the caller's clusters, or those of them that the request picks.
func (s *nodeService) searched(
	ctx context.Context, rules *maintenance.Rules, req *v1.ResolveNodesRequest,
) ([]string, error) {
	own, err := auth.PrincipalOf(ctx).Clusters(ctx, s.store)
	scope := maintenance.Scope{
		Clusters: maintenance.IDsIn("clusters", req.GetClusters()), ClusterSelector: req.GetClusterSelector(),
	}
	if err != nil || len(scope.Clusters) == 0 && scope.ClusterSelector == "" {
		return own, err
	}
	for i, id := range scope.Clusters {
		if !slices.Contains(own, id) {
			return nil, maintenance.Unknown(maintenance.Item("clusters", i), "cluster", id, own)
		}
	}
	return slices.DeleteFunc(rules.Covered(&scope), func(id string) bool { return !slices.Contains(own, id) }),
		scope.Check()
}

func (s *nodeService) fleetOf(
	ctx context.Context, rules *maintenance.Rules, clusters []string,
) (fleet *hostlist.Fleet, stale []string, err error) {
	if stale, err = s.store.Nodes.Unwatched(ctx); err != nil {
		return nil, nil, err
	}
	stale = slices.DeleteFunc(stale, func(id string) bool { return !slices.Contains(clusters, id) })
	called := map[string][]string{}
	fleet = &hostlist.Fleet{Cluster: func(name string) []string {
		if _, known := called[name]; !known {
			called[name] = rules.ClusterCalled(strings.TrimSpace(name), clusters)
		}
		return called[name]
	}}
	if len(clusters) == 1 && len(stale) == 1 {
		fleet.Unseen = stale[0]
	}
	nodes, err := s.store.Nodes.Addresses(ctx, clusters)
	for _, node := range nodes {
		fleet.Add(node)
	}
	return fleet, stale, err
}
