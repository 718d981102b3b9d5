package api

import (
	"cmp"
	"context"
	"maps"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/kube"
	"github.com/drydock-k8s/drydock/internal/kubeconfig"
	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/fleet"
	"github.com/drydock-k8s/drydock/store"
)

type clusterService struct {
	v1.UnimplementedClusterServiceServer
	store  *store.Store
	limits kube.Limits
}

func (s *clusterService) CreateCluster(ctx context.Context, req *v1.CreateClusterRequest) (*v1.Cluster, error) {
	sent := req.GetCluster()
	cluster := valueOf[maintenance.Cluster](sent)
	cluster.NodeSettings = nodeSettingsFromProto(sent.GetNodeSettings())
	cluster.ID = maintenance.IDIn("clusters", req.GetClusterId())
	cluster.Channel = maintenance.IDIn("channels", sent.GetChannel())
	cluster.Provider = providerFromProto(sent.GetProvider())
	err := maintenance.FirstError(maintenance.CheckID("clusterId", cluster.ID), cluster.Check(),
		mayChangeProvider(ctx, maintenance.Provider{}, cluster.Provider))
	if err != nil {
		return nil, err
	}
	var probed *maintenance.ClusterStatus
	if cluster.Kubeconfig, probed, err = s.upload(ctx, sent.GetKubeconfig()); err != nil {
		return nil, err
	}
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Cluster, error) {
		if err := checkNodeSettings(ctx, w, &maintenance.NodeSettings{}, &cluster.NodeSettings); err != nil {
			return nil, err
		}
		if err := checkSubscription(ctx, w, "", cluster); err != nil {
			return nil, err
		}
		err := fleet.Add(ctx, w, cluster, *probed)
		return clusterToProto(cluster), err
	})
}

func (s *clusterService) GetCluster(ctx context.Context, req *v1.GetClusterRequest) (*v1.Cluster, error) {
	id, err := idOf("clusters", req.GetName())
	if err != nil {
		return nil, err
	}
	cluster, err := s.store.Clusters.Get(ctx, id)
	if err != nil {
		return nil, err
	}
	return clusterToProto(cluster), nil
}

func (s *clusterService) ListClusters(
	ctx context.Context, req *v1.ListClustersRequest,
) (*v1.ListClustersResponse, error) {
	page, err := s.store.Clusters.List(ctx, queryOf(req))
	return &v1.ListClustersResponse{Clusters: each(page.Items, clusterToProto), NextPageToken: page.Next}, err
}

func (s *clusterService) UpdateCluster(ctx context.Context, req *v1.UpdateClusterRequest) (*v1.Cluster, error) {
	sent, masked := req.GetCluster(), &v1.Cluster{}
	if err := applyMask(masked, sent, req.GetUpdateMask()); err != nil {
		return nil, err
	}
	// A read shows no kubeconfig, so an empty one keeps what is stored.
	var uploaded string
	var probed *maintenance.ClusterStatus
	if masked.GetKubeconfig() != "" {
		var err error
		if uploaded, probed, err = s.upload(ctx, masked.GetKubeconfig()); err != nil {
			return nil, err
		}
	}
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Cluster, error) {
		stored, err := lockCluster(ctx, w, sent.GetName(), sent.GetEtag())
		if err != nil {
			return nil, err
		}
		merged := clusterToProto(stored)
		if err := applyMask(merged, sent, req.GetUpdateMask()); err != nil {
			return nil, err
		}
		fresh := *stored
		fresh.Labels, fresh.Paused = merged.GetLabels(), merged.GetPaused()
		fresh.Channel = maintenance.IDIn("channels", merged.GetChannel())
		fresh.NodeSettings = nodeSettingsFromProto(merged.GetNodeSettings())
		fresh.Provider = providerFromProto(merged.GetProvider())
		if err := mayChangeProvider(ctx, stored.Provider, fresh.Provider); err != nil {
			return nil, err
		}
		// Labels decide whose a cluster is and which policies bind it, and a kubeconfig which cluster it is.
		// A silence's labels can reach the alerts of other clusters.
		if uploaded != "" || !maps.Equal(fresh.Labels, stored.Labels) ||
			!fresh.NodeSettings.Silence.Equal(stored.NodeSettings.Silence) {
			const what = "changing labels, a kubeconfig or nodeSettings.silence"
			if err := auth.PrincipalOf(ctx).RequireFleet(what); err != nil {
				return nil, err
			}
		}
		name := merged.GetDisplayName()
		switch {
		case !stored.FromFile:
			fresh.DisplayName, fresh.Kubeconfig = name, cmp.Or(uploaded, stored.Kubeconfig)
		case uploaded != "" || name != "" && name != stored.DisplayName:
			return nil, maintenance.Refuse(maintenance.WrongState, "FROM_FILE",
				"%s has its kubeconfig and displayName from the server's --kubeconfig; change that file", stored.Name())
		}
		if err := maintenance.FirstError(
			fresh.Check(), checkSubscription(ctx, w, stored.Channel, &fresh),
			checkNodeSettings(ctx, w, &stored.NodeSettings, &fresh.NodeSettings),
		); err != nil {
			return nil, err
		}
		err = fleet.Change(ctx, w, stored, &fresh, probed)
		return clusterToProto(&fresh), err
	})
}

