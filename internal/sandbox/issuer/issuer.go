// Package issuer is an OpenID Connect provider on loopback, for tests. It signs in whoever comes, and
// holds the client to the authorization code flow with PKCE.
package issuer

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/url"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
)

// ClientID is the one client that an Issuer knows.
const ClientID = "drydock"

// Issuer is a running provider. Close it when done.
type Issuer struct {
	*httptest.Server
	secret string
	key    *ecdsa.PrivateKey

	mu     sync.Mutex
	claims map[string]any
	// asked has the parameters of each authorization, by its code.
	asked map[string]url.Values
}

// Start takes the client's secret, which is empty for a public client.
func Start(secret string) (*Issuer, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	i := &Issuer{secret: secret, key: key, asked: map[string]url.Values{}}
	mux := http.NewServeMux()
	mux.Handle("/keys", &oidctest.Server{
		PublicKeys: []oidctest.PublicKey{{PublicKey: key.Public(), KeyID: "k", Algorithm: oidc.ES256}},
	})
	mux.HandleFunc("GET /.well-known/openid-configuration", i.describe)
	mux.HandleFunc("GET /authorize", i.authorize)
	mux.HandleFunc("POST /token", i.redeem)
	i.Server = httptest.NewServer(mux)
	return i, nil
}

// SetClaims adds to the ID tokens from now on, or overrides what they would say.
func (i *Issuer) SetClaims(claims map[string]any) {
	i.mu.Lock()
	defer i.mu.Unlock()
	i.claims = claims
}

func (i *Issuer) describe(w http.ResponseWriter, _ *http.Request) {
	answer(w, map[string]any{
		"issuer": i.URL, "authorization_endpoint": i.URL + "/authorize",
		"token_endpoint": i.URL + "/token", "jwks_uri": i.URL + "/keys",
		"id_token_signing_alg_values_supported": []string{oidc.ES256},
		"scopes_supported":                      []string{"openid", "email", "groups"},
	})
}

func (i *Issuer) authorize(w http.ResponseWriter, r *http.Request) {
	asked, code := r.URL.Query(), rand.Text()
	if asked.Get("client_id") != ClientID || asked.Get("response_type") != "code" ||
		asked.Get("code_challenge_method") != "S256" ||
		asked.Get("scope") != "openid email groups" || asked.Get("state") == "" || asked.Get("nonce") == "" {
		http.Error(w, "invalid_request", http.StatusBadRequest)
		return
	}
	i.mu.Lock()
	defer i.mu.Unlock()
	i.asked[code] = asked
	w.Header().Set("Location",
		asked.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": {asked.Get("state")}}.Encode())
	w.WriteHeader(http.StatusFound)
}

func (i *Issuer) redeem(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, 1<<20)
	i.mu.Lock()
	defer i.mu.Unlock()
	asked := i.asked[r.FormValue("code")]
	delete(i.asked, r.FormValue("code"))
	_, secret, _ := r.BasicAuth()
	challenge := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	if secret != i.secret || r.FormValue("redirect_uri") != asked.Get("redirect_uri") ||
		base64.RawURLEncoding.EncodeToString(challenge[:]) != asked.Get("code_challenge") {
		http.Error(w, "invalid_grant", http.StatusBadRequest)
		return
	}
	claims := map[string]any{
		"iss": i.URL, "aud": ClientID, "sub": "user",
		"nonce": asked.Get("nonce"), "exp": time.Now().Add(time.Hour).Unix(),
	}
	maps.Copy(claims, i.claims)
	payload, _ := json.Marshal(claims)
	answer(w, map[string]any{"access_token": "unused", "token_type": "Bearer", "id_token": oidctest.SignIDToken(i.key,
		"k", oidc.ES256, string(payload))})
}

func answer(w http.ResponseWriter, body map[string]any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(body)
}
