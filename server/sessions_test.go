package server

import (
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/drydock-k8s/drydock/internal/sandbox/issuer"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/identity"
)

func TestASessionHoldsOnEveryReplicaAndEndsWithItsToken(t *testing.T) {
	t.Parallel()
	f := start(t)
	replica := startOn(t, f.database)
	stranger := f.visitor()
	stranger.get("/").is(200, signInForm)
	stranger.get("/inbox?tz=UTC").is(200, signInForm, `value="/inbox?tz=UTC"`, `!role="alert"`)
	for _, wrong := range []string{"wrong", "", "clé\n2"} {
		stranger.post("/signin", "token", wrong).is(401, signInForm, `role="alert"`)
	}

	// Cookies know no ports, so the replica gets the same one.
	v := f.signedIn(f.mint("wall", &v1.Token{Role: v1.Token_VIEWER}))
	v.get(replica.url+"/").is(200, "token:wall", "No clusters yet")
	v.get("/signin").is(200, signInForm, `!role="alert"`, "!token:wall")
	v.get("/v1/windows").is(401)
	got(v1.NewTokenServiceClient(f.conn).DeleteToken(f.ctx, &v1.DeleteTokenRequest{Name: "tokens/wall"}))(f)
	v.get(replica.url+"/").is(200, signInForm, "revoked")
	v.get("/inbox").is(200, signInForm, "revoked", `value="/inbox"`)
	v.get("/live").is(200, "data: signed-out")

	site := got(url.Parse(f.url))(f)
	v = f.signedIn(testToken)
	copied := v.client.Jar.Cookies(site)
	v.submit(v.get("/"), replica.url+"/signout").is(200, signInForm)
	v.client.Jar.SetCookies(site, copied)
	v.get("/").is(200, signInForm)

	v = f.signedIn(testToken)
	db := got(pgx.Connect(f.ctx, f.database))(f)
	defer db.Close(f.ctx)
	readable := got(db.Exec(f.ctx,
		"SELECT FROM sessions WHERE position($1::bytea IN credential) > 0", []byte(testToken)))(f)
	f.equal(readable.RowsAffected(), int64(0))
	got(db.Exec(f.ctx, "UPDATE sessions SET expire_time = now()"))(f)
	v.get("/").is(200, signInForm)

	v.header.Set("Authorization", "Bearer "+testToken)
	v.get("/").is(200, "No clusters yet", "!Sign out")
}

func TestTheCookieIsSafe(t *testing.T) {
	t.Parallel()
	f := start(t)
	token := f.mint("brief", &v1.Token{Role: v1.Token_VIEWER, Ttl: durationpb.New(time.Hour)})
	for protocol, name := range map[string]string{"http": "drydock-session", "https": "__Host-drydock-session"} {
		v := f.visitor().staying()
		v.header.Set("X-Forwarded-Proto", protocol)
		c := v.post("/signin", "token", token).is(303).Cookies()[0]
		if c.Name != name || !c.HttpOnly || c.Secure != (protocol == "https") ||
			c.SameSite != http.SameSiteLaxMode || c.Path != "/" ||
			c.MaxAge <= 0 || c.MaxAge > 30*24*3600 || strings.Contains(token, c.Value) {
			t.Errorf("over %s the cookie is %s", protocol, c)
		}
	}
	for next, want := range map[string]string{
		"/inbox?tz=UTC": "/inbox?tz=UTC", "//other.example": "/", `/\other.example`: "/",
		"https://other.example": "/", "/\t/other.example": "/",
	} {
		f.equal(f.visitor().staying().post("/signin", "token", token, "next", next).Header.Get("Location"), want)
	}
}

func TestFormsFromElsewhereDoNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.addCluster("east", nil)
	got(f.book("w", allOfEast))(f)
	v, other := f.signedIn(testToken), f.signedIn(testToken)
	const pause = "/windows/w/pause"
	form := v.get(pause).is(200)
	v.post(pause).is(403)
	other.submit(form, pause).is(403)
	for name, value := range map[string]string{"Sec-Fetch-Site": "same-site", "Origin": "https://other.example"} {
		foreign := v.staying()
		foreign.header.Set(name, value)
		foreign.submit(form, pause).is(403)
		foreign.post("/signin", "token", testToken).is(403)
	}
	f.equal(f.eventTypes(`type = "window.*"`), "window.created")
	v.submit(form, pause, "reason", "a storm").is(200, "Paused", "a storm")
}

func TestSigningInWithOIDC(t *testing.T) {
	t.Parallel()
	provider, err := issuer.Start("the-secret")
	if err != nil {
		t.Fatal(err)
	}
	defer provider.Close()
	configure := func(c *Config) {
		c.OIDC = auth.OIDC{
			Config: identity.Config{Issuer: provider.URL, ClientID: issuer.ClientID, ClientSecret: "the-secret"},
			Grants: []auth.Grant{{Group: "sre", Role: auth.Operator}},
		}
	}
	f := startOn(t, pgtest.URL(t), configure)
	// No cookie could hold the token of someone in so many groups.
	sre := map[string]any{"groups": []string{"sre", strings.Repeat("x", 8000)}}
	provider.SetClaims(sre)
	f.visitor().get("/").is(200, "/signin/oidc")
	f.visitor().get("/signin/oidc?next=/inbox").is(200, "oidc:user", "Operator", "Nothing needs you")

	returning := func(v *visitor) *url.URL {
		toProvider := v.staying().get("/signin/oidc").is(303).Header.Get("Location")
		return got(url.Parse(v.staying().get(toProvider).is(302).Header.Get("Location")))(f)
	}
	first, second := f.visitor(), f.visitor()
	ofFirst, ofSecond := returning(first), returning(second)
	f.visitor().get(ofFirst.String()).is(401, "another browser")
	second.get(ofFirst.String()).is(401, "another browser")
	// With its own state and another's code, only PKCE is left to refuse.
	code := returning(f.visitor()).Query().Get("code")
	second.get("/signin/callback?state="+ofSecond.Query().Get("state")+"&code="+code).is(401, "did not confirm")
	first.get(ofFirst.String()).is(200, "oidc:user")
	first.get(ofFirst.String()).is(401)
	second.get("/signin/callback?error=access_denied&state="+returning(second).Query().Get("state")).is(401,
		"access_denied")

	provider.SetClaims(map[string]any{"groups": "sre", "nonce": "of another sign-in"})
	f.visitor().get("/signin/oidc").is(401, "did not confirm")
	provider.SetClaims(map[string]any{"groups": "sales"})
	f.visitor().get("/signin/oidc").is(403, "in no group")
}
