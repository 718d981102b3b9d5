package api

import (
	"context"
	"slices"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

type channelService struct {
	v1.UnimplementedChannelServiceServer
	definitions[maintenance.Channel, *maintenance.Channel, *v1.Channel]
}

func newChannelService(db *store.Store) *channelService {
	s := &channelService{}
	s.store, s.noun, s.toProto, s.fromProto = db, "channel", channelToProto, channelFromProto
	s.check, s.usedBy = (*maintenance.Rules).CheckChannel, channelUsers
	return s
}

func (s *channelService) CreateChannel(ctx context.Context, req *v1.CreateChannelRequest) (*v1.Channel, error) {
	return s.create(ctx, req.GetChannelId(), req.GetChannel())
}

func (s *channelService) GetChannel(ctx context.Context, req *v1.GetChannelRequest) (*v1.Channel, error) {
	return s.get(ctx, req.GetName())
}

func (s *channelService) ListChannels(
	ctx context.Context, req *v1.ListChannelsRequest,
) (*v1.ListChannelsResponse, error) {
	channels, next, err := s.list(ctx, req)
	return &v1.ListChannelsResponse{Channels: channels, NextPageToken: next}, err
}

func (s *channelService) UpdateChannel(ctx context.Context, req *v1.UpdateChannelRequest) (*v1.Channel, error) {
	return s.update(ctx, req.GetChannel(), req.GetUpdateMask())
}

func (s *channelService) DeleteChannel(ctx context.Context, req *v1.DeleteChannelRequest) (*emptypb.Empty, error) {
	return s.delete(ctx, req.GetName(), req.GetEtag())
}

func channelUsers(ctx context.Context, w *store.Writer, c *maintenance.Channel) ([]string, error) {
	rules, err := w.PinRules(ctx)
	if err != nil {
		return nil, err
	}
	releases, err := releasesWith(ctx, w, maintenance.UnfinishedReleases, func(r *maintenance.Release) bool {
		return r.Channel == c.ID
	})
	return append(rules.ChannelUsers(c.ID), releases...), err
}

func channelsWithGate(rules *maintenance.Rules, gate string) (names []string) {
	for _, channel := range rules.Channels {
		if slices.Contains(channel.AllGates(), gate) {
			names = append(names, maintenance.NameOf(channel))
		}
	}
	slices.Sort(names)
	return names
}

// checkSubscription refuses a cluster whose channel does not exist. A subscriber can block a release
// or vouch for it, so a change bears on more than its own cluster.
func checkSubscription(ctx context.Context, w *store.Writer, before string, cluster *maintenance.Cluster) error {
	if cluster.Channel == before {
		return nil
	}
	if err := auth.PrincipalOf(ctx).RequireFleet("a cluster's channel"); err != nil {
		return err
	}
	rules, err := w.LockRules(ctx)
	if err != nil {
		return err
	}
	return rules.CheckChannelID("channel", cluster.Channel)
}

func channelFromProto(m *v1.Channel, _ *maintenance.Channel) (*maintenance.Channel, error) {
	c := valueOf[maintenance.Channel](m)
	return c, c.Check()
}

func channelToProto(c *maintenance.Channel) *v1.Channel { return definitionToProto[*v1.Channel](c) }