func (s *clusterService) DeleteCluster(ctx context.Context, req *v1.DeleteClusterRequest) (*emptypb.Empty, error) {
	return commit(ctx, s.store, func(w *store.Writer) (*emptypb.Empty, error) {
		cluster, err := lockCluster(ctx, w, req.GetName(), req.GetEtag())
		if err != nil {
			return nil, err
		}
		return &emptypb.Empty{}, fleet.Delete(ctx, w, cluster)
	})
}

func (s *clusterService) AbandonCluster(ctx context.Context, req *v1.AbandonClusterRequest) (*v1.Cluster, error) {
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Cluster, error) {
		cluster, err := lockCluster(ctx, w, req.GetName(), req.GetEtag())
		if err != nil {
			return nil, err
		}
		return clusterToProto(cluster), w.Clusters.Abandon(ctx, cluster)
	})
}

// upload checks and probes a kubeconfig from a caller.
func (s *clusterService) upload(ctx context.Context, text string) (string, *maintenance.ClusterStatus, error) {
	single, err := kubeconfig.Upload(text)
	if err != nil {
		return "", nil, err
	}
	status, err := fleet.Probe(ctx, single, s.limits)
	if err != nil {
		return "", nil, maintenance.WrongField("kubeconfig", "cannot be used: "+maintenance.Shorten(err.Error(), 300))
	}
	return single, &status, nil
}

func providerFromProto(m *v1.Provider) maintenance.Provider {
	provider := *valueOf[maintenance.Provider](m)
	if settings := provider.ClusterAPI; settings != nil {
		settings.ManagementCluster = maintenance.IDIn("clusters", settings.ManagementCluster)
	}
	return provider
}

// mayChangeProvider keeps a team's admin from borrowing the credentials of another cluster.
func mayChangeProvider(ctx context.Context, before, after maintenance.Provider) error {
	if before.Management() == after.Management() {
		return nil
	}
	return auth.PrincipalOf(ctx).RequireFleet("changing provider.clusterApi.managementCluster")
}

func lockCluster(ctx context.Context, w *store.Writer, name, etag string) (*maintenance.Cluster, error) {
	id, err := idOf("clusters", name)
	if err != nil {
		return nil, err
	}
	cluster, err := w.Clusters.Lock(ctx, id)
	if err != nil {
		return nil, err
	}
	return cluster, cluster.CheckEtag(etag)
}

func clusterToProto(c *maintenance.Cluster) *v1.Cluster {
	m := messageOf[*v1.Cluster](c, c.Status)
	m.Name, m.Etag, m.NodeSettings = c.Name(), c.Etag(), cmp.Or(m.GetNodeSettings(), &v1.NodeSettings{})
	m.CreateTime, m.UpdateTime = timeToProto(c.CreateTime), timeToProto(c.UpdateTime)
	m.StatusMessage, m.StatusTime = c.Status.Summary(), timeToProto(c.Status.ChangeTime)
	m.MissingOptionalPermissions = each(c.Status.MissingOptional, func(p maintenance.Permission) string {
		return string(p)
	})
	return m
}
