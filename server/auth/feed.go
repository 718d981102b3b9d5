package auth

import (
	"context"
	"errors"
	"strings"
	"time"

	"google.golang.org/grpc/codes"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/store"
)

// FeedPath is followed by "{feed}/{secret}.ics". Calendar programs can send no header.
const FeedPath = "/feeds/"

// FeedAt gives one answer for a wrong secret and for a feed that does not exist.
func (a *Authenticator) FeedAt(ctx context.Context, path string) (*maintenance.Feed, error) {
	id, file, _ := strings.Cut(strings.TrimPrefix(path, FeedPath), "/")
	if maintenance.ValidID(id) {
		feed, err := store.GetDefinition[maintenance.Feed](ctx, a.store, id)
		if err == nil && feed.Accepts(strings.TrimSuffix(file, ".ics")) {
			if err = a.checkFeedCreator(ctx, feed); err == nil {
				return feed, nil
			}
		}
		if refusal := (*maintenance.Error)(nil); err != nil && !errors.As(err, &refusal) {
			return &maintenance.Feed{}, err
		}
	}
	return &maintenance.Feed{}, apierror.New(codes.NotFound, "UNKNOWN_FEED",
		"this is not the URL of a feed; it may have been revoked", "").Err()
}

// checkFeedCreator ends a feed with the token that made it, however that has ended.
func (a *Authenticator) checkFeedCreator(ctx context.Context, feed *maintenance.Feed) error {
	id, named := maintenance.TokenOf(feed.Creator)
	if !named {
		return nil
	}
	token, err := store.GetDefinition[maintenance.Token](ctx, a.store, id)
	if err == nil && (token.Expired(time.Now()) || token.CreateTime.After(feed.CreateTime)) {
		return maintenance.Missing(maintenance.NameOf(feed))
	}
	return err
}
