package cli

import (
	"errors"
	"net/netip"
	"net/url"
	"strings"

	"github.com/spf13/pflag"

	"github.com/drydock-k8s/drydock/server/auth"
)

func (o *ServeOptions) addOIDCFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.OIDC.Issuer, "oidc-issuer", "", "accept the tokens of the OpenID Connect issuer at this `URL`")
	flags.StringVar(&o.OIDC.ClientID, "oidc-client-id", "", "the `audience` that those tokens must have")
	flags.StringVar(&o.OIDC.ClientSecret, "oidc-client-secret", "",
		"the client's `secret`, for signing people in; a public client has none")
	flags.StringVar(&o.OIDC.UsernameClaim, "oidc-username-claim", "",
		"the `claim` that names the user, such as email (default sub)")
	flags.StringVar(&o.OIDC.GroupsClaim, "oidc-groups-claim", "",
		"the `claim` that lists the user's groups (default groups)")
	flags.Func("oidc-scopes", "the `scopes` to sign in with, joined with commas (default: what the issuer offers)",
		func(text string) error {
			o.OIDC.Scopes = append(o.OIDC.Scopes, strings.Fields(strings.ReplaceAll(text, ",", " "))...)
			return nil
		})
	flags.Func("oidc-role",
		"give a group a role, as `GROUP=ROLE[@NAMESPACES][:SELECTOR]`; may be repeated, or joined with ;",
		func(text string) error {
			for part := range strings.SplitSeq(text, ";") {
				grant, err := auth.ParseGrant(part)
				if err != nil {
					return err
				}
				o.OIDC.Grants = append(o.OIDC.Grants, grant)
			}
			return nil
		})
}

func (o *ServeOptions) checkOIDC() error {
	c := o.OIDC
	if c.Issuer+c.ClientID+c.ClientSecret+c.UsernameClaim+c.GroupsClaim == "" && len(c.Grants)+len(c.Scopes) == 0 {
		return nil
	}
	if c.Issuer == "" || c.ClientID == "" || len(c.Grants) == 0 {
		return errors.New("OIDC needs --oidc-issuer, --oidc-client-id and at least one --oidc-role")
	}
	if u, err := url.Parse(c.Issuer); err == nil && u.Host != "" {
		address, _ := netip.ParseAddr(u.Hostname())
		if u.Scheme == "https" || u.Scheme == "http" && (address.IsLoopback() || u.Hostname() == "localhost") {
			return nil
		}
	}
	return errors.New(
		"--oidc-issuer must be an https URL, or an http one on loopback; for example https://login.example")
}
