package server

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"

	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/identity"
)

func TestOIDCGroupsBecomeRoles(t *testing.T) {
	t.Parallel()
	key, _ := rsa.GenerateKey(rand.Reader, 2048)
	stranger, _ := rsa.GenerateKey(rand.Reader, 2048)
	keys := &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.RS256}},
	}
	issuer := httptest.NewServer(keys)
	defer issuer.Close()
	keys.SetIssuer(issuer.URL)
	with := func(url string) func(*Config) {
		return func(c *Config) {
			c.OIDC.Config = identity.Config{Issuer: url, ClientID: "drydock", UsernameClaim: "email"}
			for _, text := range []string{"cn=all,dc=example=viewer", "shop=operator:team=shop", "sre=Operator"} {
				grant, err := auth.ParseGrant(text)
				if err != nil {
					t.Fatal(err)
				}
				c.OIDC.Grants = append(c.OIDC.Grants, grant)
			}
		}
	}
	type claims = map[string]any
	ask := func(f *fixture, signer *rsa.PrivateKey, changed claims) (*v1.Caller, error) {
		all := claims{
			"iss": issuer.URL, "aud": "drydock", "sub": "1", "email": "a@example.com",
			"groups": []string{"sre"}, "exp": time.Now().Add(time.Hour).Unix(),
		}
		maps.Copy(all, changed)
		token := oidctest.SignIDToken(signer, "k", oidc.RS256, string(got(json.Marshal(all))(f)))
		return v1.NewTokenServiceClient(restConn{f.url}).WhoAmI(bearing(t.Context(), token), &v1.WhoAmIRequest{})
	}
	f := startOn(t, pgtest.URL(t), with(issuer.URL))
	for want, groups := range map[string]any{
		"VIEWER":             "cn=all,dc=example",
		"OPERATOR team=shop": []string{"cn=all,dc=example", "shop"},
		"OPERATOR":           []string{"shop", "sre"},
	} {
		me := got(ask(f, key, claims{"groups": groups}))(f)
		f.equal(strings.TrimSpace(me.GetActor()+" "+me.GetRole().String()+" "+me.GetClusterSelector()),
			"oidc:a@example.com "+want)
	}
	f.refused(errOf(ask(f, key, claims{"groups": []string{"sales"}})), "NO_ROLE")
	f.refused(errOf(ask(f, stranger, nil)), "TOKEN_INVALID", "signature")
	for _, wrong := range []claims{
		{"aud": "other"}, {"iss": issuer.URL + "/other"}, {"exp": 1}, {"email": ""}, {"email_verified": false},
	} {
		f.refused(errOf(ask(f, key, wrong)), "TOKEN_INVALID")
	}

	cutOff := startOn(t, f.database, with(issuer.URL+"/absent"))
	f.refused(errOf(ask(cutOff, key, nil)), "ISSUER_UNAVAILABLE")
	got(cutOff.windows.ListWindows(f.ctx, &v1.ListWindowsRequest{}))(f)
}
