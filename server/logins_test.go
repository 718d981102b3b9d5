package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/oauth2"

	"github.com/drydock-k8s/drydock/internal/sandbox/issuer"
	"github.com/drydock-k8s/drydock/internal/sandbox/pgtest"
	v1 "github.com/drydock-k8s/drydock/proto/drydock/v1"
	"github.com/drydock-k8s/drydock/server/auth"
	"github.com/drydock-k8s/drydock/server/identity"
	"github.com/drydock-k8s/drydock/server/web"
	"github.com/drydock-k8s/drydock/store/vault"
)

// loginScene is a server whose issuer has one user, in the group sre.
type loginScene struct {
	*fixture
	issuer    *issuer.Issuer
	configure func(*Config)
}

func newLoginScene(t *testing.T, habits issuer.Habits, scopes ...string) *loginScene {
	t.Parallel()
	provider, err := issuer.Start("the-secret")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(provider.Close)
	provider.SetHabits(habits)
	s := &loginScene{issuer: provider, configure: func(c *Config) {
		c.OIDC.Config = identity.Config{
			Issuer: provider.URL, ClientID: issuer.ClientID, ClientSecret: "the-secret", UsernameClaim: "email",
			Scopes: scopes,
		}
		c.OIDC.Grants = []auth.Grant{{Group: "sre", Role: auth.Operator}, {Group: "staff", Role: auth.Viewer}}
	}}
	s.joins("sre")
	s.fixture = startOn(t, pgtest.URL(t), s.configure)
	return s
}

func (s *loginScene) joins(group string) {
	s.issuer.SetClaims(map[string]any{"email": "ada@example.com", "groups": []string{group}})
}

// signIn returns a browser, and the token of its login.
func (s *loginScene) signIn() (*visitor, string) {
	s.Helper()
	v := s.visitor()
	v.get("/signin/oidc").is(200, "oidc:ada@example.com", "Operator")
	cookie := v.client.Jar.Cookies(got(url.Parse(s.url))(s.fixture))[0]
	return v, got(s.server.store.Sessions.Credential(s.ctx, cookie.Value))(s.fixture)
}

// lapse makes it as if a login's ID token had expired.
func (s *loginScene) lapse(token string) {
	s.Helper()
	logins := s.server.store.Logins
	kept := got(logins.Get(s.ctx, token))(s.fixture)
	var grant map[string]any
	s.must(json.Unmarshal(kept.Data, &grant))
	grant["user"].(map[string]any)["expiry"] = time.Now().Add(-time.Second)
	s.must(logins.Replace(s.ctx, token, kept.Version, got(json.Marshal(grant))(s.fixture)))
}

func (f *fixture) whoIs(token string) (*v1.Caller, error) {
	return v1.NewTokenServiceClient(f.conn).WhoAmI(bearing(f.Context(), token), &v1.WhoAmIRequest{})
}

func TestEachKindOfIssuerSignsInAndRenews(t *testing.T) {
	t.Parallel()
	for name, habits := range map[string]issuer.Habits{
		"plain":             {},
		"Okta":              {Thin: true},
		"Entra":             {Overage: true, GraphConsent: true},
		"Keycloak":          {Keycloak: true, Unassigned: []string{"groups"}},
		"no new ID token":   {BareRefresh: true},
		"secret in a form":  {SecretInForm: true},
		"no scope of names": {Keycloak: true, Unassigned: []string{"groups", "email"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newLoginScene(t, habits)
			v, token := s.signIn()
			s.joins("staff")
			v.get("/").is(200, "Operator")
			s.lapse(token)
			v.get("/").is(200, "oidc:ada@example.com", "Viewer")
			s.joins("sales")
			s.lapse(token)
			v.get("/").is(200, signInForm, "in no group")
			s.issuer.Revoke()
			s.lapse(token)
			v.get("/").is(200, signInForm, "sign in again")
		})
	}
}

