package identity

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/coreos/go-oidc/v3/oidc"
)

// ErrScopesRefused means that there is nothing less to ask the issuer for.
var ErrScopesRefused = errors.New("the issuer refuses the scopes")

// scopes returns what to ask for, after the issuer has refused so many times. It lists the scopes of all its
// clients, so only asking tells which of them this one may have.
func (p *Provider) scopes(issuer *oidc.Provider, refusals int) ([]string, error) {
	choices := [][]string{p.Scopes}
	if len(p.Scopes) == 0 {
		all, err := usefulScopes(issuer)
		if err != nil {
			return nil, err
		}
		choices = [][]string{all}
		for _, dropped := range [][]string{
			{"groups"}, {oidc.ScopeOfflineAccess}, {"groups", oidc.ScopeOfflineAccess}, all,
		} {
			fewer := without(all, dropped...)
			if !slices.ContainsFunc(choices, func(tried []string) bool { return slices.Equal(tried, fewer) }) {
				choices = append(choices, fewer)
			}
		}
	}
	if refusals < 0 || refusals >= len(choices) {
		return nil, ErrScopesRefused
	}
	return append([]string{oidc.ScopeOpenID}, without(choices[refusals], oidc.ScopeOpenID)...), nil
}

func usefulScopes(issuer *oidc.Provider) ([]string, error) {
	var described struct {
		Scopes []string `json:"scopes_supported"`
	}
	if err := issuer.Claims(&described); err != nil {
		return nil, fmt.Errorf("read the issuer's description: %w", err)
	}
	if described.Scopes == nil {
		return []string{"profile", "email"}, nil
	}
	wanted := []string{"profile", "email", "groups"}
	// Keycloak refreshes without this scope. With it, it refuses a user who lacks the role of that name,
	// and signing out there no longer ends the login.
	if !strings.HasSuffix(issuer.Endpoint().AuthURL, "/protocol/openid-connect/auth") {
		wanted = append(wanted, oidc.ScopeOfflineAccess)
	}
	return slices.DeleteFunc(wanted, func(scope string) bool { return !slices.Contains(described.Scopes, scope) }), nil
}

func without(scopes []string, dropped ...string) []string {
	return slices.DeleteFunc(slices.Clone(scopes), func(scope string) bool { return slices.Contains(dropped, scope) })
}
