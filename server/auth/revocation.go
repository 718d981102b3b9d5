package auth

import (
	"context"
	"errors"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/store"
)

const recheckPeriod = time.Second

var errExpired = unauthenticated("TOKEN_EXPIRED", "the token has expired")

// tokenWatch checks each named token that has streams open, once for all of them.
type tokenWatch struct {
	mu       sync.Mutex
	bySecret map[string]*watchedToken
}

type watchedToken struct {
	streams int
	valid   context.Context //nolint:containedctx // Its end is the news that the streams wait for.
	end     context.CancelCauseFunc
}

// WhileValid returns a context that ends when the principal's credential does, with the reason as its cause.
func (a *Authenticator) WhileValid(ctx context.Context, p Principal) (context.Context, func()) {
	ctx, end := context.WithCancelCause(ctx)
	stops := []func() bool{}
	if !p.Expiry.IsZero() {
		stops = append(stops, time.AfterFunc(time.Until(p.Expiry), func() { end(errExpired) }).Stop)
	}
	if p.login != "" {
		go a.followLogin(ctx, p, end)
	}
	if p.secret != "" {
		valid, leave := a.watchToken(ctx, p.secret)
		stops = append(stops, leave, context.AfterFunc(valid, func() { end(context.Cause(valid)) }))
	}
	return ctx, func() {
		end(nil)
		for _, stop := range stops {
			stop()
		}
	}
}

func (a *Authenticator) watchToken(ctx context.Context, secret string) (valid context.Context, leave func() bool) {
	w := a.watch
	w.mu.Lock()
	defer w.mu.Unlock()
	token := w.bySecret[secret]
	if token == nil {
		token = &watchedToken{}
		token.valid, token.end = context.WithCancelCause(context.WithoutCancel(ctx))
		w.bySecret[secret] = token
		go a.recheck(token.valid, secret, token.end)
	}
	token.streams++
	return token.valid, func() bool {
		w.mu.Lock()
		defer w.mu.Unlock()
		if token.streams--; token.streams == 0 {
			token.end(nil)
			delete(w.bySecret, secret)
		}
		return true
	}
}

// recheck leaves streams open while the database is away, since no event reaches them then.
func (a *Authenticator) recheck(ctx context.Context, secret string, end context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(recheckPeriod):
		}
		bounded, cancel := context.WithTimeout(ctx, lookupTimeout)
		_, err := a.namedToken(bounded, secret)
		cancel()
		if status.Code(err) == codes.Unauthenticated {
			end(err)
		}
	}
}

// CheckUnrevoked is for a call that leaves something to act in the caller's name. It waits for a
// revocation that is under way, which would not have seen that.
func (p Principal) CheckUnrevoked(ctx context.Context, w *store.Writer) error {
	id, named := maintenance.TokenOf(p.Name)
	if !named {
		return nil
	}
	token, err := store.LockDefinition[maintenance.Token](ctx, w, id)
	if _, gone := errors.AsType[*maintenance.Error](err); gone || err == nil && !token.CreateTime.Equal(p.since) {
		return errInvalidToken
	}
	return err
}
