package server

import (
	"context"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/calendar"
	"github.com/drydock-k8s/drydock/store"
)

// feedPath is followed by "{feed}/{secret}.ics". Calendar programs can send no header.
const feedPath = "/feeds/"

type feedService struct {
	v1.UnimplementedFeedServiceServer
	*Server
}

func (s *feedService) methods(ctx context.Context) *definitions[maintenance.Feed, *maintenance.Feed, *v1.Feed] {
	principal := principalOf(ctx)
	return &definitions[maintenance.Feed, *maintenance.Feed, *v1.Feed]{
		server: s.Server, noun: "feed", toProto: feedToProto,
		fromProto: func(sent *v1.Feed, _ *maintenance.Feed) (*maintenance.Feed, error) {
			f := &maintenance.Feed{Title: sent.GetTitle(), View: viewFromProto(sent, principal), Creator: principal.Name}
			return f, maintenance.CheckText("title", f.Title, 1000)
		},
		check: func(rules *maintenance.Rules, f *maintenance.Feed) error { return checkView(rules, &f.View) },
		generate: func(f *maintenance.Feed) func(*v1.Feed) {
			secret := strings.ToLower(rand.Text())
			f.SetSecret(secret)
			return func(reply *v1.Feed) { reply.Url = s.externalURL + feedPath + f.ID + "/" + secret + ".ics" }
		},
		usedBy: func(_ context.Context, _ *store.Writer, f *maintenance.Feed) ([]string, error) {
			if principal.made(f.Creator, f.CreateTime) {
				return nil, nil
			}
			const what = "revoking someone else's feed"
			if !principal.contains(f.Within) {
				return nil, principal.requireFleet(what)
			}
			return nil, principal.require(Admin, what)
		},
	}
}

func (s *feedService) CreateFeed(ctx context.Context, req *v1.CreateFeedRequest) (*v1.Feed, error) {
	return s.methods(ctx).create(ctx, req.GetFeedId(), req.GetFeed())
}

func (s *feedService) GetFeed(ctx context.Context, req *v1.GetFeedRequest) (*v1.Feed, error) {
	id, err := idOf("feeds", req.GetName())
	if err != nil {
		return nil, err
	}
	feed, err := store.GetDefinition[maintenance.Feed](ctx, s.store, id)
	if err != nil {
		return nil, err
	}
	if !principalOf(ctx).contains(feed.Within) {
		return nil, maintenance.Missing(maintenance.NameOf(feed))
	}
	return feedToProto(feed), nil
}

func (s *feedService) ListFeeds(ctx context.Context, req *v1.ListFeedsRequest) (*v1.ListFeedsResponse, error) {
	page, err := store.ListDefinitions[maintenance.Feed](ctx, s.store, queryOf(req))
	feeds := slices.DeleteFunc(page.Items, func(feed *maintenance.Feed) bool { return !principalOf(ctx).contains(feed.Within) })
	return &v1.ListFeedsResponse{Feeds: each(feeds, feedToProto), NextPageToken: page.Next}, err
}

func (s *feedService) DeleteFeed(ctx context.Context, req *v1.DeleteFeedRequest) (*emptypb.Empty, error) {
	return s.methods(ctx).delete(ctx, req.GetName(), req.GetEtag())
}

func feedToProto(f *maintenance.Feed) *v1.Feed {
	return &v1.Feed{
		Name: maintenance.NameOf(f), Title: f.Title, Clusters: f.Clusters, ClusterSelector: f.ClusterSelector,
		Kinds: each(f.Kinds, enumToProto[v1.CalendarEntry_Kind, maintenance.EntryKind]), Creator: f.Creator,
		CreateTime: timeToProto(f.CreateTime), UpdateTime: timeToProto(f.UpdateTime), Etag: f.Etag(),
	}
}

// serveFeed ignores the query, to which some calendar programs add a cache buster.
func (s *Server) serveFeed(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		writeRoutingError(w, r, http.StatusMethodNotAllowed)
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), callTimeout)
	defer cancel()
	feed, err := s.feedAt(ctx, r.URL.Path)
	var entries *calendar.Calendar
	if err == nil {
		entries, err = calendar.Read(ctx, s.store, &feed.View, defaultRange(store.Now()), calendar.FeedLimit)
	}
	s.writeICal(w, r, feed.Title, entries, err)
}

// feedAt gives one answer for a wrong secret and for a feed that does not exist.
func (s *Server) feedAt(ctx context.Context, path string) (*maintenance.Feed, error) {
	id, file, _ := strings.Cut(strings.TrimPrefix(path, feedPath), "/")
	if maintenance.ValidID(id) {
		feed, err := store.GetDefinition[maintenance.Feed](ctx, s.store, id)
		if err == nil && feed.Accepts(strings.TrimSuffix(file, ".ics")) {
			if err = s.checkFeedCreator(ctx, feed); err == nil {
				return feed, nil
			}
		}
		if refusal := (*maintenance.Error)(nil); err != nil && !errors.As(err, &refusal) {
			return &maintenance.Feed{}, err
		}
	}
	return &maintenance.Feed{}, newStatus(codes.NotFound, "UNKNOWN_FEED", "this is not the URL of a feed; it may have been revoked", "").Err()
}

// checkFeedCreator ends a feed with the token that made it, however that has ended.
func (s *Server) checkFeedCreator(ctx context.Context, feed *maintenance.Feed) error {
	id, named := maintenance.TokenOf(feed.Creator)
	if !named {
		return nil
	}
	token, err := store.GetDefinition[maintenance.Token](ctx, s.store, id)
	if err == nil && (token.Expired(time.Now()) || token.CreateTime.After(feed.CreateTime)) {
		return maintenance.Missing(maintenance.NameOf(feed))
	}
	return err
}
