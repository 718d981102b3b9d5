package auth

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"google.golang.org/grpc/codes"

	"github.com/drydock-k8s/drydock/internal/maintenance"
	"github.com/drydock-k8s/drydock/server/apierror"
	"github.com/drydock-k8s/drydock/server/identity"
)

// OIDC lets in the users of an identity provider. Without an issuer it is off.
type OIDC struct {
	identity.Config
	Grants []Grant
}

// Grant gives a role to the members of a group.
type Grant struct {
	Group           string
	Role            Role
	ClusterSelector string
}

// A group may contain "=" itself, as an LDAP name does.
var grantPattern = regexp.MustCompile(`^(.+?)=(?i:(agent|viewer|requester|operator|admin))(?::(.+))?$`)

// ParseGrant reads GROUP=ROLE or GROUP=ROLE:SELECTOR.
func ParseGrant(text string) (Grant, error) {
	parts := grantPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Grant{}, fmt.Errorf("%q is not GROUP=ROLE with agent, viewer, requester, operator or admin; "+
			"for example sre=operator or shop=requester:team=shop", text)
	}
	grant := Grant{Group: parts[1], Role: RoleNamed(parts[2]), ClusterSelector: parts[3]}
	return grant, maintenance.CheckSelector("selector", parts[3])
}

func (a *Authenticator) oidcUser(ctx context.Context, token string) (Principal, error) {
	user, err := a.provider.Verify(ctx, token)
	if errors.Is(err, identity.ErrUnavailable) {
		a.log.WarnContext(ctx, "an OIDC token was not checked", "error", err)
		return Principal{}, apierror.New(codes.Unavailable, "ISSUER_UNAVAILABLE",
			"the OIDC issuer cannot be reached; try again, or use a named token", "").Err()
	}
	if err != nil {
		return Principal{}, unauthenticated("TOKEN_INVALID",
			"the OIDC token is not valid: "+maintenance.Shorten(err.Error(), 300))
	}
	return a.admit(user)
}

// grant picks one grant whole. Mixing two would give the higher role in the other's clusters.
func (a *Authenticator) grant(user identity.User) (Principal, error) {
	p := Principal{Name: "oidc:" + maintenance.Shorten(user.Name, 300), Expiry: user.Expiry}
	for _, g := range a.grants {
		if slices.Contains(user.Groups, g.Group) && (g.Role > p.Role || g.Role == p.Role && g.ClusterSelector == "") {
			p.Role, p.ClusterSelector = g.Role, g.ClusterSelector
		}
	}
	if p.Role == Anyone {
		return p, maintenance.Refuse(maintenance.Forbidden, "NO_ROLE",
			"%s is in no group that --oidc-role gives a role", p.Name)
	}
	return p, nil
}