func TestARefusedSignInSaysWhatToChange(t *testing.T) {
	s := newLoginScene(t, issuer.Habits{Overage: true}, "email", "roles")
	s.visitor().get("/signin/oidc").is(403, "more groups than", "GroupMember.Read.All")
	s.issuer.SetHabits(issuer.Habits{Unassigned: []string{"roles"}})
	s.visitor().get("/signin/oidc").is(401, "Invalid scopes: openid email roles", "--oidc-scopes")
	s.issuer.SetHabits(issuer.Habits{Thin: true})
	s.issuer.SetClaims(map[string]any{"email": "ada@example.com"})
	s.visitor().get("/signin/oidc").is(403, "no groups claim")
	s.issuer.SetClaims(map[string]any{"email": "ada@example.com", "email_verified": false, "groups": "sre"})
	s.visitor().get("/signin/oidc").is(401, "did not confirm")

	db := got(pgx.Connect(s.ctx, s.database))(s.fixture)
	defer db.Close(s.ctx)
	s.equal(got(db.Exec(s.ctx, "SELECT FROM logins"))(s.fixture).RowsAffected(), int64(0))
}

func TestALoginWithoutARefreshTokenEndsWithItsIDToken(t *testing.T) {
	s := newLoginScene(t, issuer.Habits{Unassigned: []string{"offline_access"}})
	_, token := s.signIn()
	s.equal(time.Until(got(s.whoIs(token))(s.fixture).GetExpireTime().AsTime()) <= time.Hour, true)
	s.lapse(token)
	s.refused(errOf(s.whoIs(token)), "TOKEN_EXPIRED")
}

func TestReplicasUseARefreshTokenOnce(t *testing.T) {
	s := newLoginScene(t, issuer.Habits{})
	replicas := []*fixture{s.fixture, startOn(t, s.database, s.configure), startOn(t, s.database, s.configure)}
	_, token := s.signIn()
	for range 5 {
		before := s.issuer.RefreshTokens()
		s.lapse(token)
		var calls sync.WaitGroup
		failures := make([]error, 9)
		for i := range failures {
			calls.Go(func() { failures[i] = errOf(replicas[i%3].whoIs(token)) })
		}
		calls.Wait()
		s.must(errors.Join(failures...))
		if after := s.issuer.RefreshTokens(); len(after) != 1 || after[0] == before[0] {
			t.Fatalf("the refresh tokens went from %q to %q", before, after)
		}
	}

	// A replica that died while it renewed holds up the others only for its lease.
	s.lapse(token)
	kept := got(s.server.store.Logins.Get(s.ctx, token))(s.fixture)
	s.equal(got(s.server.store.Logins.Claim(s.ctx, token, kept.Version, 300*time.Millisecond))(s.fixture), true)
	got(replicas[1].whoIs(token))(s.fixture)

	other := startOn(t, s.database, s.configure, func(c *Config) { c.OIDC.ClientID = "another" })
	s.refused(errOf(other.whoIs(token)), "TOKEN_EXPIRED")
}

func TestALoginOutlivesAnOutageButNotAChangeOfUser(t *testing.T) {
	s := newLoginScene(t, issuer.Habits{Thin: true})
	v, token := s.signIn()
	// UserInfo fails after the refresh token has been replaced.
	for _, path := range []string{"/token", "/oidc/userinfo"} {
		s.issuer.SetHabits(issuer.Habits{Thin: true, Down: path})
		s.lapse(token)
		s.refused(errOf(s.whoIs(token)), "ISSUER_UNAVAILABLE")
		v.get("/").is(503, "!"+signInForm)
		s.issuer.SetHabits(issuer.Habits{Thin: true})
		v.get("/").is(200, "Operator")
	}
	s.issuer.SetClaims(map[string]any{"sub": "another", "email": "ada@example.com", "groups": "sre"})
	s.lapse(token)
	s.refused(errOf(s.whoIs(token)), "TOKEN_EXPIRED")
}

