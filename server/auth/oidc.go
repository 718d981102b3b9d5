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
	Namespaces      []string
}

// A group may contain "=" itself, as an LDAP name does.
var grantPattern = regexp.MustCompile(`^(.+?)=(?i:(agent|viewer|requester|operator|admin))(@[^:]*)?(?::(.+))?$`)

// ParseGrant reads GROUP=ROLE, which may go on with @NAMESPACE,NAMESPACE for a viewer, and then with :SELECTOR.
func ParseGrant(text string) (Grant, error) {
	parts := grantPattern.FindStringSubmatch(strings.TrimSpace(text))
	if parts == nil {
		return Grant{}, fmt.Errorf("%q is not GROUP=ROLE with agent, viewer, requester, operator or admin; "+
			"for example sre=operator, shop=requester:team=shop or shop=viewer@shop,cart", text)
	}
	grant := Grant{Group: parts[1], Role: RoleNamed(parts[2]), ClusterSelector: parts[4]}
	if names, limited := strings.CutPrefix(parts[3], "@"); limited {
		if grant.Role != Viewer {
			return Grant{}, fmt.Errorf("%q limits a role to namespaces, which only viewer can be", text)
		}
		grant.Namespaces = strings.Split(strings.ReplaceAll(names, " ", ""), ",")
	}
	return grant, maintenance.FirstError(maintenance.CheckSelector("selector", grant.ClusterSelector),
		maintenance.CheckNamespaces("namespaces", grant.Namespaces))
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

// grant picks one grant whole. Mixing two would give the higher role in the other's clusters. Only the namespaces of
// grants for the same clusters add up, and any grant without namespaces goes before them.
func (a *Authenticator) grant(user identity.User) (Principal, error) {
	p := Principal{Name: "oidc:" + maintenance.Shorten(user.Name, 300), Expiry: user.Expiry}
	for _, g := range a.grants {
		limited, was := len(g.Namespaces) > 0, len(p.Namespaces) > 0
		switch {
		case !slices.Contains(user.Groups, g.Group) || g.Role < p.Role || g.Role == p.Role && limited && !was:
		case limited && was && g.ClusterSelector == p.ClusterSelector:
			p.Namespaces = slices.Concat(p.Namespaces, g.Namespaces)
		case g.Role > p.Role || g.ClusterSelector == "" || was && !limited:
			p.Role, p.ClusterSelector, p.Namespaces = g.Role, g.ClusterSelector, g.Namespaces
		}
	}
	if p.Role == Anyone {
		return p, maintenance.Refuse(maintenance.Forbidden, "NO_ROLE",
			"%s is in no group that --oidc-role gives a role", p.Name)
	}
	return p, nil
}
