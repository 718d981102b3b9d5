package api

import (
	"context"
	"crypto/rand"
	"strings"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

type feedService struct {
	v1.UnimplementedFeedServiceServer
	store       *store.Store
	externalURL string
}

func (s *feedService) methods(ctx context.Context) *definitions[maintenance.Feed, *maintenance.Feed, *v1.Feed] {
	principal := auth.PrincipalOf(ctx)
	return &definitions[maintenance.Feed, *maintenance.Feed, *v1.Feed]{
		store: s.store, noun: "feed", toProto: feedToProto,
		fromProto: func(sent *v1.Feed, _ *maintenance.Feed) (*maintenance.Feed, error) {
			f := &maintenance.Feed{
				Title: sent.GetTitle(), View: viewFromProto(sent, principal), Creator: principal.Name,
			}
			return f, maintenance.CheckText("title", f.Title, 1000)
		},
		check: func(rules *maintenance.Rules, f *maintenance.Feed) error { return checkView(rules, &f.View) },
		generate: func(f *maintenance.Feed) func(*v1.Feed) {
			secret := strings.ToLower(rand.Text())
			f.SetSecret(secret)
			return func(reply *v1.Feed) { reply.Url = s.externalURL + auth.FeedPath + f.ID + "/" + secret + ".ics" }
		},
		usedBy: func(_ context.Context, _ *store.Writer, f *maintenance.Feed) ([]string, error) {
			if principal.Made(f.Creator, f.CreateTime) {
				return nil, nil
			}
			const what = "revoking someone else's feed"
			if !principal.Contains(f.Within) {
				return nil, principal.RequireFleet(what)
			}
			return nil, principal.Require(auth.Admin, what)
		},
	}
}

func (s *feedService) CreateFeed(ctx context.Context, req *v1.CreateFeedRequest) (*v1.Feed, error) {
	return s.methods(ctx).create(ctx, req.GetFeedId(), req.GetFeed())
}

func (s *feedService) GetFeed(ctx context.Context, req *v1.GetFeedRequest) (*v1.Feed, error) {
	return s.methods(ctx).get(ctx, req.GetName())
}

func (s *feedService) ListFeeds(ctx context.Context, req *v1.ListFeedsRequest) (*v1.ListFeedsResponse, error) {
	feeds, next, err := s.methods(ctx).list(ctx, req)
	return &v1.ListFeedsResponse{Feeds: feeds, NextPageToken: next}, err
}

func (s *feedService) DeleteFeed(ctx context.Context, req *v1.DeleteFeedRequest) (*emptypb.Empty, error) {
	return s.methods(ctx).delete(ctx, req.GetName(), req.GetEtag())
}

func feedToProto(f *maintenance.Feed) *v1.Feed { return definitionToProto[*v1.Feed](f) }
