package identity

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// User is who a token stands for.
type User struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups,omitempty"`
	// NoGroups says why the issuer has not listed the user's groups, and what an admin can do about it.
	NoGroups string    `json:"noGroups,omitzero"`
	Expiry   time.Time `json:"expiry"`
}

type claims map[string]any

func (c Config) nameClaim() string   { return cmp.Or(c.UsernameClaim, "sub") }
func (c Config) groupsClaim() string { return cmp.Or(c.GroupsClaim, "groups") }

func (c Config) userOf(said claims, expiry time.Time) (User, error) {
	user := User{Expiry: expiry, Groups: texts(said[c.groupsClaim()])}
	if user.Name, _ = said[c.nameClaim()].(string); user.Name == "" {
		return User{}, fmt.Errorf("it has no %s claim", c.nameClaim())
	}
	// Some issuers send the flag as a string.
	if flag, sent := said["email_verified"]; c.nameClaim() == "email" && sent && flag != true && flag != "true" {
		return User{}, errors.New("its email address is not verified")
	}
	switch {
	case said[c.groupsClaim()] != nil:
	case said.overflows(c.groupsClaim()):
		user.NoGroups = tooManyGroups
	default:
		user.NoGroups = fmt.Sprintf("the issuer sent no %s claim; if the user is in a group, check the client's "+
			"claims there, --oidc-groups-claim and --oidc-scopes", c.groupsClaim())
	}
	return user, nil
}

// complete asks the issuer for what an ID token has left out, as Okta's does when an access token comes with it.
func (p *Provider) complete(ctx context.Context, issuer *oidc.Provider, said claims, access *oauth2.Token) error {
	lacking := said[p.groupsClaim()] == nil || said[p.nameClaim()] == nil
	if !lacking || issuer.UserInfoEndpoint() == "" {
		return nil
	}
	info, err := issuer.UserInfo(ctx, oauth2.StaticTokenSource(access))
	var more claims
	if err == nil {
		err = info.Claims(&more)
	}
	if err != nil {
		return fmt.Errorf("read UserInfo: %w", err)
	}
	if said["sub"] != info.Subject {
		return errors.New("UserInfo is about another user than the ID token")
	}
	maps.DeleteFunc(more, func(name string, _ any) bool { return said[name] != nil })
	maps.Copy(said, more)
	if said[p.groupsClaim()] == nil && said.overflows(p.groupsClaim()) {
		said[p.groupsClaim()], err = groupsFromGraph(ctx, issuer.UserInfoEndpoint(), access)
	}
	return err
}

// texts reads a claim that is a list, or a bare string where there is one value.
func texts(claim any) []string {
	values, isList := claim.([]any)
	if !isList {
		values = []any{claim}
	}
	var found []string
	for _, value := range values {
		if text, ok := value.(string); ok {
			found = append(found, text)
		}
	}
	return found
}
