package api

import (
	"context"

	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/scheduler/booking"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/store"
)

func (s *tokenService) RevokeToken(ctx context.Context, req *v1.RevokeTokenRequest) (*v1.Revocation, error) {
	return commit(ctx, s.store, func(w *store.Writer) (*v1.Revocation, error) { return s.revoke(ctx, w, req) })
}

func (s *tokenService) DeleteToken(ctx context.Context, req *v1.DeleteTokenRequest) (*emptypb.Empty, error) {
	return commit(ctx, s.store, func(w *store.Writer) (*emptypb.Empty, error) {
		_, err := s.revoke(ctx, w, req)
		return &emptypb.Empty{}, err
	})
}

func (s *tokenService) revoke(ctx context.Context, w *store.Writer, req resource) (*v1.Revocation, error) {
	token, err := s.lock(ctx, w, req.GetName(), req.GetEtag())
	if token != nil && !auth.PrincipalOf(ctx).Contains(token.ClusterSelector) {
		err = maintenance.Missing(maintenance.NameOf(token))
	}
	if err != nil {
		return nil, err
	}
	tokens, err := store.AllDefinitions[maintenance.Token](ctx, w)
	if err != nil {
		return nil, err
	}
	left, detail := &v1.Revocation{RemainingTokens: descendants(token, tokens)}, ""
	if len(left.GetRemainingTokens()) > 0 {
		detail = "; of its making, these still work: " + maintenance.Some(left.GetRemainingTokens())
	}
	w.Record(s.event(token, "revoked", detail))

	// Labels may have moved the token's schedules out of the caller's reach, and they must stop all the same.
	ctx = store.WithReach(ctx, nil)
	if left.DeletedFeeds, err = deleteFeedsOf(ctx, w, token.Actor()); err != nil {
		return nil, err
	}
	if left.PausedSchedules, err = pauseSchedulesOf(ctx, w, token.Actor()); err != nil {
		return nil, err
	}
	// A later token with this ID could otherwise replay the answers, secrets and all.
	if err := w.ForgetRequestsOf(ctx, token.Actor()); err != nil {
		return nil, err
	}
	return left, w.Definitions.Delete(ctx, token)
}

// descendants names the tokens that one has made, and those that they have made.
func descendants(maker *maintenance.Token, all []*maintenance.Token) (names []string) {
	for _, token := range all {
		if token.Creator == maker.Actor() && token.CreateTime.After(maker.CreateTime) {
			names = append(append(names, maintenance.NameOf(token)), descendants(token, all)...)
		}
	}
	return names
}

func deleteFeedsOf(ctx context.Context, w *store.Writer, actor string) (names []string, err error) {
	feeds, err := store.AllDefinitions[maintenance.Feed](ctx, w)
	if err != nil {
		return nil, err
	}
	for _, feed := range feeds {
		if feed.Creator != actor {
			continue
		}
		name := maintenance.NameOf(feed)
		w.Record(maintenance.Event{Type: "feed.deleted", Subject: name, Message: "The feed ended with " + actor + "."})
		if err := w.Definitions.Delete(ctx, feed); err != nil {
			return nil, err
		}
		names = append(names, name)
	}
	return names, nil
}

func pauseSchedulesOf(ctx context.Context, w *store.Writer, actor string) (names []string, err error) {
	schedules, err := w.Schedules.All(ctx)
	if err != nil {
		return nil, err
	}
	for _, schedule := range schedules {
		if !schedule.LoseAuthor(actor) {
			continue
		}
		w.Record(schedule.Event("paused", schedule.Orphaned()))
		if _, err := booking.ReviseSeries(ctx, w, schedule.ID, schedule); err != nil {
			return nil, err
		}
		if err := w.Definitions.Update(ctx, schedule); err != nil {
			return nil, err
		}
		names = append(names, maintenance.NameOf(schedule))
	}
	return names, nil
}
