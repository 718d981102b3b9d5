// Package issuer is an OpenID Connect provider on loopback, for tests. It signs in whoever comes, and
// holds the client to the authorization code flow with PKCE. Its [Habits] are those of hosted providers.
package issuer

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

// ClientID is the one client that an Issuer knows.
const ClientID = "drydock"

// Habits are the ways in which providers differ.
type Habits struct {
	// Thin leaves the groups and the email address to UserInfo, as Okta does.
	Thin bool
	// Overage leaves the groups to Microsoft Graph, as Entra does past 200, and GraphConsent lets the client read them.
	Overage, GraphConsent bool
	// Keycloak has its paths, refreshes without offline_access, and has a user who may not ask for that.
	Keycloak bool
	// Unassigned are scopes that the issuer lists, and refuses to this client.
	Unassigned []string
	// BareRefresh answers a refresh without an ID token, and SecretInForm takes no secret in a header.
	BareRefresh, SecretInForm bool
	// Down is the path that answers 503.
	Down string
}

// Issuer is a running provider. Close it when done.
type Issuer struct {
	*httptest.Server
	secret string
	key    *ecdsa.PrivateKey

	mu     sync.Mutex
	claims map[string]any
	habits Habits
	// asked has the parameters of each authorization, by its code.
	asked                       map[string]url.Values
	accessTokens, refreshTokens map[string]bool
}

// Start takes the client's secret, which is empty for a public client.
func Start(secret string) (*Issuer, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	i := &Issuer{
		secret: secret, key: key, asked: map[string]url.Values{},
		accessTokens: map[string]bool{}, refreshTokens: map[string]bool{},
	}
	mux := http.NewServeMux()
	mux.Handle("/keys", &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}},
	})
	mux.HandleFunc("GET /.well-known/openid-configuration", i.describe)
	mux.HandleFunc("GET /authorize", i.authorize)
	mux.HandleFunc("GET /protocol/openid-connect/auth", i.authorize)
	mux.HandleFunc("POST /token", i.issue)
	mux.HandleFunc("GET /oidc/userinfo", i.userInfo)
	mux.HandleFunc("POST /v1.0/me/getMemberGroups", i.memberGroups)
	i.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
		i.mu.Lock()
		defer i.mu.Unlock()
		if r.URL.Path == i.habits.Down {
			http.Error(w, "down", http.StatusServiceUnavailable)
			return
		}
		mux.ServeHTTP(w, r)
	}))
	return i, nil
}

// SetClaims adds to what is said of the user from now on, or overrides it.
func (i *Issuer) SetClaims(claims map[string]any) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.claims = claims
}

// SetHabits applies from now on.
func (i *Issuer) SetHabits(habits Habits) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.habits = habits
}

func (i *Issuer) describe(w http.ResponseWriter, _ *http.Request) {
	path := "/authorize"
	if i.habits.Keycloak {
		path = "/protocol/openid-connect/auth"
	}
	answer(w, http.StatusOK, map[string]any{
		"issuer": i.URL, "authorization_endpoint": i.URL + path, "userinfo_endpoint": i.URL + "/oidc/userinfo",
		"token_endpoint": i.URL + "/token", "jwks_uri": i.URL + "/keys",
		"id_token_signing_alg_values_supported": []string{oidc.ES256},
		"scopes_supported":                      listedScopes,
	})
}

var listedScopes = []string{"openid", "email", "groups", "roles", "offline_access"}

func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	asked, code := r.URL.Query(), rand.Text()
	scopes := strings.Fields(asked.Get("scope"))
	if asked.Get("client_id") != ClientID || asked.Get("response_type") != "code" ||
		asked.Get("code_challenge_method") != "S256" ||
		!slices.Contains(scopes, "openid") || asked.Get("state") == "" || asked.Get("nonce") == "" {
		http.Error(w, "invalid_request", http.StatusBadRequest)
		return
	}
	back := url.Values{"state": {asked.Get("state")}}
	if slices.ContainsFunc(scopes, func(scope string) bool {
		return !slices.Contains(listedScopes, scope) || slices.Contains(i.habits.Unassigned, scope)
	}) {
		back.Set("error", "invalid_scope")
		back.Set("error_description", "Invalid scopes: "+asked.Get("scope"))
	} else {
		i.asked[code] = asked
		back.Set("code", code)
	}
	w.Header().Set("Location", asked.Get("redirect_uri")+"?"+back.Encode())
	w.WriteHeader(http.StatusFound)
}

func answer(w http.ResponseWriter, status int, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body)
}
