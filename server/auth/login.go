package auth

import (
	"context"
	"errors"
	"reflect"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/identity"
)

var (
	errLoginEnded = unauthenticated("TOKEN_EXPIRED", "your sign-in has expired or was ended; sign in again")
	errNotRenewed = apierror.New(codes.Unavailable, "ISSUER_UNAVAILABLE",
		"the OIDC issuer has not renewed your sign-in; try again, or use a named token", "").Err()
	errRightsChanged = apierror.New(codes.Unavailable, "RIGHTS_CHANGED",
		"your groups now give you other rights; call again", "").Err()
)

// Logins is nil without OIDC.
func (a *Authenticator) Logins() *identity.Logins { return a.logins }

// loginUser asks the database every time, so that signing out applies at once on every replica.
func (a *Authenticator) loginUser(ctx context.Context, token string) (Principal, error) {
	user, err := a.logins.User(ctx, token)
	switch {
	case errors.Is(err, identity.ErrEnded):
		a.log.InfoContext(ctx, "a login was refused", "error", err)
		return Principal{}, errLoginEnded
	case errors.Is(err, identity.ErrUnavailable):
		a.log.WarnContext(ctx, "a login was not renewed", "error", err)
		return Principal{}, errNotRenewed
	case err != nil:
		return Principal{}, err
	}
	p, err := a.admit(user)
	p.login = token
	return p, err
}

// admit is grant, with the cause where the issuer has listed no groups at all.
func (a *Authenticator) admit(user identity.User) (Principal, error) {
	p, err := a.grant(user)
	if err != nil && user.NoGroups != "" {
		err = maintenance.Refuse(maintenance.Forbidden, "NO_ROLE", "%s has no role: %s", p.Name, user.NoGroups)
	}
	return p, err
}

// followLogin ends a stream once its login no longer gives the rights that it was opened with. Like
// recheck, it leaves streams open while the database is away.
func (a *Authenticator) followLogin(ctx context.Context, p Principal, end context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(recheckPeriod):
		}
		bounded, cancel := context.WithTimeout(ctx, lookupTimeout)
		now, err := a.loginUser(bounded, p.login)
		cancel()
		_, refused := errors.AsType[*maintenance.Error](err)
		switch {
		case refused, status.Code(err) == codes.Unauthenticated, errors.Is(err, errNotRenewed):
			end(err)
		case err == nil && !reflect.DeepEqual(now, p):
			end(errRightsChanged)
		}
	}
}