func TestAStreamFollowsItsLogin(t *testing.T) {
	s := newLoginScene(t, issuer.Habits{})
	v, token := s.signIn()
	watch := func() v1.EventService_WatchEventsClient {
		stream := got(s.events.WatchEvents(bearing(t.Context(), token), &v1.WatchEventsRequest{}))(s.fixture)
		got(stream.Header())(s.fixture)
		return stream
	}
	end := func(stream v1.EventService_WatchEventsClient) (err error) {
		for err == nil {
			_, err = stream.Recv()
		}
		return err
	}
	stream := watch()
	for range 2 {
		before := s.issuer.RefreshTokens()[0]
		s.lapse(token)
		s.waitUntil("the stream to renew its login", func() bool {
			return !bytes.Contains(got(s.server.store.Logins.Get(s.ctx, token))(s.fixture).Data, []byte(before))
		})
	}
	s.addCluster("east", nil)
	s.equal(got(stream.Recv())(s.fixture).GetSubject(), "clusters/east")
	s.joins("staff")
	s.lapse(token)
	s.refused(end(stream), "RIGHTS_CHANGED")

	stream = watch()
	v.submit(v.get("/"), "/signout").is(200, signInForm)
	s.refused(end(stream), "TOKEN_EXPIRED")
}

func TestARefreshTokenIsSealedAndSurvivesKeyRotation(t *testing.T) {
	s := newLoginScene(t, issuer.Habits{})
	v, token := s.signIn()
	first := s.issuer.RefreshTokens()[0]
	db := got(pgx.Connect(s.ctx, s.database))(s.fixture)
	defer db.Close(s.ctx)
	var wrapped, id, sealed []byte
	s.must(db.QueryRow(s.ctx, "SELECT data_key FROM installation").Scan(&wrapped))
	leaked := got(s.decrypt(make([]byte, 32), "installation", wrapped))(s.fixture)
	opens := func() bool {
		s.must(db.QueryRow(s.ctx, "SELECT id, sealed FROM logins").Scan(&id, &sealed))
		plain, _ := s.decrypt(leaked, vault.LoginName(id), sealed)
		return bytes.Contains(plain, []byte(first))
	}
	s.equal(opens(), true)
	got(vault.RotateKey(s.ctx, s.database, make([]byte, 32), bytes.Repeat([]byte("n"), 32)))(s.fixture)
	s.equal(opens(), false)
	s.lapse(token)
	shown := v.get("/").is(200, "Operator").text
	second := s.issuer.RefreshTokens()[0]
	s.issuer.Revoke()
	s.lapse(token)
	shown += v.get("/").is(200, signInForm).text + s.log.String()
	for _, secret := range []string{token, first, second, "the-secret"} {
		s.equal(strings.Contains(shown, secret), false)
	}
}

func TestACommandsCodeGoesOnlyToLoopbackAndNeedsItsVerifier(t *testing.T) {
	s := newLoginScene(t, issuer.Habits{})
	config := oauth2.Config{Endpoint: oauth2.Endpoint{
		AuthURL: s.url + web.AuthorizePath, TokenURL: s.url + web.TokenPath, AuthStyle: oauth2.AuthStyleInParams,
	}}
	verifier := oauth2.GenerateVerifier()
	address := func() string { return config.AuthCodeURL("mine", oauth2.S256ChallengeOption(verifier)) }
	for _, config.RedirectURL = range []string{
		"", "https://other.example/", "http://127.0.0.1:1@other.example/", "http://127.0.0.1:1/path",
	} {
		s.visitor().staying().get(address()).is(400)
	}
	config.RedirectURL = "http://127.0.0.1:1/"
	s.visitor().staying().get(config.AuthCodeURL("mine")).is(400)
	code := func() string {
		v, next := s.visitor().staying(), address()
		for range 3 {
			next = v.get(next).Header.Get("Location")
		}
		code := got(url.Parse(next))(s.fixture).Query().Get("code")
		s.equal(next, fmt.Sprintf("http://127.0.0.1:1/?code=%s&state=mine", code))
		v.get("/").is(200, signInForm)
		return code
	}
	_, err := config.Exchange(s.Context(), code(), oauth2.VerifierOption(oauth2.GenerateVerifier()))
	s.equal(strings.Contains(fmt.Sprint(err), "did not confirm"), true)
	token := got(config.Exchange(s.Context(), code(), oauth2.VerifierOption(verifier)))(s.fixture)
	s.equal(token.RefreshToken+got(s.whoIs(token.AccessToken))(s.fixture).GetActor(), "oidc:ada@example.com")
	s.visitor().post(web.RevokePath, "token", token.AccessToken).is(200)
	s.refused(errOf(s.whoIs(token.AccessToken)), "TOKEN_EXPIRED")
}
